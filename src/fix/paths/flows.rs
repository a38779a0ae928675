//! Which strings of a file may end which paths. It goes by syntax and by names, so that code which never ran counts too.

use std::sync::Arc;

use ruff_python_ast::helpers::is_const_true;
use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, ExprName, Operator, Parameter, Stmt};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::FxHashMap;

use super::endings::Ending;
use crate::fix::names::last_name;
use crate::fix::script::Script;
use crate::source::Location;

const LONGEST_CHAIN: u8 = 6;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// An attribute, a key of a dict, an option of the command line, or a module's constant.
    Member(String),
    /// A function's name, and a keyword or a position.
    Argument(String, String),
    Result(String),
}

#[derive(Clone)]
pub enum Tail {
    Written(Ending),
    From(Key),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    SavesModel,
    SavesWeights,
    LoadsModel,
    LoadsWeights {
        by_name: bool,
    },
    /// TensorFlow's own readers, which know none of Keras's formats.
    LoadsForTensorFlow,
}

/// A call that is given the path of a model's file.
pub struct Sink {
    pub usage: Use,
    pub path: TextRange,
    pub tails: Vec<Tail>,
    /// The name of its function.
    pub name_at: Location,
    /// The name of the function around it.
    pub function: Option<String>,
    /// Whether the path is its only argument.
    pub is_bare: bool,
}

#[derive(Default)]
pub struct Flows {
    pub edges: FxHashMap<Key, Vec<Tail>>,
    /// By the starts of their paths.
    pub sinks: Vec<Sink>,
    /// Every string that ends as a model's file does.
    pub mentions: Vec<Ending>,
    /// Whether it looks for files by TensorFlow's index of checkpoints.
    pub seeks_checkpoints: bool,
}

impl Ranged for Sink {
    fn range(&self) -> TextRange {
        self.path
    }
}

impl Flows {
    pub fn of<'a>(script: &Script<'a>) -> Self {
        let mut flows = Self::default();
        for statement in script.statements() {
            match statement {
                Stmt::Assign(assign) => {
                    assign.targets.iter().for_each(|it| flows.note_store(script, it, &assign.value))
                }
                Stmt::AnnAssign(assign) => {
                    assign.value.iter().for_each(|it| flows.note_store(script, &assign.target, it))
                }
                Stmt::Return(result) => {
                    if let Some((value, function)) = result.value.as_ref().zip(script.function_around(statement)) {
                        flows.note_edge(Key::Result(function.name.to_string()), tails(script, value));
                    }
                }
                _ => {}
            }
        }
        for expression in script.expressions() {
            match expression {
                Expr::Call(call) => flows.note_call(script, call),
                Expr::Dict(dict) => dict.items.iter().for_each(|item| {
                    let key = item.key.as_ref().and_then(text_of);
                    key.into_iter()
                        .for_each(|key| flows.note_edge(Key::Member(key.into()), tails(script, &item.value)));
                }),
                Expr::StringLiteral(_) | Expr::FString(_) => {
                    flows.mentions.extend(Ending::of(script, expression).filter(Ending::is_of_model_file));
                }
                _ => {}
            }
        }
        flows.sinks.sort_by_key(|sink| sink.path.start());
        flows
    }

    fn note_edge(&mut self, key: Key, tails: Vec<Tail>) {
        if !tails.is_empty() {
            self.edges.entry(key).or_default().extend(tails);
        }
    }

    fn note_store<'a>(&mut self, script: &Script<'a>, target: &'a Expr, value: &'a Expr) {
        let name = match target {
            Expr::Name(_) if script.function_around(target).is_some() => None,
            Expr::Subscript(item) => text_of(&item.slice),
            _ => last_name(target),
        };
        name.into_iter().for_each(|name| self.note_edge(Key::Member(name.to_owned()), tails(script, value)));
    }

    fn note_call<'a>(&mut self, script: &Script<'a>, call: &'a ExprCall) {
        let Some(name) = last_name(&call.func) else { return };
        let argument = |keyword, position| call.arguments.find_argument_value(keyword, position);
        if let Some((option, default)) = option(name, call) {
            let marked = |tail| match tail {
                Tail::Written(ending) => Tail::Written(ending.into_default()),
                other => other,
            };
            return self.note_edge(Key::Member(option), tails(script, default).into_iter().map(marked).collect());
        }
        self.seeks_checkpoints |= name == "latest_checkpoint";
        let paths = || script.meanings(&call.func).unwrap_or_default();
        let is_in = |module: &str| paths().iter().any(|path| path.contains(module));
        let flag = |keyword, position| argument(keyword, position).is_some_and(is_const_true);
        let base = (name == "__init__")
            .then(|| script.class_at(call.range()))
            .flatten()
            .and_then(|class| class.bases().first());
        let sink = match base.and_then(last_name).filter(|base| *base == "ModelCheckpoint").unwrap_or(name) {
            "load" if is_in("saved_model") => Some((Use::LoadsForTensorFlow, argument("export_dir", 0))),
            "from_saved_model" => Some((Use::LoadsForTensorFlow, argument("saved_model_dir", 0))),
            "save" if call.func.is_attribute_expr() && paths().is_empty() => {
                Some((Use::SavesModel, argument("filepath", 0)))
            }
            "save_model" if is_in("keras") => Some((Use::SavesModel, argument("filepath", 1))),
            "ModelCheckpoint" if flag("save_weights_only", 4) => Some((Use::SavesWeights, argument("filepath", 0))),
            "ModelCheckpoint" => Some((Use::SavesModel, argument("filepath", 0))),
            "save_weights" => Some((Use::SavesWeights, argument("filepath", 0))),
            "load_model" => Some((Use::LoadsModel, argument("filepath", 0))),
            "load_weights" => Some((Use::LoadsWeights { by_name: flag("by_name", 1) }, argument("filepath", 0))),
            _ => None,
        };
        if let Some((usage, Some(path))) = sink {
            let range = call.func.as_attribute_expr().map_or(call.func.range(), |method| method.attr.range);
            let name_at = Location { file: Arc::clone(script.file), range };
            let (function, is_bare) =
                (script.function_around(call).map(|it| it.name.to_string()), call.arguments.len() == 1);
            self.sinks.push(Sink { usage, path: path.range(), tails: tails(script, path), name_at, function, is_bare });
        }
        let placed = call.arguments.args.iter().enumerate().map(|(n, value)| (n.to_string(), value));
        let named = call.arguments.keywords.iter().filter_map(|it| Some((it.arg.as_ref()?.to_string(), &it.value)));
        for (slot, value) in placed.chain(named) {
            self.note_edge(Key::Argument(name.to_owned(), slot), tails(script, value));
        }
    }
}

