//! The model files that a script writes and reads, as far as its syntax tells.

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, Operator};
use rustc_hash::FxHashSet;

use crate::fix::names::{is_library, last_name};
use crate::fix::script::Script;

const LONGEST_CHAIN: u8 = 6;
/// Libraries with a `save` of their own.
const OTHER_SAVERS: &[&str] = &["cupy", "joblib", "numpy", "scipy", "torch"];

#[derive(Default)]
pub struct Files {
    /// The known end of the name of each file that a whole model may be written to.
    pub saved: FxHashSet<String>,
    loaded: FxHashSet<String>,
    pub saves_hdf5: bool,
    pub saves_unknown_format: bool,
    /// Whether any string ends like such a file.
    pub names_hdf5: bool,
    pub names_keras_file: bool,
}

fn is_hdf5(name: &str) -> bool {
    let extension = name.rsplit('.').next().unwrap_or_default();
    matches!(extension, "h5" | "hdf5") && !name.ends_with(".weights.h5")
}

impl Files {
    pub fn of(script: &Script) -> Self {
        let mut files = Self::default();
        for expression in script.expressions() {
            if expression.is_string_literal_expr() || expression.is_f_string_expr() {
                let end = ending(script, expression, 1);
                files.names_hdf5 |= is_hdf5(&end);
                files.names_keras_file |= end.ends_with(".keras");
            }
            files.note_function(script, expression);
        }
        files
    }

    /// The known ends of the names that it loads, other than what it has written itself.
    pub fn loads_from_others(&self) -> impl Iterator<Item = &String> {
        self.loaded.difference(&self.saved)
    }

    /// Whether it may write a file whose name ends so.
    pub fn may_save(&self, name: &str) -> bool {
        self.saved.iter().any(|saved| saved.ends_with(name) || name.ends_with(saved))
    }

    fn note_function<'a>(&mut self, script: &Script<'a>, function: &'a Expr) {
        let call =
            script.parent(function).and_then(AnyNodeRef::expr_call).filter(|it| std::ptr::eq(&*it.func, function));
        let path = |position| {
            let given = call.and_then(|call| call.arguments.find_argument_value("filepath", position));
            given.map(|path| ending(script, path, LONGEST_CHAIN)).unwrap_or_default()
        };
        let paths = || script.meanings(function).unwrap_or_default();
        // The project's own function of that name calls the library's in its turn.
        let is_of_library = || script.meanings(function).is_some_and(|paths| paths.iter().all(|path| is_library(path)));
        let imported = || paths().first().and_then(|path| path.rsplit('.').next().map(str::to_owned));
        let renamed = function.as_name_expr().filter(|_| call.is_some()).and_then(|_| imported());
        match renamed.as_deref().or(last_name(function)) {
            Some("save") if function.is_attribute_expr() && call.is_some_and(|call| !call.arguments.is_empty()) => {
                let is_other = |path: &String| {
                    is_library(path) || OTHER_SAVERS.contains(&path.split('.').next().unwrap_or_default())
                };
                if !paths().iter().any(is_other) {
                    self.note_save(path(0), call);
                }
            }
            Some("save_model") if is_of_library() => self.note_save(path(1), call),
            Some("ModelCheckpoint") => {
                let only_weights = call.and_then(|call| call.arguments.find_argument_value("save_weights_only", 4));
                if !only_weights.is_some_and(ruff_python_ast::helpers::is_const_true) {
                    self.note_save(path(0), call);
                }
            }
            Some("to_json") if call.is_some_and(|call| call.arguments.is_empty()) => {
                self.saved.extend([".json".to_owned()])
            }
            Some("load_model") if is_of_library() => self.loaded.extend([path(0)]),
            Some("model_from_json") if is_of_library() => self.loaded.extend([".json".to_owned()]),
            _ => {}
        }
    }

    fn note_save(&mut self, name: String, call: Option<&ExprCall>) {
        let format = call.and_then(|call| call.arguments.find_keyword("save_format"));
        let format = format.and_then(|format| format.value.as_string_literal_expr());
        self.saves_hdf5 |= is_hdf5(&name) || format.is_some_and(|format| is_hdf5(format.value.to_str()));
        self.saves_unknown_format |= [".h5", ".hdf5"].iter().any(|extension| extension.ends_with(&name));
        self.saved.insert(name);
    }
}

/// The end of a file's name, as far as it is written out.
fn ending<'a>(script: &Script<'a>, path: &'a Expr, steps: u8) -> String {
    let inner = |part: &'a Expr| steps.checked_sub(1).map(|steps| ending(script, part, steps)).unwrap_or_default();
    let known = match path {
        Expr::StringLiteral(string) => string.value.to_str().to_owned(),
        Expr::FString(string) => {
            let last = string.value.elements().last().and_then(|element| element.as_literal());
            last.map(|piece| piece.value.to_string()).unwrap_or_default()
        }
        Expr::BinOp(join) if matches!(join.op, Operator::Add | Operator::Div) => inner(&join.right),
        Expr::BinOp(format) if format.op == Operator::Mod => {
            let template = inner(&format.left);
            template
                .rfind('.')
                .filter(|&dot| !template[dot..].contains('%'))
                .map_or("", |dot| &template[dot..])
                .to_owned()
        }
        Expr::Call(call) => match (&*call.func, last_name(&call.func), call.arguments.args.last()) {
            (Expr::Attribute(method), Some("format"), _) => inner(&method.value),
            (_, Some("join" | "joinpath" | "str" | "Path" | "with_suffix"), Some(last)) => inner(last),
            _ => String::new(),
        },
        Expr::Name(name) => match script.lookup(&name.id, path.into()) {
            [only] => script.assigned(only).map(inner).unwrap_or_default(),
            _ => String::new(),
        },
        _ => String::new(),
    };
    known.rsplit(['/', '\\', '}']).next().unwrap_or_default().to_owned()
}
