//! What Keras does. Only this module extends the interpreter's machine.

mod checks;
mod conventions;
mod data;
mod functions;
mod glimpses;
mod guesses;
mod hooks;
mod layers;
mod models;
mod names;
mod numbers;
mod patches;
mod record;
mod saving;
mod shapes;
mod slots;
mod state;

mod survey;
mod switches;
mod tensors;
mod tf_keras_packages;
mod tracing;
mod training;
mod usage;

pub use checks::*;
pub use conventions::is_conventional;
pub use data::{literal_dtype, named_dtype};
pub use glimpses::Glimpses;
pub use guesses::is_on_keras;
pub use layers::*;
pub use models::*;
pub use numbers::*;
pub use patches::*;
pub use record::*;
pub use saving::*;
pub use shapes::*;
pub use state::*;

pub use survey::*;
pub use tensors::*;
pub use tracing::*;
pub use training::*;
pub use usage::*;
