//! What one file does with the models and names of others.

use std::path::{Path, PathBuf};

use ruff_python_ast::{AnyNodeRef, CmpOp, Expr, ExprCall, Stmt};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::files::Files;
use super::layer_lists::reads_position;
use crate::fix::names::last_name;
use crate::fix::script::{Script, operands, parts};
use crate::project::packages_around;

/// No automatic name has more words.
const MOST_WORDS: usize = 4;
/// Their strings choose a function, and name no layer.
const TAKE_NO_NAME: &[&str] = &["Activation", "compile", "print"];

#[derive(Default)]
pub struct Usage {
    /// If it imports by a computed name, as through `importlib`: the words that are written out in those names.
    pub computed_imports: Option<Vec<String>>,
    pub files: Files,
    pub reads_positions: bool,
    pub compares_shape_with_list: bool,
    /// The first words of each string that may name a layer: `val_add_1_loss` gives `add` and `add_1`, among others.
    pub name_stems: FxHashSet<String>,
    /// Strings such as `tf.math.reduce_mean_1`.
    pub old_layer_names: Vec<String>,
    /// What `get_layer` is asked for.
    pub asked_names: FxHashSet<String>,
    /// The methods that it defines, and the attributes that it sets on `self`.
    pub members: FxHashSet<String>,
    /// The global names that it reads and a star import can rebind, each with the imports that it stands for.
    pub exposed_names: FxHashMap<String, Option<Vec<String>>>,
    /// The classes at its top level that have one decorator.
    pub once_decorated: FxHashSet<String>,
}

/// `a/b` for `a/b.py` and for `a/b/__init__.py`.
pub fn module_path(file: &Path) -> PathBuf {
    let path = file.with_extension("");
    if path.ends_with("__init__") { path.parent().unwrap_or(&path).to_owned() } else { path }
}

/// The module's dotted name. It tells apart layers of the same name, and unlike `__name__` it is never `__main__`.
pub fn module_name(path: &Path) -> String {
    let parts = [path].into_iter().chain(packages_around(path)).filter_map(Path::file_stem);
    let mut names: Vec<_> = parts.map(|name| name.to_string_lossy()).collect();
    names.reverse();
    names.join(".").replace(|character: char| !character.is_alphanumeric() && character != '.', "_")
}

impl Usage {
    pub fn of(script: &Script) -> Self {
        let mut usage = Self {
            files: Files::of(script),
            compares_shape_with_list: compares_shape_with_list(script),
            ..Self::default()
        };
        script.statements().for_each(|statement| usage.note_statement(script, statement));
        script.expressions().for_each(|expression| usage.note_expression(script, expression));
        usage.note_exposed_names(script);
        usage
    }

