//! An index on the only output of a model, which picks a sample.

use super::prelude::*;
use crate::interpret::Role;

pub static RULE: Rule = rule!("single-output-indexed").watches(&[On::TensorIndexed(check)]);

/// `model.output[0]` is the first output only if there are several. Otherwise it is the first sample.
fn check<'a>(m: &Machine<'a>, TensorIndexed { tensor, index, at }: TensorIndexed<'a>) {
    // A second index shows that the author means a sample.
    if index.int().is_none() || tensor.kind != Kind::Symbolic || at.role() == Some(Role::Indexed) {
        return;
    }
    let graphs = m.library.models.iter().rev().take(64).filter_map(|model| model.graph());
    let is_its_output = |graph: &&Graph<'a>| {
        let only = if let Some([only]) = graph.outputs.sequence() { *only } else { graph.outputs };
        only.same(tensor.value()) && tensor.certainty == Certainty::Tensor
    };
    let Some(model_at) = { graphs }.find(is_its_output).map(|graph| graph.at.location()) else { return };
    let said = RULE.says(move |fact| {
        RULE.report(fact, "this picks one sample of the batch, and not one of the model's outputs")
            .related(&model_at, "the model has one output, so `.output` is a tensor and no list")
            .consequence("drops the batch axis, and says nothing")
            .help("index `.outputs`, which is always a list")
    });
    m.warn(at, Basis::Likelihood, said);
}
