//! One file a rule: its condition, its wording and its fix.

#[macro_use]
mod rule;
mod backend_mismatch;
mod backend_set_too_late;
mod bad_argument;
mod bad_get_config;
mod bad_signature;
mod broadcast_targets;
mod captured_symbolic_tensor;
mod compiled_metrics;
mod count_mismatch;
mod data_mismatch;
mod disconnected_graph;
mod double_activation;
mod dropped_mask;
mod duplicate_layer_name;
mod dynamic_size;
mod endless_dataset;
mod equal_kernels;
mod extracted_archive;
mod float_as_count;
mod frozen_randomness;
mod hook_contract;
mod ignored_argument;
mod ignored_attribute;
mod illegal_layer_name;
mod integer_labels;
pub mod internal_error;
mod late_binding_lambda;
mod layer_contract;
mod library_names;
mod linear_network;
mod merge_needs_list;
mod metric_mismatch;
mod misaligned_labels;
mod misleading_metric;
mod misread_result;
mod missing_api;
mod missing_custom_object;
mod missing_loss;
mod missing_super_init;
mod missing_tensor_member;
mod missing_training_flag;
mod mixed_keras;
mod monitor_direction;
mod no_gradient;
mod no_single_call;
mod not_a_layer;
mod not_a_tensor;
mod numpy_on_tensor;
pub mod outdated_keras;
mod output_loss_mismatch;
mod positional_flag;
mod prelude;
mod py_func_advice;
mod py_func_loses_shape;
mod py_func_misuse;
mod py_func_stops_gradient;
mod raw_tf_op;
mod retired;
mod scale_mismatch;
mod session_run_in_layer;
pub mod shape_mismatch;
mod shape_wording;
mod shared_optimizer;
mod short_epoch;
mod signature_not_dict;
mod single_output_indexed;
mod softmax_one_unit;
mod spent_generator;
mod stale_hook;
mod stale_trainable;
mod stateful_without_batch_size;
mod symbolic_gradient;
pub mod syntax_error;
mod tensor_as_python_value;
mod tensor_has_no_value;
mod unbuilt_model;
mod unknown_identifier;
mod unknown_layer_name;
mod unloadable_lambda;
mod unloadable_operation;
mod unlogged_key;
mod unreachable_targets;
pub mod unreadable_file;
mod unsound_split;
mod untracked_weights;
mod unusable_data;
mod unused_layer;
pub mod unused_suppression;
mod weights_made_in_call;
mod wording;
mod wrong_dtype;
mod wrong_file_format;
mod wrong_object;

use std::cell::RefCell;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use typed_arena::Arena;

use crate::diagnostic::Diagnostic;
use crate::fix::script::Script;
use crate::fix::surroundings::Surroundings;
use crate::keras::facts::{Fact, FactKind, Watchers};
use crate::source::{SourceFile, parse};

pub use rule::{Found, Rule};

/// One for each page in `rules/`, in the order of their names.
pub static RULES: &[&Rule] = include!(concat!(env!("OUT_DIR"), "/rules.rs"));

/// Every check runs under any `select`, since a fault that the code catches changes which way it goes on.
pub static WATCHERS: LazyLock<Watchers> = LazyLock::new(|| Watchers::of(RULES.iter().flat_map(|rule| rule.checks)));

/// Whether a rule says that some code went unchecked, which is so on any version and under any `select`.
pub fn means_unchecked(rule: &str) -> bool {
    [&internal_error::RULE, &syntax_error::RULE, &unreadable_file::RULE].iter().any(|known| known.name == rule)
}

/// What the output has a use for.
pub struct Wanted<'a> {
    pub help: bool,
    /// Whether a rule's findings in a file are reported.
    pub rule: &'a (dyn Fn(&str, &Path) -> bool + Sync),
}

/// Takes the facts of one file, whose fixes may be planned together.
pub fn diagnose(facts: &[Fact], surroundings: &Surroundings, wanted: &Wanted) -> Vec<Diagnostic> {
    let (parsed, scripts, by_path) = (Arena::new(), Arena::new(), RefCell::new(FxHashMap::default()));
    let script_of = &|file: &Arc<SourceFile>| {
        *by_path.borrow_mut().entry(file.path.clone().into_os_string()).or_insert_with(|| {
            let (file, syntax) = &*parsed.alloc((Arc::clone(file), parse(file).ok()?));
            Some(&*scripts.alloc(Script::new(file, syntax, Some(surroundings))))
        })
    };
    let word = |found: &Found| match &found.kind {
        FactKind::Said(said) => said.wording.downcast_ref::<rule::Wording>().and_then(|word| word(found)),
        _ => RULES.iter().find_map(|rule| (rule.word)(found)),
    };
    let script_of = &|file: &Arc<SourceFile>| script_of(file);
    let worded = |found| word(&found).map(|diagnostic| (found, diagnostic));
    let mut found: Vec<_> = facts
        .iter()
        .filter_map(|fact| worded(Found { fact, script_of, surroundings, shows_help: wanted.help }))
        .collect();
    let is_reported = |rule: &Rule| facts.first().is_some_and(|fact| (wanted.rule)(rule.name, &fact.at.file.path));
    RULES.iter().filter_map(|rule| rule.mend.filter(|_| is_reported(rule))).for_each(|mend| mend(&mut found));
    found.into_iter().map(|(_, diagnostic)| diagnostic).collect()
}
