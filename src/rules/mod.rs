//! One file a rule: facts in, worded diagnostics out.

pub mod about;
pub mod internal_error;
mod raw_tf_op;
mod signature_not_dict;
pub mod syntax_error;
pub mod unreadable_file;
pub mod unused_suppression;
mod wording;

use crate::diagnostic::Diagnostic;
use crate::keras::facts::Fact;

pub struct Rule {
    pub name: &'static str,
    /// `rules/<name>.md`. Its first paragraph after the title is the summary.
    pub page: &'static str,
    /// Pieces of the Keras error messages that this rule's faults lead to, for `kerlint explain`.
    pub messages: &'static [&'static str],
    /// Words a fact, if it is this rule's.
    pub check: fn(&Fact) -> Option<Diagnostic>,
}

pub static RULES: &[&Rule] = &[
    &internal_error::RULE,
    &raw_tf_op::RULE,
    &signature_not_dict::RULE,
    &syntax_error::RULE,
    &unreadable_file::RULE,
    &unused_suppression::RULE,
];

pub fn diagnose(facts: &[Fact]) -> Vec<Diagnostic> {
    facts.iter().flat_map(|fact| RULES.iter().filter_map(move |rule| (rule.check)(fact))).collect()
}
