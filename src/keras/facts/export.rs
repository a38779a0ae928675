//! What exporters and `Model` are handed.

use crate::source::Location;

pub struct WrongContainer {
    pub found: Container,
    pub wanted: Wanted,
    /// The function or class that is handed it, such as `simple_save`.
    pub receiver: &'static str,
    pub parameter: &'static str,
    pub made_at: Option<Location>,
    /// What its items are, as far as that is known.
    pub holds: Holds,
    pub length: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Container {
    Generator,
    List,
    Set,
    Tuple,
    /// A lone tensor.
    None,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Wanted {
    Dict,
    /// A tensor or a list of them, as a `Model`'s inputs or outputs.
    Tensors,
    /// One tensor, under this key if it is a dict's value.
    Tensor(Option<String>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Tensors,
    /// Names, each with a tensor.
    Pairs,
    Unknown,
}
