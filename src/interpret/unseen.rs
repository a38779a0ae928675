//! What code that is not followed can touch, and forgetting it.

use super::arguments::Args;
use super::heap::{Attributes, Mark, Slot, Write};
use super::library::Library;
use super::machine::{Machine, Place};
use super::value::{Doubt, Function, Instance, Items, Value};
use crate::source::Word;

/// The steps that a function gets to show what it writes, when unknown code may call it.
const TRIAL_STEPS: i64 = 1500;
/// How far into nested objects unknown code is taken to reach.
const DEEPEST_ESCAPE: u32 = 3;
const MOST_ESCAPED: usize = 8;

/// What stands in for a function or class that has been replaced. A test of what it gives may well be a guard.
pub const fn replaced<'a, L: Library>() -> Value<'a, L> {
    Value::Unknown(Doubt::Environment)
}

/// What is left of a value that unseen code may have overwritten. A flag may be there to keep code from running.
pub fn overwritten<L: Library>(old: Value<'_, L>) -> Value<'_, L> {
    Value::Unknown(if matches!(old, Value::Bool(_)) { Doubt::Environment } else { old.doubt().max(Doubt::Lost) })
}

/// The methods that a base class from another package is likely to call, such as a thread's `run`.
fn is_hook(name: &str) -> bool {
    matches!(name, "run" | "handle" | "emit" | "__call__") || name.starts_with("on_") || name.starts_with("visit")
}

impl<'a, L: Library> Machine<'a, L> {
    /// A call that cannot be followed. It may change what it is given, call it, and raise.
    pub fn call_unknown(&mut self, callee: Value<'a, L>, args: Args<'a, L>) -> Value<'a, L> {
        args.values().for_each(|value| self.escape(value));
        self.may_raise();
        self.recall_escaped();
        Value::derived(args.values().filter(|value| value.is_unknown()).chain([callee]))
    }

    /// Unknown code is running, and may call the functions that it was given earlier.
    pub(super) fn recall_escaped(&mut self) {
        for index in 0..self.escaped.len() {
            self.forget_changed_captures(self.escaped[index]);
        }
    }

    /// Forgets what unknown code could change in the value, or by calling it.
    pub fn escape(&mut self, value: Value<'a, L>) {
        if value.is_scalar() {
            return;
        }
        let mut leaves = Vec::new();
        value.leaves(&mut |leaf| leaves.push(leaf));
        self.spend(leaves.len());
        for leaf in leaves {
            match leaf {
                Value::Native(object) => L::escape(self, object),
                Value::Instance(instance) => self.escape_instance(instance),
                Value::BuiltinMethod(receiver, _) => self.forget_settings(*receiver, 1),
                _ => self.may_be_called(leaf),
            }
        }
        self.forget_settings(value, DEEPEST_ESCAPE);
    }

    fn escape_instance(&mut self, instance: &'a Instance<'a, L>) {
        instance.is_open.set(true);
        match instance.native.get() {
            Some(object) => {
                L::escape(self, object);
                self.may_be_driven(Value::Instance(instance));
            }
            None => self.run_hooks_unseen(instance, is_hook),
        }
    }

    /// The library may call any public method of an object such as a callback. Layers are followed instead.
    pub fn may_be_driven(&mut self, value: Value<'a, L>) {
        match value {
            Value::Instance(instance) if !L::is_worth_following(value) => {
                self.run_hooks_unseen(instance, |name| {
                    !name.starts_with('_') || name.ends_with("item__") || name == "__call__"
                });
            }
            _ => self.may_be_called(value),
        }
    }

    /// A method that cannot be read, as from a base class of another package, may do anything with its object.
    pub(super) fn call_unknown_method(&mut self, instance: &'a Instance<'a, L>) {
        if instance.native.get().is_none() {
            self.run_hooks_unseen(instance, is_hook);
            self.forget_settings(Value::Instance(instance), 1);
        }
    }

    pub(super) fn run_hooks_unseen(&mut self, instance: &'a Instance<'a, L>, is_called: fn(&str) -> bool) {
        for class in instance.class.own_lineage() {
            for (name, member) in class.attributes.all() {
                if matches!(member, Value::Function(_)) && !name.starts_with("test") && is_called(&name) {
                    self.may_be_called(Value::Method(self.heap.alloc((member, Value::Instance(instance)))));
                }
            }
        }
    }

    /// Unknown code may call this at any time, so what it would write is unknown from here on.
    pub(super) fn may_be_called(&mut self, callable: Value<'a, L>) {
        if let Value::Utility(utility) = callable {
            return self.escape_utility(utility);
        }
        let Some(function) = callable.function() else { return };
        if self.would_catch("") {
            self.note_reach_of(Value::Function(function), super::Reach::Perhaps);
        }
        let is_new = !self.escaped.iter().any(|known| std::ptr::eq(known.def, function.def));
        if is_new && self.escaped.len() < MOST_ESCAPED && function.captures().any(|capture| capture.is_changed) {
            self.escaped.push(function);
        }
        self.forget_changed_captures(function);
        if !self.speculating && self.fuel.get() > TRIAL_STEPS && !function.writes_nothing.get() {
            let wrote = self.run_unseen(|this| _ = this.call_with_args(callable, Args::UNKNOWN, function.place()));
            function.writes_nothing.set(!wrote);
        }
    }

    /// Tries some code, and makes unknown what it writes. Returns whether there was any.
    pub(super) fn run_unseen(&mut self, run: impl FnOnce(&mut Self)) -> bool {
        let (fuel, exhausted, progress) = (self.fuel.get(), self.exhausted.get(), self.last_progress);
        let budget = fuel.min(TRIAL_STEPS);
        (*self.fuel.get_mut(), self.last_progress.1) = (budget, budget);
        let writes = self.speculate(|this| {
            let mark = this.heap.mark();
            run(this);
            this.heap.keep_young(mark);
            this.heap.path_since(mark).writes
        });
        self.fuel.set(fuel - (budget - self.fuel.get()));
        (*self.exhausted.get_mut(), self.last_progress) = (exhausted, progress);
        self.blur(&writes)
    }

    /// Takes back the writes since the mark, and leaves it unknown whether they have happened.
    pub(super) fn blur_since(&mut self, mark: Mark) {
        self.heap.keep_young(mark);
        let writes = self.heap.path_since(mark).writes;
        self.heap.undo(mark);
        self.blur(&writes);
    }

    fn blur(&mut self, writes: &[Write<'a, L>]) -> bool {
        let changes: Vec<_> = writes.iter().filter(|(slot, written)| !slot.get().same(*written)).collect();
        self.spend(changes.len());
        for &&(slot, written) in &changes {
            let blurred = self.blurred(slot.get(), written);
            self.heap.write(slot, blurred);
        }
        !changes.is_empty()
    }

    /// What a slot holds if a write may have happened any number of times.
    fn blurred(&mut self, old: Value<'a, L>, written: Value<'a, L>) -> Value<'a, L> {
        let (Value::Entries(..), Some((before, _)), Some((after, _))) = (old, old.entries(), written.entries()) else {
            return overwritten(old);
        };
        self.spend(before.len() * after.len() / 16);
        let is_kept =
            |pair: &[Value<'a, L>; 2]| after.iter().any(|[key, item]| key.same(pair[0]) && item.same(pair[1]));
        let pairs: Vec<_> =
            before.iter().map(|pair| if is_kept(pair) { *pair } else { [pair[0], overwritten(pair[1])] }).collect();
        self.heap.entries(&pairs, true)
    }

    /// A block may have stopped at any of its steps, so the settings that it overwrote may hold either value.
    pub(super) fn forget_overwritten(&mut self, mark: Mark) {
        let writes = self.heap.writes_since(mark).to_vec();
        self.spend(writes.len() / 4);
        for (slot, before) in writes {
            let is_setting = |value: Value<'a, L>| value.is_setting() && !value.is_unknown();
            if is_setting(before) && is_setting(slot.get()) && !before.same(slot.get()) {
                self.heap.write(slot, overwritten(before));
            }
        }
    }

    /// Forgets the outer variables that a function's own text assigns to or changes.
    pub(super) fn forget_changed_captures(&mut self, function: &'a Function<'a, L>) {
        for capture in function.captures().filter(|capture| capture.is_changed) {
            match capture.slot.get() {
                held if held.is_setting() && !held.is_unknown() => self.heap.write(capture.slot, overwritten(held)),
                held => self.forget_settings(held, DEEPEST_ESCAPE),
            }
        }
    }

    /// Forgets the sizes and names inside a container or a plain object. Flags, tensors and layers are taken to stay.
    pub(super) fn forget_settings(&mut self, holder: Value<'a, L>, depth: u32) {
        if depth == 0 || self.fuel.get() <= 0 && depth < DEEPEST_ESCAPE {
            return;
        }
        let mut forgotten = |this: &mut Self, item: Value<'a, L>| {
            this.spend(1);
            this.forget_settings(item, depth - 1);
            let is_flag = matches!(item, Value::Bool(_) | Value::None | Value::Unknown(_) | Value::Unbound);
            if item.is_setting() && !is_flag { Value::LOST } else { item }
        };
        match holder {
            Value::Tuple(items) | Value::Either(items, _) => items.iter().for_each(|item| _ = forgotten(self, *item)),
            Value::Collection(_) => {
                holder.sequence().unwrap_or_default().iter().for_each(|item| _ = forgotten(self, *item));
                self.forget_contents(holder);
            }
            Value::Dict(slot) => {
                let pairs = holder.entries().unwrap_or_default().0.iter();
                let pairs: Vec<_> = pairs.map(|&[key, item]| [key, forgotten(self, item)]).collect();
                self.change_contents(slot, self.heap.entries(&pairs, true));
            }
            Value::Instance(instance) if instance.native.get().is_none() && !instance.class.is_enum() => {
                let defaults = instance.class.own_lineage().rev().flat_map(|class| class.attributes.all());
                let defaults =
                    defaults.filter(|(name, default)| default.is_setting() && instance.attributes.get(*name).is_none());
                let members = defaults.chain(instance.attributes.all()).collect();
                self.forget_attributes(&instance.attributes, members, &mut forgotten);
            }
            Value::Class(class) if class.ancestors.iter().all(|base| matches!(base, Value::Class(_))) => {
                self.forget_attributes(&class.attributes, class.attributes.all(), &mut forgotten);
            }
            _ => {}
        }
    }

    fn forget_attributes(
        &mut self,
        attributes: &Attributes<'a, L>,
        members: Vec<(Word, Value<'a, L>)>,
        forgotten: &mut dyn FnMut(&mut Self, Value<'a, L>) -> Value<'a, L>,
    ) {
        for (name, held) in members {
            let left = forgotten(self, held);
            if !left.same(held) {
                self.heap.set_attribute(attributes, name, left);
            }
        }
    }

    /// Keeps of a list only the tensors and the like that its items have in common, and of a dict that it may have more.
    pub(super) fn forget_contents(&mut self, container: Value<'a, L>) {
        match (container, container.items()) {
            (Value::Collection(collection), Some(items)) => {
                let common = self.common_item(items);
                let item = if common.is_setting() { Value::derived([common]) } else { common };
                if !matches!(items, Items::Many(known) if known.same(item)) {
                    self.change_contents(&collection.contents, self.heap.many(item));
                }
            }
            (Value::Dict(slot), _) => {
                if let Value::Entries(flat, false) = slot.get() {
                    self.change_contents(slot, Value::Entries(flat, true));
                }
            }
            _ => {}
        }
    }

    /// Writes a container's contents. If it stands for either of two others, they may have changed as well.
    pub(super) fn change_contents(&mut self, slot: &'a Slot<'a, L>, contents: Value<'a, L>) {
        const MOST_ORIGINALS: usize = 16;
        self.heap.write(slot, contents);
        let mut originals = vec![slot];
        for index in 0..MOST_ORIGINALS {
            let Some(copy) = originals.get(index) else { break };
            for &original in self.joined_from.get(&std::ptr::from_ref(*copy)).copied().iter().flatten() {
                let either = self.join(original.get(), contents, Doubt::Lost);
                self.heap.write(original, either);
                originals.push(original);
            }
        }
    }

    /// A name was assigned on an object that kerlint lost track of, which may be any of those that it knows.
    pub(super) fn note_stray_write(&mut self, owner: Value<'a, L>, name: Word, value: Value<'a, L>) {
        if matches!(owner, Value::Unknown(Doubt::Lost | Doubt::Environment)) {
            self.heap.set_attribute(self.stray_writes, name, value);
        }
    }

    /// The same for a key of what may be a dict.
    pub(super) fn note_stray_item(&mut self, owner: Value<'a, L>, key: Value<'a, L>, value: Value<'a, L>) {
        key.str().into_iter().for_each(|key| self.note_stray_write(owner, key.into(), value));
    }

    /// What a member holds, unless a stray write may have changed it.
    pub(super) fn unless_strayed(&self, name: &str, held: Value<'a, L>) -> Value<'a, L> {
        match self.stray_writes.get_by_text(name) {
            Some(written) if held.is_setting() && !held.is_unknown() && !written.same(held) => overwritten(held),
            _ => held,
        }
    }

    /// Calls a method of the user's object, if its class has one of that name.
    pub(super) fn call_special(
        &mut self,
        of: Value<'a, L>,
        name: &str,
        values: &[Value<'a, L>],
        at: Place<'a>,
    ) -> Option<Value<'a, L>> {
        let Value::Instance(instance) = of else { return None };
        instance.class.defines(name).then(|| self.call_method(of, name, self.positional(values), at))
    }
}