fn text_of(expression: &Expr) -> Option<&str> {
    Some(expression.as_string_literal_expr()?.value.to_str())
}

/// The name and the default of an option that `argparse` or `absl` is told of.
fn option<'a>(function: &str, call: &'a ExprCall) -> Option<(String, &'a Expr)> {
    let keyword = |name| call.arguments.find_keyword(name).map(|keyword| &keyword.value);
    let flags = call.arguments.args.iter().filter_map(text_of);
    let (name, default) = match function {
        "add_argument" => {
            (keyword("dest").and_then(text_of).or(flags.min_by_key(|it| !it.starts_with("--"))), keyword("default"))
        }
        "DEFINE_string" => (text_of(call.arguments.args.first()?), call.arguments.find_argument_value("default", 1)),
        _ => return None,
    };
    Some((name?.trim_start_matches('-').replace('-', "_"), default?))
}

fn tails<'a>(script: &Script<'a>, path: &'a Expr) -> Vec<Tail> {
    tails_within(script, path, LONGEST_CHAIN)
}

fn tails_within<'a>(script: &Script<'a>, path: &'a Expr, steps: u8) -> Vec<Tail> {
    let Some(steps) = steps.checked_sub(1) else { return Vec::new() };
    let inner = |part: &'a Expr| tails_within(script, part, steps);
    let member = |name: &str| vec![Tail::From(Key::Member(name.to_owned()))];
    match path {
        Expr::StringLiteral(_) => Vec::from_iter(Ending::of(script, path).map(Tail::Written)),
        Expr::FString(string) => {
            let field = string.value.elements().last().and_then(|it| it.as_interpolation());
            // A field after the last folder is a whole name, and any other is a part of one.
            match Ending::of(script, path) {
                Some(own) if field.is_none() || own.name != "*" => vec![Tail::Written(own)],
                _ => field.map(|field| inner(&field.expression)).unwrap_or_default(),
            }
        }
        Expr::BinOp(join) if let Some(ending) = Ending::after_number(script, join) => vec![Tail::Written(ending)],
        Expr::BinOp(join) if matches!(join.op, Operator::Add | Operator::Div) => inner(&join.right),
        Expr::BinOp(format) if format.op == Operator::Mod => inner(&format.left),
        Expr::If(choice) => [inner(&choice.body), inner(&choice.orelse)].concat(),
        Expr::BoolOp(choice) => choice.values.iter().flat_map(inner).collect(),
        Expr::Call(call) => match (&*call.func, last_name(&call.func), call.arguments.args.last()) {
            (Expr::Attribute(method), Some("format"), _) => inner(&method.value),
            (_, Some("abspath" | "expanduser" | "join" | "joinpath" | "normpath" | "Path" | "str"), Some(last)) => {
                inner(last)
            }
            _ if let Some(given) = handed_on(script, call) => inner(given),
            (_, Some(name), _) => vec![Tail::From(Key::Result(name.to_owned()))],
            _ => Vec::new(),
        },
        Expr::Attribute(attribute) => member(&attribute.attr),
        Expr::Subscript(item) => text_of(&item.slice).map(member).unwrap_or_default(),
        Expr::Name(name) => of_variable(script, name, &inner),
        _ => Vec::new(),
    }
}

