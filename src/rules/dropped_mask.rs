//! A layer that cannot pass a mask on stands between the one that makes it and the one that needs it.

use super::prelude::*;

pub static RULE: Rule = rule!("dropped-mask")
    .watches(&[On::LayerMade(made), On::LayerCalled(check)])
    .explains(&["does not support masking", "will therefore destroy the mask information"]);

const FARTHEST: usize = 32;

/// Most scripts have no mask, and then nothing is looked for.
#[derive(Default)]
struct HasMask(bool);

fn masks(layer: &Layer<'_>) -> bool {
    layer.kind() == "Masking"
        || layer.is(Trait::Embedding) && layer.argument("mask_zero").and_then(Value::flag) == Some(true)
}

fn drops(layer: &Layer<'_>) -> bool {
    let is_recurrent = layer.state_count().is_some();
    layer.is(Trait::Convolution) && !is_recurrent
        || layer.is(Trait::Windowed)
        || matches!(layer.kind(), "Flatten" | "Reshape" | "Permute")
}

fn passes(layer: &Layer<'_>) -> bool {
    layer.is(Trait::Dense)
        || layer.is(Trait::Activation)
        || matches!(layer.kind(), "Dropout" | "SpatialDropout1D" | "BatchNormalization")
}

fn made<'a>(m: &Machine<'a>, LayerMade { layer, .. }: LayerMade<'a>) {
    if masks(layer) {
        m.library.desk.memory::<HasMask>().0 = true;
    }
}

/// The layer that has made a mask on the way to a tensor, and the first that has dropped it since.
fn story<'a>(mut tensor: &'a Tensor<'a>) -> Option<(&'a Layer<'a>, Option<&'a Layer<'a>>)> {
    let mut dropper = None;
    for _ in 0..FARTHEST {
        let Source::Layer(node) = tensor.source else { return None };
        let layer =
            Some(node.layer).filter(|layer| layer.instance.is_none() && layer.stored("supports_masking").is_none())?;
        if masks(layer) {
            return Some((layer, dropper));
        }
        let [input] = node.inputs else { return None };
        (tensor, dropper) = (input, if passes(layer) { dropper } else { Some(drops(layer).then_some(layer)?) });
    }
    None
}

fn check<'a>(m: &Machine<'a>, LayerCalled { layer, args, inputs, at, .. }: LayerCalled<'a>) {
    let is_plain =
        m.library.desk.memory::<HasMask>().0 && layer.instance.is_none() && layer.stored("supports_masking").is_none();
    let Some((maker, dropper)) =
        inputs.first().filter(|_| is_plain && args.option("mask").is_none()).and_then(|input| story(input))
    else {
        return;
    };
    let (maker_at, used_at) = (maker.made_at.location(), at.location());
    let reads_mask = layer.state_count().is_some() || layer.is(Trait::Bidirectional);
    match dropper {
        None if layer.flavor.refuses_masks() && drops(layer) => {
            let said = RULE.says(move |fact| {
                RULE.report(fact, "this layer cannot take a mask")
                    .related(&maker_at, "makes the mask")
                    .raises("does not support masking")
                    .help("leave out the mask, or this layer")
            });
            m.refuse(at, "TypeError", m.basis_if_probed(), said);
        }
        Some(dropper) if reads_mask && !layer.flavor.refuses_masks() => {
            let said = RULE.says(move |fact| {
                RULE.report(fact, "this layer drops the mask, so the recurrent layer after it reads the padding")
                    .related(&maker_at, "makes the mask")
                    .related(&used_at, "gets no mask")
                    .consequence("runs, and the result depends on how much padding there is")
                    .help("hand the recurrent layer its `mask=` yourself")
            });
            m.warn(dropper.made_at, Basis::Likelihood, said);
        }
        _ => {}
    }
}
