//! Rewrites what a run is fed, and how far it reads.

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, Operator, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::editing::draft;
use super::names::last_name;
use super::script::{Draft, Script};

const LONGEST_CHAIN: u8 = 4;

/// Whether the number at a place is a quotient that is rounded down, or with `counts_literal` one that is written out.
pub fn is_rounded_down<'a>(script: &'a Script<'a>, at: TextRange, counts_literal: bool) -> bool {
    let defined = |number: &&'a Expr| match script.lookup(&number.as_name_expr()?.id, (*number).into())[..] {
        [.., last] => script.assigned(&last),
        [] => None,
    };
    match std::iter::successors(script.expression_at(at), defined).take(LONGEST_CHAIN.into()).last() {
        Some(Expr::BinOp(pair)) => pair.op == Operator::FloorDiv,
        Some(Expr::Call(call)) => {
            let is_quotient = |it: &Expr| it.as_bin_op_expr().is_some_and(|pair| pair.op == Operator::Div);
            matches!(last_name(&call.func), Some("int" | "floor"))
                && call.arguments.args.first().is_some_and(is_quotient)
        }
        other => counts_literal && other.is_some_and(Expr::is_number_literal_expr),
    }
}

/// Whether the file looks beside the path that a call gives, as it would beside an archive.
pub fn looks_beside<'a>(script: &Script<'a>, call: &'a ExprCall) -> bool {
    let goes_beside = |path: AnyNodeRef<'a>| {
        let Some(taker) = script.ancestors(path).nth(1).and_then(AnyNodeRef::expr_call) else { return false };
        let member = script.parent(taker).and_then(AnyNodeRef::expr_attribute).map(|it| it.attr.as_str());
        last_name(&taker.func) == Some("dirname") || matches!(member, Some("parent" | "with_suffix"))
    };
    let kept = script.parent(call).and_then(AnyNodeRef::stmt_assign).and_then(|it| it.targets.first()?.as_name_expr());
    goes_beside(call.into())
        || kept.is_some_and(|name| script.names.reads(&name.id).iter().any(|it| goes_beside((*it).into())))
}

/// Whether a call's result is at once joined with more of a path.
pub fn is_joined<'a>(script: &Script<'a>, call: &'a ExprCall) -> bool {
    let taker = script.ancestors(call.into()).nth(1).and_then(AnyNodeRef::expr_call);
    taker.is_some_and(|taker| last_name(&taker.func) == Some("join"))
}

/// Makes `get_file` give the archive's name inside the folder of its contents, where the code expects them beside it.
pub fn beside_contents<'a>(script: &'a Script<'a>, call: &'a ExprCall) -> Option<Draft> {
    let argument = |name, position| call.arguments.find_argument_value(name, position).filter(|it| !it.is_call_expr());
    let name = match argument("fname", 0) {
        Some(name) => script.text(name).to_owned(),
        None if call.arguments.find_keyword("untar").is_none() => {
            format!("{}.rsplit({}, 1)[-1]", script.as_operand(argument("origin", 1)?), script.quoted("\"/\""))
        }
        None => return None,
    };
    let mut edits = script.wrap(script.expression_at(call.range())?, "@os.path.join@($")?;
    edits.push(super::script::insert(call.end(), format!(", {name})")));
    Some(draft("Look inside the folder that it gives", edits))
}

/// Makes the function at a place return a Python float.
pub fn returning_float<'a>(script: &'a Script<'a>, function: TextRange) -> Option<Draft> {
    let results = match script.expression_at(function) {
        Some(Expr::Lambda(lambda)) => vec![&*lambda.body],
        _ => {
            let own = script.function_at(function)?;
            let is_own = |it: &&Stmt| script.function_around(*it).is_some_and(|around| around.range == own.range);
            let returns = script.statements_in(own.range).filter(|it| it.is_return_stmt()).filter(is_own);
            returns.filter_map(|it| it.as_return_stmt()?.value.as_deref()).collect()
        }
    };
    let is_float = |it: &&Expr| it.as_call_expr().is_some_and(|call| last_name(&call.func) == Some("float"));
    let edits = results.into_iter().filter(|it| !is_float(it)).map(|result| script.wrap(result, "@float@($)"));
    let mut edits = edits.collect::<Option<Vec<_>>>()?.concat();
    edits.sort_by_key(|edit| edit.range.start());
    (!edits.is_empty()).then(|| draft("Return a float", edits))
}
