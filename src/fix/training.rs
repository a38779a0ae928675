//! Rewrites the user's training code for Keras 3.

use ruff_python_ast::helpers::is_docstring_stmt;
use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::editing::{draft, has_spread, method, receiver};
use super::names::Binding;
use super::names::{last_name, numbered};
use super::script::{Draft, Script, insert, replace};
use super::templates::wrapped;
use crate::version::Generation;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freezing {
    OfModel,
    OfEachLayer,
}

/// How the assignment at a place sets the flags of a whole model. `None` if it is for only some of the layers.
pub fn freezing_at<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Freezing> {
    let assignment = script.statements_around(at).find_map(Stmt::as_assign_stmt)?;
    let owner = &*assignment.targets.first()?.as_attribute_expr()?.value;
    let bindings = owner.as_name_expr().map(|name| script.lookup(&name.id, name.into())).unwrap_or_default();
    if !bindings.iter().any(|it| script.statement_of(it.node).is_some_and(Stmt::is_for_stmt)) {
        return (owner.is_name_expr() || owner.is_attribute_expr()).then_some(Freezing::OfModel);
    }
    let each = script.parent(assignment)?.stmt_for()?;
    (last_name(&each.iter) == Some("layers")).then_some(Freezing::OfEachLayer)
}

/// Sets `trainable` around each step of the model that `step` trains.
pub fn flags_around_steps<'a>(script: &'a Script<'a>, step: TextRange, needed: bool, how: Freezing) -> Option<Draft> {
    let owner = |call: &'a ExprCall| {
        let method = call.func.as_attribute_expr().filter(|it| matches!(it.attr.as_str(), "fit" | "train_on_batch"))?;
        Some(script.text(&*method.value))
    };
    let model = owner(script.call_at(step)?)?;
    let steps =
        script.calls_of("fit").chain(script.calls_of("train_on_batch")).filter(|call| owner(call) == Some(model));
    let mut statements: Vec<_> = steps.map(|call| script.statement_of(call.into())).collect::<Option<_>>()?;
    statements.sort_by_key(|statement| statement.start());
    statements.dedup_by_key(|statement| statement.start());
    // Setting a model's flag to the value that it has leaves its layers as they are.
    let part = numbered("part", |name| script.names.is_unused(name));
    let [before, after] = [needed, !needed].map(|flag| if flag { "True" } else { "False" }).map(|flag| match how {
        Freezing::OfModel => format!("{model}.trainable = {flag}"),
        Freezing::OfEachLayer => format!("for {part} in {model}.layers:\n    {part}.trainable = {flag}"),
    });
    let mut edits = Vec::new();
    for (n, statement) in statements.iter().enumerate() {
        (statement.is_expr_stmt() || statement.is_assign_stmt() || statement.is_aug_assign_stmt()).then_some(())?;
        let follows = |earlier: usize| script.rest_of_block(statements[earlier]).get(1).map(Ranged::start);
        if n == 0 || follows(n - 1) != Some(statement.start()) {
            edits.push(script.add_before(statement.range(), &before)?);
        }
        if statements.get(n + 1).is_none_or(|next| follows(n) != Some(next.start())) {
            edits.push(script.add_after(statement.range(), &after)?);
        }
    }
    Some(draft("Set `trainable` around the model's own steps", edits))
}

/// `at` is the `self.compiled_metrics` of a call of its `update_state`.
pub fn own_step_metrics<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Draft> {
    let metrics = script.expression_at(at)?;
    let update = script.call_of(script.expression_at(script.parent(metrics)?.range())?).filter(|it| !has_spread(it))?;
    let (model, step) = (script.text(&*metrics.as_attribute_expr()?.value), script.function_around(update)?);
    let mut edits = vec![
        replace(&*update.func, format!("{model}.compute_metrics")),
        insert(update.arguments.inner_range().start(), "None, "),
    ];
    let named = update.arguments.find_keyword("y_true").and_then(|keyword| keyword.arg.as_ref());
    edits.extend(named.map(|keyword| replace(keyword, "y")));
    // Keras 2 also kept the mean of what `compiled_loss` gave.
    let is_loss = |call: &&ExprCall| last_name(&call.func) == Some("compiled_loss");
    let losses: Vec<_> = script.expressions_in(step.range).filter_map(Expr::as_call_expr).filter(is_loss).collect();
    let tracker = script.quoted(&format!("next(m for m in {model}.metrics if m.name == \"loss\").update_state"));
    match losses[..] {
        [] => {}
        [loss] => edits.push(match script.parent(loss)? {
            AnyNodeRef::StmtAssign(kept) if loss.end() <= update.start() => {
                let name = script.text(kept.targets.first()?.as_name_expr()?);
                script.add_before(script.bare_statement(update)?, &format!("{tracker}({name})"))?
            }
            AnyNodeRef::StmtExpr(_) => replace(loss, format!("{tracker}({})", script.text(loss))),
            _ => return None,
        }),
        _ => return None,
    }
    Some(draft("Use `compute_metrics`, and track the loss", edits))
}

