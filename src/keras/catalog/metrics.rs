//! The built-in metrics, by which way is better and by what they ask of the labels.

use super::Names;
use crate::keras::values::Better;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Labels {
    /// One for each of the output's values.
    LikeOutput,
    /// The same, and both with two axes.
    Matrix,
    /// Any that broadcast against it.
    Broadcast,
    ClassNumbers,
    OneHot,
    Any,
}

/// Names in lower case, without underscores.
const METRICS: &[(Names, Better, Labels)] = &[
    (Names::of("acc accuracy binaryaccuracy categoricalaccuracy"), Better::Higher, Labels::Any),
    (Names::of("sparsecategoricalaccuracy"), Better::Higher, Labels::ClassNumbers),
    (Names::of("topkcategoricalaccuracy"), Better::Higher, Labels::OneHot),
    (Names::of("sparsetopkcategoricalaccuracy cosinesimilarity r2score"), Better::Higher, Labels::Any),
    (Names::of("auc precision recall precisionatrecall recallatprecision"), Better::Higher, Labels::LikeOutput),
    (Names::of("sensitivityatspecificity specificityatsensitivity binaryiou"), Better::Higher, Labels::LikeOutput),
    (Names::of("iou meaniou"), Better::Higher, Labels::LikeOutput),
    (Names::of("f1score fbetascore"), Better::Higher, Labels::Matrix),
    (Names::of("truepositives truenegatives falsepositives falsenegatives"), Better::Unknown, Labels::LikeOutput),
    (Names::of("mse meansquarederror mae meanabsoluteerror rootmeansquarederror"), Better::Lower, Labels::Broadcast),
    (Names::of("mape meanabsolutepercentageerror msle meansquaredlogarithmicerror"), Better::Lower, Labels::Broadcast),
    (Names::of("binarycrossentropy categoricalcrossentropy sparsecategoricalcrossentropy"), Better::Lower, Labels::Any),
];

pub fn metric_row(name: &str) -> (Better, Labels) {
    let letters = name.replace('_', "").to_ascii_lowercase();
    let row = METRICS.iter().find(|(names, ..)| names.has(&letters));
    row.map_or((Better::Unknown, Labels::Any), |(_, better, labels)| (*better, *labels))
}
