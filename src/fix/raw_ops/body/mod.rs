//! Lifts operations out of the code around them: their symbolic values become inputs, and other local values settings.

mod leaves;

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, ExprSubscript, OperatorPrecedence, Stmt};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::FxHashSet;

use super::Wrapper;
use super::limits::{fits_in_layer, takes_data};
use super::sites::Role;
use super::sizes::SizeUses;
use crate::fix::names::numbered;
use crate::fix::script::{Splice, edited, items, operands, parts, replace};
use crate::keras::facts::Operation;
use crate::version::Behaviours;

/// The code that a body will stand in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Layer,
    Function,
    /// `lambda t: ...`, where `t` is the input.
    Lambda,
    /// `lambda t: ...`, where `t` is the list of inputs.
    LambdaOfList,
}

pub struct Lifted<'a> {
    pub name: String,
    /// What to pass for it.
    pub source: String,
    pub role: Role,
    pub places: Vec<&'a Expr>,
}

#[derive(Default)]
pub struct Body<'a> {
    /// The assignments of sizes. Like the results, they are written as if not indented.
    pub statements: Vec<String>,
    pub results: Vec<String>,
    pub inputs: Vec<Lifted<'a>>,
    pub settings: Vec<Lifted<'a>>,
    /// A lambda's parameter.
    pub parameter: String,
    /// The imported names that it reads.
    pub globals: Vec<&'a Expr>,
}

/// Where an expression stands.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    parameter: Option<&'a str>,
    /// Whether a symbolic tensor would be at home here.
    takes_data: bool,
    /// Whether nothing else would.
    needs_tensor: bool,
}

struct Lifter<'w, 's, 'a> {
    wrapper: &'w mut Wrapper<'s, 'a>,
    sizes: &'w SizeUses<'a>,
    form: Form,
    operations: &'w [AnyNodeRef<'a>],
    /// The assignment of sizes that is being lifted.
    assignment: Option<&'a Stmt>,
    /// Names that the body itself uses.
    taken: FxHashSet<String>,
    body: Body<'a>,
}

pub fn lift<'a>(
    wrapper: &mut Wrapper<'_, 'a>,
    operations: &[AnyNodeRef<'a>],
    sizes: &SizeUses<'a>,
    form: Form,
) -> Option<Body<'a>> {
    let script = wrapper.sites.script;
    let assignments = sizes.needed_by(operations);
    let nodes = operations.iter().copied().chain(assignments.iter().map(|&assignment| assignment.into()));
    let names = nodes.flat_map(operands).flat_map(parts).filter_map(|part| Some((part, part.as_name_expr()?)));
    let kept =
        names.filter(|(part, name)| name.ctx.is_store() && form != Form::Lambda || script.meanings(part).is_some());
    let mut taken: FxHashSet<_> = kept.map(|(_, name)| name.id.to_string()).collect();
    let parameter = numbered(if form == Form::Function { "inputs" } else { "t" }, |name| !taken.contains(name));
    taken.extend((form != Form::Layer).then(|| parameter.clone()));

    let body = Body { parameter, ..Body::default() };
    let mut lifter = Lifter { wrapper, sizes, form, operations, assignment: None, taken, body };
    for &operation in operations {
        let result = lifter.operation(operation)?;
        lifter.body.results.push(lifter.unindented(&result, operation));
    }
    for assignment in assignments {
        lifter.assignment = Some(assignment);
        let statement = lifter.assignment(assignment)?;
        lifter.body.statements.push(lifter.unindented(&statement, assignment.into()));
    }
    Some(lifter.body).filter(|body| !body.inputs.is_empty())
}

impl<'a> Lifter<'_, '_, 'a> {
    fn unindented(&self, text: &str, node: AnyNodeRef<'a>) -> String {
        text.replace(&format!("\n{}", self.wrapper.sites.script.indentation(node.start())), "\n")
    }

    fn operation(&mut self, node: AnyNodeRef<'a>) -> Option<String> {
        let script = self.wrapper.sites.script;
        let AnyNodeRef::StmtAugAssign(update) = node else {
            return self.inline(script.expression_at(node.range())?, Place::default());
        };
        let (left, right) = (self.leaf(&update.target, self.operand(0))?, self.value(&update.value, self.operand(1))?);
        let binds_tighter = OperatorPrecedence::from_expr(&update.value) > OperatorPrecedence::from(update.op);
        let is_atom = binds_tighter || (self.is_leaf(&update.value) && !self.wrapper.sites.is_literal(&update.value));
        Some(if is_atom { format!("{left} {} {right}", update.op) } else { format!("{left} {} ({right})", update.op) })
    }

