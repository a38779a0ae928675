//! Shapes as Python values: `x.shape`, and the `None` in it.

use ustr::Ustr;

use super::api::Symbol;
use super::facts::{FactKind, MissingMember, NoSizeUsed};
use super::object::Object;
use super::record::Basis;
use super::seen::Size;
use super::tensor::{Certainty, Flavor, Kind, Shape, Tensor};
use super::{Args, Items, Machine, Value};
use crate::interpret::{BinaryOp, CollectionKind, Place};
use crate::version::Generation;

pub struct StaticShape<'a> {
    /// A `Tuple` or a `Many`.
    pub items: Value<'a>,
    /// Whether it is surely a plain tuple. Otherwise it may be a `TensorShape`.
    pub is_tuple: bool,
    made_at: Place<'a>,
}

pub struct NoSize<'a> {
    /// TensorFlow 1 has `Dimension(None)`, on which arithmetic works.
    pub is_dimension: bool,
    axis: usize,
    read_at: Place<'a>,
    origin_at: Place<'a>,
}

const TENSOR_SHAPE_MEMBERS: &[&str] =
    &["as_list", "rank", "ndims", "dims", "is_fully_defined", "num_elements", "concatenate"];

impl StaticShape<'_> {
    pub fn has(&self, name: &str) -> Option<bool> {
        (self.is_tuple && TENSOR_SHAPE_MEMBERS.contains(&name)).then_some(false)
    }
}

pub fn size_of(value: Value<'_>) -> Size {
    match value {
        Value::None | Value::Native(Object::NoSize(_)) => Size::Dynamic,
        Value::Int(size @ 0..) => Size::Known(size),
        _ => Size::Unknown,
    }
}

impl<'a> Machine<'a> {
    /// The shape that a tuple or list of sizes describes, after the batch size if one is given.
    pub(super) fn shape_of_value(&self, sizes: Value<'a>, batch: Option<Size>) -> Shape<'a> {
        let known = sizes.sequence().map(|sizes| batch.into_iter().chain(sizes.iter().copied().map(size_of)));
        known.map_or(Shape::Unknown, |sizes| Shape::Known(self.heap.collect(sizes)))
    }

    /// `tensor.shape`.
    pub(super) fn static_shape(&mut self, tensor: &'a Tensor<'a>, at: Place<'a>) -> Value<'a> {
        let is_tuple =
            tensor.kind == Kind::Symbolic && tensor.flavor == Flavor::Keras3 && tensor.certainty < Certainty::Perhaps;
        if is_tuple { self.shape_as_tuple(tensor, at) } else { self.tensor_shape(tensor, at) }
    }

    pub(super) fn shape_as_tuple(&mut self, tensor: &'a Tensor<'a>, at: Place<'a>) -> Value<'a> {
        let items = self.sizes_as_values(tensor, false, at);
        self.shape_value(items, tensor.kind >= Kind::Traced, at)
    }

    pub(super) fn tensor_shape(&mut self, tensor: &'a Tensor<'a>, at: Place<'a>) -> Value<'a> {
        let has_dimensions = self.library.generation() <= Generation::V2_2 || tensor.flavor.is_graph_mode();
        let items = self.sizes_as_values(tensor, has_dimensions, at);
        self.shape_value(items, false, at)
    }

    /// `keras.ops.shape` of a tensor that is not symbolic: numbers where it can, and tensors for the rest.
    pub(super) fn run_time_shape(&mut self, tensor: &'a Tensor<'a>) -> Value<'a> {
        let size = |size: &Size| if let Size::Known(size) = size { Value::Int(*size) } else { Value::LOST };
        tensor.shape.get().sizes().map_or(Value::LOST, |sizes| Value::Tuple(self.heap.collect(sizes.iter().map(size))))
    }

    fn sizes_as_values(&mut self, tensor: &'a Tensor<'a>, is_dimension: bool, at: Place<'a>) -> Value<'a> {
        let Some(sizes) = tensor.shape.get().sizes() else { return self.heap.many(Value::LOST) };
        let origin_at = tensor.root().made_at;
        let values = sizes.iter().enumerate().map(|(axis, size)| match size {
            Size::Known(size) => Value::Int(*size),
            Size::Dynamic if tensor.is_placeholder() => {
                Value::Native(Object::NoSize(self.heap.alloc(NoSize { is_dimension, axis, read_at: at, origin_at })))
            }
            _ => Value::LOST,
        });
        let values: Vec<_> = values.collect();
        self.heap.tuple(&values)
    }

    fn shape_value(&self, items: Value<'a>, is_tuple: bool, made_at: Place<'a>) -> Value<'a> {
        Value::Native(Object::Shape(self.heap.alloc(StaticShape { items, is_tuple, made_at })))
    }

    /// `tf.TensorShape(sizes)`.
    pub(super) fn tensor_shape_from(&mut self, sizes: Option<Value<'a>>, at: Place<'a>) -> Value<'a> {
        let items = self.heap.contents(sizes.and_then(Value::items).unwrap_or(Items::Many(Value::LOST)));
        self.shape_value(items, false, at)
    }

    pub(super) fn shape_attribute(&mut self, shape: &'a StaticShape<'a>, name: Ustr, at: Place<'a>) -> Value<'a> {
        if shape.has(&name) == Some(false) {
            let fact = MissingMember { name: name.to_string(), of_shape: true, owner_at: shape.made_at.location() };
            self.fault(at, "AttributeError", Basis::Kinds, FactKind::MissingMember(fact));
        }
        match name.as_str() {
            "rank" | "ndims" => shape.items.sequence().map_or(Value::LOST, |sizes| Value::Int(sizes.len() as i64)),
            "dims" => Value::LOST,
            _ => Object::Shape(shape).method(self, name),
        }
    }

    pub(super) fn shape_method(
        &mut self,
        shape: &'a StaticShape<'a>,
        name: Ustr,
        args: Args<'a>,
        at: Place<'a>,
    ) -> Value<'a> {
        if name != "as_list" {
            return self.call_builtin_method(shape.items, name, args, at);
        }
        let plain = self.map_leaves(shape.items, at, &mut |m, size| match size {
            Value::Native(Object::NoSize(size)) => m.plain_no_size(size),
            other => other,
        });
        plain.items().map_or(Value::LOST, |items| self.heap.collection(CollectionKind::List, items, at))
    }

    pub(super) fn plain_no_size(&self, size: &'a NoSize<'a>) -> Value<'a> {
        Value::Native(Object::NoSize(self.heap.alloc(NoSize { is_dimension: false, ..*size })))
    }

    pub(super) fn shape_item(
        &mut self,
        shape: &'a StaticShape<'a>,
        index: Value<'a>,
        at: Place<'a>,
    ) -> Option<Value<'a>> {
        let part = self.sequence_item(shape.items, index, at)?;
        let is_slice = matches!(index, Value::Slice(_));
        Some(if is_slice { self.shape_value(part, shape.is_tuple, shape.made_at) } else { part })
    }

