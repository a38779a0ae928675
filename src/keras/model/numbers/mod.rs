//! Follows the range, the meaning and the order of numbers, beside the shapes and without changing them.

mod arithmetic;
mod functions;
mod heads;
mod orders;
mod pixels;
mod sources;

pub use functions::DATA_METHODS;
pub use heads::last_layers;

use std::cell::Cell;

use rustc_hash::FxHashMap;

use crate::interpret::Place;
use crate::keras::values::{
    Array, Foreign, Gain, Machine, Meaning, Numbers, Order, PixelTaker, Shuffle, Source, Span, Tensor, Trait, Value,
};

/// How many copies and harmless layers are looked through.
const LONGEST_WALK: usize = 32;

#[derive(Default)]
pub struct NumberState<'a> {
    last_origin: Cell<u32>,
    seedings: u32,
    /// The arrays and lists that were shuffled in place.
    shuffled: Vec<(Value<'a>, &'a Shuffle<'a>)>,
    /// What first scales an `Input`, or what an application is given, by the id of either.
    takers: FxHashMap<u32, PixelTaker<'a>>,
}

impl<'a> Machine<'a> {
    fn next_origin(&self) -> u32 {
        let counter = &self.library.numbers.last_origin;
        counter.set(counter.get().saturating_add(1));
        counter.get()
    }

    /// Numbers that come from no others.
    pub fn new_numbers(&self, meaning: Meaning<'a>, span: Option<Span>, at: Place<'a>) -> Numbers<'a> {
        let (gain, order, origin) = (Gain::Times(1.0), Order::AsMade, self.next_origin());
        Numbers { meaning, span, is_even: true, gain, order, origin, at, forks: self.forks }
    }

    /// The earliest value that has the same numbers, but for their places.
    fn same_numbers_as(&self, mut value: Value<'a>) -> Value<'a> {
        for _ in 0..LONGEST_WALK {
            value = match value.tensor().map(|tensor| (tensor.like, tensor.source)) {
                Some((Some(like), _)) => *like,
                Some((_, Source::Layer(node))) if node.layer.is(Trait::KeepsScale) && node.layer.instance.is_none() => {
                    node.args.first()
                }
                _ => break,
            };
        }
        value
    }

    pub fn numbers_of(&self, value: Value<'a>) -> Option<Numbers<'a>> {
        let source = self.same_numbers_as(value);
        let numbers = match (source.array(), source.foreign()) {
            (Some(array), _) => array.numbers().copied(),
            (_, Some(Foreign::Data(numbers))) => numbers.get().copied(),
            (_, Some(Foreign::Picture { made_at, .. })) => Some(self.new_pixels(*made_at)),
            _ if source.tensor().is_some() => {
                let head = self.head_of(value)?;
                Some(Numbers { origin: 0, ..self.new_numbers(Meaning::Output(self.heap.alloc(head)), None, head.at) })
            }
            _ => self.numbers_in_list(source),
        };
        match self.library.numbers.shuffled.iter().rfind(|(shuffled, _)| shuffled.same(source)) {
            Some((_, shuffle)) => {
                let numbers = numbers.unwrap_or_else(|| self.new_numbers(Meaning::Unknown, None, shuffle.at));
                Some(Numbers { order: Order::Shuffled(shuffle), ..numbers })
            }
            None => numbers,
        }
    }

    /// A value that is unknown but for its numbers.
    pub fn data(&self, numbers: Numbers<'a>) -> Value<'a> {
        self.keep_foreign(Foreign::Data(Cell::new(Some(self.heap.alloc(numbers)))))
    }

    /// For a tensor's `like`.
    pub fn likeness(&self, value: Value<'a>) -> Option<&'a Value<'a>> {
        (!value.is_unknown()).then(|| self.heap.alloc(value))
    }

    /// A result that has just been made, with what is known of its numbers.
    pub fn with_numbers(&self, result: Value<'a>, numbers: Option<Numbers<'a>>) -> Value<'a> {
        let Some(numbers) = numbers else { return result };
        match (result.array(), result.tensor()) {
            (Some(array), _) => self.array(Array { numbers: Some(self.heap.alloc(numbers)), ..array.clone() }),
            (_, Some(tensor)) => {
                self.heap.alloc(Tensor { like: self.likeness(self.data(numbers)), ..tensor.clone() }).value()
            }
            _ if result.same(Value::LOST) => self.data(numbers),
            _ => result,
        }
    }

    /// The same for an operator or a subscript, whose result may not be followed at all.
    pub fn or_data(
        &mut self,
        result: Option<Value<'a>>,
        numbers: Option<Numbers<'a>>,
        operands: &[Value<'a>],
    ) -> Option<Value<'a>> {
        let unknown = |m: &mut Self| m.call_unknown(Value::LOST, m.positional(operands));
        let result = result.or_else(|| numbers.map(|_| unknown(self)))?;
        Some(self.with_numbers(result, numbers))
    }

    pub fn join_numbers(&self, a: Value<'a>, b: Value<'a>) -> Option<Numbers<'a>> {
        Some(self.numbers_of(a)?.or(self.numbers_of(b)?))
    }
}
