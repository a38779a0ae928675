//! Tensors, with what is known of their kind, their shape and their past.

use std::cell::Cell;

use ruff_text_size::TextRange;

use super::{Args, Node, Object, ShapeSlot, Trace, Value};
use crate::interpret::{Doubt, Place};
use crate::keras::api::Symbol;
use crate::keras::shape::Size;
use crate::version::{Behaviours, Flavor};

/// In the order in which they take over the result of an operation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// It has a value, or can be given one without feeding anything.
    Constant,
    Variable,
    /// A layer made it from something unknown.
    Unknown,
    /// It comes from an argument of code that runs without values, such as `call`.
    Traced,
    /// It hangs on an `Input`.
    Symbolic,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Tensor,
    /// It may be a list or dict of tensors.
    Structure,
    /// On some path it is no tensor at all.
    Perhaps,
}

#[derive(Clone, Copy)]
pub enum Shape<'a> {
    Unknown,
    /// TensorFlow itself does not know the rank, because of the `py_func` at this place.
    Lost(&'a Place<'a>),
    Known(&'a [Size]),
}

impl<'a> Shape<'a> {
    pub fn sizes(self) -> Option<&'a [Size]> {
        if let Self::Known(sizes) = self { Some(sizes) } else { None }
    }
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Unknown,
    Input,
    Layer(&'a Node<'a>),
    /// An operation on these tensors, and whether they are surely all that it read.
    Op {
        operands: &'a [&'a Tensor<'a>],
        is_complete: bool,
        raw: Option<&'a RawSite<'a>>,
    },
    /// One of these, depending on the path.
    Either(&'a [&'a Tensor<'a>]),
}

/// Whether training can reach back through a traced tensor to the arguments that it comes from.
#[derive(Clone, Copy)]
pub enum Gradient<'a> {
    None,
    /// Not past the `py_func` at this place.
    Blocked(&'a Place<'a>),
    Flows,
}

/// How a tensor was made, where that matters beyond its source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Making {
    Plain,
    /// `tensor != None`.
    NoneTest,
    /// From the shape of another alone, as by `zeros_like`.
    OfShape,
    /// By an operation that has no gradient, such as `argmax`.
    Stepwise,
    /// Labels with a place for each class, of which there are at least two.
    OneHot,
    /// Labels that Keras has not cast to its own floats, or what arithmetic with integers has made of them.
    WholeLabels,
    /// The labels of a dataset's element, as `map` hands them to its function.
    MappedLabels,
    /// Labels that Keras has cast to floats for a loss, whatever they were.
    CastLabels,
    /// Labels of a dtype that is not known, which Keras has not cast for a metric.
    UncastLabels,
    /// The step that a schedule is handed.
    Step,
    /// `add_weight`, or a built-in layer.
    Weight,
    /// `tf.Variable` or `K.variable`.
    TfVariable {
        is_trainable: bool,
    },
    /// An input that may wrap a tensor or be optional, and so may need no data.
    UnfedInput,
    /// `tf.py_function` hands it to its body.
    PyFunctionArgument,
}

impl Making {
    /// Whether it tells of the dtype, and so also holds for a part or another shape.
    pub fn is_of_dtype(self) -> bool {
        matches!(self, Self::WholeLabels | Self::CastLabels | Self::UncastLabels | Self::Step)
    }
}

#[derive(Clone)]
pub struct Tensor<'a> {
    /// Tensors, layers and traces are numbered together, in the order in which they are made.
    pub id: u32,
    pub kind: Kind,
    pub certainty: Certainty,
    pub flavor: Flavor,
    /// `set_shape` changes it.
    pub shape: ShapeSlot<'a>,
    pub dtype: Option<&'static str>,
    pub made_at: Place<'a>,
    pub making: Making,
    pub source: Source<'a>,
    /// The `Input`, the variable or the traced argument that gives it its kind. `None` if it is that itself.
    pub root: Option<&'a Tensor<'a>>,
    pub trace: Option<&'a Trace<'a>>,
    pub gradient: Gradient<'a>,
    /// The items, if it comes from `tf.shape` by indexing and arithmetic alone. Unknown if they are not known.
    pub sizes_held: Option<Shape<'a>>,
    /// Where traced code first used the symbolic tensor from outside it that this one comes from.
    pub captured_at: Option<&'a Place<'a>>,
    /// A value that holds the same numbers.
    pub like: Option<&'a Value<'a>>,
    pub is_read: Cell<bool>,
    pub is_used: Cell<bool>,
}