    /// A `TensorShape` joined to a list or tuple is a `TensorShape`.
    pub(super) fn shape_binary(&mut self, op: BinaryOp, pair: [Value<'a>; 2], at: Place<'a>) -> Option<Value<'a>> {
        pair.iter().find(|side| matches!(side, Value::Native(Object::Shape(_))))?;
        let joined = self.plain_binary(op, pair[0].plain(), pair[1].plain(), at)?;
        Some(self.shape_value(self.heap.contents(joined.items()?), false, at))
    }

    pub(super) fn no_size_arithmetic(&mut self, size: &'a NoSize<'a>, other: Value<'a>, at: Place<'a>) -> Value<'a> {
        let is_number = other.number().is_some() || matches!(other, Value::Native(Object::NoSize(_)));
        match is_number {
            true if size.is_dimension => Value::Native(Object::NoSize(size)),
            true => self.misuse_no_size(size, None, at),
            false => Value::LOST,
        }
    }

    pub(super) fn misuse_no_size(
        &mut self,
        size: &'a NoSize<'a>,
        function: Option<&'static str>,
        at: Place<'a>,
    ) -> Value<'a> {
        let fact = NoSizeUsed {
            function,
            axis: size.axis,
            read_at: size.read_at.location(),
            origin_at: size.origin_at.location(),
        };
        self.fault(at, "", Basis::Values, FactKind::NoSizeUsed(fact));
        Value::LOST
    }

    /// The functions whose sizes become a tensor, which cannot hold `None`.
    pub(super) fn check_sizes_given(&mut self, function: Symbol, args: Args<'a>, at: Place<'a>) {
        let sizes = match function.id() {
            "tf.reshape" | "K.reshape" | "tf.broadcast_to" => args.find(1, "shape"),
            "ops.reshape" => args.find(1, "newshape"),
            "tf.tile" => args.find(1, "multiples"),
            "tf.image.resize" => args.find(1, "size"),
            "tf.zeros" | "tf.ones" | "tf.random.normal" | "tf.random.uniform" | "K.random_normal"
            | "K.random_uniform" => args.find(0, "shape"),
            _ => None,
        };
        let Some(sizes) = sizes.and_then(|arg| arg.value.sequence()) else { return };
        if let Some(size) = sizes
            .iter()
            .find_map(|size| if let Value::Native(Object::NoSize(size)) = size { Some(*size) } else { None })
        {
            self.misuse_no_size(size, Some(function.id()), at);
        }
    }
}
