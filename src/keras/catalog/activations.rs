//! The activations, by what they can give.

use super::Names;
use crate::keras::values::{Layer, Squash, Trait, Value};

/// Names in lower case, without underscores.
const SQUASHES: &[(Names, Squash)] = &[
    (Names::of("linear"), Squash::Linear),
    (Names::of("relu"), Squash::Relu),
    (Names::of("tanh softsign"), Squash::Tanh),
    (Names::of("sigmoid hardsigmoid"), Squash::Sigmoid),
    (Names::of("softmax"), Squash::Softmax),
    (Names::of("softplus exponential"), Squash::Positive),
    (Names::of("elu gelu leakyrelu mish prelu selu silu swish"), Squash::Unbounded),
];

pub fn squash_named(name: &str) -> Option<Squash> {
    let letters = name.bytes().filter(|letter| *letter != b'_').map(|letter| letter.to_ascii_lowercase());
    let letters: smallvec::SmallVec<[u8; 32]> = letters.collect();
    let plain = str::from_utf8(&letters).ok()?;
    SQUASHES.iter().find(|(names, _)| names.has(plain)).map(|(_, squash)| *squash)
}

/// Of a layer's `activation=`.
pub fn squash_of(activation: Value<'_>) -> Option<Squash> {
    match activation.layer() {
        Some(layer) => squash_of_layer(layer).filter(|_| layer.argument("axis").is_none()),
        None if activation.is_none() => Some(Squash::Linear),
        None => squash_named(activation.str().or_else(|| Some(activation.symbol()?.name()))?),
    }
}

/// Of a layer that is nothing but an activation.
pub fn squash_of_layer(layer: &Layer<'_>) -> Option<Squash> {
    match squash_named(layer.kind()) {
        _ if layer.instance.is_some() => None,
        _ if layer.is(Trait::Activation) => squash_of(layer.argument("activation")?),
        Some(Squash::Relu)
            if ["max_value", "negative_slope", "threshold"].iter().any(|it| layer.argument(it).is_some()) =>
        {
            None
        }
        squash => squash,
    }
}
