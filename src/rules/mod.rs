//! One file a rule: facts in, worded diagnostics out.

pub mod about;
mod bad_argument;
mod captured_symbolic_tensor;
mod data_mismatch;
mod dynamic_size;
mod frozen_randomness;
mod ignored_argument;
pub mod internal_error;
mod late_binding_lambda;
mod layer_contract;
mod library_names;
mod missing_api;
mod missing_tensor_member;
mod numpy_on_tensor;
mod py_func_advice;
mod py_func_loses_shape;
mod py_func_misuse;
mod py_func_stops_gradient;
mod raw_tf_op;
mod remedies;
mod session_run_in_layer;
mod shape_mismatch;
mod shape_wording;
mod signature_not_dict;
mod softmax_one_unit;
mod symbolic_gradient;
pub mod syntax_error;
mod tensor_as_python_value;
mod tensor_has_no_value;
mod unknown_identifier;
pub mod unreadable_file;
mod untracked_weights;
mod unused_layer;
pub mod unused_suppression;
mod weights_made_in_call;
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
    &bad_argument::RULE,
    &captured_symbolic_tensor::RULE,
    &dynamic_size::RULE,
    &frozen_randomness::RULE,
    &data_mismatch::RULE,
    &ignored_argument::RULE,
    &internal_error::RULE,
    &late_binding_lambda::RULE,
    &layer_contract::RULE,
    &missing_api::RULE,
    &missing_tensor_member::RULE,
    &numpy_on_tensor::RULE,
    &py_func_loses_shape::RULE,
    &py_func_misuse::RULE,
    &py_func_stops_gradient::RULE,
    &raw_tf_op::RULE,
    &session_run_in_layer::RULE,
    &shape_mismatch::RULE,
    &signature_not_dict::RULE,
    &softmax_one_unit::RULE,
    &symbolic_gradient::RULE,
    &syntax_error::RULE,
    &tensor_as_python_value::RULE,
    &tensor_has_no_value::RULE,
    &unknown_identifier::RULE,
    &unreadable_file::RULE,
    &untracked_weights::RULE,
    &unused_layer::RULE,
    &unused_suppression::RULE,
    &weights_made_in_call::RULE,
];

pub fn diagnose(facts: &[Fact]) -> Vec<Diagnostic> {
    let check = |fact| RULES.iter().filter_map(move |rule| Some((fact, (rule.check)(fact)?)));
    let mut found: Vec<_> = facts.iter().flat_map(check).collect();
    remedies::add(&mut found);
    found.into_iter().map(|(_, diagnostic)| diagnostic).collect()
}
