//! Copies of the library's objects.

use std::cell::Cell;

use super::{Part, birth};
use crate::interpret::{self, Copier};
use crate::keras::values::{
    ArgsSlot, Array, BoundCall, Effects, Foreign, Instance, Keras, Layer, Made, Node, Numbers, Object, Order, RawSite,
    ShapeSlot, Source, StaticShape, Tensor, Trace, Value,
};

/// What stands for a part, which is of the same variant.
macro_rules! counterpart {
    ($copier:ident, $variant:ident($original:ident), $is_made:expr, $copy:expr) => {{
        let (part, is_made, heap) = (Part::$variant($original), $is_made, $copier.heap());
        let copy = |$copier: &mut Self| Some(interpret::Part::Native(Part::$variant(heap.alloc($copy))));
        match $copier.part((part.address(), interpret::Part::Native(part)), is_made, copy)? {
            interpret::Part::Native(Part::$variant(it)) => Some(it),
            _ => None,
        }
    }};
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
                let copier = self;
                let is_made = !copier.was_handed(interpret::address(it));
                let copy = |copier: &mut Self| copier.maybe(numbers.get(), Self::numbers).map(Cell::new);
                Object::Foreign(counterpart!(copier, Data(it), is_made, Foreign::Data(copy(copier)?))?)
            }
            _ => return None,
        })
    }

    fn array(&mut self, it: &'a Array<'a>) -> Option<&'a Array<'a>> {
        let copier = self;
        if it.born.is_shared() {
            return Some(it);
        }
        counterpart!(copier, Array(it), copier.is_made_by_call(it.born), {
            let (numbers, base) = (copier.maybe(it.numbers, Self::numbers)?, copier.maybe(it.base, Self::array)?);
            Array { numbers, base, born: copier.heap().now(), ..it.clone() }
        })
    }

    fn numbers(&mut self, it: &'a Numbers<'a>) -> Option<&'a Numbers<'a>> {
        let ([then, now], part) = (self.tallies.map(|tally| tally.last_origin), Part::Origin(it.origin));
        let origin = match it.origin {
            _ if matches!(it.order, Order::Shuffled(_) | Order::Passing(_)) => return None,
            0 => 0,
            made if made > then => now.saturating_add(made - then),
            _ => match self.part((part.address(), interpret::Part::Native(part)), false, |_| None)? {
                interpret::Part::Native(Part::Origin(handed)) => handed,
                _ => return None,
            },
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

    fn tensor(&mut self, it: &'a Tensor<'a>) -> Option<&'a Tensor<'a>> {
        let (copier, born) = (self, it.shape.set.born());
        if born.is_shared() {
            return Some(it);
        }
        counterpart!(copier, Tensor(it), copier.is_made_by_call(born), {
            let source = copier.source(it.source)?;
            Tensor {
                id: copier.id(it.id),
                shape: ShapeSlot { made: it.shape.made, set: copier.heap().blank(), has_escaped: Cell::new(false) },
                made_at: match source {
                    Source::Either(&[a, b]) => if b.kind > a.kind { b } else { a }.made_at,
                    _ => it.made_at,
                },
                source,
                root: copier.maybe(it.root, Self::tensor)?,
                trace: copier.maybe(it.trace, Self::trace)?,
                like: copier.maybe(it.like, |copier, like| copier.boxed(*like))?,
                ..it.clone()
            }
        })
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
        let copier = self;
        counterpart!(
            copier,
            Node(it),
            true,
            Node {
                inputs: copier.tensors(it.inputs)?,
                other_inputs: copier.tensors(it.other_inputs)?,
                layer: copier.layer(it.layer)?,
                args: copier.arguments(it.args)?,
                output: Cell::new(Value::LOST),
                effects: copier.effects(it.effects)?,
                ..*it
            }
        )
    }

    fn effects(&mut self, it: &'a Effects<'a>) -> Option<&'a Effects<'a>> {
        // Once the layer has been called, only a run of its own code changes them.
        if !it.has_user_code.get() {
            return Some(it);
        }
        let copier = self;
        let is_plain = it.outer_layer.get().is_none() && it.captures.get().is_empty() && it.handed.get().is_none();
        counterpart!(copier, Effects(it), true, {
            _ = copier;
            is_plain.then(|| it.clone())?
        })
    }

    fn trace(&mut self, it: &'a Trace<'a>) -> Option<&'a Trace<'a>> {
        let copier = self;
        let is_made = it.id > copier.tallies[0].last_id;
        counterpart!(
            copier,
            Trace(it),
            is_made,
            Trace { id: copier.id(it.id), effects: copier.effects(it.effects)?, ..*it }
        )
    }

    fn made(&mut self, it: &'a Made<'a>) -> Option<&'a Made<'a>> {
        let copier = self;
        counterpart!(
            copier,
            Made(it),
            copier.is_made_by_call(it.born),
            Made {
                call: BoundCall { args: copier.arguments(it.call.args)?, ..it.call },
                instance: copier.owner(it.instance)?,
                born: copier.heap().now(),
            }
        )
    }

    fn layer(&mut self, it: &'a Layer<'a>) -> Option<&'a Layer<'a>> {
        let (born, heap, copier) = (it.is_built.born(), self.heap(), self);
        if born.is_shared() {
            return Some(it);
        }
        counterpart!(
            copier,
            Layer(it),
            copier.is_made_by_call(born),
            Layer {
                id: copier.id(it.id),
                instance: copier.owner(it.instance)?,
                given: copier.arguments(it.given)?,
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
            }
        )
    }

    pub(super) fn fill(&mut self, copy: Part<'a>, original: Part<'a>) -> Option<()> {
        match (copy, original) {
            (Part::Tensor(copy), Part::Tensor(original)) => self.fill_slot(&copy.shape.set, &original.shape.set),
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
