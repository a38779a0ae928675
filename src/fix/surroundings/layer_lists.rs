//! Whether code depends on where a layer stands in `model.layers`, or on how many there are.

use ruff_python_ast::{AnyNodeRef, Expr, ExprAttribute, ExprName};
use ruff_text_size::Ranged;

use crate::fix::names::last_name;
use crate::fix::script::Script;
use crate::fix::tree::starting_in;

const LIST_METHODS: &[&str] = &["copy", "index", "pop"];
/// They give the same answer with or without layers that have no weights.
const SUMMARIES: &[&str] = &["all", "any"];

pub fn reads_position<'a>(script: &Script<'a>, expression: &'a Expr) -> bool {
    match expression {
        Expr::Call(call) if last_name(&call.func) == Some("get_layer") => {
            let is_computed = call.arguments.find_argument_value("name", 0).is_some_and(|it| !it.is_literal_expr());
            call.arguments.find_argument_value("index", 1).is_some_and(|index| !index.is_none_literal_expr())
                || is_computed && script.named("output_names").next().is_some()
        }
        Expr::Call(call) if last_name(&call.func) == Some("getattr") => {
            let member = call.arguments.args.get(1).and_then(Expr::as_string_literal_expr);
            member.is_some_and(|member| member.value.to_str() == "layers") && !is_only_walked(script, expression)
        }
        // It leads from a tensor to the layer before it.
        Expr::Attribute(member) if &member.attr == "_keras_history" => true,
        Expr::Attribute(list) if matches!(list.attr.as_str(), "layers" | "_layers") && list.ctx.is_load() => {
            !is_something_else(script, list) && !is_only_walked(script, expression)
        }
        _ => false,
    }
}

/// A module such as `keras.layers`, or a list that the class keeps for itself.
fn is_something_else<'a>(script: &Script<'a>, list: &'a ExprAttribute) -> bool {
    let member = script.parent(list).and_then(AnyNodeRef::expr_attribute);
    let is_stored = |other: &Expr| other.as_attribute_expr().is_some_and(|it| it.ctx.is_store());
    let question = if &list.attr == "layers" { "stores layers" } else { "stores _layers" };
    member.is_some_and(|member| !LIST_METHODS.contains(&member.attr.as_str()))
        || match last_name(&list.value) {
            Some("keras" | "tf" | "tf_keras" | "args") => true,
            Some("self") => script.once(question, || script.named(&list.attr).any(is_stored)),
            _ => false,
        }
}

/// Whether a loop looks at each layer by itself, without counting or collecting them all.
fn is_only_walked<'a>(script: &Script<'a>, list: &'a Expr) -> bool {
    match script.parent(list) {
        Some(AnyNodeRef::StmtFor(each)) => {
            let Some(layer) = each.target.as_name_expr() else { return false };
            let is_inside = |node: &dyn Ranged| each.range.contains_range(node.range());
            let is_inspected = |read| match script.parent(read) {
                Some(AnyNodeRef::ExprAttribute(member)) => !matches!(member.attr.as_str(), "input" | "output"),
                Some(parent @ AnyNodeRef::Arguments(_)) => {
                    let callee = script.parent(parent).and_then(|call| last_name(&call.expr_call()?.func));
                    matches!(callee, Some("hasattr" | "isinstance" | "print" | "type"))
                }
                _ => false,
            };
            // A name that is assigned in every turn keeps what the last layer gave it.
            let collects = |part: &Expr| {
                let outlives = |name: &ExprName| {
                    let reads = script.names.reads(&name.id);
                    name.ctx.is_store() && !reads.first().into_iter().chain(reads.last()).all(|read| is_inside(read))
                };
                last_name(part) == Some("append") || part.as_name_expr().is_some_and(outlives)
            };
            let is_unconditional = |part: &'a Expr| {
                script
                    .statement_of(part.into())
                    .and_then(|it| script.parent(it))
                    .is_some_and(|it| it.ptr_eq(each.into()))
            };
            starting_in(script.names.reads(&layer.id), each.range)
                .iter()
                .copied()
                .filter(|read| is_inside(read))
                .all(is_inspected)
                && !script.statements_in(each.range).any(|statement| statement.is_aug_assign_stmt())
                && !script.expressions_in(each.range).any(|part| collects(part) && is_unconditional(part))
        }
        Some(generator @ AnyNodeRef::Comprehension(each)) => {
            let picks_by_class =
                |test: &Expr| test.as_call_expr().and_then(|it| last_name(&it.func)) == Some("isinstance");
            let taker = script.ancestors(generator).nth(2).and_then(|call| last_name(&call.expr_call()?.func));
            each.ifs.iter().any(picks_by_class) || taker.is_some_and(|taker| SUMMARIES.contains(&taker))
        }
        _ => false,
    }
}
