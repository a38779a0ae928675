//! Replaces the members that a tensor or its shape has lost.

use ruff_python_ast::{AnyNodeRef, Expr};
use ruff_text_size::{Ranged, TextRange};

use super::names::{is_library, last_name};
use super::script::{Script, insert, replace};
use crate::fix::script::Draft;
use crate::version::{Behaviours, Installed};

const LONGEST_CHAIN: u8 = 4;
/// They read only the sizes.
const READERS: &[&str] = &["int", "len", "list", "print", "prod", "tuple"];

/// Each form means the same on a `TensorShape`, in case the place is also run on other tensors.
pub fn rewrite<'a>(script: &'a Script<'a>, at: TextRange, keras: Installed) -> Option<Draft> {
    let expression = script.expression_at(at)?;
    let member = expression.as_attribute_expr().filter(|member| member.ctx.is_load())?;
    let (builtin, suffix, is_method) = match member.attr.as_str() {
        "get_shape" => (None, ".shape", true),
        "as_list" => (Some("list"), "", true),
        "rank" | "ndims" => (Some("len"), "", false),
        "_keras_shape" => (Some("tuple"), ".shape", false),
        // Only a variable has lost these, and it holds one of TensorFlow's.
        name @ ("read_value" | "ref" | "scatter_add" | "scatter_nd_update" | "scatter_update") => {
            let title = format!("write `x.value.{name}`");
            return Some(Draft { title, edits: vec![insert(member.attr.start(), "value.")] });
        }
        _ => return None,
    };
    let end = match script.parent(expression)? {
        AnyNodeRef::ExprCall(call) if is_method && call.func.range() == at && call.arguments.is_empty() => call.end(),
        _ if is_method => return None,
        _ => at.end(),
    };
    let tail = TextRange::new(script.parenthesized(&member.value).end(), end);
    if builtin.is_some_and(|name| !script.names.bindings(name).is_empty()) || script.comments(tail).next().is_some() {
        return None;
    }
    let mut edits = Vec::new();
    let wrapper = match script.expression_at(TextRange::new(at.start(), end)).filter(|_| &member.attr == "get_shape") {
        Some(shape) if !suits_tuple(script, shape, LONGEST_CHAIN)? => {
            keras.computes_with_tensorflow().then_some(())?;
            Some(script.spell(&["tensorflow.TensorShape".to_owned()], shape.into(), &mut edits))
        }
        _ => builtin.map(str::to_owned),
    };
    let (opening, closing) = wrapper.map_or((String::new(), ""), |name| (format!("{name}("), ")"));
    edits.push(replace(tail, format!("{suffix}{closing}")));
    edits.extend((!opening.is_empty()).then(|| insert(at.start(), opening.clone())));
    let owner = if suffix.is_empty() { "shape" } else { "x" };
    Some(Draft { title: format!("write `{opening}{owner}{suffix}{closing}`"), edits })
}

/// Whether a tuple does all that is asked of a shape. A `TensorShape` also equals a list, and adds to one.
///
/// `None` if neither does, as for the `value` of a size on TensorFlow 1.
fn suits_tuple<'a>(script: &Script<'a>, shape: &'a Expr, steps: u8) -> Option<bool> {
    let outer = |part: &'a Expr| steps.checked_sub(1).map_or(Some(false), |steps| suits_tuple(script, part, steps));
    let parent = script.ancestors(shape.into()).find(|node| !node.is_arguments() && !node.is_keyword())?;
    Some(match parent {
        AnyNodeRef::ExprSubscript(part) if part.slice.is_slice_expr() => outer(script.expression_at(part.range)?)?,
        AnyNodeRef::ExprSubscript(part) => {
            return script.parent(part).is_none_or(|taker| !taker.is_expr_attribute()).then_some(true);
        }
        // Each of these has a fix of its own.
        AnyNodeRef::ExprAttribute(member) => matches!(member.attr.as_str(), "as_list" | "ndims" | "rank"),
        AnyNodeRef::ExprCall(call) => {
            let is_of_library = |paths: Vec<String>| !paths.is_empty() && paths.iter().all(|path| is_library(path));
            last_name(&call.func).is_some_and(|name| READERS.contains(&name))
                || script.meanings(&call.func).is_some_and(is_of_library)
        }
        AnyNodeRef::StmtAssign(assignment) => match assignment.targets.as_slice() {
            [Expr::Name(name)] => {
                let uses = script.reads_of(name).map(|read| outer(script.expression_at(read.range)?));
                uses.collect::<Option<Vec<_>>>()?.into_iter().all(|suits| suits)
            }
            [target] => target.is_tuple_expr() || target.is_list_expr(),
            _ => false,
        },
        _ => {
            parent.is_expr_starred()
                || parent.is_stmt_for()
                || parent.is_comprehension()
                || parent.is_interpolated_element()
                || parent.is_stmt_expr()
        }
    })
}
