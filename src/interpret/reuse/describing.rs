//! Describes all that a call can read, and numbers the parts that it may change.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::names::{Handed, may_be_name, signs_of};
use crate::interpret::arguments::Args;
use crate::interpret::exceptions::Catcher;
use crate::interpret::heap::{Attributes, Slot};
use crate::interpret::library::Library;
use crate::interpret::machine::{Machine, Place};
use crate::interpret::value::{Collection, Env, Function, Instance, Value};

const MOST_VALUES: i64 = 20_000;
/// About as many values are described in the time of a step.
const VALUES_A_STEP: i64 = 4;
const DEEPEST: u32 = 100;

pub fn address<T>(of: &T) -> usize {
    std::ptr::from_ref(of).addr()
}

/// Something with an identity.
#[derive(Clone, Copy)]
pub enum Part<'a, L: Library> {
    Collection(&'a Collection<'a, L>),
    Dict(&'a Slot<'a, L>),
    Function(&'a Function<'a, L>),
    Env(&'a Env<'a, L>),
    Instance(&'a Instance<'a, L>),
    Native(L::Part<'a>),
}

impl<L: Library> Part<'_, L> {
    /// Those that change past the journal.
    pub(super) fn flags(self) -> u8 {
        match self {
            Self::Instance(instance) => u8::from(instance.is_open.get()) | u8::from(instance.is_opaque.get()) << 1,
            Self::Function(function) => {
                u8::from(function.is_configured.get()) | u8::from(function.is_wrapped.get()) << 1
            }
            Self::Native(part) => L::flags(part),
            _ => 0,
        }
    }

    pub(super) fn set_flags(self, flags: u8) {
        let cells = match self {
            Self::Instance(instance) => [&instance.is_open, &instance.is_opaque],
            Self::Function(function) => [&function.is_configured, &function.is_wrapped],
            Self::Native(part) => return L::set_flags(part, flags),
            _ => return,
        };
        cells.iter().enumerate().for_each(|(bit, cell)| cell.set(flags >> bit & 1 != 0));
    }
}

/// What a call is handed, each in the order in which the description met it.
pub(super) struct Inputs<'a, L: Library> {
    pub key: u64,
    /// Of the parts, by their addresses.
    pub numbers: FxHashMap<usize, usize>,
    pub parts: Vec<Part<'a, L>>,
    pub flags: Vec<u8>,
    pub slots: Vec<&'a Slot<'a, L>>,
    /// Each with how many attributes it has.
    pub owners: Vec<(&'a Attributes<'a, L>, usize)>,
    pub names: Handed<'a>,
}

pub struct Description<'m, 'a, L: Library> {
    pub machine: &'m Machine<'a, L>,
    hasher: FxHasher,
    inputs: Inputs<'a, L>,
    values: i64,
    depth: u32,
    has_failed: bool,
    /// Whether the strings that are met now count as they are spelt.
    is_spelt_out: bool,
}

