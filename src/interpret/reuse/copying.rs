//! Copies what a call has made, and ties the copies to another call's arguments.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::describing::{Part, address};
use super::names::{Handed, Naming};
use crate::interpret::arguments::Args;
use crate::interpret::heap::{Attributes, Birth, Heap, Mark, Numbering, Slot};
use crate::interpret::library::Library;
use crate::interpret::machine::Machine;
use crate::interpret::value::{Collection, Env, Function, Instance, Value};

/// A graph is copied from its end, so this is about the length of the longest.
const DEEPEST: u32 = 3000;
const MOST_COPIES: i64 = 200_000;

/// The contents of a joined container, and those of the two that it stands for.
type Join<'a, L> = (*const Slot<'a, L>, [&'a Slot<'a, L>; 2]);

pub struct Copier<'m, 'a, L: Library> {
    machine: &'m Machine<'a, L>,
    /// The library's tally when the original call began, and when the new one does.
    pub tallies: [L::Tally; 2],
    /// The numbers of what the original call was handed, and what the new one is handed in its place.
    numbers: &'m FxHashMap<usize, usize>,
    inputs: &'m [Part<'a, L>],
    mark: Mark,
    /// How the strings of a summary were made, and the new call's names.
    pub(super) renaming: Option<(&'m Naming<'a>, &'m Handed<'a>)>,
    /// The copies so far: by a slot of their originals, or for lack of one by their addresses.
    anchors: Numbering<'a, L>,
    anchored: Vec<Part<'a, L>>,
    copies: FxHashMap<usize, Part<'a, L>>,
    /// Copies that lack their contents, each before its original. Those come last, since they may lead in circles.
    unfilled: Vec<[Part<'a, L>; 2]>,
    depth: u32,
    count: i64,
}

