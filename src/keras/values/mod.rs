//! The objects that Keras, TensorFlow and NumPy add to Python's, as data.

mod array;
mod call;
mod data;
mod graph;
mod head;
mod layer;
mod layer_call;
mod layer_row;
mod logs;
mod numbers;
mod object;
mod saved;
mod settings;
mod sizes;
mod slots;
mod tensor;
mod trace;

pub use array::*;
pub use call::*;
pub use data::*;
pub use graph::*;
pub use head::*;
pub use layer::*;
pub use layer_call::*;
pub use layer_row::*;
pub use logs::*;
pub use numbers::*;
pub use object::*;
pub use saved::*;
pub use settings::*;
pub use sizes::*;
pub use slots::*;
pub use tensor::*;
pub use trace::*;

/// The library that the interpreter is run for.
#[derive(Clone, Copy)]
pub struct Keras;

pub type Machine<'a> = crate::interpret::Machine<'a, Keras>;
pub type Value<'a> = crate::interpret::Value<'a, Keras>;

pub type Args<'a> = crate::interpret::Args<'a, Keras>;

pub type Items<'a> = crate::interpret::Items<'a, Keras>;

pub type Slot<'a> = crate::interpret::Slot<'a, Keras>;

pub type Instance<'a> = crate::interpret::Instance<'a, Keras>;
