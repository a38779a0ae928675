//! Memory. Everything that can change is a [`Slot`], and writes go through a journal, so that a branch can be undone.

use std::cell::{Cell, Ref, RefCell};

use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;

use super::library::Library;
use super::machine::Place;
use super::reuse::SharedState;
use super::value::{Collection, CollectionKind, Items, Value};
use crate::source::{Sketch, Word};

/// A longer sequence is kept as a summary.
pub const LONGEST_SEQUENCE: usize = 1024;

/// When something was made, and whether by the top level of a module, so that any function may come by it.
#[derive(Clone, Copy, Default)]
pub struct Birth(u32);

impl Birth {
    fn new(epoch: u32, is_shared: bool) -> Self {
        Self(epoch << 1 | u32::from(is_shared))
    }

    pub fn is_shared(self) -> bool {
        self.0 & 1 != 0
    }

    pub(super) fn is_before(self, mark: Mark) -> bool {
        self.0 >> 1 < mark.epoch
    }
}

#[derive(Clone)]
pub struct Slot<'a, L: Library> {
    value: Cell<Value<'a, L>>,
    born: Birth,
    /// Its place in the last [`Numbering`] that held it, cut short.
    number: Cell<u16>,
    /// Whether it is a local variable that has taken in the answer to a version check.
    pub(super) holds_answer: Cell<bool>,
}

/// Numbers slots in the order in which they come, without hashing them. Only the latest numbering can be asked.
pub struct Numbering<'a, L: Library>(pub Vec<&'a Slot<'a, L>>);

impl<'a, L: Library> Numbering<'a, L> {
    pub fn of(slots: Vec<&'a Slot<'a, L>>) -> Self {
        slots.iter().enumerate().for_each(|(number, slot)| slot.number.set(number as u16));
        Self(slots)
    }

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
    fn new(value: Value<'a, L>, born: Birth) -> Self {
        Self { value: Cell::new(value), born, number: Cell::new(0), holds_answer: Cell::new(false) }
    }

    pub fn get(&self) -> Value<'a, L> {
        self.value.get()
    }

    /// Writes past the journal: for a slot that no path has seen yet.
    pub fn initialise(&self, value: Value<'a, L>) {
        self.value.set(value);
    }

    pub fn born(&self) -> Birth {
        self.born
    }

    pub(super) fn is_older_than(&self, mark: Mark) -> bool {
        self.born.is_before(mark)
    }
}

/// An object's attributes. One that is added in a branch is `Unbound` on the other paths.
pub struct Attributes<'a, L: Library> {
    slots: RefCell<BumpVec<'a, (Word, &'a Slot<'a, L>)>>,
    sketch: Cell<Sketch>,
    born: Birth,
}

impl<'a, L: Library> Attributes<'a, L> {
    pub(super) fn born(&self) -> Birth {
        self.born
    }

    pub(super) fn named_slots(&self) -> Ref<'_, [(Word, &'a Slot<'a, L>)]> {
        Ref::map(self.slots.borrow(), |slots| &slots[..])
    }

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
    pub(super) shared: SharedState,
}

impl<'a, L: Library> Heap<'a, L> {
    pub(super) fn new(arena: &'a Bump) -> Self {
        Self { arena, journal: Vec::new(), epoch: 0, shared: SharedState::new() }
    }

    pub fn now(&self) -> Birth {
        Birth::new(self.epoch, self.shared.is_being_made)
    }

    #[inline]
    pub fn blank(&self) -> Slot<'a, L> {
        self.slot(Value::Unbound)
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
        Slot::new(value, self.now())
    }

    /// A slot that every path has, however late it is made.
    pub fn timeless_slot(&self, value: Value<'a, L>) -> Slot<'a, L> {
        Slot::new(value, Birth::new(0, true))
    }

    pub(super) fn unbound_slots(&self, count: usize) -> &'a [Slot<'a, L>] {
        self.arena.alloc_slice_fill_with(count, |_| self.blank())
    }

    pub fn attributes(&self) -> Attributes<'a, L> {
        Attributes {
            slots: RefCell::new(BumpVec::new_in(self.arena)),
            sketch: Cell::new(Sketch::EMPTY),
            born: self.now(),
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

    #[inline]
    pub fn write(&mut self, slot: &'a Slot<'a, L>, value: Value<'a, L>) {
        let before = slot.value.replace(value);
        self.journal.push((slot, before));
        if slot.born.is_shared() {
            self.shared.note_change(slot, before, false);
        }
    }

    pub fn set_attribute(&mut self, attributes: &Attributes<'a, L>, name: Word, value: Value<'a, L>) {
        self.write(attributes.slot(name).unwrap_or_else(|| self.add_attribute(attributes, name)), value);
    }

    pub(super) fn add_attribute(&self, attributes: &Attributes<'a, L>, name: Word) -> &'a Slot<'a, L> {
        let slot = self.alloc(Slot::new(Value::Unbound, attributes.born));
        attributes.adopt(name, slot);
        slot
    }

    /// Gives new attributes a blank slot for each name of some others.
    pub(super) fn add_attributes_of(&self, new: &Attributes<'a, L>, others: &Attributes<'a, L>) -> &'a [Slot<'a, L>] {
        let named = others.named_slots();
        let slots = self.unbound_slots(named.len());
        new.slots.borrow_mut().extend(named.iter().map(|(name, _)| *name).zip(slots));
        new.sketch.set(others.sketch.get());
        slots
    }

    /// Says that what is made from now on is shared, for the top level of a module. Returns whether it was already.
    pub(super) fn begin_sharing(&mut self) -> bool {
        std::mem::replace(&mut self.shared.is_being_made, true)
    }

    /// The writes since the mark count as changes to what was shared before.
    pub(super) fn end_sharing(&mut self, mark: Mark) {
        let writes = self.path_since(mark).writes;
        self.undo(mark);
        self.shared.is_being_made = false;
        writes.into_iter().for_each(|(slot, value)| self.write(slot, value));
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
            let undone = slot.value.replace(before);
            if slot.born.is_shared() {
                self.shared.note_change(slot, undone, true);
            }
        }
    }
}
