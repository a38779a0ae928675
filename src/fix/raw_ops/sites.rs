//! A file's faulty expressions, joined with what the interpreter saw in them.

use std::cell::{OnceCell, RefCell};

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, Identifier, Stmt};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Fault;
use crate::fix::names::{is_library, is_within, root_name};
use crate::fix::script::{Script, items, operands, parts};
use crate::keras::api::{self, ParameterKind, Symbol};
use crate::keras::facts::{Operation, Seen};
use crate::version::{Behaviours, GENERATIONS, Installed};

pub struct Sites<'a> {
    pub script: &'a Script<'a>,
    pub installed: Installed,
    faults: FxHashMap<TextRange, Fault<'a>>,
    values: FxHashMap<TextRange, Vec<&'a Seen>>,
    other_values: FxHashMap<TextRange, Vec<&'a Seen>>,
    /// What `may_be_foreign` has found of each variable, by its first binding.
    foreign: RefCell<FxHashMap<TextRange, bool>>,
    with_other_axes: OnceCell<FxHashSet<&'static str>>,
}

/// What a value is to a layer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A symbolic tensor.
    Input,
    /// A list of them.
    Inputs,
    /// Numbers, strings and lists of them.
    Plain,
    /// An array, or a tensor that has a value.
    Constant,
    Unknown,
    /// A variable, a function, a mixed list, or one thing in this run and another in that.
    Unfit,
}

pub struct Argument<'a> {
    pub parameter: &'a str,
    /// Its parameter's place in the signature.
    pub position: usize,
    pub default: Option<&'static str>,
    pub keyword: Option<&'a Identifier>,
    pub value: &'a Expr,
    /// With its keyword and its parentheses.
    pub range: TextRange,
}

impl<'a> Sites<'a> {
    pub fn new(script: &'a Script<'a>, faults: &[Fault<'a>], installed: Installed) -> Self {
        let mut sites = Self {
            script,
            installed,
            faults: faults.iter().map(|fault| (fault.range, *fault)).collect(),
            values: FxHashMap::default(),
            other_values: FxHashMap::default(),
            foreign: RefCell::default(),
            with_other_axes: OnceCell::new(),
        };
        for argument in faults.iter().flat_map(|fault| fault.op.other_uses.iter().flatten()) {
            argument.range.inspect(|range| sites.remember(*range, &argument.value));
        }
        sites.other_values = std::mem::take(&mut sites.values);
        for fault in faults {
            let arguments =
                fault.op.calls.iter().flatten().filter_map(|argument| Some((argument.range?, &argument.value)));
            let reads = fault.op.reads.iter().flat_map(|(range, values)| values.iter().map(|value| (*range, value)));
            arguments.chain(reads).for_each(|(range, value)| sites.remember(range, value));
            let has_operands = fault.op.operation == Operation::Operator
                || fault.op.operation == Operation::Subscript && fault.keras.makes_bare_operations();
            if let Some(node) = sites.node(fault).filter(|_| has_operands) {
                let runs = fault.op.calls.iter().flat_map(|call| operands(node).into_iter().zip(call));
                runs.for_each(|(operand, seen)| sites.remember(operand.range(), &seen.value));
            }
        }
        sites
    }

    fn remember(&mut self, range: TextRange, value: &'a Seen) {
        self.values.entry(range).or_default().push(value);
        let written = self.script.expression_at(range).and_then(items).unwrap_or_default();
        if let Seen::List(values) | Seen::Tuple(values) = value
            && !written.iter().any(Expr::is_starred_expr)
        {
            written.iter().zip(values).for_each(|(item, value)| self.remember(item.range(), value));
        }
    }

    pub fn fault(&self, node: impl Ranged) -> Option<Fault<'a>> {
        self.faults.get(&node.range()).copied()
    }

