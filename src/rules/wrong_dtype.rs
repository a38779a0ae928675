//! A tensor that Keras hands to the user's code has a dtype that a function of TensorFlow refuses.

use super::prelude::*;
use crate::fix::training;
use crate::keras::catalog::Names;

pub static RULE: Rule =
    rule!("wrong-dtype").of_generation().watches(&[On::Applied(check)]).explains(&["not in list of allowed values"]);

/// The functions that need integers, each with that parameter.
const TAKE_INDICES: &[(&str, &str)] = &[
    ("embedding_lookup", "ids"),
    ("gather", "indices"),
    ("in_top_k", "targets"),
    ("one_hot", "indices"),
    ("sparse_softmax_cross_entropy_with_logits", "labels"),
];
const TAKE_FLOATS: Names = Names::of("cos exp log rsqrt sin sqrt");

fn check<'a>(m: &Machine<'a>, Applied { call }: Applied<'a>) {
    let (function, is_step) = (call.callee, TAKE_FLOATS.has(call.callee.name()));
    let parameter =
        TAKE_INDICES.iter().find(|row| row.0 == function.name()).map(|row| row.1).or(is_step.then_some("x"));
    let Some(parameter) = parameter.filter(|_| function.id().starts_with("tf.") && !function.id().contains("numpy"))
    else {
        return;
    };
    let (making, message, dtype) = match is_step {
        true => (Making::Step, "a schedule's step is an integer, and this needs a float", "float32"),
        false => (Making::CastLabels, "a loss gets its labels as floats, and this needs integers", "int32"),
    };
    if call.written(parameter).and_then(|arg| arg.value.tensor()).is_some_and(|it| it.making == making) {
        let said = RULE.says(move |fact| {
            RULE.report(fact, message)
                .raises("not in list of allowed values")
                .help(format!("cast it first: `tf.cast(..., \"{dtype}\")`"))
                .fix(fact.unsafe_fix(|script| training::cast(script, fact.at.range, dtype)))
        });
        m.refuse(call.place(parameter), "", m.basis_if_probed(), said);
    }
}
