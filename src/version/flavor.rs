//! The Keras that an object belongs to. One script may use two, as `keras` beside `tf_keras`.

use std::ops::RangeBounds;

use super::{Behaviours, Edition, Generation, Installed, Release, of_keras, of_tensorflow};

/// The `keras` package before 2.4.
pub(super) const STANDALONE: u8 = 1;
/// `tf.keras` without eager execution, as on TensorFlow 1.
pub(super) const GRAPH_TF_KERAS: u8 = 1 << 1;
/// That of TensorFlow 2.0 to 2.3, which runs eagerly and wires its models in a graph. It counts as release 2.4.
pub(super) const EARLY_TF_KERAS: u8 = 1 << 2;
/// `tf.keras` from 2.4 to 2.15, and `tf_keras`.
pub(super) const LATE_TF_KERAS: u8 = 1 << 3;
pub(super) const TF_KERAS: u8 = EARLY_TF_KERAS | LATE_TF_KERAS;
/// Keras 3, by its backend.
pub(super) const ON_TENSORFLOW: u8 = 1 << 4;
pub(super) const ON_JAX: u8 = 1 << 5;
pub(super) const ON_TORCH: u8 = 1 << 6;
pub(super) const ON_OTHER: u8 = 1 << 7;
pub(super) const KERAS_3: u8 = ON_TENSORFLOW | ON_JAX | ON_TORCH | ON_OTHER;
pub(super) const ANY: u8 = u8::MAX;

/// For the tensors that TensorFlow makes without Keras.
pub const PLAIN_TENSORFLOW: Flavor = Flavor { library: LATE_TF_KERAS, release: (2, 15) };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Backend {
    #[value(name = "tensorflow")]
    TensorFlow,
    Jax,
    Torch,
    /// NumPy, OpenVINO, or one that the script chooses as it runs.
    #[value(skip)]
    Other,
}

impl Backend {
    /// By its value of `KERAS_BACKEND`.
    pub fn named(name: &str) -> Self {
        [Self::TensorFlow, Self::Jax, Self::Torch].into_iter().find(|it| it.name() == Some(name)).unwrap_or(Self::Other)
    }

    pub fn name(self) -> Option<&'static str> {
        ["tensorflow", "jax", "torch"].get(self as usize).copied()
    }

    pub fn title(self) -> &'static str {
        ["TensorFlow", "JAX", "PyTorch", "another backend"][self as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Flavor {
    library: u8,
    release: (u8, u8),
}

impl Flavor {
    fn new(library: u8, (major, minor): Release) -> Self {
        Self { library, release: (major as u8, minor as u8) }
    }

    /// The `keras` package of an edition.
    pub fn of_keras(edition: Edition, backend: Backend) -> Self {
        let library = match of_keras(edition.keras()) {
            Generation::V1 | Generation::V2_2 => STANDALONE,
            Generation::V2_15 => return Self::of_tf_keras(edition),
            Generation::V3 => ON_TENSORFLOW << backend as u8,
        };
        Self::new(library, edition.keras())
    }

    /// The Keras 2 that an edition's TensorFlow carries.
    pub fn of_tf_keras(edition: Edition) -> Self {
        match edition.tensorflow() {
            old @ (..=1, _) => Self::new(GRAPH_TF_KERAS, of_tensorflow(old).edition().keras()),
            (2, ..=3) => Self::new(EARLY_TF_KERAS, (2, 4)),
            _ => Self::new(LATE_TF_KERAS, edition.keras()),
        }
    }

    fn release(self) -> Release {
        (self.release.0.into(), self.release.1.into())
    }

    pub(super) fn is(self, libraries: u8, releases: impl RangeBounds<Release>) -> bool {
        self.library & libraries != 0 && releases.contains(&self.release())
    }

    pub fn is_same_library(self, other: Self) -> bool {
        self.library == other.library || [TF_KERAS, KERAS_3].iter().any(|all| self.is(*all, ..) && other.is(*all, ..))
    }

    pub fn without_eager_execution(self) -> Self {
        Self { library: if self.is(TF_KERAS, ..) { GRAPH_TF_KERAS } else { self.library }, ..self }
    }

    /// The generation that code for this library is written for.
    pub fn dialect(self) -> Generation {
        if self.is(TF_KERAS | GRAPH_TF_KERAS, ..) { Generation::V2_15 } else { of_keras(self.release()) }
    }
}

impl Behaviours for Flavor {
    fn flavor(&self) -> Flavor {
        *self
    }
}

/// It speaks for the Keras that most code uses there.
impl Behaviours for Installed {
    fn flavor(&self) -> Flavor {
        let is_own = self.generation() == of_keras(self.keras.keras());
        if is_own { Flavor::of_keras(self.keras, self.backend) } else { Flavor::of_tf_keras(self.tensorflow) }
    }
}

impl Behaviours for Generation {
    fn flavor(&self) -> Flavor {
        Installed::from(*self).flavor()
    }
}
