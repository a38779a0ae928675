//! What things used to be called.

use std::sync::LazyLock;

use Renamed::*;
use rustc_hash::FxHashMap;

use crate::keras::api::Symbol;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Renamed {
    /// A keyword that means the same under its new name.
    Keyword,
    /// A layer's setting, whose shape is worked out alike under either name.
    Setting,
    /// A method or an attribute.
    Member,
    /// A string that names a loss or a metric.
    Identifier,
}

/// An old name, and one of its successors.
const RENAMES: &[(&str, &str, &[Renamed])] = &[
    ("U_regularizer", "recurrent_regularizer", &[Keyword]),
    ("W_constraint", "embeddings_constraint", &[Keyword]),
    ("W_constraint", "kernel_constraint", &[Keyword]),
    ("W_regularizer", "embeddings_regularizer", &[Keyword]),
    ("W_regularizer", "kernel_regularizer", &[Keyword]),
    ("alpha", "negative_slope", &[Keyword]),
    ("atrous_rate", "dilation_rate", &[Setting]),
    ("b_constraint", "bias_constraint", &[Keyword]),
    ("b_regularizer", "bias_regularizer", &[Keyword]),
    ("batch_input_shape", "batch_shape", &[Keyword]),
    ("bias", "use_bias", &[Keyword, Setting]),
    ("border_mode", "padding", &[Keyword, Setting]),
    ("concat_axis", "axis", &[Setting]),
    ("cosine", "cosine_similarity", &[Identifier]),
    ("cosine_proximity", "cosine_similarity", &[Identifier]),
    ("dim", "axis", &[Keyword]),
    ("dim_ordering", "data_format", &[Setting]),
    ("dropout_U", "recurrent_dropout", &[Keyword]),
    ("dropout_W", "dropout", &[Keyword]),
    ("evaluate_generator", "evaluate", &[Member]),
    ("experimental_autocast", "autocast", &[Keyword]),
    ("filter_length", "kernel_size", &[Keyword, Setting]),
    ("fit_generator", "fit", &[Member]),
    ("huber_loss", "huber", &[Identifier]),
    ("init", "embeddings_initializer", &[Keyword]),
    ("init", "kernel_initializer", &[Keyword]),
    ("inner_activation", "recurrent_activation", &[Keyword]),
    ("inner_init", "recurrent_initializer", &[Keyword]),
    ("input", "inputs", &[Keyword]),
    ("keep_dims", "keepdims", &[Keyword]),
    ("kl_divergence", "kld", &[Member]),
    ("kullback_leibler_divergence", "kl_divergence", &[Identifier]),
    ("l", "l1", &[Keyword]),
    ("l", "l2", &[Keyword]),
    ("length", "size", &[Setting]),
    ("logcosh", "log_cosh", &[Identifier]),
    ("lr", "learning_rate", &[Keyword, Member]),
    ("mean_absolute_error", "mae", &[Member]),
    ("mean_absolute_percentage_error", "mape", &[Member]),
    ("mean_squared_error", "mse", &[Member]),
    ("mean_squared_logarithmic_error", "msle", &[Member]),
    ("nb_classes", "num_classes", &[Keyword]),
    ("nb_epoch", "epochs", &[Keyword]),
    ("nb_filter", "filters", &[Keyword, Setting]),
    ("nb_words", "num_words", &[Keyword]),
    ("output", "outputs", &[Keyword]),
    ("output_dim", "units", &[Keyword]),
    ("p", "rate", &[Keyword]),
    ("pool_length", "pool_size", &[Keyword, Setting]),
    ("predict_generator", "predict", &[Member]),
    ("predict_proba", "predict", &[Member]),
    ("reduction_indices", "axis", &[Keyword]),
    ("reset_states", "reset_state", &[Member]),
    ("smart_resize", "crop_to_aspect_ratio", &[Keyword]),
    ("squeeze_dims", "axis", &[Keyword]),
    ("stride", "strides", &[Keyword, Setting]),
    ("subsample", "strides", &[Keyword, Setting]),
    ("subsample_length", "strides", &[Keyword, Setting]),
];

fn renames(kind: Renamed) -> impl Iterator<Item = (&'static str, &'static str)> {
    RENAMES.iter().filter(move |(.., kinds)| kinds.contains(&kind)).map(|(old, new, _)| (*old, *new))
}

pub fn successor(kind: Renamed, name: &str) -> Option<&'static str> {
    type Successors = FxHashMap<&'static str, [Option<&'static str>; 4]>;
    static SUCCESSORS: LazyLock<Successors> = LazyLock::new(|| {
        let mut all = Successors::default();
        for (old, new, kinds) in RENAMES {
            kinds.iter().for_each(|kind| _ = all.entry(old).or_default()[*kind as usize].get_or_insert(new));
        }
        all
    });
    SUCCESSORS.get(name)?[kind as usize]
}

/// The name that the callee has for a keyword of another generation.
pub fn renamed_keyword(callee: Symbol, keyword: &str) -> Option<&'static str> {
    let others =
        renames(Keyword).filter_map(|(old, new)| (old == keyword).then_some(new).or((new == keyword).then_some(old)));
    // The tables show only `*args` for a model's two ends.
    let is_taken = |name: &&str| match callee.id() {
        "Model" => matches!(*name, "inputs" | "outputs"),
        _ => callee.keywords().any(|known| known == *name),
    };
    let mut taken = others.filter(is_taken);
    // Where two would do, as for the `l` of `L1L2`, neither is the same thing.
    taken.next().filter(|_| taken.next().is_none())
}
