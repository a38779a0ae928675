//! Copies of the library's objects.

use std::cell::Cell;

use super::{Part, birth};
use crate::interpret::{self, Copier, address};
use crate::keras::values::{
    ArgsSlot, Array, BoundCall, Effects, Foreign, Instance, Keras, Layer, Made, Node, Numbers, Object, Order, RawSite,
    ShapeSlot, Source, StaticShape, Tensor, Trace, Value,
};

/// The part behind what the copier gives, which is of the variant that it was asked for.
macro_rules! as_own {
    ($variant:ident, $part:expr) => {
        if let interpret::Part::Native(Part::$variant(it)) = $part? { Some(it) } else { None }
    };
}

fn own(part: Part<'_>) -> Option<interpret::Part<'_, Keras>> {
    Some(interpret::Part::Native(part))
}

impl<'a> Copier<'_, 'a, Keras> {
    pub(super) fn object(&mut self, object: Object<'a>) -> Option<Object<'a>> {
        let heap = self.heap();
        Some(match object {
            Object::Api(_) | Object::SetShape(_) | Object::NoSize(_) => object,
            _ if birth(object).is_some_and(|(born, _)| born.is_shared()) => object,
            Object::Tensor(tensor) => Object::Tensor(self.tensor(tensor)?),
            Object::Layer(layer) => Object::Layer(self.layer(layer)?),
            Object::Made(made) => Object::Made(self.made(made)?),
            Object::Arguments(args) => Object::Arguments(heap.alloc(self.arguments(*args)?)),
            Object::Method(of, name) => Object::Method(heap.alloc(self.object(*of)?), name),
            Object::Shape(it) => Object::Shape(heap.alloc(StaticShape { items: self.value(it.items)?, ..*it })),
            Object::Array(array) => Object::Array(self.array(array)?),
            Object::Foreign(it @ Foreign::Data(numbers)) => {
                let copy = |this: &mut Self| {
                    own(Part::Data(heap.alloc(Foreign::Data(Cell::new(this.maybe(numbers.get(), Self::numbers)?)))))
                };
                Object::Foreign(as_own!(Data, self.part(address(it), self.handed(address(it)).is_none(), copy))?)
            }
            _ => return None,
        })
    }

    fn array(&mut self, it: &'a Array<'a>) -> Option<&'a Array<'a>> {
        let copy = |this: &mut Self| {
            let (numbers, base) = (this.maybe(it.numbers, Self::numbers)?, this.maybe(it.base, Self::array)?);
            own(Part::Array(this.heap().alloc(Array { numbers, base, born: this.heap().now(), ..it.clone() })))
        };
        if it.born.is_shared() {
            Some(it)
        } else {
            as_own!(Array, self.part(address(it), self.is_made_by_call(it.born), copy))
        }
    }

    fn numbers(&mut self, it: &'a Numbers<'a>) -> Option<&'a Numbers<'a>> {
        let ([then, now], part) = (self.tallies.map(|tally| tally.last_origin), Part::Origin(it.origin));
        let origin = match it.origin {
            _ if matches!(it.order, Order::Shuffled(_) | Order::Passing(_)) => return None,
            0 => 0,
            made if made > then => now.saturating_add(made - then),
            _ => as_own!(Origin, self.handed(part.address()))?,
        };
        let forks = it.forks.wrapping_sub(self.tallies[0].forks).wrapping_add(self.tallies[1].forks);
        Some(self.heap().alloc(Numbers { origin, forks, ..*it }))
    }

    fn id(&self, original: u32) -> u32 {
        let [then, now] = self.tallies.map(|tally| tally.last_id);
        now.saturating_add(original.saturating_sub(then))
    }

    fn maybe<T>(&mut self, it: Option<T>, copy: impl FnOnce(&mut Self, T) -> Option<T>) -> Option<Option<T>> {
        it.map_or(Some(None), |it| copy(self, it).map(Some))
    }

    fn owner(&mut self, instance: Option<&'a Instance<'a>>) -> Option<Option<&'a Instance<'a>>> {
        self.maybe(instance, Self::instance)
    }

    fn tensors(&mut self, all: &'a [&'a Tensor<'a>]) -> Option<&'a [&'a Tensor<'a>]> {
        self.each(all, Self::tensor)
    }

    #[inline]
    fn tensor(&mut self, it: &'a Tensor<'a>) -> Option<&'a Tensor<'a>> {
        if it.shape.set.born().is_shared() {
            return Some(it);
        }
        as_own!(Tensor, self.part_with(&it.shape.set, address(it), |this| own(Part::Tensor(this.new_tensor(it)?))))
    }

    fn new_tensor(&mut self, it: &'a Tensor<'a>) -> Option<&'a Tensor<'a>> {
        // Nearly every node has one result, and is copied along with that.
        let own_node = match it.source {
            Source::Layer(node) if node.output.get().same(it.value()) => Some(self.new_node(node)?),
            _ => None,
        };
        let source = own_node.map(Source::Layer).or_else(|| self.source(it.source))?;
        let made_at = match source {
            Source::Either(&[a, b]) => if b.kind > a.kind { b } else { a }.made_at,
            _ => it.made_at,
        };
        let (root, trace) = (self.maybe(it.root, Self::tensor)?, self.maybe(it.trace, Self::trace)?);
        let like = self.maybe(it.like, |this, like| this.boxed(*like))?;
        let shape = ShapeSlot { set: self.heap().slot(it.shape.set.get()), ..it.shape.clone() };
        let copy =
            self.heap().alloc(Tensor { id: self.id(it.id), shape, made_at, source, root, trace, like, ..it.clone() });
        own_node.inspect(|node| node.output.set(copy.value()));
        Some(copy)
    }

    fn source(&mut self, source: Source<'a>) -> Option<Source<'a>> {
        Some(match source {
            Source::Unknown | Source::Input => source,
            Source::Layer(node) => Source::Layer(self.node(node)?),
            Source::Either(options) => Source::Either(self.tensors(options)?),
            Source::Op { operands, is_complete, raw } => {
                Source::Op { operands: self.tensors(operands)?, is_complete, raw: self.maybe(raw, Self::raw_site)? }
            }
        })
    }

    fn raw_site(&mut self, it: &'a RawSite<'a>) -> Option<&'a RawSite<'a>> {
        let read = |copier: &mut Self, (range, value)| Some((range, copier.value(value)?));
        let reads = self.maybe(it.reads, |copier, reads| copier.each(reads, read))?;
        Some(self.heap().alloc(RawSite {
            tensor: self.tensor(it.tensor)?,
            args: self.arguments(it.args)?,
            reads,
            ..*it
        }))
    }

    /// It is reached only through a tensor that the call has made.
    fn node(&mut self, it: &'a Node<'a>) -> Option<&'a Node<'a>> {
        if let Some(only) = it.output.get().tensor() {
            return if let Source::Layer(node) = self.tensor(only)?.source { Some(node) } else { None };
        }
        let copy = |this: &mut Self| {
            let copy = this.new_node(it)?;
            this.to_fill(own(Part::Node(copy))?, own(Part::Node(it))?)
        };
        as_own!(Node, self.part(address(it), true, copy))
    }

    fn new_node(&mut self, it: &'a Node<'a>) -> Option<&'a Node<'a>> {
        let (inputs, other_inputs) = (self.tensors(it.inputs)?, self.tensors(it.other_inputs)?);
        let (layer, args, effects) = (self.layer(it.layer)?, self.arguments(it.args)?, self.effects(it.effects)?);
        Some(self.heap().alloc(Node {
            inputs,
            other_inputs,
            layer,
            args,
            output: Cell::new(Value::LOST),
            effects,
            ..*it
        }))
    }

    fn effects(&mut self, it: &'a Effects<'a>) -> Option<&'a Effects<'a>> {
        // Once the layer has been called, only a run of its own code changes them.
        if !it.has_user_code.get() {
            return Some(it);
        }
        let is_plain = it.outer_layer.get().is_none() && it.captures.get().is_empty() && it.handed.get().is_none();
        let copy = |this: &mut Self| own(Part::Effects(is_plain.then(|| this.heap().alloc(it.clone()))?));
        as_own!(Effects, self.part(address(it), true, copy))
    }

    fn trace(&mut self, it: &'a Trace<'a>) -> Option<&'a Trace<'a>> {
        let copy = |this: &mut Self| {
            let (id, effects) = (this.id(it.id), this.effects(it.effects)?);
            own(Part::Trace(this.heap().alloc(Trace { id, effects, ..*it })))
        };
        as_own!(Trace, self.part(address(it), it.id > self.tallies[0].last_id, copy))
    }

    fn made(&mut self, it: &'a Made<'a>) -> Option<&'a Made<'a>> {
        let copy = |this: &mut Self| {
            let (call, heap) = (BoundCall { args: this.arguments(it.call.args)?, ..it.call }, this.heap());
            own(Part::Made(heap.alloc(Made { call, instance: this.owner(it.instance)?, born: heap.now() })))
        };
        as_own!(Made, self.part(address(it), self.is_made_by_call(it.born), copy))
    }

    fn layer(&mut self, it: &'a Layer<'a>) -> Option<&'a Layer<'a>> {
        if it.is_built.born().is_shared() {
            return Some(it);
        }
        let copy = |this: &mut Self| {
            let (heap, instance, given) = (this.heap(), this.owner(it.instance)?, this.arguments(it.given)?);
            let copy = heap.alloc(Layer {
                id: this.id(it.id),
                instance,
                given,
                args: ArgsSlot(heap.blank()),
                is_initialised: heap.blank(),
                is_built: heap.blank(),
                attributes: heap.attributes(),
                calls: heap.blank(),
                graph: heap.blank(),
                sequence: heap.blank(),
                compiled: heap.blank(),
                has_escaped: Cell::new(false),
                is_patched: Cell::new(false),
                has_run: Cell::new(false),
                ..*it
            });
            this.to_fill(own(Part::Layer(copy))?, own(Part::Layer(it))?)
        };
        as_own!(Layer, self.part_with(&it.is_built, address(it), copy))
    }

    pub(super) fn fill(&mut self, copy: Part<'a>, original: Part<'a>) -> Option<()> {
        match (copy, original) {
            (Part::Node(copy), Part::Node(original)) => self.value(original.output.get()).map(|it| copy.output.set(it)),
            (Part::Layer(copy), Part::Layer(original)) => {
                let slots = |it: &'a Layer<'a>| {
                    [&it.args.0, &it.is_initialised, &it.is_built, &it.calls, &it.graph, &it.sequence, &it.compiled]
                };
                slots(copy).into_iter().zip(slots(original)).try_for_each(|(copy, own)| self.fill_slot(copy, own))?;
                self.fill_attributes(&copy.attributes, &original.attributes)
            }
            _ => Some(()),
        }
    }
}
