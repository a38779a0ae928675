//! Whether another pass of a loop could do anything that the last one did not.

use std::ptr;

use super::heap::{Attributes, Mark, Write};
use super::library::Library;
use super::value::{Function, Instance, Value};

/// How many pairs of values are looked at for one slot. Objects may share parts, or contain themselves.
const MOST_PAIRS: u32 = 400;

/// Whether the joined writes of a pass have left something new to run on, for the loop that began at `start`.
pub(super) fn has_news<L: Library>(writes: &[Write<'_, L>], start: Mark) -> bool {
    let is_news = |(slot, before): &Write<'_, L>| {
        let mut likeness = Likeness { start, pairs_left: MOST_PAIRS, open: Vec::new() };
        !slot.is_tally.get() && !matches!(before, Value::Unbound) && !likeness.covers(*before, slot.get())
    };
    writes.iter().any(is_news)
}

/// One comparison of what a slot held with what it holds now.
pub struct Likeness {
    start: Mark,
    pairs_left: u32,
    /// The pairs of objects that are being compared.
    open: Vec<[usize; 2]>,
}

impl Likeness {
    /// Whether code that has run on `old` would do the same on `new`, which may be another object built in the same way.
    pub fn covers<'a, L: Library>(&mut self, old: Value<'a, L>, new: Value<'a, L>) -> bool {
        if old.same(new) {
            return true;
        }
        let Some(left) = self.pairs_left.checked_sub(1) else { return false };
        self.pairs_left = left;
        match (old, new) {
            (Value::Unknown(_), Value::Unknown(_)) => true,
            (_, Value::Either(options, _)) => options.iter().all(|option| self.covers(old, *option)),
            (Value::Either(options, _), _) => {
                options.iter().any(|option| option.same(new)) || options.iter().any(|option| self.covers(*option, new))
            }
            (Value::Native(old), Value::Native(new)) => L::covers(self, old, new),
            (Value::Tuple(old), Value::Tuple(new)) => self.covers_all(old, new),
            (Value::Entries(old, was_open), Value::Entries(new, is_open)) => {
                was_open == is_open && self.covers_all(old, new)
            }
            (Value::Many(old), Value::Many(new)) => self.covers(*old, *new),
            (Value::Collection(old), Value::Collection(new)) => self.covers(old.contents.get(), new.contents.get()),
            (Value::Dict(old), Value::Dict(new)) => self.covers(old.get(), new.get()),
            (Value::Method(old), Value::Method(new)) => self.covers(old.0, new.0) && self.covers(old.1, new.1),
            (Value::Function(old), Value::Function(new)) => self.covers_function(old, new),
            (Value::Instance(old), Value::Instance(new)) => self.covers_instance(old, new),
            _ => false,
        }
    }

    fn covers_all<'a, L: Library>(&mut self, old: &[Value<'a, L>], new: &[Value<'a, L>]) -> bool {
        old.len() == new.len() && old.iter().zip(new).all(|(old, new)| self.covers(*old, *new))
    }

    /// Compares the parts of two objects. A part that leads back to the same two is left to this comparison.
    pub fn within<T>(&mut self, old: &T, new: &T, compare: impl FnOnce(&mut Self) -> bool) -> bool {
        let pair = [old, new].map(|object| ptr::from_ref(object).addr());
        if self.open.contains(&pair) {
            return true;
        }
        self.open.push(pair);
        let is_covered = compare(self);
        self.open.pop();
        is_covered
    }

    /// An object from before the loop stands for no other, since the code may tell it by `is`.
    pub fn covers_attributes<'a, L: Library>(&mut self, old: &Attributes<'a, L>, new: &Attributes<'a, L>) -> bool {
        if old.is_older_than(self.start) {
            return false;
        }
        let (old, new) = (old.all(), new.all());
        old.len() == new.len() && old.into_iter().zip(new).all(|(old, new)| old.0 == new.0 && self.covers(old.1, new.1))
    }

    fn covers_function<'a, L: Library>(&mut self, old: &Function<'a, L>, new: &Function<'a, L>) -> bool {
        let mut captures = old.captures().zip(new.captures());
        ptr::eq(old.def, new.def)
            && self.within(old, new, |this| {
                this.covers_all(old.defaults, new.defaults)
                    && captures.all(|(old, new)| this.covers(old.slot.get(), new.slot.get()))
            })
    }

    fn covers_instance<'a, L: Library>(&mut self, old: &Instance<'a, L>, new: &Instance<'a, L>) -> bool {
        let native = |instance: &Instance<'a, L>| instance.native.get().map_or(Value::<L>::None, Value::Native);
        ptr::eq(old.class, new.class)
            && (old.is_open.get(), old.is_opaque.get()) == (new.is_open.get(), new.is_opaque.get())
            && self.within(old, new, |this| {
                this.covers_attributes(&old.attributes, &new.attributes) && this.covers(native(old), native(new))
            })
    }
}
