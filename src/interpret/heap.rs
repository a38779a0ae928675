//! Memory. Everything that can change is a [`Slot`], and writes go through a journal, so that a branch can be undone.

use std::cell::{Cell, RefCell};

use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;

use super::library::Library;
use super::machine::Place;
use super::value::{Collection, CollectionKind, Items, Value};
use crate::source::{Sketch, Word};

/// A longer sequence is kept as a summary.
pub const LONGEST_SEQUENCE: usize = 1024;

#[derive(Clone)]
pub struct Slot<'a, L: Library> {
    value: Cell<Value<'a, L>>,
    born: u32,
    /// Its place in the last [`Numbering`] that held it, cut short.
    number: Cell<u16>,
    /// Whether it is a local variable that has taken in the answer to a version check.
    pub(super) holds_answer: Cell<bool>,
}

/// Numbers slots in the order in which they come, without hashing them. Only the latest numbering can be asked.
pub struct Numbering<'a, L: Library>(pub Vec<&'a Slot<'a, L>>);

impl<'a, L: Library> Numbering<'a, L> {
    #[inline]
    pub fn find(&self, slot: &Slot<'a, L>) -> Option<usize> {
        let mut number = usize::from(slot.number.get());
        while !std::ptr::eq(*self.0.get(number)?, slot) {
            number += 1 << u16::BITS;
        }
        Some(number)
    }

    #[inline]
    pub fn add(&mut self, slot: &'a Slot<'a, L>) -> usize {
        slot.number.set(self.0.len() as u16);
        self.0.push(slot);
        self.0.len() - 1
    }
}

impl<'a, L: Library> Slot<'a, L> {
    fn new(value: Value<'a, L>, born: u32) -> Self {
        Self { value: Cell::new(value), born, number: Cell::new(0), holds_answer: Cell::new(false) }
    }

    pub fn get(&self) -> Value<'a, L> {
        self.value.get()
    }

    /// Writes past the journal: for a slot that no path has seen yet.
    pub fn initialise(&self, value: Value<'a, L>) {
        self.value.set(value);
    }

    pub(super) fn is_older_than(&self, mark: Mark) -> bool {
        self.born < mark.epoch
    }
}

/// An object's attributes. One that is added in a branch is `Unbound` on the other paths.
pub struct Attributes<'a, L: Library> {
    slots: RefCell<BumpVec<'a, (Word, &'a Slot<'a, L>)>>,
    sketch: Cell<Sketch>,
    born: u32,
}

impl<'a, L: Library> Attributes<'a, L> {
    fn slot(&self, name: Word) -> Option<&'a Slot<'a, L>> {
        self.slots.borrow().iter().find(|(known, _)| *known == name).map(|(_, slot)| *slot)
    }

    pub fn get(&self, name: Word) -> Option<Value<'a, L>> {
        self.slot(name).map(Slot::get).filter(|value| !matches!(value, Value::Unbound))
    }

    /// Quicker than interning the name first.
    #[inline]
    pub fn get_by_text(&self, name: &str) -> Option<Value<'a, L>> {
        self.sketch.get().may_hold(name).then(|| self.search(name))?
    }

    fn search(&self, name: &str) -> Option<Value<'a, L>> {
        let known = self.slots.borrow().iter().map(|(known, _)| *known).find(|known| known.as_str() == name)?;
        self.get(known)
    }

    pub fn all(&self) -> Vec<(Word, Value<'a, L>)> {
        self.slots.borrow().iter().map(|(name, slot)| (*name, slot.get())).collect()
    }

    pub(super) fn slots(&self) -> Vec<&'a Slot<'a, L>> {
        self.slots.borrow().iter().map(|(_, slot)| *slot).collect()
    }

    pub(super) fn adopt(&self, name: Word, slot: &'a Slot<'a, L>) {
        self.sketch.set(self.sketch.get().with(name.as_bytes()));
        self.slots.borrow_mut().push((name, slot));
    }
}

/// A moment that the heap can go back to.
#[derive(Clone, Copy)]
pub struct Mark {
    length: usize,
    epoch: u32,
}

pub type Write<'a, L> = (&'a Slot<'a, L>, Value<'a, L>);

/// What one way through the code changed since a mark.
pub struct Path<'a, L: Library> {
    pub writes: Vec<Write<'a, L>>,
    /// Slots born after this moment do not exist on the path.
    pub end: Mark,
}

pub struct Heap<'a, L: Library> {
    pub arena: &'a Bump,
    /// Each write, with the value before it.
    journal: Vec<Write<'a, L>>,
    epoch: u32,
}

impl<'a, L: Library> Heap<'a, L> {
    pub(super) fn new(arena: &'a Bump) -> Self {
        Self { arena, journal: Vec::new(), epoch: 0 }
    }