impl<'a> Tensor<'a> {
    pub fn value(&'a self) -> Value<'a> {
        Value::Native(Object::Tensor(self))
    }

    pub fn root(&'a self) -> &'a Self {
        self.root.unwrap_or(self)
    }

    pub fn lacks_value(&self) -> bool {
        self.kind == Kind::Symbolic || self.kind == Kind::Traced && !self.flavor.may_run_layers_on_values()
    }

    /// Whether it is one of JAX's arrays, or a tracer that stands for one.
    pub fn is_jax_array(&self) -> bool {
        matches!(self.kind, Kind::Constant | Kind::Traced) && self.flavor.computes_with_jax()
    }

    /// Whether it surely is a tensor without a value.
    pub fn is_placeholder(&self) -> bool {
        self.lacks_value() && self.certainty == Certainty::Tensor
    }

    pub fn parents(&self) -> impl Iterator<Item = &'a Self> + use<'a> {
        let (main, extra): (&[_], &[_]) = match self.source {
            Source::Layer(node) => (node.inputs, node.other_inputs),
            Source::Op { operands, .. } | Source::Either(operands) => (operands, &[]),
            Source::Unknown | Source::Input => (&[], &[]),
        };
        main.iter().chain(extra).copied()
    }
}

/// The tensors among some values, however nested.
pub struct Operands<'a> {
    pub tensors: &'a [&'a Tensor<'a>],
    /// Whether nothing else among the values could be a tensor.
    pub is_complete: bool,
    /// Whether one of the values is a tensor only on some paths.
    pub is_doubtful: bool,
}

impl<'a> Operands<'a> {
    /// The one whose kind the result takes.
    pub fn leader(&self) -> Option<&'a Tensor<'a>> {
        self.tensors.iter().copied().reduce(|best, other| if other.kind > best.kind { other } else { best })
    }
}

/// The name of a dtype, given as a string or as a constant of TensorFlow or NumPy.
pub fn dtype_of(value: Value<'_>) -> Option<&'static str> {
    const NAMES: &[&str] = &[
        "float32",
        "float64",
        "float16",
        "bfloat16",
        "int32",
        "int64",
        "int16",
        "int8",
        "uint8",
        "uint16",
        "bool",
        "string",
        "complex64",
        "complex128",
    ];
    let name = match value {
        Value::Str(name) => name,
        Value::External(path) => path.strip_prefix("numpy.")?,
        _ => value.symbol()?.id().strip_prefix("tf.")?,
    };
    NAMES.iter().copied().find(|known| *known == name).or((name == "double").then_some("float64"))
}

impl Tensor<'_> {
    /// Whether it is an object of Keras's own, and no tensor of TensorFlow's.
    pub fn is_keras_tensor(&self) -> bool {
        self.kind == Kind::Symbolic && !self.flavor.is_graph_mode()
    }

    pub fn escape(&self) {
        self.is_used.set(true);
        self.shape.escape();
    }
}

impl<'a> Tensor<'a> {
    /// Whether it surely is one tensor.
    pub fn is_one(&self) -> bool {
        self.certainty == Certainty::Tensor
    }

    /// Whether a gradient may lead from it to anything but constants and labels.
    pub fn may_have_gradient(&'a self) -> bool {
        let (mut waiting, mut seen) = (vec![self], rustc_hash::FxHashSet::default());
        while let Some(tensor) = waiting.pop() {
            match tensor.source {
                _ if !seen.insert(tensor.id) || matches!(tensor.making, Making::Stepwise | Making::OfShape) => {}
                Source::Op { operands, is_complete: true, .. } | Source::Either(operands) => waiting.extend(operands),
                Source::Unknown if tensor.trace.is_some() && matches!(tensor.gradient, Gradient::None) => {}
                _ => return true,
            }
        }
        false
    }

    pub fn sure_sizes(&self) -> Option<&'a [Size]> {
        self.shape.get().sizes().filter(|_| self.is_one())
    }
}

/// What a layer or function returns.
pub enum Outputs<'a> {
    One(Shape<'a>),
    Several(Vec<Shape<'a>>),
    /// A list of unknown length.
    Any(Shape<'a>),
    /// It is not known whether it is one tensor or several.
    Unknown,
}

/// One run of an operation, kept until it is known whether that is a fault.
pub struct RawSite<'a> {
    pub operation: Operation,
    pub function: Option<Symbol>,
    pub at: Place<'a>,
    pub tensor: &'a Tensor<'a>,
    pub args: Args<'a>,
    /// `None` once enough runs of the place have been looked at.
    pub reads: Option<&'a [(TextRange, Value<'a>)]>,
    pub doubt: Doubt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// By its canonical name, such as `tf.reshape` or `K.sum`.
    Function(&'static str),
    /// The place calls different functions in different runs, or calls one through `functools.partial`.
    Indirect(&'static str),
    /// `x + y`, `-x`, `x += y`.
    Operator,
    /// `x[:, 0]`.
    Subscript,
    /// The user's function, under a decorator such as `tf.function`.
    Decorated(&'static str),
}