    pub fn node(&self, fault: &Fault) -> Option<AnyNodeRef<'a>> {
        self.script.node_at(fault.range)
    }

    /// The library function that a faulty call makes in every run.
    pub fn function(&self, node: impl Ranged) -> Option<Symbol> {
        let op = self.fault(node)?.op;
        op.symbol.filter(|_| matches!(op.operation, Operation::Function(_)))
    }

    /// As `function`, if it is the same for callers and backends that were not seen.
    pub fn certain_function(&self, call: &'a ExprCall) -> Option<Symbol> {
        let paths = self.script.meanings(&call.func)?;
        // The project's own module may choose between backends as it starts, unless the name says which one it is.
        let is_certain = match paths.as_slice() {
            [_, ..] if paths.iter().all(|path| is_library(path)) => true,
            [] if !self.script.has_foreign_star_import() => true,
            _ => root_name(&call.func).is_some_and(|root| matches!(root.id.as_str(), "tf" | "tensorflow" | "K")),
        };
        self.function(call).filter(|_| is_certain)
    }

    /// What an expression held in each run. Empty if the interpreter did not say.
    pub fn values(&self, node: impl Ranged) -> &[&'a Seen] {
        self.values.get(&node.range()).map_or(&[], Vec::as_slice)
    }

    /// What an argument held in the runs that were no fault, such as eager and traced ones.
    pub fn other_values(&self, node: impl Ranged) -> &[&'a Seen] {
        self.other_values.get(&node.range()).map_or(&[], Vec::as_slice)
    }

    /// Whether it is made of Python's own values in those runs too.
    pub fn is_plain_for_others(&self, expression: &'a Expr) -> bool {
        let (own, others) = (self.values(expression), self.other_values(expression));
        others
            .iter()
            .all(|value| role_of(value) == Role::Plain || role_of(value) == Role::Unknown && own.contains(value))
    }

    pub fn role(&self, expression: &'a Expr) -> Role {
        let seen = self.values(expression).iter().map(|value| role_of(value)).reduce(in_either_run);
        match seen.unwrap_or(Role::Unknown) {
            Role::Unknown if self.is_literal(expression) => Role::Plain,
            Role::Unknown if self.fault(expression).is_some() => Role::Input,
            Role::Unknown if expression.as_call_expr().is_some_and(|call| self.makes_constant(call)) => Role::Constant,
            role => role,
        }
    }

    fn makes_constant(&self, call: &'a ExprCall) -> bool {
        self.is_numpy(&call.func)
            || self.script.meanings(&call.func).is_some_and(|paths| paths == ["tensorflow.constant"])
    }

    /// Whether it is made of literals alone.
    pub fn is_literal(&self, expression: &Expr) -> bool {
        !parts(expression).iter().any(|part| part.is_name_expr() || part.is_lambda_expr())
    }

    /// Whether it is a name such as `tf.float32` or `np.pi`, which means the same wherever it is written.
    pub fn is_library_name(&self, expression: &'a Expr) -> bool {
        let is_imported = |paths: Vec<String>| {
            let is_stable = |path: &String| is_library(path) || is_within(path, "numpy") || is_within(path, "math");
            (!paths.is_empty() && paths.iter().all(is_stable)) || self.is_seen_as_library(expression)
        };
        self.script.meanings(expression).is_some_and(is_imported)
    }

    fn is_seen_as_library(&self, expression: &Expr) -> bool {
        let values = self.values(expression);
        !values.is_empty() && values.iter().all(|value| matches!(value, Seen::Library(name) if is_known(name)))
    }

    /// Whether it may be a NumPy scalar, an array or a `range`, which the interpreter can take for Python's own values.
    pub fn may_be_foreign(&self, expression: &'a Expr) -> bool {
        let mut known = self.foreign.borrow_mut();
        // Each variable that is met, with the one whose value led to it.
        let mut met: FxHashMap<TextRange, Option<TextRange>> = FxHashMap::default();
        let (mut pending, mut visited) = (vec![(expression, None)], FxHashSet::default());
        while let Some((part, holder)) = pending.pop() {
            if !visited.insert(part.range()) {
                continue;
            }
            let is_foreign = match part {
                Expr::Call(call) => match root_name(&call.func).map(|name| name.id.as_str()) {
                    Some("int" | "float" | "len" | "bool" | "str") => continue,
                    Some("range") if self.script.parent(part).is_none_or(|parent| !self.spreads(parent)) => true,
                    _ => self.is_numpy(&call.func),
                },
                // The sizes of a tensor are Python's, whatever made it.
                Expr::Attribute(attribute) if &attribute.attr == "shape" => continue,
                Expr::Name(name) => {
                    let bindings = self.script.lookup(&name.id, part.into());
                    let Some(variable) = bindings.first().map(Ranged::range) else { continue };
                    if !known.contains_key(&variable) && !met.contains_key(&variable) {
                        met.insert(variable, holder);
                        let assignments = bindings.iter().filter_map(|it| self.script.statement_of(it.node));
                        pending.extend(assignments.filter_map(source).map(|value| (value, Some(variable))));
                    }
                    known.get(&variable) == Some(&true)
                }
                _ => false,
            };
            if is_foreign {
                known.extend(std::iter::successors(holder, |it| *met.get(it)?).map(|variable| (variable, true)));
                return true;
            }
            pending.extend(operands(part).into_iter().map(|operand| (operand, holder)));
        }
        known.extend(met.into_keys().map(|variable| (variable, false)));
        false
    }

    /// Whether a node takes only the items of an iterable in it.
    fn spreads(&self, node: AnyNodeRef<'a>) -> bool {
        let is_copy = |call: AnyNodeRef| {
            call.expr_call().is_some_and(|call| matches!(self.script.text(&*call.func), "list" | "tuple"))
        };
        node.is_expr_starred()
            || node.is_comprehension()
            || node.is_stmt_for()
            || self.script.parent(node).is_some_and(is_copy)
    }

    fn is_numpy(&self, callee: &'a Expr) -> bool {
        self.script.meanings(callee).is_some_and(|paths| paths.iter().any(|path| is_within(path, "numpy")))
    }

    /// Whether some faulty call gives a function an `axis` that may not be one number.
    pub fn has_other_axes(&self, function: &str) -> bool {
        let is_number = |values: &[&Seen]| !values.is_empty() && values.iter().all(|it| matches!(it, Seen::Int(_)));
        let is_other = |argument: &Argument| argument.parameter == "axis" && !is_number(self.values(argument.value));
        let calls = self.faults.keys().filter_map(|&range| self.script.call_at(range));
        let calls = calls.filter(|call| self.arguments(call).is_some_and(|all| all.iter().any(is_other)));
        self.with_other_axes
            .get_or_init(|| calls.filter_map(|it| Some(self.function(it)?.id())).collect())
            .contains(function)
    }

    /// A call's arguments in source order, each with the parameter that takes it.
    pub fn arguments(&self, call: &'a ExprCall) -> Option<Vec<Argument<'a>>> {
        let parameters: Vec<_> = self.function(call)?.parameters()?.collect();
        let of_kind = |kind| parameters.iter().position(|parameter| parameter.kind == kind);
        let mut arguments = Vec::new();
        for (index, value) in call.arguments.args.iter().enumerate() {
            let is_named = parameters.get(index).is_some_and(|parameter| parameter.kind == ParameterKind::Positional);
            let position = if is_named { index } else { of_kind(ParameterKind::Rest)? };
            let parameter =
                parameters.get(position).filter(|_| !value.is_starred_expr() && !value.is_generator_expr())?;
            let range = self.script.parenthesized(value);
            arguments.push(Argument {
                parameter: parameter.name,
                position,
                default: parameter.default,
                keyword: None,
                value,
                range,
            });
        }
        for keyword in &call.arguments.keywords {
            let name = keyword.arg.as_ref()?;
            let position = parameters.iter().position(|parameter| name == parameter.name);
            let position = position.or(of_kind(ParameterKind::RestKeywords))?;
            let default = parameters.get(position)?.default;
            arguments.push(Argument {
                parameter: name,
                position,
                default,
                keyword: Some(name),
                value: &keyword.value,
                range: keyword.range,
            });
        }
        Some(arguments)
    }
}