    /// The arena runs no destructors, so `T` must own no other memory.
    #[inline]
    pub fn alloc<T>(&self, value: T) -> &'a T {
        self.arena.alloc(value)
    }

    pub fn slice<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    pub fn collect<T>(&self, items: impl IntoIterator<Item = T>) -> &'a [T] {
        BumpVec::from_iter_in(items, self.arena).into_bump_slice()
    }

    pub fn slot(&self, value: Value<'a, L>) -> Slot<'a, L> {
        Slot::new(value, self.epoch)
    }

    /// A slot that every path has, however late it is made.
    pub fn timeless_slot(&self, value: Value<'a, L>) -> Slot<'a, L> {
        Slot::new(value, 0)
    }

    pub(super) fn unbound_slots(&self, count: usize) -> &'a [Slot<'a, L>] {
        self.arena.alloc_slice_fill_with(count, |_| self.slot(Value::Unbound))
    }

    pub fn attributes(&self) -> Attributes<'a, L> {
        Attributes {
            slots: RefCell::new(BumpVec::new_in(self.arena)),
            sketch: Cell::new(Sketch::EMPTY),
            born: self.epoch,
        }
    }

    pub fn tuple(&self, items: &[Value<'a, L>]) -> Value<'a, L> {
        self.contents(Items::Known(self.slice(items)))
    }

    pub fn many(&self, item: Value<'a, L>) -> Value<'a, L> {
        Value::Many(self.alloc(item))
    }

    /// The items as an immutable sequence.
    pub fn contents(&self, items: Items<'a, L>) -> Value<'a, L> {
        match items {
            Items::Known(items) if items.len() > LONGEST_SEQUENCE => self.many(Value::LOST),
            Items::Known(items) => Value::Tuple(items),
            Items::Many(item) => self.many(item),
        }
    }

    pub fn collection(&self, kind: CollectionKind, items: Items<'a, L>, made_at: Place<'a>) -> Value<'a, L> {
        Value::Collection(self.alloc(Collection {
            kind,
            contents: self.slot(self.contents(items)),
            watched: &[],
            is_iterator: false,
            made_at,
        }))
    }

    pub fn list(&self, items: impl IntoIterator<Item = Value<'a, L>>, made_at: Place<'a>) -> Value<'a, L> {
        self.collection(CollectionKind::List, Items::Known(self.collect(items)), made_at)
    }

    pub fn entries(&self, pairs: &[[Value<'a, L>; 2]], open: bool) -> Value<'a, L> {
        if pairs.len() > LONGEST_SEQUENCE {
            return Value::Entries(&[], true);
        }
        Value::Entries(self.slice(pairs.as_flattened()), open)
    }

    pub fn dict(&self, pairs: &[[Value<'a, L>; 2]], open: bool) -> Value<'a, L> {
        Value::Dict(self.alloc(self.slot(self.entries(pairs, open))))
    }

    pub fn write(&mut self, slot: &'a Slot<'a, L>, value: Value<'a, L>) {
        self.journal.push((slot, slot.value.replace(value)));
    }

    pub fn set_attribute(&mut self, attributes: &Attributes<'a, L>, name: Word, value: Value<'a, L>) {
        let slot = attributes.slot(name).unwrap_or_else(|| {
            let slot = self.alloc(Slot::new(Value::Unbound, attributes.born));
            attributes.adopt(name, slot);
            slot
        });
        self.write(slot, value);
    }

    pub(super) fn mark(&mut self) -> Mark {
        self.epoch += 1;
        Mark { length: self.journal.len(), epoch: self.epoch }
    }

    pub(super) fn writes_since(&self, mark: Mark) -> &[Write<'a, L>] {
        &self.journal[mark.length..]
    }

    pub(super) fn has_writes_since(&self, mark: Mark) -> bool {
        self.writes_since(mark).iter().any(|(slot, _)| slot.is_older_than(mark))
    }

    pub(super) fn path_since(&mut self, mark: Mark) -> Path<'a, L> {
        let writes = self.writes_since(mark).iter().map(|(slot, _)| (*slot, slot.get())).collect();
        Path { writes, end: self.mark() }
    }

    /// Makes the writes to slots born since the mark final: no path from before it can have seen them.
    pub(super) fn keep_young(&mut self, mark: Mark) {
        let mut kept = mark.length;
        for index in mark.length..self.journal.len() {
            if self.journal[index].0.is_older_than(mark) {
                self.journal[kept] = self.journal[index];
                kept += 1;
            }
        }
        self.journal.truncate(kept);
    }

    pub(super) fn undo(&mut self, mark: Mark) {
        for (slot, before) in self.journal.drain(mark.length..).rev() {
            slot.value.set(before);
        }
    }
}
