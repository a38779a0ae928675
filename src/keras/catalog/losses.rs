//! The built-in losses, by what they ask of the labels.

use super::Names;
use crate::keras::values::Value;

/// The built-in losses, by what they ask of the labels' shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LossKind {
    Categorical,
    Sparse,
    Binary,
    Elementwise,
}

/// Names in lower case, without underscores.
const OTHER_ELEMENTWISE: Names = Names::of("poisson hinge squaredhinge kld kldivergence kullbackleiblerdivergence");

/// Those that measure how far an amount is off.
const DISTANCES: Names = Names::of(
    "mse meansquarederror mae meanabsoluteerror mape meanabsolutepercentageerror msle meansquaredlogarithmicerror \
    huber huberloss logcosh",
);

/// What a loss takes its predictions to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expects {
    Amounts,
    Probabilities(LossKind),
    /// `from_logits=True`.
    Logits(LossKind),
    /// A function of TensorFlow, which never looks for the logits behind an activation.
    BareLogits(LossKind),
}

impl Expects {
    pub fn cross_entropy(self) -> Option<LossKind> {
        match self {
            Self::Amounts => None,
            Self::Probabilities(kind) | Self::Logits(kind) | Self::BareLogits(kind) => Some(kind),
        }
    }
}

/// Of a built-in loss: its name, its function, its object, or a call of its function as a `Made`.
pub fn expectation(loss: Value<'_>) -> Option<Expects> {
    let call = loss.made().filter(|made| made.instance.is_none()).map(|made| made.call);
    let name = loss.str().or_else(|| Some(call.map(|call| call.callee).or(loss.symbol())?.name()))?;
    let letters = name.replace('_', "").to_ascii_lowercase();
    let (kind, is_bare) = match letters.trim_end_matches("v2") {
        _ if call.is_some_and(|call| call.get("axis").is_some_and(|axis| axis.int() != Some(-1))) => return None,
        "categoricalcrossentropy" | "categoricalfocalcrossentropy" => (LossKind::Categorical, false),
        "sparsecategoricalcrossentropy" => (LossKind::Sparse, false),
        "binarycrossentropy" | "binaryfocalcrossentropy" => (LossKind::Binary, false),
        "softmaxcrossentropywithlogits" => (LossKind::Categorical, true),
        "sparsesoftmaxcrossentropywithlogits" => (LossKind::Sparse, true),
        "sigmoidcrossentropywithlogits" | "weightedcrossentropywithlogits" => (LossKind::Binary, true),
        other => return DISTANCES.has(other).then_some(Expects::Amounts),
    };
    Some(match call.map_or(Some(false), |call| call.flag("from_logits", false))? {
        _ if is_bare => Expects::BareLogits(kind),
        true => Expects::Logits(kind),
        false => Expects::Probabilities(kind),
    })
}

/// The kind of a built-in loss, and whether it surely takes logits.
pub fn loss_kind(loss: Value<'_>) -> Option<(LossKind, bool)> {
    let made = loss.made().filter(|made| made.instance.is_none());
    if made.is_some_and(|made| ["axis", "ignore_class"].iter().any(|name| made.call.get(name).is_some())) {
        return None;
    }
    let id = made.map(|made| made.call.callee).or(loss.symbol()).map(|symbol| symbol.id());
    let name = loss.str().or_else(|| id?.strip_prefix("losses.").or_else(|| id?.strip_prefix("metrics.")))?;
    let kind = match name.replace('_', "").to_ascii_lowercase().as_str() {
        "categoricalcrossentropy" => LossKind::Categorical,
        "sparsecategoricalcrossentropy" => LossKind::Sparse,
        "binarycrossentropy" => LossKind::Binary,
        name => (DISTANCES.has(name) || OTHER_ELEMENTWISE.has(name)).then_some(LossKind::Elementwise)?,
    };
    Some((kind, made.and_then(|made| made.call.get("from_logits")?.flag()) == Some(true)))
}
