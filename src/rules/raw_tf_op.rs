//! A TensorFlow or backend function applied to a symbolic tensor between layers.

use super::prelude::*;
use super::session_run_in_layer::NOT_FED;
use crate::fix::placement::fitted;
use crate::fix::raw_ops::{Fault, remedies};

pub static RULE: Rule = rule!("raw-tf-op").words(word).mends(mend).explains(&[
    KERAS_TENSOR_PASSED,
    "'tuple' object has no attribute 'rank'",
    "You must feed a value for placeholder tensor",
    "A symbolic KerasTensor cannot be used as a boolean",
    "It doesn't have any actual numerical value",
    REFUSED_BY_3,
    REFUSED_BY_2,
    CUT_ON_1,
    CUT_ON_2,
    "Output tensors to a Model must be the output of a",
    "'Tensor' object has no attribute '_keras_history'",
    "Could not build a TypeSpec for",
]);

const REFUSED_BY_3: &str = "A KerasTensor cannot be used as input to a TensorFlow function";
const REFUSED_BY_2: &str = "to a TF API that does not allow registering custom dispatchers";
const CUT_ON_1: &str = "Output tensors to a Model must be Keras tensors";
const CUT_ON_2: &str = "'NoneType' object has no attribute '_inbound_nodes'";

fn word(fact: &Found) -> Option<Diagnostic> {
    let FactKind::RawOp(raw) = &fact.kind else { return None };
    let (subject, label) = match raw.op.operation {
        Operation::Function(id) => (format!("`{}`", callee(&fact.at, id)), "a TensorFlow function, not a layer"),
        Operation::Indirect(id) => (format!("`{id}`"), "a TensorFlow function, not a layer"),
        Operation::Decorated(id) => (format!("a function under `{id}`"), "a TensorFlow function, not a layer"),
        Operation::Operator => ("this operator".to_owned(), "an operator, not a layer"),
        Operation::Subscript => ("this slice".to_owned(), "a slice, not a layer"),
    };
    let diagnostic = match &raw.outcome {
        RawOutcome::Refused => RULE
            .report(fact, format!("{subject} cannot take a symbolic Keras tensor"))
            .trail(&raw.tensor)
            .raises(if raw.tensor.flavor.refuses_raw_ops() { REFUSED_BY_3 } else { REFUSED_BY_2 }),
        RawOutcome::Wrapped => RULE
            .report(fact, format!("{subject} on a symbolic Keras tensor will fail on Keras 3"))
            .trail(&raw.tensor)
            .consequence("wraps the call in a layer by itself, which Keras 3 no longer does"),
        RawOutcome::CutsGraph(model) => RULE
            .report(fact, format!("{subject} between layers cuts the model's graph"))
            .trail(&raw.tensor)
            .related(model, "the result reaches this model's outputs")
            .raises(match raw.tensor.flavor {
                flavor if flavor.wraps_raw_ops_late() => NOT_FED,
                flavor if flavor.checks_outputs_first() => CUT_ON_1,
                _ => CUT_ON_2,
            }),
    };
    Some(diagnostic.label(label).help("move it into a layer"))
}

fn mend(found: &mut [(Found, Diagnostic)]) {
    let first = found.iter().find(|(fact, _)| matches!(fact.kind, FactKind::RawOp(_)));
    let Some((script, installed, shows_help)) =
        first.and_then(|(fact, _)| Some((fact.script()?, fact.keras.installed, fact.shows_help)))
    else {
        return;
    };
    let faults = found.iter_mut().filter_map(|(fact, diagnostic)| {
        let FactKind::RawOp(raw) = &fact.kind else { return None };
        let keras = raw.tensor.flavor.dialect();
        Some((Fault { range: fact.at.range, op: &raw.op, keras, is_proven: fact.is_proven }, diagnostic))
    });
    let (faults, diagnostics): (Vec<_>, Vec<_>) = faults.unzip();
    for (diagnostic, remedy) in diagnostics.into_iter().zip(remedies(script, &faults, installed, shows_help)) {
        (diagnostic.fix, diagnostic.help) = (remedy.fix.and_then(|draft| fitted(script, draft)), Some(remedy.help));
    }
}
