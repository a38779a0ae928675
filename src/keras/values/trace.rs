//! Runs of the user's code by the library, and what they did.

use std::cell::Cell;

use super::{BoundCall, Keras, Kind, Layer, Object, Tensor, Value};
use crate::interpret::{Capture, Doubt, Function, Place};
use crate::keras::shape::Size;
use crate::version::Flavor;

/// One run of the user's code by the library.
pub struct Trace<'a> {
    /// Whatever has a lower id was made before it began.
    pub id: u32,
    pub kind: TraceKind,
    pub flavor: Flavor,
    pub at: Place<'a>,
    /// Whether its tensors have values after all.
    pub is_eager: bool,
    /// Whether AutoGraph may convert its Python control flow.
    pub autograph: bool,
    /// Whether it is inside a `tf.function`, which may make variables only once.
    pub in_function: bool,
    /// Whether this is a second run, made to see what happens on every call.
    pub is_repeat: bool,
    /// The doubt of the conditions that lead to it.
    pub doubt: Doubt,
    pub effects: &'a Effects<'a>,
}

impl<'a> Trace<'a> {
    /// The `arguments=` through which a captured tensor, or what it was computed from, came in.
    pub fn handed_at(&self, mut tensor: &'a Tensor<'a>) -> Option<Place<'a>> {
        let (handed, at) = self.effects.handed.get()?;
        while tensor.id > self.id {
            tensor = tensor.parents().find(|parent| parent.kind == Kind::Symbolic)?;
        }
        handed.iter().any(|given| given.id == tensor.id).then_some(at)
    }
}

/// What traced code did, beyond its result.
#[derive(Default)]
pub struct Effects<'a> {
    /// Whether there is any code of the user's to run again when the model runs.
    pub has_user_code: Cell<bool>,
    /// Whether that code was only assumed to be traced.
    pub is_deferred: Cell<bool>,
    pub is_dynamic: Cell<bool>,
    pub made_weights: Cell<bool>,
    pub py_func: Cell<Option<Place<'a>>>,
    /// The `py_func` that stands between all of the results and the arguments.
    pub blocked_at: Cell<Option<Place<'a>>>,
    /// Whether no gradient leads from any of the results to the arguments.
    pub is_stepwise: Cell<bool>,
    /// A layer with weights, made outside, that a Lambda called.
    pub outer_layer: Cell<Option<(&'a Layer<'a>, Place<'a>)>>,
    /// The variables that a Lambda's function reads, with what they held when it was wired.
    pub captures: Cell<&'a [(Capture<'a, Keras>, Value<'a>)]>,
    /// The symbolic tensors in a Lambda's `arguments=`, and the place of that.
    pub handed: Cell<Option<(&'a [&'a Tensor<'a>], Place<'a>)>>,
    /// Whether it does something else than compute a new result, such as adding a loss.
    pub has_side_effect: Cell<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Run {
    Traced,
    /// It will be traced if it ever runs, unless that is switched off.
    Assumed,
    Eager,
    /// On the tensors that it is given, in whatever way its caller runs.
    AsCaller,
}

/// A function under `tf.function`, `tf.custom_gradient` or a `py_func`, or such a decorator with its settings.
pub struct Decorated<'a> {
    pub by: BoundCall<'a>,
    pub function: Option<Value<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TraceKind {
    Lambda,
    Call,
    Activation,
    Loss,
    Metric,
    Schedule,
    /// `train_step` and its like.
    Step,
    Function,
    Map,
}

/// The user's function behind a callable, and how many of its parameters are already taken.
pub fn user_function<'a>(mut callable: Value<'a>) -> Option<(&'a Function<'a, Keras>, usize)> {
    let mut taken = 0;
    for _ in 0..8 {
        callable = match callable {
            Value::Function(function) => return Some((function, taken)),
            Value::Method((function, _)) => {
                taken += 1;
                *function
            }
            Value::Partial((function, bound)) => {
                taken += bound.positional().len();
                *function
            }
            Value::Native(Object::Decorated(decorated)) => decorated.function?,
            Value::Instance(instance) => {
                taken += 1;
                instance.class.member("__call__")?
            }
            _ => return None,
        };
    }
    None
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Train,
    Test,
    Predict,
}

/// What a run is given, and how it runs.
#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub model: &'a Layer<'a>,
    pub run: Run,
    pub batch: Size,
    /// Unknown, unless they are one array.
    pub labels: Value<'a>,
    /// Whether its batches come one by one, and so keep their dtypes.
    pub is_streamed: bool,
    /// Whether it is `train_on_batch` or its like.
    pub is_one_batch: bool,
    pub effects: &'a Effects<'a>,
    pub at: Place<'a>,
}

impl<'a> Session<'a> {
    pub fn without_data(model: &'a Layer<'a>, run: Run, batch: Size, effects: &'a Effects<'a>, at: Place<'a>) -> Self {
        Self { model, run, batch, labels: Value::LOST, is_streamed: false, is_one_batch: false, effects, at }
    }
}
