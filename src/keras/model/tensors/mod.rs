//! Making tensors, and deriving them from others.

mod members;
mod operations;
mod operators;
mod python_uses;
mod raw_ops;
mod sessions;
mod shapes;
mod static_shapes;

pub use raw_ops::*;

use std::cell::Cell;

use smallvec::SmallVec;

use crate::interpret::{CollectionKind, Place};
use crate::keras::api::Symbol;
use crate::keras::shape::Size;
use crate::keras::values::{
    Certainty, Gradient, Items, Kind, Machine, Making, Object, Operands, Outputs, Shape, Source, Tensor, Value,
};
use crate::version::{Behaviours, Flavor};

impl<'a> Machine<'a> {
    pub fn flavor(&self, of: Symbol) -> Flavor {
        let is_eager = self.library.eager_disabled.get().flag() == Some(false);
        if is_eager { of.flavor() } else { of.flavor().without_eager_execution() }
    }

    /// A tensor with no past, to be adjusted and then kept with `keep`.
    #[inline]
    pub fn fresh(&mut self, kind: Kind, flavor: Flavor, shape: Shape<'a>, at: Place<'a>) -> Tensor<'a> {
        Tensor {
            id: self.library.next_id(),
            kind,
            certainty: Certainty::Tensor,
            flavor,
            shape: self.shape_slot(shape),
            dtype: None,
            made_at: at,
            making: Making::Plain,
            source: Source::Unknown,
            root: None,
            trace: None,
            gradient: Gradient::None,
            sizes_held: None,
            captured_at: None,
            like: None,
            is_read: Cell::new(false),
            is_used: Cell::new(false),
        }
    }

    #[inline]
    pub fn keep(&mut self, tensor: Tensor<'a>) -> Value<'a> {
        self.spend(4);
        self.heap.alloc(tensor).value()
    }

    /// The result of an operation, which takes after its operands.
    pub fn derive(&mut self, operands: &Operands<'a>, flavor: Flavor, shape: Shape<'a>, at: Place<'a>) -> Tensor<'a> {
        let source = Source::Op { operands: operands.tensors, is_complete: operands.is_complete, raw: None };
        let mut result = Tensor { source, ..self.fresh(Kind::Constant, flavor, shape, at) };
        if !operands.is_complete {
            (result.kind, result.gradient) = (Kind::Unknown, Gradient::Flows);
        }
        for operand in operands.tensors {
            operand.is_used.set(true);
            result.gradient = match (result.gradient, operand.gradient) {
                (Gradient::Flows, _) | (_, Gradient::Flows) => Gradient::Flows,
                (Gradient::None, other) | (other, _) => other,
            };
        }
        let Some(leader) = operands.leader().filter(|leader| leader.kind >= Kind::Unknown) else { return result };
        (result.kind, result.flavor, result.root, result.trace) =
            (leader.kind, leader.flavor, Some(leader.root()), leader.trace);
        if leader.kind == Kind::Symbolic && self.is_captured(leader) {
            result.captured_at = leader.captured_at.or_else(|| Some(self.heap.alloc(at)));
        }
        let is_sure = |tensor: &&Tensor<'_>| tensor.kind == leader.kind && tensor.certainty < Certainty::Perhaps;
        if operands.is_doubtful || !operands.tensors.iter().any(is_sure) {
            result.certainty = Certainty::Perhaps;
        }
        result
    }

    /// Another tensor like this one, as what an operation on it alone gives.
    pub fn derive_from(&mut self, tensor: &'a Tensor<'a>, shape: Shape<'a>, at: Place<'a>) -> Tensor<'a> {
        let operands = Operands { tensors: self.heap.slice(&[tensor]), is_complete: true, is_doubtful: false };
        Tensor { dtype: tensor.dtype, ..self.derive(&operands, tensor.flavor, shape, at) }
    }

    pub fn operands(&self, values: impl IntoIterator<Item = Value<'a>>) -> Operands<'a> {
        let mut tensors = SmallVec::<[_; 4]>::new();
        let (mut is_complete, mut is_doubtful) = (true, false);
        for value in values {
            let before = tensors.len();
            let is_whole = value.leaves(&mut |leaf| match leaf {
                Value::Native(Object::Tensor(tensor)) => tensors.push(tensor),
                _ => is_complete &= !leaf.is_of_unknown_kind(),
            });
            is_complete &= is_whole;
            is_doubtful |= tensors.len() > before
                && matches!(value, Value::Either(options, _) if options.iter().any(|o| o.is_of_unknown_kind()));
        }
        self.spend(tensors.len());
        Operands { tensors: self.heap.slice(&tensors), is_complete, is_doubtful }
    }

    /// The same nesting of tuples, lists and dicts, with each leaf replaced.
    pub fn map_leaves(
        &mut self,
        value: Value<'a>,
        at: Place<'a>,
        replace: &mut dyn FnMut(&mut Self, Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        self.map_leaves_within(value, 4, at, replace)
    }

    fn map_leaves_within(
        &mut self,
        value: Value<'a>,
        depth: u32,
        at: Place<'a>,
        replace: &mut dyn FnMut(&mut Self, Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        if !matches!(
            value,
            Value::Tuple(_) | Value::Many(_) | Value::Collection(_) | Value::Dict(_) | Value::Either(..)
        ) {
            return replace(self, value);
        }
        self.spend(8);
        if depth == 0 || !self.can_follow(at) {
            return Value::LOST;
        }
        let mut inner = |this: &mut Self, item: &Value<'a>| this.map_leaves_within(*item, depth - 1, at, replace);
        if let Value::Either(options, doubt) = value {
            let mapped: Vec<_> = options.iter().map(|option| inner(self, option)).collect();
            return Value::Either(self.heap.slice(&mapped), doubt);
        }
        if let Some((pairs, is_open)) = value.entries() {
            let pairs: Vec<_> = pairs.iter().map(|[key, item]| [*key, inner(self, item)]).collect();
            return self.heap.dict(&pairs, is_open);
        }
        let items = match value.items() {
            Some(Items::Known(items)) => {
                let mapped: Vec<_> = items.iter().map(|item| inner(self, item)).collect();
                Items::Known(self.heap.slice(&mapped))
            }
            Some(Items::Many(item)) => Items::Many(inner(self, &item)),
            None => return Value::LOST,
        };
        match value.collection_kind() {
            Some(kind) => self.heap.collection(kind, items, at),
            None => self.heap.contents(items),
        }
    }

    pub fn join_tensors(&mut self, a: &'a Tensor<'a>, b: &'a Tensor<'a>) -> Tensor<'a> {
        let (leader, other) = if b.kind > a.kind { (b, a) } else { (a, b) };
        let shape = self.join_shapes(a.shape.get(), b.shape.get());
        let is_mixed = leader.kind != other.kind || !leader.flavor.is_same_library(other.flavor);
        Tensor {
            source: Source::Either(self.heap.slice(&[a, b])),
            certainty: if is_mixed { Certainty::Perhaps } else { a.certainty.max(b.certainty) },
            dtype: a.dtype.filter(|_| a.dtype == b.dtype),
            root: Some(leader.root()),
            trace: leader.trace,
            gradient: if matches!(other.gradient, Gradient::Flows) { other.gradient } else { leader.gradient },
            sizes_held: a.sizes_held.or(b.sizes_held).map(|_| Shape::Unknown),
            captured_at: leader.captured_at,
            ..self.fresh(leader.kind, leader.flavor, shape, leader.made_at)
        }
    }

    pub fn join_shapes(&self, a: Shape<'a>, b: Shape<'a>) -> Shape<'a> {
        match (a.sizes(), b.sizes()) {
            (Some(left), Some(right)) if left == right => a,
            (Some(left), Some(right)) if left.len() == right.len() => Shape::Known(
                self.heap.collect(left.iter().zip(right).map(|(a, b)| if a == b { *a } else { Size::Unknown })),
            ),
            _ => Shape::Unknown,
        }
    }

    /// Tensors like the template, in the shapes and the nesting that an operation or a layer gives.
    pub fn results(&mut self, template: Tensor<'a>, outputs: Outputs<'a>, at: Place<'a>) -> Value<'a> {
        let one = |m: &mut Self, shape: Shape<'a>, certainty: Certainty| {
            let (id, certainty) = (m.library.next_id(), certainty.max(template.certainty));
            m.keep(Tensor { id, shape: m.shape_slot(shape), certainty, ..template.clone() })
        };
        match outputs {
            Outputs::One(shape) => one(self, shape, Certainty::Tensor),
            Outputs::Several(shapes) => {
                let tensors: Vec<_> = shapes.into_iter().map(|shape| one(self, shape, Certainty::Tensor)).collect();
                self.heap.list(tensors, at)
            }
            Outputs::Any(shape) => {
                let tensor = one(self, shape, Certainty::Tensor);
                self.heap.collection(CollectionKind::List, Items::Many(tensor), at)
            }
            Outputs::Unknown => one(self, Shape::Unknown, Certainty::Structure),
        }
    }
}