    /// With names for the two sides, operators that differ in a number share one layer.
    fn operand(&self, index: usize) -> Place<'a> {
        let parameter = ["x", "y"].get(index).copied().filter(|_| self.wrapper.keras.makes_bare_operations());
        Place { parameter, takes_data: true, needs_tensor: false }
    }

    fn assignment(&mut self, statement: &'a Stmt) -> Option<String> {
        let assignment = statement.as_assign_stmt()?;
        let mut value = self.inline(&assignment.value, Place::default())?;
        if assignment.targets.iter().any(|target| items(target).is_some()) {
            value = self.iterable(&assignment.value, value);
        }
        Some(edited(&self.wrapper.sites.script.file.text, statement.range(), &[replace(&*assignment.value, value)]))
    }

    /// A symbolic shape can be iterated over, but the tensor that stands for it in a layer cannot.
    fn iterable(&mut self, sizes: &'a Expr, text: String) -> String {
        let unstacks =
            |part: &Expr| self.wrapper.sites.function(part).is_some_and(|function| function.id() == "tf.unstack");
        let resolved = self.sizes.resolve(sizes);
        if items(resolved).is_some() || resolved.is_list_comp_expr() || unstacks(resolved) {
            return text;
        }
        format!("{}({text})", self.wrapper.spell_tensorflow("unstack"))
    }

    fn value(&mut self, expression: &'a Expr, place: Place<'a>) -> Option<String> {
        let sites = self.wrapper.sites;
        if self.sizes.reads.contains_key(&expression.range())
            || (expression.is_name_expr() && self.is_inner(expression))
        {
            return Some(sites.script.text(expression).to_owned());
        }
        if sites.is_library_name(expression) && !matches!(sites.role(expression), Role::Input | Role::Inputs) {
            self.body.globals.push(expression);
            return Some(sites.script.text(expression).to_owned());
        }
        // A literal argument is a setting too, so that calls which differ in it share one layer.
        let is_shared = self.form == Form::Layer && !self.wrapper.is_example && self.sizes.measures.is_empty();
        if sites.is_literal(expression) && !(is_shared && place.parameter.is_some()) {
            return Some(sites.script.text(expression).to_owned());
        }
        if self.is_leaf(expression) { self.leaf(expression, place) } else { self.inline(expression, place) }
    }

    /// Whether it reads a variable of a comprehension that moves with it.
    fn is_inner(&self, expression: &'a Expr) -> bool {
        let script = self.wrapper.sites.script;
        let moves = |scope: TextRange| self.sizes.carriers.contains(&scope) && scope.contains_range(expression.range());
        let mut names = parts(expression).into_iter().filter_map(Expr::as_name_expr);
        names.any(|name| script.scope_of(&name.id, name.into()).is_some_and(moves))
    }

    /// Whether it is evaluated where it stands, and its value passed in.
    fn is_leaf(&self, expression: &'a Expr) -> bool {
        let sites = self.wrapper.sites;
        let role = sites.role(expression);
        let wraps_whole = self.form != Form::Layer || !self.wrapper.keras.layers_take_several_inputs();
        let is_nested = || {
            let nests = |operation: &Operation| !matches!(operation, Operation::Decorated(_));
            !self.wrapper.keras.takes_raw_ops_between_layers()
                && sites.fault(expression).is_some_and(|fault| nests(&fault.op.operation))
        };
        let is_input = |part| matches!(sites.role(part), Role::Input | Role::Inputs);
        let stays = match expression {
            Expr::Slice(_) | Expr::Starred(_) => true,
            Expr::List(_) | Expr::Tuple(_) => {
                wraps_whole
                    || role == Role::Unfit
                    || operands(expression).iter().any(|item| item.is_slice_expr() || item.is_ellipsis_literal_expr())
            }
            Expr::BinOp(_) | Expr::UnaryOp(_) => {
                wraps_whole && parts(expression).into_iter().all(|part| !part.is_call_expr() && !is_input(part))
            }
            Expr::Call(call) => {
                sites.script.text(&*call.func) == "range"
                    && sites.script.parent(expression).is_some_and(|it| it.is_comprehension())
            }
            _ => false,
        };
        !(stays || is_nested() || self.sizes.carriers.contains(&expression.range()) || self.is_inner(expression))
    }

    /// The expression itself, with its parts lifted.
    fn inline(&mut self, expression: &'a Expr, place: Place<'a>) -> Option<String> {
        let script = self.wrapper.sites.script;
        let is_sizes = |part: &Expr| self.sizes.carriers.contains(&part.range());
        let inner = Place { takes_data: place.takes_data && !is_sizes(expression), ..Place::default() };
        let places: Vec<(&'a Expr, Place)> = match expression {
            Expr::Name(_) => return Some(script.text(expression).to_owned()),
            Expr::Call(call) => return self.call(call),
            Expr::Starred(starred) if is_sizes(&starred.value) => {
                let text = self.value(&starred.value, inner)?;
                return Some(format!("*{}", self.iterable(&starred.value, text)));
            }
            Expr::Subscript(subscript) => {
                if let Some(text) = self.static_sizes(subscript) {
                    return Some(text);
                }
                let needs_tensor = !is_sizes(expression)
                    && self.wrapper.sites.role(&subscript.value) == Role::Unknown
                    && !self.is_inner(expression);
                vec![
                    (&subscript.value, Place { needs_tensor, ..Place::default() }),
                    (&subscript.slice, Place::default()),
                ]
            }
            _ => {
                let is_operator = self.wrapper.sites.fault(expression).is_some() && !is_sizes(expression);
                let takes_data = inner.takes_data && self.wrapper.sites.role(expression) != Role::Plain;
                let place = |(index, part)| {
                    (part, if is_operator { self.operand(index) } else { Place { takes_data, ..inner } })
                };
                operands(expression).into_iter().enumerate().map(place).collect()
            }
        };
        self.with_parts(expression.range(), places)
    }

    fn with_parts(&mut self, whole: TextRange, parts: Vec<(&'a Expr, Place<'a>)>) -> Option<String> {
        let edits: Vec<Splice> = parts
            .into_iter()
            .map(|(part, place)| Some(replace(part, self.value(part, place)?)))
            .collect::<Option<_>>()?;
        Some(edited(&self.wrapper.sites.script.file.text, whole, &edits))
    }

    /// TensorFlow cannot infer arithmetic on a slice of `tf.shape(x)`, as Keras 2 could. `ops.shape` keeps known sizes.
    fn static_sizes(&mut self, subscript: &'a ExprSubscript) -> Option<String> {
        let sites = self.wrapper.sites;
        let computes = |carrier: &TextRange| {
            let multiplies = sites.function(*carrier).is_some_and(|function| function.id().ends_with("prod"));
            multiplies || sites.script.expression_at(*carrier).is_some_and(Expr::is_bin_op_expr)
        };
        let is_needed = self.wrapper.keras.traces_for_shapes()
            && subscript.slice.is_slice_expr()
            && sites.is_literal(&subscript.slice);
        let tensor =
            self.sizes.measured(&subscript.value).filter(|_| is_needed && self.sizes.carriers.iter().any(computes))?;
        let measure = sites
            .script
            .statement_of(tensor.into())
            .filter(|it| self.sizes.assignments.iter().any(|other| other.range() == it.range()));
        let current = std::mem::replace(&mut self.assignment, measure);
        let tensor = self.leaf(tensor, Place { parameter: Some("reference"), takes_data: true, needs_tensor: true });
        self.assignment = current;
        let ops = self.wrapper.spell_keras_at_top("ops");
        Some(format!("{ops}.stack({ops}.shape({})[{}])", tensor?, sites.script.text(&*subscript.slice)))
    }

    fn call(&mut self, call: &'a ExprCall) -> Option<String> {
        let sites = self.wrapper.sites;
        let values = || call.arguments.iter_source_order().map(|argument| argument.value());
        let is_builtin = matches!(sites.script.text(&*call.func), "range" | "list" | "tuple");
        let is_measure = self.sizes.measures.contains(&call.range());
        let is_fit = match sites.fault(call) {
            Some(_) => {
                sites.certain_function(call).is_some_and(|function| fits_in_layer(function.id(), &call.arguments))
            }
            None => is_builtin || is_measure,
        };
        if !is_fit && !self.wrapper.is_example {
            return None;
        }
        self.body.globals.push(&call.func);
        let Some(mut arguments) = sites.arguments(call).filter(|_| !is_measure) else {
            let measured = Place { parameter: Some("reference"), takes_data: true, needs_tensor: true };
            let place = |index| {
                if is_measure && index == 0 {
                    measured
                } else {
                    Place { takes_data: !is_builtin && !is_measure, ..Place::default() }
                }
            };
            let places = values().enumerate().map(|(index, value)| (value, place(index))).collect();
            return self
                .with_parts(call.range(), places)
                .filter(|_| is_builtin || is_measure || self.wrapper.is_example);
        };
        let place =
            |parameter| Place { parameter: Some(parameter), takes_data: takes_data(parameter), needs_tensor: false };
        let is_outermost = self.operations.iter().any(|operation| operation.range() == call.range());
        if self.form != Form::Layer || !is_outermost {
            return self.with_parts(
                call.range(),
                arguments.iter().map(|argument| (argument.value, place(argument.parameter))).collect(),
            );
        }

        // One spelling for all the ways to pass the same arguments, so that the calls share one layer.
        arguments.retain(|argument| !argument.is_idle_name());
        arguments.sort_by_key(|argument| argument.position);
        let needs_keywords = sites.function(call)?.id().starts_with("tf.raw_ops.");
        let mut written = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let text = self.value(argument.value, place(argument.parameter))?;
            let is_required = argument.default.is_none()
                && !needs_keywords
                && written.iter().all(|(is_positional, _)| *is_positional);
            let is_positional = is_required && (argument.keyword.is_none() || argument.position == index);
            written.push((is_positional, if is_positional { text } else { format!("{}={text}", argument.parameter) }));
        }
        let written: Vec<_> = written.into_iter().map(|(_, text)| text).collect();
        Some(format!("{}({})", sites.script.text(&*call.func), written.join(", ")))
    }
}
