//! A member that a tensor, or its shape, lacks on this version.

use super::Rule;
use super::remedies::Found;
use crate::diagnostic::Diagnostic;
use crate::fix::script::Script;
use crate::fix::tensor_members;
use crate::keras::facts::{Fact, FactKind};

pub static RULE: Rule = Rule {
    name: "missing-tensor-member",
    page: include_str!("../../rules/missing-tensor-member.md"),
    messages: &[
        "'KerasTensor' object has no attribute",
        "'tuple' object has no attribute 'as_list'",
        "'tuple' object has no attribute 'rank'",
        "object has no attribute '_keras_shape'",
    ],
    check,
};

fn check(fact: &Fact) -> Option<Diagnostic> {
    let FactKind::MissingMember(missing) = &fact.kind else { return None };
    let name = &missing.name;
    let (message, origin) = if missing.of_shape {
        (format!("this shape is a plain tuple, which has no `{name}`"), "a tuple on this version")
    } else {
        (format!("this tensor has no `{name}`"), "the tensor comes from here")
    };
    let help = match name.as_str() {
        "set_shape" => "set the shape inside the layer, or give the layer `compute_output_shape`",
        _ if missing.of_shape => "wrap the shape in `tf.TensorShape(...)`",
        _ => "it has a `shape` and a `dtype`; for the rest, use a function of `keras.ops` or TensorFlow",
    };
    let diagnostic = RULE
        .report(fact, message)
        .related(&missing.owner_at, origin)
        .raises(&format!("object has no attribute '{name}'"))
        .help(help);
    Some(diagnostic)
}

pub(super) fn remedy<'a>(script: &'a Script<'a>, found: &mut [Found]) {
    for (fact, diagnostic) in found {
        if let FactKind::MissingMember(_) = &fact.kind
            && let Some(fix) = tensor_members::rewrite(script, fact.at.range).filter(|_| fact.is_proven)
        {
            (diagnostic.help, diagnostic.fix) = (Some(fix.title.clone()), Some(fix));
        }
    }
}
