//! The values that Keras, TensorFlow and NumPy add to Python's.

use std::ptr;

use super::{
    Args, Array, BoundCall, Dataset, Decorated, Foreign, Graph, Instance, Keras, Layer, NoSize, Report, Shape,
    StaticShape, Tensor, Value, is_list,
};
use crate::interpret::Heap;
use crate::keras::api::Symbol;
use crate::source::Word;

#[derive(Clone, Copy)]
pub enum Object<'a> {
    /// A module, class, function or constant of the library.
    Api(Symbol),
    Tensor(&'a Tensor<'a>),
    /// A layer or a model.
    Layer(&'a Layer<'a>),
    /// Found only in a model's slot.
    Graph(&'a Graph<'a>),
    /// Found only in an `ArgsSlot`.
    Arguments(&'a Args<'a>),
    /// Found only in a `ShapeSlot`.
    SetShape(&'a Shape<'a>),
    Array(&'a Array<'a>),
    Shape(&'a StaticShape<'a>),
    /// The `None` that a static shape has for a size that is not fixed.
    NoSize(&'a NoSize<'a>),
    Dataset(&'a Dataset<'a>),
    Foreign(&'a Foreign<'a>),
    /// What a run gives back, or hands to its callbacks.
    Report(&'a Report<'a>),
    Decorated(&'a Decorated<'a>),
    Made(&'a Made<'a>),
    /// A method, and the object that it was read from.
    Method(&'a Object<'a>, Word),
}

/// Any other object of the library, such as an optimizer, a callback or a session: the call that made it.
pub struct Made<'a> {
    pub call: BoundCall<'a>,
    /// The user's object, if its class derives from the callee.
    pub instance: Option<&'a Instance<'a>>,
}

impl<'a> Object<'a> {
    pub fn same(self, other: Self) -> bool {
        match (self, other) {
            (Self::Api(a), Self::Api(b)) => a == b,
            (Self::Tensor(a), Self::Tensor(b)) => ptr::eq(a, b),
            (Self::Layer(a), Self::Layer(b)) => ptr::eq(a, b),
            (Self::Graph(a), Self::Graph(b)) => ptr::eq(a, b),
            (Self::Arguments(a), Self::Arguments(b)) => ptr::eq(a, b),
            (Self::SetShape(a), Self::SetShape(b)) => ptr::eq(a, b),
            (Self::Array(a), Self::Array(b)) => ptr::eq(a, b),
            (Self::Shape(a), Self::Shape(b)) => ptr::eq(a, b),
            (Self::NoSize(_), Self::NoSize(_)) => true,
            (Self::Dataset(a), Self::Dataset(b)) => ptr::eq(a, b),
            (Self::Foreign(a), Self::Foreign(b)) => ptr::eq(a, b),
            (Self::Report(a), Self::Report(b)) => ptr::eq(a, b),
            (Self::Decorated(a), Self::Decorated(b)) => ptr::eq(a, b),
            (Self::Made(a), Self::Made(b)) => ptr::eq(a, b),
            (Self::Method(a, a_name), Self::Method(b, b_name)) => ptr::eq(a, b) && a_name == b_name,
            _ => false,
        }
    }

    pub fn method(self, heap: &Heap<'a, Keras>, name: Word) -> Value<'a> {
        Value::Native(Self::Method(heap.alloc(self), name))
    }
}

impl<'a> Value<'a> {
    /// The library's object, or the library's part of the user's.
    pub fn object(self) -> Option<Object<'a>> {
        match self {
            Self::Native(object) => Some(object),
            Self::Instance(instance) => instance.native.get(),
            _ => None,
        }
    }

    pub fn symbol(self) -> Option<Symbol> {
        if let Self::Native(Object::Api(symbol)) = self { Some(symbol) } else { None }
    }

    pub fn tensor(self) -> Option<&'a Tensor<'a>> {
        if let Self::Native(Object::Tensor(tensor)) = self { Some(tensor) } else { None }
    }

    pub fn array(self) -> Option<&'a Array<'a>> {
        if let Self::Native(Object::Array(array)) = self { Some(array) } else { None }
    }

    pub fn layer(self) -> Option<&'a Layer<'a>> {
        if let Object::Layer(layer) = self.object()? { Some(layer) } else { None }
    }

    pub fn made(self) -> Option<&'a Made<'a>> {
        if let Object::Made(made) = self.object()? { Some(made) } else { None }
    }

    pub fn dataset(self) -> Option<&'a Dataset<'a>> {
        if let Self::Native(Object::Dataset(dataset)) = self { Some(dataset) } else { None }
    }

    pub fn foreign(self) -> Option<&'a Foreign<'a>> {
        if let Self::Native(Object::Foreign(foreign)) = self { Some(foreign) } else { None }
    }

    /// Whether nothing is known of what kind of thing it is.
    pub fn is_of_unknown_kind(self) -> bool {
        self.is_unknown() || matches!(self.foreign(), Some(Foreign::Data(_) | Foreign::GoneModule { .. }))
    }

    /// The code writes to an array in place.
    pub fn note_changed(self) {
        match (self.array(), self.foreign()) {
            (Some(array), _) => array.owner().is_changed.set(true),
            (_, Some(Foreign::Data(numbers))) => numbers.set(None),
            _ => {}
        }
    }

    /// The call of the library's class that made it. Before Keras 3 a metric is a layer.
    pub fn construction(self) -> Option<BoundCall<'a>> {
        self.made().map(|made| made.call).or_else(|| Some(self.layer()?.constructor()))
    }

    /// Whether it is a list or tuple of plain numbers, however nested.
    pub fn is_list_of_numbers(self) -> bool {
        let (mut count, mut are_numbers) = (0, true);
        let is_whole =
            self.leaves(&mut |leaf| (count, are_numbers) = (count + 1, are_numbers && leaf.number().is_some()));
        is_list(self) && is_whole && count > 0 && are_numbers
    }

    /// Whether calling it runs code of the user's.
    pub fn is_user_callable(self) -> bool {
        match self {
            Self::Function(_) | Self::Method(_) | Self::Partial(_) | Self::Native(Object::Decorated(_)) => true,
            Self::Instance(instance) => instance.class.defines("__call__"),
            _ => false,
        }
    }
}