impl Argument<'_> {
    /// `tf.keras` 2.15 ignores an operation's name too. One that counts up as it is made has to stay.
    pub fn is_idle_name(&self) -> bool {
        let formats = |call: &ExprCall| match &*call.func {
            Expr::Attribute(method) => matches!(method.attr.as_str(), "format" | "join"),
            callee => callee.as_name_expr().is_some_and(|name| name.id == "str"),
        };
        self.parameter == "name" && parts(self.value).iter().filter_map(|part| part.as_call_expr()).all(formats)
    }
}

/// The expression whose value a statement binds to names.
fn source(statement: &Stmt) -> Option<&Expr> {
    match statement {
        Stmt::Assign(assignment) => Some(&assignment.value),
        Stmt::AugAssign(assignment) => Some(&assignment.value),
        Stmt::For(each) => Some(&each.iter),
        _ => None,
    }
}

fn is_known(name: &str) -> bool {
    GENERATIONS.into_iter().any(|generation| api::by_id(generation, name).is_some())
}

fn role_of(value: &Seen) -> Role {
    match value {
        Seen::Unknown => Role::Unknown,
        Seen::None | Seen::Bool(_) | Seen::Int(_) | Seen::Float(_) | Seen::Str(_) => Role::Plain,
        Seen::Library(name) if dtype_name(name).is_some() => Role::Plain,
        // A name from a module that kerlint cannot see.
        Seen::Library(name) if !is_known(name) => Role::Unknown,
        Seen::Tensor(tensor) if tensor.symbolic => Role::Input,
        Seen::Tensor(tensor) if !tensor.variable => Role::Constant,
        Seen::Array => Role::Constant,
        Seen::List(items) | Seen::Tuple(items) => role_of_list(items),
        Seen::Many(item) => role_of_list(std::slice::from_ref(item)),
        Seen::Tensor(_) | Seen::Library(_) | Seen::Object => Role::Unfit,
    }
}

fn role_of_list(items: &[Seen]) -> Role {
    let has = |role| items.iter().any(|item| role_of(item) == role);
    if has(Role::Unfit) || has(Role::Inputs) || (has(Role::Input) && (has(Role::Plain) || has(Role::Constant))) {
        Role::Unfit
    } else if has(Role::Input) {
        Role::Inputs
    } else {
        [Role::Constant, Role::Unknown].into_iter().find(|&role| has(role)).unwrap_or(Role::Plain)
    }
}

fn in_either_run(one: Role, other: Role) -> Role {
    match (one, other) {
        _ if one == other => one,
        (Role::Input, Role::Constant) | (Role::Constant, Role::Input) => Role::Input,
        (Role::Unknown, Role::Plain) | (Role::Plain, Role::Unknown) => Role::Unknown,
        (Role::Unknown, role) | (role, Role::Unknown) => role,
        _ => Role::Unfit,
    }
}

/// `float32` for `tf.float32` and for `float32`, if both Keras and TensorFlow know it by that name.
pub fn dtype_name(name: &str) -> Option<&str> {
    const DTYPES: &str = "bool int8 int16 int32 int64 uint8 uint16 uint32 bfloat16 float16 float32 float64";
    name.rsplit('.').next().filter(|name| DTYPES.split(' ').any(|dtype| dtype == *name))
}
