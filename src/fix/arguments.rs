//! Mends the arguments of a call of the library.

use ruff_python_ast::{Expr, ExprCall};
use ruff_text_size::{Ranged, TextRange};

use super::editing::{draft, has_spread};
use super::names::{last_name, root_name};
use super::script::{Script, insert, replace};
use super::templates::wrapped;
use crate::fix::script::Draft;
use crate::keras::api::{Keyword, Symbol};
use crate::keras::catalog;
use crate::keras::facts::{ArgumentProblem, BadArgument, NoFloat};
use crate::version::Behaviours;

const LONGEST_CHAIN: u8 = 6;

/// `at` is the faulty keyword or argument.
pub fn mend<'a>(script: &'a Script<'a>, at: TextRange, bad: &BadArgument) -> Option<Draft> {
    let call = script.call_at(bad.call)?;
    let fix = |title: &str, edits| Some(draft(title, edits));
    match &bad.problem {
        ArgumentProblem::UnknownKeywords(_) => rename(call, at, bad.callee).filter(|_| has_one_callee(script, call)),
        ArgumentProblem::NameFirst => {
            let names = ["name=", "shape=", "dtype=", "initializer="];
            let is_plain =
                call.arguments.args.len() <= names.len() && !call.arguments.args.iter().any(Expr::is_starred_expr);
            let is_direct = call.func.is_attribute_expr() && last_name(&call.func) == Some(bad.callee.name());
            let is_first = call.arguments.args.first().is_some_and(|first| first.range() == at || call.range() == at);
            let named = |(value, name)| insert(script.parenthesized(value).start(), name);
            let mut edits: Vec<_> = call.arguments.args.iter().zip(names).map(named).collect();
            // `add_variable` has no defaults any more.
            let method = call.func.as_attribute_expr().filter(|method| &method.attr == "add_variable");
            edits.extend(method.map(|method| replace(&method.attr, "add_weight")));
            fix("Pass the arguments by name", edits).filter(|_| is_plain && is_direct && is_first)
        }
        ArgumentProblem::BareSize { .. } => {
            let size = script.expression_at(at).filter(|_| at != bad.call)?;
            let text = script.text(size);
            let shape = match size {
                _ if is_one_size(script, size, LONGEST_CHAIN) => format!("({text},)"),
                // Another caller may give it a whole shape.
                Expr::Name(_) | Expr::Attribute(_)
                    if root_name(size).is_some() && script.names.bindings("hasattr").is_empty() =>
                {
                    format!("{text} if hasattr({text}, {}) else ({text},)", script.quoted("\"__len__\""))
                }
                _ => return None,
            };
            fix("Make it a tuple", vec![replace(script.parenthesized(size), shape)])
        }
        ArgumentProblem::BareMetric => {
            let is_made_here =
                |metric: &&Expr| metric.is_string_literal_expr() || script.output_count(bad.call) == Some(1);
            let metric = script.expression_at(at).filter(is_made_here)?;
            // Keras 2 gives each metric of a list to every output. Keras 3 wants a list for each.
            let outputs = if bad.callee.wants_metrics_by_output() { script.output_count(bad.call)? } else { 1 };
            let lists = vec![format!("[{}]", script.text(metric)); outputs].join(", ");
            fix("Put it in a list", vec![replace(metric, if outputs == 1 { lists } else { format!("[{lists}]") })])
        }
        ArgumentProblem::OldReduction => {
            let constant =
                script.expression_at(at).filter(|it| it.is_string_literal_expr() || last_name(it) == Some("AUTO"));
            fix("Name the reduction", vec![replace(constant?, script.quoted("\"sum_over_batch_size\""))])
        }
        ArgumentProblem::NoFloat { given: NoFloat::None, .. } => {
            let keyword = call.arguments.keywords.iter().find(|keyword| keyword.value.range() == at)?;
            let name = keyword.arg.as_ref().filter(|_| keyword.value.is_none_literal_expr())?;
            fix("Leave it at the default", vec![script.remove_keyword(call, name)?])
        }
        ArgumentProblem::NoFloat { given: NoFloat::Integer, .. } => {
            match script.text(at).bytes().all(|digit| digit.is_ascii_digit()) {
                true => fix("Make it a float", vec![insert(at.end(), ".0")]),
                false => wrapped(script, at, "Make it a float", "@float@($)").filter(|_| at != bad.call),
            }
        }
        ArgumentProblem::GraphValue { has_operands: false } => {
            // The variable makes the same conversion itself, outside the graph.
            let conversion = script.expression_at(at)?.as_call_expr()?;
            let paths = script.meanings(&conversion.func)?;
            let converts =
                |path: &String| matches!(path.as_str(), "tensorflow.convert_to_tensor" | "tensorflow.constant");
            let ([value], []) = (&*conversion.arguments.args, &*conversion.arguments.keywords) else { return None };
            let is_plain = !paths.is_empty()
                && paths.iter().all(converts)
                && !value.is_starred_expr()
                && !value.is_generator_expr();
            fix("Pass the value itself", vec![replace(at, script.text(script.parenthesized(value)))])
                .filter(|_| is_plain)
        }
        _ => None,
    }
}

/// Whether it is a number for every caller.
fn is_one_size<'a>(script: &Script<'a>, size: &'a Expr, steps: u8) -> bool {
    let is_one = |part| steps.checked_sub(1).is_some_and(|steps| is_one_size(script, part, steps));
    match size {
        Expr::NumberLiteral(_) => true,
        Expr::BinOp(both) if both.op.is_mult() => is_one(&both.left) && is_one(&both.right),
        Expr::BinOp(both) => is_one(&both.left) || is_one(&both.right),
        Expr::Call(call) => matches!(last_name(&call.func), Some("int" | "len" | "prod")),
        Expr::Subscript(part) => last_name(&part.value) == Some("shape") && !part.slice.is_slice_expr(),
        Expr::Name(name) => {
            let bindings = script.lookup(&name.id, size.into());
            !bindings.is_empty() && bindings.iter().all(|binding| script.assigned(binding).is_some_and(is_one))
        }
        _ => false,
    }
}

/// A class that is passed in, or chosen from a table, may be one that takes the old keyword.
fn has_one_callee<'a>(script: &Script<'a>, call: &'a ExprCall) -> bool {
    match &*call.func {
        Expr::Attribute(method) => {
            script.meanings(&call.func).is_some()
                || !script.habits().defines_member(&method.attr)
                || &method.attr == "__init__"
        }
        callee => script.meanings(callee).is_some(),
    }
}

fn rename(call: &ExprCall, at: TextRange, callee: Symbol) -> Option<Draft> {
    let arguments = &call.arguments;
    let keyword =
        arguments.keywords.iter().find(|keyword| keyword.arg.as_ref().is_some_and(|name| name.range == at))?;
    let name = catalog::renamed_keyword(callee, keyword.arg.as_ref()?)?;
    // Keras 1's `Convolution2D(32, 3, 3)` would run, with its second 3 as the strides.
    let may_shift = callee.id().contains("Conv") && (arguments.args.len() > 2 || has_spread(call));
    let is_placed = callee.parameters()?.take(arguments.args.len()).any(|parameter| parameter.name == name);
    let is_full = keyword.value.as_string_literal_expr().is_some_and(|text| text.value.to_str() == "full");
    let is_exact = !may_shift
        && !is_placed
        && !is_full
        && arguments.find_keyword(name).is_none()
        && callee.keyword(name) == Keyword::Taken;
    is_exact.then(|| Draft { title: format!("Rename to `{name}`"), edits: vec![replace(at, name)] })
}
