//! A member that a tensor, or its shape, lacks on this version.

use super::Rule;
use ruff_text_size::{TextRange, TextSize};

use crate::diagnostic::{Diagnostic, Edit, Fix};
use crate::keras::facts::{Fact, FactKind, MissingMember};
use crate::source::Location;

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
    let fix = rewrite(&fact.at, missing);
    let help = match (&fix, name.as_str()) {
        (Some(fix), _) => fix.title.clone(),
        (None, "set_shape") => "set the shape inside the layer, or give the layer `compute_output_shape`".to_owned(),
        (None, _) if missing.of_shape => "wrap the shape in `tf.TensorShape(...)`".to_owned(),
        (None, _) => "it has a `shape` and a `dtype`; for the rest, use a function of `keras.ops` or TensorFlow".to_owned(),
    };
    let diagnostic = RULE
        .report(fact, message)
        .related(&missing.owner_at, origin)
        .raises(&format!("object has no attribute '{name}'"))
        .help(help)
        .fix(fix.filter(|_| fact.is_proven));
    Some(diagnostic)
}

/// Each form means the same on a `TensorShape`, in case the place is also run on other tensors.
fn rewrite(at: &Location, missing: &MissingMember) -> Option<Fix> {
    let owner = at.text().strip_suffix(missing.name.as_str())?.strip_suffix('.')?;
    let is_called = at.file.text[usize::from(at.range.end())..].starts_with("()");
    let (before, after, has_call) = match missing.name.as_str() {
        "get_shape" => ("", ".shape", true),
        "as_list" => ("list(", ")", true),
        "rank" | "ndims" => ("len(", ")", false),
        "_keras_shape" => ("tuple(", ".shape)", false),
        _ => return None,
    };
    let builtin = before.trim_end_matches('(');
    if is_called != has_call || !builtin.is_empty() && may_be_rebound(&at.file.text, builtin) {
        return None;
    }
    let end = at.range.end() + TextSize::from(if has_call { 2 } else { 0 });
    let member = TextRange::new(at.range.start() + TextSize::of(owner), end);
    let edits = [(TextRange::empty(at.range.start()), before), (member, after)];
    Some(Fix {
        title: format!("write `{before}{}{after}`", if owner.contains('\n') { "..." } else { owner }),
        edits: edits
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(range, text)| Edit { range, text: text.into() })
            .collect(),
    })
}

fn may_be_rebound(text: &str, name: &str) -> bool {
    let binding =
        format!(r"(?m)^\s*{name}\s*=[^=]|\b(def|for|as|import)\s+{name}\b|\bdef\s+\w+\([^)]*[(, ]{name}\s*[,=):]");
    regex_lite::Regex::new(&binding).is_ok_and(|binding| binding.is_match(text))
}
