//! Replaces the members that a tensor or its shape has lost.

use ruff_python_ast::AnyNodeRef;
use ruff_text_size::{Ranged, TextRange};

use super::script::{Script, insert, replace};
use crate::diagnostic::Fix;

/// Each form means the same on a `TensorShape`, in case the place is also run on other tensors.
pub fn rewrite<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Fix> {
    let expression = script.expression_at(at)?;
    let member = expression.as_attribute_expr().filter(|member| member.ctx.is_load())?;
    let (builtin, suffix, is_method) = match member.attr.as_str() {
        "get_shape" => (None, ".shape", true),
        "as_list" => (Some("list"), "", true),
        "rank" | "ndims" => (Some("len"), "", false),
        "_keras_shape" => (Some("tuple"), ".shape", false),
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
    let (opening, closing) = builtin.map_or((String::new(), ""), |name| (format!("{name}("), ")"));
    let mut edits = vec![replace(tail, format!("{suffix}{closing}"))];
    edits.extend(builtin.map(|_| insert(at.start(), opening.clone())));
    Some(Fix {
        title: format!(
            "write `{opening}{}{suffix}{closing}`",
            if builtin.is_some() && suffix.is_empty() { "shape" } else { "x" }
        ),
        edits,
    })
}