impl<'a, L: Library> Description<'_, 'a, L> {
    #[inline]
    pub fn write(&mut self, fact: impl Hash) {
        fact.hash(&mut self.hasher);
    }

    pub fn place(&mut self, place: Option<&Place<'a>>) {
        self.write(place.map(|place| place.key()));
    }

    /// The call may read something that cannot be described.
    pub fn give_up(&mut self) {
        self.has_failed = true;
    }

    /// Returns whether the part is new, and so has yet to be described.
    pub fn meets(&mut self, address: usize, part: Part<'a, L>) -> bool {
        let next = self.inputs.parts.len();
        let number = *self.inputs.numbers.entry(address).or_insert(next);
        self.write(number);
        if number == next {
            let flags = part.flags();
            self.write(flags);
            self.inputs.parts.push(part);
            self.inputs.flags.push(flags);
        }
        number == next
    }

    #[inline]
    pub fn slot(&mut self, slot: &'a Slot<'a, L>) {
        self.inputs.slots.push(slot);
        self.value(slot.get());
    }

    /// The same for a slot that holds nested tuples, whose leaves are described in another way.
    pub fn slot_with(&mut self, slot: &'a Slot<'a, L>, leaf: fn(&mut Self, Value<'a, L>)) {
        self.inputs.slots.push(slot);
        self.tuples(slot.get(), 3, leaf);
    }

    fn tuples(&mut self, value: Value<'a, L>, depth: u32, leaf: fn(&mut Self, Value<'a, L>)) {
        match value {
            Value::Tuple(items) if depth > 0 => {
                self.write((depth, items.len()));
                items.iter().for_each(|item| self.tuples(*item, depth - 1, leaf));
            }
            _ => leaf(self, value),
        }
    }

    pub fn attributes(&mut self, owner: &'a Attributes<'a, L>) {
        let slots = owner.named_slots();
        self.inputs.owners.push((owner, slots.len()));
        self.write(slots.len());
        for (name, slot) in slots.iter() {
            self.write(name);
            self.slot(slot);
        }
    }

    pub fn arguments(&mut self, args: Args<'a, L>) {
        self.write((args.list.len(), args.more_positional, args.more_keywords));
        for arg in args.list {
            self.write(arg.keyword.unwrap_or_default());
            self.value(arg.value);
        }
    }

    /// The arguments that one of the library's objects keeps. It may read any of them but the name.
    pub fn held_arguments(&mut self, args: Args<'a, L>) {
        let outer = self.is_spelt_out;
        self.write((args.list.len(), args.more_positional, args.more_keywords));
        for arg in args.list {
            self.is_spelt_out = arg.keyword.is_none_or(|keyword| keyword != "name");
            self.write(arg.keyword.unwrap_or_default());
            self.value(arg.value);
        }
        self.is_spelt_out = outer;
    }

    fn name(&mut self, name: &'a str) {
        if self.is_spelt_out {
            self.inputs.names.held.push(name);
            self.write(name);
        } else {
            let number = self.inputs.names.add(name);
            self.write((number, signs_of(name)));
        }
    }

    fn values(&mut self, values: &[Value<'a, L>]) {
        self.write(values.len());
        values.iter().for_each(|value| self.value(*value));
    }

    #[inline]
    pub fn value(&mut self, value: Value<'a, L>) {
        self.values += 1;
        if let Value::Str(text) | Value::Text(text) = value
            && may_be_name(text)
        {
            self.write(matches!(value, Value::Str(_)));
            self.name(text);
        } else if !value.hash_if_fixed(&mut self.hasher) {
            self.has_failed |= self.values > MOST_VALUES || self.depth > DEEPEST;
            if !self.has_failed {
                self.depth += 1;
                self.compound(value);
                self.depth -= 1;
            }
        }
    }

    fn compound(&mut self, value: Value<'a, L>) {
        match value {
            Value::Native(object) => L::describe(self, object),
            Value::Tuple(items) => self.values(items),
            Value::Slice(ends) => self.values(ends),
            Value::Many(item) => self.value(*item),
            Value::Method(&(function, receiver)) => self.values(&[function, receiver]),
            Value::Entries(flat, is_open) => {
                self.write((is_open, flat.len()));
                for [key, item] in flat.as_chunks().0 {
                    let outer = std::mem::replace(&mut self.is_spelt_out, true);
                    self.value(*key);
                    self.is_spelt_out = outer;
                    self.value(*item);
                }
            }
            Value::Either(options, doubt) => {
                self.write(doubt);
                self.values(options);
            }
            Value::Partial(&(function, bound)) => {
                self.value(function);
                self.arguments(bound);
            }
            Value::Collection(it) if it.watched.is_empty() && !it.is_iterator => {
                if self.meets(address(&it.contents), Part::Collection(it)) {
                    self.write(it.kind as u8);
                    self.contents(&it.contents);
                }
            }
            Value::Dict(slot) => {
                if self.meets(address(slot), Part::Dict(slot)) {
                    self.contents(slot);
                }
            }
            Value::Instance(instance) => {
                if self.meets(address(instance), Part::Instance(instance)) {
                    self.value(Value::Class(instance.class));
                    self.attributes(&instance.attributes);
                    self.value(instance.native.get().map_or(Value::None, Value::Native));
                }
            }
            Value::Function(function) => {
                if self.meets(address(function), Part::Function(function)) {
                    self.write((address(function.def), function.name.get()));
                    self.values(function.defaults);
                    self.env(function.env);
                }
            }
            _ => self.give_up(),
        }
    }

    fn contents(&mut self, slot: &'a Slot<'a, L>) {
        self.write(self.machine.joined_from.contains_key(&std::ptr::from_ref(slot)));
        self.slot(slot);
    }

    fn env(&mut self, env: &'a Env<'a, L>) {
        self.has_failed |= env.scope.is_class && !env.born.is_shared();
        if env.born.is_shared() {
            self.write(address(env));
        } else if self.meets(address(env), Part::Env(env)) {
            for slot in env.slots {
                self.write(slot.holds_answer.get());
                self.slot(slot);
            }
            env.parent.inspect(|parent| self.env(parent));
        }
    }
}

impl<'a, L: Library> Machine<'a, L> {
    pub(super) fn inputs(&self, function: &'a Function<'a, L>, args: Args<'a, L>) -> Option<Inputs<'a, L>> {
        let inputs = Inputs {
            key: 0,
            numbers: FxHashMap::with_capacity_and_hasher(14, Default::default()),
            parts: Vec::with_capacity(14),
            flags: Vec::with_capacity(14),
            slots: Vec::with_capacity(32),
            owners: Vec::new(),
            names: Handed::default(),
        };
        let mut it = Description {
            machine: self,
            hasher: FxHasher::default(),
            inputs,
            values: 0,
            depth: 0,
            has_failed: false,
            is_spelt_out: false,
        };
        it.write((self.heap.shared.digest, self.doubt, self.muted > 0, self.speculating));
        it.write((self.sides.is_exploring, self.has_begun_building(), self.escaped.len(), self.guards.answer_count()));
        for catcher in &self.catchers {
            it.write(if let Catcher::Handlers(statement) = catcher { address(*statement) } else { 0 });
        }
        args.list.iter().for_each(|arg| it.write(self.guards.passes_answer(arg.range)));
        it.value(Value::Function(function));
        it.arguments(args);
        L::describe_circumstances(&mut it);
        function.credit.update(|credit| credit - super::LEAST_STEPS / 4 - it.values / VALUES_A_STEP);
        (!it.has_failed).then(|| Inputs { key: it.hasher.finish(), ..it.inputs })
    }
}