impl<'m, 'a, L: Library> Copier<'m, 'a, L> {
    pub(super) fn new(
        machine: &'m Machine<'a, L>,
        numbers: &'m FxHashMap<usize, usize>,
        inputs: &'m [Part<'a, L>],
        mark: Mark,
        tallies: [L::Tally; 2],
    ) -> Self {
        const USUAL: usize = 64;
        Self {
            machine,
            tallies,
            numbers,
            inputs,
            mark,
            renaming: None,
            anchors: Numbering(Vec::with_capacity(USUAL)),
            anchored: Vec::with_capacity(USUAL),
            copies: FxHashMap::default(),
            unfilled: Vec::with_capacity(USUAL),
            depth: 0,
            count: 0,
        }
    }

    pub fn heap(&self) -> &'m Heap<'a, L> {
        &self.machine.heap
    }

    pub(super) fn count(&self) -> i64 {
        self.count
    }

    pub fn is_made_by_call(&self, born: Birth) -> bool {
        !born.is_before(self.mark)
    }

    /// What the new call is handed, where the original was handed the part at an address.
    pub fn handed(&self, address: usize) -> Option<Part<'a, L>> {
        Some(self.inputs[*self.numbers.get(&address)?])
    }

    /// What stands for a part. `None` if the call neither made it nor was handed it, or if `copy` fails.
    #[inline]
    pub fn part(
        &mut self,
        address: usize,
        is_made: bool,
        copy: impl FnOnce(&mut Self) -> Option<Part<'a, L>>,
    ) -> Option<Part<'a, L>> {
        if !is_made {
            return self.handed(address);
        }
        self.copies.get(&address).copied().or_else(|| {
            let copy = self.deeper(copy)?;
            self.copies.insert(address, copy);
            Some(copy)
        })
    }

    /// The same for one that has a slot, and so is found without a hash.
    #[inline]
    pub fn part_with(
        &mut self,
        anchor: &'a Slot<'a, L>,
        address: usize,
        copy: impl FnOnce(&mut Self) -> Option<Part<'a, L>>,
    ) -> Option<Part<'a, L>> {
        if !self.is_made_by_call(anchor.born()) {
            return self.handed(address);
        }
        self.anchors.find(anchor).map(|number| self.anchored[number]).or_else(|| {
            let copy = self.deeper(copy)?;
            self.anchors.add(anchor);
            self.anchored.push(copy);
            Some(copy)
        })
    }

    /// Leaves a copy's contents for later.
    pub fn to_fill(&mut self, copy: Part<'a, L>, original: Part<'a, L>) -> Option<Part<'a, L>> {
        self.unfilled.push([copy, original]);
        Some(copy)
    }

    #[inline]
    fn deeper<T>(&mut self, copy: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        (self.depth, self.count) = (self.depth + 1, self.count + 1);
        let copy = if self.depth < DEEPEST && self.count < MOST_COPIES { copy(self) } else { None };
        self.depth -= 1;
        copy
    }

    /// Whether a value stands for itself.
    #[inline]
    fn stays(&self, value: Value<'a, L>) -> bool {
        match value {
            Value::Str(text) | Value::Text(text) => self.renaming.is_none_or(|(naming, _)| !naming.has_changed(text)),
            Value::Unbound | Value::Ellipsis | Value::Builtin(_) | Value::External(_) => true,
            Value::Native(object) => L::is_named(object),
            Value::Tuple(items) => items.iter().all(|item| matches!(item, Value::Int(_) | Value::None)),
            _ => value.is_scalar() || value.shared_address().is_some(),
        }
    }

    #[inline]
    pub fn value(&mut self, value: Value<'a, L>) -> Option<Value<'a, L>> {
        if self.stays(value) { Some(value) } else { self.deeper(|this| this.compound(value)) }
    }

    pub fn each<T: Copy>(&mut self, items: &[T], copy: impl Fn(&mut Self, T) -> Option<T>) -> Option<&'a [T]> {
        let copies = self.heap().arena.alloc_slice_copy(items);
        copies.iter_mut().try_for_each(|item| copy(self, *item).map(|copy| *item = copy))?;
        Some(copies)
    }

    fn values(&mut self, values: &'a [Value<'a, L>]) -> Option<&'a [Value<'a, L>]> {
        if values.iter().all(|value| self.stays(*value)) { Some(values) } else { self.each(values, Self::value) }
    }

    pub fn boxed(&mut self, value: Value<'a, L>) -> Option<&'a Value<'a, L>> {
        Some(self.heap().alloc(self.value(value)?))
    }

    pub fn arguments(&mut self, args: Args<'a, L>) -> Option<Args<'a, L>> {
        if args.values().all(|value| self.stays(value)) {
            return Some(args);
        }
        let list =
            self.each(args.list, |this, mut arg| this.value(arg.value).map(|value| arg.value = value).and(Some(arg)));
        Some(Args { list: list?, ..args })
    }

    fn respelt(&self, text: &'a str) -> Option<&'a str> {
        self.renaming.map(|(naming, names)| naming.respelt(text, names, self.machine))
    }

    fn compound(&mut self, value: Value<'a, L>) -> Option<Value<'a, L>> {
        let heap = self.heap();
        let part = match value {
            Value::Str(text) => return self.respelt(text).map(Value::Str),
            Value::Text(ending) => return self.respelt(ending).map(Value::Text),
            Value::Native(object) => return L::copy(self, object).map(Value::Native),
            Value::Tuple(items) => return self.values(items).map(Value::Tuple),
            Value::Many(item) => return self.boxed(*item).map(Value::Many),
            Value::Entries(flat, is_open) => return Some(Value::Entries(self.values(flat)?, is_open)),
            Value::Either(options, doubt) => return Some(Value::Either(self.values(options)?, doubt)),
            Value::Slice(ends) => return self.values(ends)?.try_into().ok().map(Value::Slice),
            Value::BuiltinMethod(of, name) => return Some(Value::BuiltinMethod(self.boxed(*of)?, name)),
            Value::Method(&(function, of)) => {
                return Some(Value::Method(heap.alloc((self.value(function)?, self.value(of)?))));
            }
            Value::Partial(&(function, bound)) => {
                return Some(Value::Partial(heap.alloc((self.value(function)?, self.arguments(bound)?))));
            }
            Value::Instance(instance) => return self.instance(instance).map(Value::Instance),
            Value::Function(function) => self.function(function)?,
            Value::Dict(slot) => self.part_with(slot, address(slot), |this| {
                this.to_fill(Part::Dict(heap.alloc(heap.blank())), Part::Dict(slot))
            })?,
            Value::Collection(it) if it.watched.is_empty() => {
                self.part_with(&it.contents, address(&it.contents), |this| {
                    let copy = heap.alloc(Collection { contents: heap.blank(), ..*it });
                    this.to_fill(Part::Collection(copy), Part::Collection(it))
                })?
            }
            _ => return None,
        };
        match part {
            Part::Collection(collection) => Some(Value::Collection(collection)),
            Part::Dict(slot) => Some(Value::Dict(slot)),
            Part::Function(function) => Some(Value::Function(function)),
            _ => None,
        }
    }

    pub fn instance(&mut self, it: &'a Instance<'a, L>) -> Option<&'a Instance<'a, L>> {
        let copy = |this: &mut Self| {
            let copy = it.class.attributes.born().is_shared().then(|| this.machine.bare_instance(it.class))?;
            this.to_fill(Part::Instance(copy), Part::Instance(it))
        };
        match self.part(address(it), self.is_made_by_call(it.attributes.born()), copy)? {
            Part::Instance(instance) => Some(instance),
            _ => None,
        }
    }

    fn function(&mut self, it: &'a Function<'a, L>) -> Option<Part<'a, L>> {
        self.part(address(it), self.is_made_by_call(it.born), |this| {
            let is_plain = it.original.get().is_none() && it.setter.get().is_none() && it.decorated.get().is_unknown();
            let (env, defaults) = (is_plain.then(|| this.env(it.env))??, this.values(it.defaults)?);
            Some(Part::Function(this.heap().alloc(Function { env, defaults, born: this.heap().now(), ..it.clone() })))
        })
    }

    fn env(&mut self, it: &'a Env<'a, L>) -> Option<&'a Env<'a, L>> {
        if it.born.is_shared() {
            return Some(it);
        }
        let part = self.part(address(it), self.is_made_by_call(it.born), |this| {
            let (heap, parent) = (this.heap(), Some(this.env(it.parent.filter(|_| !it.scope.is_class)?)?));
            let (slots, born) = (heap.unbound_slots(it.slots.len()), heap.now());
            this.to_fill(
                Part::Env(heap.alloc(Env { slots, parent, born, class: Cell::new(None), ..*it })),
                Part::Env(it),
            )
        });
        if let Part::Env(env) = part? { Some(env) } else { None }
    }

    #[inline]
    pub fn fill_slot(&mut self, copy: &Slot<'a, L>, original: &Slot<'a, L>) -> Option<()> {
        copy.initialise(self.value(original.get())?);
        Some(())
    }

    pub fn fill_attributes(&mut self, copy: &Attributes<'a, L>, original: &Attributes<'a, L>) -> Option<()> {
        let slots = self.heap().add_attributes_of(copy, original);
        slots
            .iter()
            .zip(original.named_slots().iter())
            .try_for_each(|(copy, (_, original))| self.fill_slot(copy, original))
    }

    /// Fills all the copies. Returns those that are joined containers.
    pub(super) fn finish(&mut self) -> Option<Vec<Join<'a, L>>> {
        let mut containers = Vec::new();
        while let Some([copy, original]) = self.unfilled.pop() {
            copy.set_flags(original.flags());
            match (copy, original) {
                (Part::Native(copy), Part::Native(original)) => L::fill(self, copy, original)?,
                (Part::Instance(copy), Part::Instance(original)) => {
                    self.fill_attributes(&copy.attributes, &original.attributes)?;
                    if let Some(object) = original.native.get() {
                        copy.native.set(Some(L::copy(self, object)?));
                    }
                }
                (Part::Env(copy), Part::Env(original)) => {
                    for (copy, original) in copy.slots.iter().zip(original.slots) {
                        copy.holds_answer.set(original.holds_answer.get());
                        self.fill_slot(copy, original)?;
                    }
                }
                _ if let Some((copy, original)) = contents(copy).zip(contents(original)) => {
                    self.fill_slot(copy, original)?;
                    containers.push((copy, original));
                }
                _ => {}
            }
        }
        self.joins(containers)
    }

    fn joins(&mut self, mut containers: Vec<(&'a Slot<'a, L>, &'a Slot<'a, L>)>) -> Option<Vec<Join<'a, L>>> {
        let mut joins = Vec::new();
        while let Some((copy, original)) = containers.pop() {
            let Some(sides) = self.machine.joined_from.get(&std::ptr::from_ref(original)) else { continue };
            let mut stand_in = |side: &'a Slot<'a, L>| {
                // If nothing holds it any more, only what it stands for in turn matters.
                let bare = |this: &mut Self| {
                    let copy = this.heap().alloc(this.heap().blank());
                    containers.push((copy, side));
                    Some(Part::Dict(copy))
                };
                if side.born().is_shared() {
                    Some(side)
                } else {
                    contents(self.part_with(side, address(side), bare)?)
                }
            };
            joins.push((std::ptr::from_ref(copy), [stand_in(sides[0])?, stand_in(sides[1])?]));
        }
        Some(joins)
    }
}

fn contents<'a, L: Library>(part: Part<'a, L>) -> Option<&'a Slot<'a, L>> {
    match part {
        Part::Collection(collection) => Some(&collection.contents),
        Part::Dict(slot) => Some(slot),
        _ => None,
    }
}
