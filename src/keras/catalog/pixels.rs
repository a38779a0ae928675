//! What the applications and their `preprocess_input` do to pixels.

use super::Names;

/// The modules whose function scales pixels, with its factor and offset. In the others, it does nothing.
const PREPARATIONS: &[(Names, f64, f64)] = &[
    (Names::of("inception_resnet_v2 inception_v3 mobilenet mobilenet_v2 nasnet resnet_v2 xception"), 1.0 / 127.5, -1.0),
    (Names::of("resnet resnet50 vgg16 vgg19"), 1.0, -116.78),
    (Names::of("densenet"), 1.0 / 57.12, -2.04),
    (Names::of("convnext efficientnet efficientnet_v2 mobilenet_v3 regnet resnet_rs"), 1.0, 0.0),
];

/// The starts of the names of the models that scale pixels themselves, unless `include_preprocessing=False`.
pub const SCALING_APPLICATIONS: Names = Names::of("ConvNeXt EfficientNet MobileNetV3 RegNet ResNetRS");

/// The factor and the offset of a `preprocess_input`, by its id.
pub fn preparation(id: &str) -> Option<(f64, f64)> {
    let module = id.strip_prefix("applications.")?.strip_suffix(".preprocess_input")?;
    PREPARATIONS.iter().find(|(modules, ..)| modules.has(module)).map(|(_, factor, offset)| (*factor, *offset))
}