/// `self.add_metric(value, name="...")` in a layer's method.
pub fn tracked_metric<'a>(script: &'a Script<'a>, at: TextRange, keras: Generation) -> Option<Draft> {
    let call = script.call_at(at).filter(|call| !has_spread(call))?;
    let (owner, class) = (&call.func.as_attribute_expr()?.value, script.class_at(at)?);
    let own = receiver(script.function_around(call)?).filter(|own| last_name(owner) == Some(own))?;
    // With no name, the value is the result of a metric, which the layer holds and so logs.
    if call.arguments.len() == 1 {
        return super::members::call_left_out(script, call.func.range());
    }
    let (value, name) =
        (call.arguments.find_argument_value("value", 0)?, call.arguments.find_argument_value("name", 1)?);
    let words = name.as_string_literal_expr()?.value.to_str().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    let tracker = format!("{}_tracker", words.trim_start_matches(|it: char| it.is_ascii_digit()));
    (!script.habits().defines_member(&tracker)).then_some(())?;
    let mut edits = vec![replace(call, format!("{own}.{tracker}.update_state({})", script.text(value)))];
    let mean = script.spell_keras("metrics.Mean", keras, class.into(), &mut edits);
    edits.push(script.add_to_constructor(class, &format!("{{self}}.{tracker} = {mean}(name={})", script.text(name)))?);
    Some(draft("Keep the value in a `Mean`", edits))
}

/// For a model that is trained by its own step and never called. `class` is the range of its class.
pub fn marked_built<'a>(script: &'a Script<'a>, class: TextRange) -> Option<Draft> {
    let class = script.class_at(class).filter(|class| method(class, "build").is_none())?;
    Some(draft("Mark the model as built", vec![script.add_to_constructor(class, "{self}.built = True")?]))
}

/// Casts one operand of an operator or a function.
pub fn cast_operand<'a>(script: &'a Script<'a>, at: TextRange, position: usize, dtype: &str) -> Option<Draft> {
    let operand = match script.expression_at(at)? {
        Expr::BinOp(both) => [&*both.left, &*both.right].get(position).copied()?,
        Expr::Call(call) if !has_spread(call) => call.arguments.args.get(position)?,
        _ => return None,
    };
    cast_parameter(script, operand, dtype).or_else(|| cast(script, operand.range(), dtype))
}

/// Casts the one parameter that an expression reads, where its function starts.
fn cast_parameter<'a>(script: &'a Script<'a>, operand: &'a Expr, dtype: &str) -> Option<Draft> {
    let name =
        std::iter::successors(Some(operand), |it| Some(&*it.as_subscript_expr()?.value)).last()?.as_name_expr()?;
    let function = script.function_around(operand).filter(|it| it.parameters.includes(&name.id))?;
    // It may be assigned anew, but only from itself.
    let is_own = |binding: &Binding<'a>| {
        let from = script.statement_of(binding.node).and_then(Stmt::as_assign_stmt).map(|it| it.value.range());
        binding.scope == Some(function.range)
            && (binding.node.is_parameter()
                || script.names.reads(&name.id).iter().any(|it| from.is_some_and(|from| from.contains_range(it.range))))
    };
    script.lookup(&name.id, name.into()).iter().all(is_own).then_some(())?;
    let (first, mut edits) = (function.body.iter().find(|it| !is_docstring_stmt(it))?, Vec::new());
    let code = script.filled("$0 = @tensorflow.cast@($0, \"$1\")", &[&name.id, dtype], first.into(), &mut edits)?;
    edits.push(script.add_before(first.range(), &code)?);
    Some(draft(format!("Cast to `{dtype}`"), edits))
}

pub fn cast<'a>(script: &'a Script<'a>, at: TextRange, dtype: &str) -> Option<Draft> {
    wrapped(script, at, &format!("Cast to `{dtype}`"), &format!("@tensorflow.cast@($, \"{dtype}\")"))
}
