//! How layers are put together.

use ruff_text_size::TextRange;

use crate::source::Location;

pub enum Disconnected {
    /// The outputs hang on an `Input` that the model was not given.
    LeftOut {
        input_at: Location,
    },
    /// A layer's result is among the inputs, on a version that wants an `Input`.
    Middle {
        made_at: Location,
    },
    Repeated {
        input_at: Location,
    },
}

/// What stands where a tensor or a layer is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stray {
    Layer,
    Model,
    Class,
    Tensor,
    Input,
    Function,
    Text,
    List,
    Array,
    None,
}

pub enum NotATensor {
    /// Given to a layer, or else to `Model`.
    Given { found: Stray, made_at: Option<Location>, to_layer: bool },
    /// The tensors went to a layer's constructor, and the layer was then used as if it were their result.
    Constructed { used_at: Location, arguments: Option<TextRange> },
}

pub struct NotALayer {
    pub found: Stray,
    pub made_at: Option<Location>,
    pub needed_by: LayerUse,
}

pub enum LayerUse {
    Sequential,
    /// A Sequential's list of layers.
    List,
    Wrapper(&'static str),
    Call,
    Member(String),
}

pub struct MergeInputs {
    pub layer: &'static str,
    pub problem: MergeProblem,
}

pub enum MergeProblem {
    /// With the stretch that holds the tensors, if they are written out one after the other.
    Separate(Option<TextRange>),
    Lone,
    Container(&'static str),
    Count {
        given: usize,
        needed: &'static str,
    },
}

pub struct MixedKeras {
    /// What is handed over: "tensor", "layer" or "optimizer".
    pub what: &'static str,
    pub made_at: Location,
    pub receiver_at: Location,
    /// Whether it is the receiver that comes from the `keras` package.
    pub receiver_is_keras: bool,
}

pub struct DuplicateName {
    pub name: String,
    pub first_at: Location,
    pub second_at: Location,
}

pub struct IllegalName {
    /// The whole name, or as much of its end as is known.
    pub name: String,
    pub character: char,
    /// The run that first opens a scope of this name.
    pub run_at: Option<Location>,
}

pub struct UnknownName {
    pub name: String,
    pub asked_by: NameUse,
    /// The names that would do, or for a missing key those that were given.
    pub known: Vec<String>,
    pub model_at: Location,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NameUse {
    GetLayer,
    /// `get_layer` of a layer that is inside a nested model.
    NestedLayer,
    /// `get_layer` of a layer that an application has only with its top.
    TopLayer,
    /// A key of this argument matches no output.
    OutputKey(&'static str),
    /// This argument has no key for an input or an output.
    MissingKey(&'static str),
}

pub struct Uninitialised {
    pub class: String,
    pub class_at: Location,
    /// Whether the constructor is still running, so that the call may only be late.
    pub is_early: bool,
}

pub struct OutputIndexed {
    pub model_at: Location,
}

/// `.input` or `.output` of a layer that has not been called exactly once.
pub struct NoSingleCall {
    pub is_output: bool,
    pub is_uncalled: bool,
    pub made_at: Location,
}