/// The argument of a helper that only puts it in a folder. Each of its calls then gives a path of its own.
fn handed_on<'a>(script: &Script<'a>, call: &'a ExprCall) -> Option<&'a Expr> {
    let helper = call.func.as_name_expr()?;
    let &[binding] = script.lookup(&helper.id, helper.into()) else { return None };
    let (parameters, result) = match (script.assigned(&binding), script.statement_of(binding.node)?) {
        (Some(Expr::Lambda(lambda)), _) => (lambda.parameters.as_deref()?, &*lambda.body),
        (_, Stmt::FunctionDef(own)) if own.body.iter().filter(|it| !it.is_expr_stmt()).count() == 1 => {
            (&*own.parameters, own.body.last()?.as_return_stmt()?.value.as_deref()?)
        }
        _ => return None,
    };
    let last = match result {
        Expr::Call(join) if last_name(&join.func) == Some("join") => join.arguments.args.last()?,
        Expr::BinOp(join) if matches!(join.op, Operator::Add | Operator::Div) => &join.right,
        _ => return None,
    };
    let name = &last.as_name_expr()?.id;
    call.arguments.find_argument_value(name, parameters.index(name)?)
}

fn of_variable<'a>(script: &Script<'a>, read: &'a ExprName, inner: &dyn Fn(&'a Expr) -> Vec<Tail>) -> Vec<Tail> {
    const MOST_BINDINGS: usize = 8;
    let all = script.lookup(&read.id, read.into());
    if all.is_empty() {
        return vec![Tail::From(Key::Member(read.id.to_string()))];
    }
    let is_few = all.len() <= MOST_BINDINGS;
    let only = script.definition(read);
    let bindings = if only.is_none() && is_few { all } else { only.as_slice() };
    let of_binding = |binding: &crate::fix::names::Binding<'a>| match binding.node {
        AnyNodeRef::Alias(alias) => vec![Tail::From(Key::Member(alias.name.to_string()))],
        AnyNodeRef::Parameter(parameter) => of_parameter(script, parameter, inner).unwrap_or_default(),
        node => match script.statement_of(node) {
            Some(Stmt::AugAssign(longer)) => inner(&longer.value),
            _ => script.assigned(binding).map(inner).unwrap_or_default(),
        },
    };
    bindings.iter().flat_map(of_binding).collect()
}

fn of_parameter<'a>(
    script: &Script<'a>,
    parameter: &'a Parameter,
    inner: &dyn Fn(&'a Expr) -> Vec<Tail>,
) -> Option<Vec<Tail>> {
    let function = script.function_around(parameter)?;
    let class = script.parent(function).and_then(AnyNodeRef::stmt_class_def);
    let name = class.filter(|_| &function.name == "__init__").map_or(&function.name, |class| &class.name);
    let mut all = function.parameters.iter_non_variadic_params().skip(usize::from(class.is_some())).enumerate();
    let (position, own) = all.find(|(_, it)| it.parameter.range == parameter.range)?;
    let given = [position.to_string(), parameter.name.to_string()]
        .map(|slot| Tail::From(Key::Argument(name.to_string(), slot)));
    Some(own.default().map(inner).unwrap_or_default().into_iter().chain(given).collect())
}
