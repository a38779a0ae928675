//! What the model tells of, as it runs a script. A check watches for these, and can only read the machine.

use crate::interpret::Place;
use crate::keras::api::Symbol;
use crate::keras::values::{
    Args, BoundCall, Contents, Feed, Foreign, Graph, Head, Instance, Kind, Layer, Logs, Machine, Made, NoSize, Node,
    Numbers, Object, Objective, PixelTaker, Report, Saved, Session, Stage, Tensor, Trace, TraceKind, Value,
};

macro_rules! events {
    ($($(#[$doc:meta])* $name:ident<$($life:lifetime),+> { $($field:ident: $type:ty),+ $(,)? })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy)]
            pub struct $name<$($life),+> { $(pub $field: $type),+ }

            impl<$($life),+> Event<'a> for $name<$($life),+> {
                fn show(self, watchers: &Watchers, machine: &Machine<'a>) {
                    watchers.$name.iter().for_each(|check| check(machine, self));
                }
            }
        )*

        /// A check, with the event that it watches for.
        pub enum On { $($name(for<$($life),+> fn(&Machine<'a>, $name<$($life),+>)),)* }

        #[derive(Default)]
        #[expect(non_snake_case)]
        pub struct Watchers { $($name: Vec<for<$($life),+> fn(&Machine<'a>, $name<$($life),+>)>,)* }

        impl Watchers {
            pub fn of<'c>(checks: impl IntoIterator<Item = &'c On>) -> Self {
                let mut all = Self::default();
                checks.into_iter().for_each(|on| match on { $(On::$name(check) => all.$name.push(*check),)* });
                all
            }
        }
    };
}

pub trait Event<'a> {
    fn show(self, watchers: &Watchers, machine: &Machine<'a>);
}

/// Why a change of `trainable` does not do what it seems to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Missed {
    /// The model is not compiled again.
    NotCompiled,
    /// It was made for another model, and holds for one that was compiled before it, too.
    ReachesBack,
    /// A model around the layer is still frozen.
    InsideFrozen,
}

events! {
    /// A function, class or method of the library is handed arguments, and the tables have its true signature.
    Called<'a> { call: BoundCall<'a> }
    /// A function of the library runs.
    Applied<'a> { call: BoundCall<'a> }
    /// A function of another package runs, or a builtin is given a tensor.
    ExternalCalled<'e, 'a> { path: &'e str, args: Args<'a>, at: Place<'a> }
    /// A package is imported that is not the project's own.
    Imported<'e, 'a> { package: &'e str, at: Place<'a> }
    /// The script sets an environment variable.
    Exported<'a> { name: &'a str, value: Value<'a>, at: Place<'a> }
    /// An attribute is read from a tensor, a shape, an array, an iterator, or an object such as an optimizer.
    MemberRead<'a> { object: Object<'a>, name: &'static str, at: Place<'a> }
    /// A sequence is unpacked into another number of names than it has items.
    Miscounted<'a> { sequence: Value<'a>, names: usize, at: Place<'a> }

    InputMade<'a> { input: &'a Tensor<'a>, by: Symbol }
    TensorCalled<'a> { tensor: &'a Tensor<'a>, at: Place<'a> }
    TensorIndexed<'a> { tensor: &'a Tensor<'a>, index: Value<'a>, at: Place<'a> }
    /// `by` is such as `Session.run`, `K.eval` or `.numpy()`, and `held_at` is the tensor's expression.
    ValueAsked<'a> { by: &'static str, tensor: &'a Tensor<'a>, held_at: Place<'a>, at: Place<'a> }
    /// Python computes with the `None` of a static shape.
    NoSizeUsed<'a> { size: &'a NoSize<'a>, at: Place<'a> }
    /// The body of a `py_func` in a graph has returned, where the dtypes in `promised` are expected.
    PyFuncReturned<'a> { returned: Value<'a>, promised: Value<'a>, at: Place<'a> }

    /// The library's `__init__` has run.
    LayerMade<'a> { layer: &'a Layer<'a>, at: Place<'a> }
    /// `inputs` are the tensors in the first argument, and `kind` is that of the results.
    LayerCalled<'a> { layer: &'a Layer<'a>, args: Args<'a>, inputs: &'a [&'a Tensor<'a>], kind: Kind, at: Place<'a> }
    /// Keras needs the rank of what the user's code in a layer returns, and a `py_func` has lost it.
    RankNeeded<'a> { py_func: Place<'a>, at: Place<'a> }
    /// The user's code calls the library's `build`.
    BuiltByHand<'a> { layer: &'a Layer<'a>, call: BoundCall<'a> }
    WeightsMade<'a> { trace: &'a Trace<'a>, at: Place<'a> }
    /// `add_loss` or `add_metric`.
    LossAdded<'a> { layer: &'a Layer<'a>, tensor: &'a Tensor<'a>, args: Args<'a>, at: Place<'a> }

    /// A Sequential is about to get one more layer, or whatever stands for one.
    LayerAdded<'a> { model: &'a Layer<'a>, added: Value<'a>, at: Place<'a> }
    /// A Sequential takes its input from the settings of its first layer.
    InputImplied<'a> { layer: &'a Layer<'a> }
    /// `Model(inputs, outputs)`.
    ModelWired<'e, 'a> { model: &'a Layer<'a>, graph: &'e Graph<'a>, contents: &'e Contents<'a>, is_connected: bool }
    /// `get_layer`.
    LayerSought<'a> { model: &'a Layer<'a>, name: &'a str, at: Place<'a> }
    /// It has searched all of a model's layers in vain. `is_nested` if a model inside has the layer.
    LayerMissed<'e, 'a> { sought: LayerSought<'a>, known: &'e [&'a str], is_nested: bool }

    Compiled<'a> { model: &'a Layer<'a>, at: Place<'a> }
    /// `fit`, `predict` and the like, before and after one step has been traced.
    RunStarted<'a> { model: &'a Layer<'a>, stage: Stage, call: BoundCall<'a> }
    RunTraced<'a> { session: Session<'a>, stage: Stage, call: BoundCall<'a>, feeds: [Option<Feed<'a>>; 2] }
    /// A run takes data: its own, and then that of its validation.
    Fed<'a> { model: &'a Layer<'a>, stage: Stage, call: BoundCall<'a>, feed: Feed<'a> }
    /// A loss or a metric of the user's has been traced.
    ObjectiveTraced<'a> { kind: TraceKind, objective: Value<'a>, result: Value<'a> }
    /// An operator or a function combines two values item by item, inside a loss or a metric.
    Combined<'a> { pair: [Value<'a>; 2], at: Place<'a> }
    /// Keras is about to call a loss, a metric or a callback's method with so many arguments.
    HookCalled<'a> { hook: Value<'a>, count: usize, at: Place<'a> }
    /// The user's code sets an attribute on a layer, or on an object such as an optimizer or a callback.
    MemberSet<'a> { of: Object<'a>, name: &'static str, value: Value<'a>, at: Place<'a> }
    /// An object of the user's is made, whose class derives from one of the library's.
    Derived<'a> { instance: &'a Instance<'a>, base: Symbol }
    /// A `LearningRateScheduler` sets what its function has returned.
    RateScheduled<'a> { model: &'a Layer<'a>, scheduler: &'a Made<'a>, rate: Value<'a> }
    /// `fit` has run its callbacks.
    Logged<'a> { model: &'a Layer<'a>, logs: &'a Logs<'a>, fit: BoundCall<'a> }
    LogRead<'a> { logs: &'a Logs<'a>, key: &'a str, at: Place<'a> }
    /// It is used as only a dict, a list or a number can be. `by` is such as "indexed".
    ReportMisused<'a> { report: &'a Report<'a>, by: &'static str, at: Place<'a> }
    /// An optimizer trains a layer, and was built in an earlier run without it.
    OptimizerStretched<'a> {
        model: &'a Layer<'a>,
        optimizer: &'a Made<'a>,
        layer: &'a Layer<'a>,
        earlier_at: Place<'a>,
        is_same_model: bool,
        at: Place<'a>,
    }
    /// A layer or model of a package that is built on `tf_keras` is called, or one of its methods.
    ForeignCalled<'e, 'a> { of: &'a Foreign<'a>, name: &'e str, args: Args<'a>, at: Place<'a> }
    /// An attribute of a model is read.
    ModelRead<'a> { model: &'a Layer<'a>, name: &'static str, at: Place<'a> }
    /// A method of a model is called that does not run it, or a function is given the model.
    ModelAsked<'a> { model: &'a Layer<'a>, call: BoundCall<'a> }
    /// The labels of a run, beside stand-ins for the outputs that they are for.
    LabelsMet<'e, 'a> { model: &'a Layer<'a>, outputs: &'e [Value<'a>], labels: &'e [Value<'a>], at: Place<'a> }
    /// A step has shown what a model with a `call` of the user's gives.
    OutputsTraced<'a> { model: &'a Layer<'a>, outputs: Value<'a> }
    /// A wired layer's own code runs again, as its model runs.
    NodeRun<'a> { node: &'a Node<'a> }
    /// It was traced again, and gave `result`. `nodes` are all of its model's.
    NodeRetraced<'e, 'a> { node: &'a Node<'a>, result: Value<'a>, nodes: &'e [&'a Node<'a>] }

    /// An output meets its loss: in a run, in a model that never runs, or in a call of the loss.
    Scored<'e, 'a> { objective: &'e Objective<'a> }
    /// A sigmoid or a softmax is applied on its own, as a layer or a function.
    Activated<'e, 'a> { head: &'e Head<'a> }
    /// A function such as `argmax` is given what a model has put out.
    OutputUsed<'e, 'a> { by: &'e str, head: &'e Head<'a>, call: BoundCall<'a, &'static str> }
    /// What comes from a model is compared with another value, or has it taken away.
    OutputPaired<'e, 'a> { output: Value<'a>, numbers: &'e Numbers<'a>, other: Value<'a>, broadcasts: bool, at: Place<'a> }
    /// Pixels that were scaled down come to something that scales them down.
    ScaledAgain<'e, 'a> { pixels: &'e Numbers<'a>, taker: PixelTaker<'a> }
    /// `trainable` is set at `at`, and a run trains. `other_at` is the `compile`, or what froze the model around it.
    FreezingMissed<'a> { how: Missed, thaws: bool, at: Place<'a>, other_at: Place<'a>, run_at: Place<'a> }
    /// The gradient of a model's weights is taken from a tape, under which it had these calls.
    StepTaped<'e, 'a> { model: &'a Layer<'a>, calls: &'e [Args<'a>], called_at: Place<'a>, at: Place<'a> }
    /// A round of a cross-validation trains a model from before it, and nothing sets its weights back.
    KeptAcrossFolds<'a> { model: &'a Layer<'a>, folds_at: Place<'a>, at: Place<'a> }
    /// The `call` of a layer that stores plain objects or lists has run.
    HolderCalled<'a> { layer: &'a Layer<'a> }

    /// The function `by` writes to a path, or reads from one that the script has not written.
    PathGiven<'a> { by: &'static str, path: Value<'a>, call: BoundCall<'a> }
    /// A loader looks up the parts of a model that the script has saved, each with its role.
    Loading<'e, 'a> { parts: &'e [(&'static str, Value<'a>)], saved: Saved<'a>, call: BoundCall<'a> }
    /// `clone_model` rebuilds the parts of a model from their configs.
    Cloned<'e, 'a> { parts: &'e [(&'static str, Value<'a>)], call: BoundCall<'a> }
    /// It has rebuilt the model and its layers.
    Loaded<'e, 'a> { layers: &'e [&'a Layer<'a>], saved: Saved<'a>, call: BoundCall<'a> }

    /// The top level, or a function that nothing calls, has run to its end, and wired these models.
    EntryEnded<'e, 'a> { models: &'e [&'a Layer<'a>] }
    /// One of them, if a layer's result was dropped unread, or a Lambda reads variables from around it.
    ModelLeft<'e, 'a> {
        model: &'a Layer<'a>,
        graph: &'a Graph<'a>,
        contents: &'e Contents<'a>,
        dropped: &'e [(&'a Node<'a>, Option<Place<'a>>)],
    }
    /// For a summary, a model with no graph of its own has run on symbolic inputs. They are unknown unless it `is_used`.
    ModelTraced<'e, 'a> { model: &'a Layer<'a>, graph: &'e Graph<'a>, is_used: bool }
}
