//! What Keras, TensorFlow and NumPy do on each version, and the facts recorded on the way.

pub mod api;
pub mod facts;
pub mod seen;

use std::sync::Arc;

use crate::interpret::{Code, Loader};
use crate::source::Location;
use crate::version::KerasVersion;

/// The outcome of running one file's entry points.
#[derive(Default)]
pub struct Analysis {
    /// Where the step budget ran out.
    pub exhausted: Vec<Location>,
}

/// Runs a file. It needs a stack of 64 MB.
pub fn analyse(_code: &Arc<Code>, _loader: &dyn Loader, _keras: &Arc<KerasVersion>) -> Analysis {
    Analysis::default()
}

/// The facts of the files that may import each other, each once. The analyses must be sorted by path.
pub fn settle(_analyses: Vec<Analysis>) -> Vec<facts::Fact> {
    Vec::new()
}
