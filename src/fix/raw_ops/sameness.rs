//! What a rewrite for Keras 3 must keep, for the model to be the same to the rest of the project.

use std::path::Path;

use ruff_python_ast::{AnyNodeRef, CmpOp, Expr, ExprCall, Operator, UnaryOp};
use ruff_text_size::{Ranged, TextRange};

use super::operation::Rewrite;
use super::sites::Sites;
use super::steps;
use crate::fix::names::last_name;
use crate::fix::script::{Script, operands};
use crate::keras::facts::{Operation, RawOp, Seen};

/// Why no rewrite is offered. It completes "there is no fix, as ...".
pub type Obstacle = String;

pub fn obstacle(file: &Path, what: &str) -> Obstacle {
    format!("{} {what}", file.file_name().unwrap_or_default().to_string_lossy())
}

/// A file that needs each step of the graph to be a layer, as on Keras 2.15, and what it does.
pub fn need_for_layers(script: &Script) -> Option<Obstacle> {
    let habits = script.habits();
    let positions = habits.position_reader().map(|file| obstacle(file, "reads layers by their positions"));
    positions.or_else(|| habits.hdf5_writer().map(|file| obstacle(file, "may save the model as `.h5`")))
}

/// What stands in the way of any rewrite of a call.
pub fn obstacle_to(script: &Script, node: AnyNodeRef, function: &str) -> Option<Obstacle> {
    let given = node.expr_call().and_then(|call| call.arguments.find_keyword("name")?.value.as_string_literal_expr());
    let habits = script.habits();
    let reader = habits.old_name_reader(function, given.map(|name| name.value.to_str()));
    let names = reader.map(|file| obstacle(file, "may use the name of this operation's layer, which would change"));
    let shapes = habits.shape_comparer();
    names.or(shapes.map(|file| obstacle(file, "compares a shape with a list, which Keras 3 never finds equal")))
}

/// Whether these operations may take more or fewer steps than they did, with the weights still in their order.
pub fn may_change_steps(script: &Script, operations: impl IntoIterator<Item = TextRange>) -> bool {
    let is_free = |range| script.placement(range).is_some_and(|placement| !placement.affects_order);
    operations.into_iter().all(is_free) && script.habits().position_reader().is_none() && !has_options(script)
}

/// Whether a function of the file may build other graphs than those that were seen.
fn has_options(script: &Script) -> bool {
    let is_in_function = |node: AnyNodeRef| script.ancestors(node).any(|outer| outer.is_stmt_function_def());
    let statements = script
        .statements()
        .filter(|it| it.is_if_stmt() || it.is_for_stmt() || it.is_while_stmt() || it.is_match_stmt());
    let expressions = script.expressions().filter(|it| it.is_if_expr() || it.is_list_comp_expr());
    let mut choices = statements.map(AnyNodeRef::from).chain(expressions.map(AnyNodeRef::from));
    script.once("has options", || choices.any(is_in_function))
}

pub fn allows_operation<'a>(sites: &Sites<'a>, call: &'a ExprCall, rewrite: &Rewrite) -> bool {
    let script = sites.script;
    let keeps_steps = rewrite.steps.is_some()
        && rewrite.steps == steps::of_call(sites, call)
        && steps::is_walked_by_position(sites, call);
    need_for_layers(script).is_none()
        && !rewrite.names.iter().any(|name| script.uses_name(name))
        && (keeps_steps || may_change_steps(script, [call.range()]))
}

/// Whether an operation that Keras 3 takes as it is must become a layer along with the faulty ones.
pub fn needs_layer(sites: &Sites, range: TextRange, op: &RawOp) -> bool {
    let script = sites.script;
    let index = script.expression_at(range).and_then(Expr::as_subscript_expr).map(|part| &part.slice);
    // Keras 3 raises on `x[1:]` and `x[None]`, though it takes `x[1:, :]`.
    let is_refused = index.is_some_and(|index| index.is_slice_expr() || index.is_none_literal_expr());
    // It makes a `float64` of `x / np.sqrt(2)`, where TensorFlow keeps the dtype of `x`.
    let is_numpy = |(index, operand)| {
        let mut values = op.calls.iter().filter_map(|call| call.get::<usize>(index)).map(|argument| &argument.value);
        values.any(|value| *value == Seen::Array || !matches!(value, Seen::Tensor(_)) && sites.may_be_foreign(operand))
    };
    let sides = script.node_at(range).filter(|_| op.operation == Operation::Operator).map(operands).unwrap_or_default();
    let is_widened = sides.into_iter().enumerate().any(is_numpy);
    // These would use up the automatic names of the layers `Add`, `Multiply` and `Subtract`.
    let takes_name = || {
        let name = script.node_at(range).and_then(operator_name);
        name.is_some_and(|name| matches!(name, "add" | "multiply" | "subtract") && script.uses_name(name))
    };
    let is_step = op.operation != Operation::Function("activations.linear");
    is_step && (is_refused || is_widened || need_for_layers(script).is_some() || takes_name())
}

/// Whether an operator is sure to get tensors from every caller, as a layer takes no numbers and gives no arrays.
pub fn serves_only_tensors<'a>(sites: &Sites<'a>, node: AnyNodeRef<'a>) -> bool {
    let script = sites.script;
    let is_function = |outer: &AnyNodeRef| outer.is_stmt_function_def() || outer.is_expr_lambda();
    let Some(function) = script.ancestors(node).find(is_function) else { return true };
    let needs_tensor = |part: &'a Expr| {
        let Some(call) = part.as_call_expr() else { return false };
        call.func.is_call_expr() || last_name(&call.func) == Some("Input") || script.placement(call.range()).is_some()
    };
    script.expressions_in(function.range()).any(needs_tensor)
}

pub fn operator_name(node: AnyNodeRef) -> Option<&'static str> {
    let of_binary = |operator| match operator {
        Operator::Add => "add",
        Operator::Sub => "subtract",
        Operator::Mult => "multiply",
        Operator::MatMult => "matmul",
        Operator::Div | Operator::FloorDiv => "divide",
        Operator::Mod => "mod",
        Operator::Pow => "power",
        _ => "logical",
    };
    match node {
        AnyNodeRef::ExprBinOp(both) => Some(of_binary(both.op)),
        AnyNodeRef::StmtAugAssign(update) => Some(of_binary(update.op)),
        AnyNodeRef::ExprUnaryOp(one) if one.op == UnaryOp::USub => Some("negative"),
        AnyNodeRef::ExprUnaryOp(one) if one.op == UnaryOp::Invert => Some("logical"),
        AnyNodeRef::ExprCompare(both) if matches!(*both.ops, [op] if op != CmpOp::Eq) => Some("compare"),
        AnyNodeRef::ExprSubscript(_) => Some("subscript"),
        _ => None,
    }
}
