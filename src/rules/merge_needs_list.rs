//! A merge layer that is not called on one list of tensors.

use ruff_text_size::TextRange;

use super::Rule;
use crate::diagnostic::{Diagnostic, Edit, Fix};
use crate::keras::facts::{Fact, FactKind, MergeInputs, MergeProblem};

pub static RULE: Rule = Rule {
    name: "merge-needs-list",
    page: include_str!("../../rules/merge-needs-list.md"),
    messages: &[
        "A merge layer should be called on a list",
        "layer should be called on a list of",
        "layer should be called on exactly 2 inputs",
        "A Merge should only be applied to a list of layers",
        "__call__() takes 2 positional arguments but 3 were given",
    ],
    check,
};

fn check(fact: &Fact) -> Option<Diagnostic> {
    let FactKind::MergeInputs(MergeInputs { layer, problem }) = &fact.kind else { return None };
    let diagnostic = match problem {
        MergeProblem::Separate(tensors) => {
            let insert = |at, text: &str| Edit { range: TextRange::empty(at), text: text.to_owned() };
            let fix = tensors.filter(|_| fact.is_proven).map(|tensors| Fix {
                title: "Put the tensors in a list".to_owned(),
                edits: vec![insert(tensors.start(), "["), insert(tensors.end(), "]")],
            });
            RULE.report(fact, format!("`{layer}` takes one list of tensors, and gets them as separate arguments"))
                .help("put the tensors in a list: `[a, b]`")
                .fix(fix)
        }
        MergeProblem::Lone => RULE
            .report(fact, format!("`{layer}` takes a list of tensors, and gets one tensor"))
            .help("pass all the tensors to merge in a list; a Sequential cannot, so use `Model(inputs, outputs)`"),
        MergeProblem::Container(found) => RULE
            .report(fact, format!("`{layer}` takes a list of tensors, and gets a {found}"))
            .help("make it one flat list"),
        MergeProblem::Count { given, needed } => {
            RULE.report(fact, format!("`{layer}` needs {needed} in its list, and gets {given}"))
        }
    };
    Some(diagnostic.consequence("raises when the layer is called"))
}
