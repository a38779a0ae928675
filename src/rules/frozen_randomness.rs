//! Python's or NumPy's randomness in a function that `Dataset.map` traces.

use super::Rule;
use super::wording::callee;
use crate::diagnostic::Diagnostic;
use crate::keras::facts::{Fact, FactKind};

pub static RULE: Rule =
    Rule { name: "frozen-randomness", page: include_str!("../../rules/frozen-randomness.md"), messages: &[], check };

fn check(fact: &Fact) -> Option<Diagnostic> {
    let FactKind::FrozenRandomness(frozen) = &fact.kind else { return None };
    let diagnostic = RULE
        .report(
            fact,
            format!("`{}` runs once, so every element gets the same draw", callee(&fact.at, &frozen.function)),
        )
        .related(&frozen.traced_at, "traces the function once")
        .consequence("keeps the first result as a constant of the pipeline")
        .help("draw with `tf.random`, which runs for each element");
    Some(diagnostic)
}