    fn note_statement<'a>(&mut self, script: &Script<'a>, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(method) if script.parent(statement).is_some_and(|it| it.is_stmt_class_def()) => {
                self.members.insert(method.name.to_string());
            }
            Stmt::ClassDef(class) if class.decorator_list.len() == 1 => {
                self.once_decorated.insert(class.name.to_string());
            }
            _ => {}
        }
    }

    fn note_expression<'a>(&mut self, script: &Script<'a>, expression: &'a Expr) {
        self.reads_positions |= reads_position(script, expression);
        match last_name(expression) {
            Some("import_module" | "__import__" | "run_path" | "spec_from_file_location") => {
                let given = script.parent(expression).map(operands).unwrap_or_default();
                let words = given.into_iter().flat_map(parts).flat_map(literal_pieces).flat_map(|text| {
                    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').map(str::to_owned)
                });
                self.computed_imports.get_or_insert_default().extend(words);
            }
            Some(class @ ("TFOpLambda" | "SlicingOpLambda")) => self.old_layer_names.push(class.to_owned()),
            _ => {}
        }
        literal_pieces(expression).into_iter().for_each(|text| self.note_string(script, expression, text));
        let stored =
            expression.as_attribute_expr().filter(|it| it.ctx.is_store() && last_name(&it.value) == Some("self"));
        self.members.extend(stored.map(|member| member.attr.to_string()));
    }

    fn note_string<'a>(&mut self, script: &Script<'a>, string: &'a Expr, text: &str) {
        let parent = script.parent(string);
        if text.contains(char::is_whitespace) || parent.is_some_and(|parent| parent.is_stmt_expr()) {
            return;
        }
        let name = text.strip_prefix("val_").unwrap_or(text);
        if ["tf.", "tf_op_layer", "TFOpLambda", "SlicingOpLambda"].iter().any(|start| name.starts_with(start)) {
            self.old_layer_names.extend((!name.starts_with("tf.keras")).then(|| name.to_owned()));
        }
        let call = parent
            .filter(|it| it.is_arguments() || it.is_keyword())
            .and_then(|it| script.ancestors(it).find_map(AnyNodeRef::expr_call).and_then(|call| last_name(&call.func)));
        if call == Some("get_layer") {
            self.asked_names.insert(text.to_owned());
        }
        let may_name = match parent.and_then(AnyNodeRef::keyword).and_then(|keyword| keyword.arg.as_ref()) {
            Some(keyword) => !["activation", "loss", "mode"].iter().any(|setting| keyword.ends_with(setting)),
            None => call.is_none_or(|call| !TAKE_NO_NAME.contains(&call)),
        };
        let words = name.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or_default();
        let stems = words.match_indices('_').map(|(end, _)| &words[..end]).chain([words]).take(MOST_WORDS);
        self.name_stems.extend(stems.filter(|_| may_name).map(str::to_owned));
    }

    fn note_exposed_names(&mut self, script: &Script) {
        let (Some(star), Some(top)) = (script.last_foreign_star_import(), script.body.first()) else { return };
        for name in script.names.all_read() {
            let is_global = |read: &&&ruff_python_ast::ExprName| script.scope_of(name, (**read).into()).is_none();
            let is_bound_later = script.lookup(name, top.into()).iter().any(|it| star.end() <= it.node.start());
            if !is_bound_later && script.names.reads(name).iter().find(is_global).is_some() {
                self.exposed_names.insert(name.to_owned(), script.meanings_at(name, top.into()));
            }
        }
    }
}

/// What is written out of a string.
fn literal_pieces(expression: &Expr) -> Vec<&str> {
    match expression {
        Expr::StringLiteral(string) => vec![string.value.to_str()],
        Expr::FString(string) => string.value.elements().filter_map(|it| Some(&*it.as_literal()?.value)).collect(),
        _ => Vec::new(),
    }
}

fn compares_shape_with_list<'a>(script: &Script<'a>) -> bool {
    let (mut lists, mut shapes) = (FxHashMap::default(), FxHashMap::default());
    let tests_equality =
        |it: &&Expr| it.as_compare_expr().is_some_and(|it| matches!(*it.ops, [CmpOp::Eq | CmpOp::NotEq]));
    // There a shape is TensorFlow's own.
    let is_in_layer = |node: AnyNodeRef| node.stmt_function_def().is_some_and(|it| &it.name == "call");
    script.expressions().filter(tests_equality).any(|comparison| {
        let sides = operands(comparison);
        sides.iter().any(|side| may_be(script, unsliced(side), is_list, &mut lists))
            && sides.iter().any(|side| may_be(script, unsliced(side), is_shape, &mut shapes))
            && !script.ancestors(comparison.into()).any(is_in_layer)
    })
}

/// Whether it passes a test, or is a name that was assigned something that does. That is `known` by the first binding.
fn may_be<'a>(
    script: &Script<'a>,
    expression: &'a Expr,
    test: fn(&Expr) -> bool,
    known: &mut FxHashMap<TextRange, bool>,
) -> bool {
    let bindings = expression.as_name_expr().map(|name| script.lookup(&name.id, name.into())).unwrap_or_default();
    let is_assigned = || bindings.iter().filter_map(|binding| script.assigned(binding)).any(test);
    test(expression) || bindings.first().is_some_and(|first| *known.entry(first.range()).or_insert_with(is_assigned))
}

fn is_list(expression: &Expr) -> bool {
    let converts = |call: &ExprCall| matches!(last_name(&call.func), Some("list" | "as_list"));
    expression.is_list_expr() || expression.is_list_comp_expr() || expression.as_call_expr().is_some_and(converts)
}

/// `x.shape`, or a slice of it.
fn is_shape(expression: &Expr) -> bool {
    unsliced(expression).as_attribute_expr().is_some_and(|member| &member.attr == "shape")
}

fn unsliced(expression: &Expr) -> &Expr {
    match expression {
        Expr::Subscript(part) if part.slice.is_slice_expr() => unsliced(&part.value),
        _ => expression,
    }
}
