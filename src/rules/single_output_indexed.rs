//! An index on the only output of a model, which picks a sample.

use super::Rule;
use crate::diagnostic::Diagnostic;
use crate::keras::facts::{Fact, FactKind, OutputIndexed};

pub static RULE: Rule = Rule {
    name: "single-output-indexed",
    page: include_str!("../../rules/single-output-indexed.md"),
    messages: &[],
    check,
};

fn check(fact: &Fact) -> Option<Diagnostic> {
    let FactKind::OutputIndexed(OutputIndexed { model_at }) = &fact.kind else { return None };
    Some(
        RULE.report(fact, "this picks one sample of the batch, and not one of the model's outputs")
            .related(model_at, "the model has one output, so `.output` is a tensor and no list")
            .consequence("drops the batch axis, and says nothing")
            .help("index `.outputs`, which is always a list"),
    )
}
