//! Stand-ins for Python's objects. They live in an arena, so they are cheap to copy and are freed all at once.

use std::cell::Cell;
use std::ptr;

use super::arguments::Args;
use super::code::{ClassDef, FunctionDef, Scope};
use super::guards::Spot;
use super::heap::{Attributes, Slot, Write};
use super::imports::{LazyImport, Module, Package};
use super::installation::doubt_of;
use super::library::Library;
use super::machine::Place;
use super::utilities::Utility;
use crate::source::Word;

/// Why something is unknown, and so how far a fault behind it can be trusted. Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Doubt {
    None,
    /// It comes from outside, such as an argument of an entry point, so it can really be anything.
    Free,
    /// The interpreter lost track of it, so a branch on it may never run.
    Lost,
    /// It depends on what is installed, so a branch on it may be a guard.
    Environment,
}

#[derive(Clone, Copy)]
pub enum Value<'a, L: Library> {
    /// What a slot holds before its first assignment.
    Unbound,
    Unknown(Doubt),
    None,
    Ellipsis,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(&'a str),
    /// A string of which only the ending, perhaps empty, is known.
    Text(&'a str),
    Tuple(&'a [Self]),
    /// A sequence of unknown length, with what its items have in common.
    Many(&'a Self),
    Collection(&'a Collection<'a, L>),
    /// Its slot holds `Entries`.
    Dict(&'a Slot<'a, L>),
    /// Keys and values in turn, and whether there may be others.
    Entries(&'a [Self], bool),
    Slice(&'a [Self; 3]),
    Function(&'a Function<'a, L>),
    /// A callable and its receiver.
    Method(&'a (Self, Self)),
    /// A method of a string, list or dict.
    BuiltinMethod(&'a Self, Word),
    Partial(&'a (Self, Args<'a, L>)),
    Descriptor(Descriptor, &'a Self),
    Class(&'a Class<'a, L>),
    Instance(&'a Instance<'a, L>),
    /// The receiver, and the class after which the search starts.
    Super(&'a Self, &'a Class<'a, L>),
    Module(&'a Package<'a, L>),
    /// An import that nothing has needed yet. It is found only in slots.
    Import(&'a LazyImport<'a, L>),
    Builtin(Word),
    /// Something from a package that is neither the project's nor the library's, by its dotted name.
    External(&'a str),
    /// One of a few things, depending on a condition with the given doubt.
    Either(&'a [Self], Doubt),
    Utility(&'a Utility<'a, L>),
    Native(L::Object<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Descriptor {
    Static,
    Class,
    Property,
    /// A property that is worked out once.
    Cached,
}

pub struct Collection<'a, L: Library> {
    pub kind: CollectionKind,
    /// Holds `Tuple` or `Many`.
    pub contents: Slot<'a, L>,
    /// The slots from which an iterator's or a view's items were worked out, and what they held then.
    pub(super) watched: &'a [Write<'a, L>],
    /// Whether reading its items spends them.
    pub(super) is_iterator: bool,
    pub made_at: Place<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollectionKind {
    List,
    Set,
    /// From a generator expression, or a generator function that surely ends.
    Generator,
    /// From a generator function that may go on for ever.
    OpenGenerator,
    /// `zip`, `map`, `range`, a dict's view: a list in Python 2 and no list in Python 3.
    View,
}

/// What iterating gives.
#[derive(Clone, Copy)]
pub enum Items<'a, L: Library> {
    Known(&'a [Value<'a, L>]),
    /// Any number of this.
    Many(Value<'a, L>),
}

/// The variables of one run of a function or class body.
pub struct Env<'a, L: Library> {
    pub slots: &'a [Slot<'a, L>],
    pub scope: &'a Scope,
    pub parent: Option<&'a Env<'a, L>>,
    pub module: &'a Module<'a, L>,
    /// The class that this body made.
    pub class: Cell<Option<&'a Class<'a, L>>>,
}

pub struct Function<'a, L: Library> {
    pub def: &'a FunctionDef,
    pub env: &'a Env<'a, L>,
    /// One for each parameter: `Unbound` where it has no default.
    pub defaults: &'a [Value<'a, L>],
    /// Its `__name__`, which `functools.wraps` changes.
    pub name: Cell<Word>,
    pub(super) has_run: Cell<bool>,
    /// What its decorators made of it, and the function that it wraps if a decorator made it.
    pub(super) decorated: Cell<Value<'a, L>>,
    pub(super) original: Cell<Option<&'a Self>>,
    /// The setter, if it is a property's getter.
    pub(super) setter: Cell<Option<Value<'a, L>>>,
    /// Whether a trial run has shown that it changes nothing outside itself.
    pub(super) writes_nothing: Cell<bool>,
    /// Whether a call has built something from nothing that was built before.
    pub(super) is_builder: Cell<bool>,
    /// Whether a decorator that cannot be followed may change what it returns.
    pub(super) is_wrapped: Cell<bool>,
    /// Whether a configuration or such a decorator may supply any of its arguments.
    pub(super) is_configured: Cell<bool>,
}

pub struct Class<'a, L: Library> {
    pub def: &'a ClassDef,
    pub place: Place<'a>,
    /// The method resolution order, without the class itself and `object`.
    pub ancestors: &'a [Value<'a, L>],
    pub attributes: Attributes<'a, L>,
    pub is_dataclass: Cell<bool>,
    /// Whether the project has given it a metaclass, and whether that decides what calling it gives.
    pub(super) has_own_metaclass: Cell<bool>,
    pub(super) is_intercepted: Cell<bool>,
    /// Whether `isinstance` may accept objects of classes that do not derive from it.
    pub(super) has_unseen_members: Cell<bool>,
}

pub struct Instance<'a, L: Library> {
    pub class: &'a Class<'a, L>,
    pub attributes: Attributes<'a, L>,
    /// The library's part of an object whose class derives from one of its own.
    pub native: Cell<Option<L::Object<'a>>>,
    /// Whether it may have been given attributes that the interpreter did not see.
    pub is_open: Cell<bool>,
    /// Whether its attributes are kept, or looked up, in a way that is not followed.
    pub(super) is_opaque: Cell<bool>,
}

impl<'a, L: Library> Collection<'a, L> {
    fn items(&self) -> Items<'a, L> {
        self.contents.get().items().filter(|_| !self.is_stale(0)).unwrap_or(Items::Many(Value::LOST))
    }
}

impl<'a, L: Library> Function<'a, L> {
    pub fn place(&self) -> Place<'a> {
        Place { code: self.env.module.code, range: self.def.range }
    }
}

impl<'a, L: Library> Value<'a, L> {
    pub const LOST: Self = Self::Unknown(Doubt::Lost);
    pub const FREE: Self = Self::Unknown(Doubt::Free);

    /// The doubt that an unknown result inherits from this operand.
    pub fn doubt(self) -> Doubt {
        match self {
            Self::Unknown(doubt) | Self::Either(_, doubt) => doubt,
            Self::None | Self::Bool(_) | Self::Int(_) | Self::Float(_) | Self::Str(_) | Self::Builtin(_) => Doubt::None,
            Self::Tuple(_) | Self::Collection(_) | Self::Dict(_) | Self::Slice(_) => Doubt::None,
            Self::External(path) => doubt_of(path),
            _ => Doubt::Lost,
        }
    }

    /// An unknown that was computed from the given values.
    pub fn derived(from: impl IntoIterator<Item = Self>) -> Self {
        let doubt = from.into_iter().map(Self::doubt).max().filter(|doubt| *doubt > Doubt::None);
        Self::Unknown(doubt.unwrap_or(Doubt::Lost))
    }

    pub fn is_unknown(self) -> bool {
        matches!(self, Self::Unknown(_) | Self::Unbound)
    }

    pub fn is_scalar(self) -> bool {
        matches!(
            self,
            Self::Unknown(_)
                | Self::None
                | Self::Bool(_)
                | Self::Int(_)
                | Self::Float(_)
                | Self::Str(_)
                | Self::Text(_)
        )
    }

    /// A size, name or flag, or a tuple of them.
    pub(super) fn is_setting(self) -> bool {
        self.is_scalar()
            || matches!(self, Self::Unbound)
            || matches!(self, Self::Tuple(_)) && self.holds_only_settings()
    }

    pub(super) fn holds_only_settings(self) -> bool {
        let mut all = true;
        self.leaves(&mut |leaf| all &= leaf.is_scalar());
        all
    }

    /// The user's function that calling this runs.
    pub(super) fn function(self) -> Option<&'a Function<'a, L>> {
        const MOST_WRAPPERS: usize = 16;
        let inner = |value: &Self| match *value {
            Self::Method(&(inner, _)) | Self::Partial(&(inner, _)) | Self::Descriptor(_, &inner) => Some(inner),
            Self::Utility(utility) => utility.wrapped(),
            Self::Native(object) => L::wrapped_function(object),
            _ => None,
        };
        match std::iter::successors(Some(self), inner).take(MOST_WRAPPERS).last()? {
            Self::Function(function) => Some(function),
            _ => None,
        }
    }

    /// The class or function, as it stands in the code, behind any decorators.
    pub(super) fn definition(self) -> Option<Spot> {
        match self {
            Self::Class(class) => Some(Spot::of(class.def)),
            _ => self.function().map(|function| Spot::of(function.original.get().unwrap_or(function).def)),
        }
    }

    /// The plain Python value that a library object acts as, or else the value itself.
    pub fn plain(self) -> Self {
        match self {
            Self::Native(object) => L::plain(object).unwrap_or(self),
            _ => self,
        }
    }

    pub fn is_none(self) -> bool {
        matches!(self.plain(), Self::None)
    }

    pub fn int(self) -> Option<i64> {
        match self.plain() {
            Self::Int(int) => Some(int),
            Self::Bool(flag) => Some(flag.into()),
            _ => None,
        }
    }

    pub fn number(self) -> Option<f64> {
        match self {
            Self::Float(float) => Some(float),
            _ => self.int().map(|int| int as f64),
        }
    }

    pub fn str(self) -> Option<&'a str> {
        match self {
            Self::Str(text) => Some(text),
            _ => None,
        }
    }

    /// The truth of a constant or a container.
    #[inline]
    pub fn flag(self) -> Option<bool> {
        if let Self::Bool(flag) = self { Some(flag) } else { self.truth_of_other() }
    }

    fn truth_of_other(self) -> Option<bool> {
        match self.plain() {
            Self::None => Some(false),
            Self::Str(text) => Some(!text.is_empty()),
            Self::Text(ending) => (!ending.is_empty()).then_some(true),
            Self::Dict(_) => {
                self.entries().and_then(|(all, open)| (!all.is_empty() || !open).then_some(!all.is_empty()))
            }
            plain => plain.number().map(|n| n != 0.0).or_else(|| plain.sequence().map(|items| !items.is_empty())),
        }
    }

    /// The contents of a tuple or any collection.
    #[inline]
    pub fn items(self) -> Option<Items<'a, L>> {
        match self.plain() {
            Self::Tuple(items) => Some(Items::Known(items)),
            Self::Many(item) => Some(Items::Many(*item)),
            Self::Collection(collection) => Some(collection.items()),
            _ => None,
        }
    }

    /// The items of a tuple or collection whose length is known.
    pub fn sequence(self) -> Option<&'a [Self]> {
        match self.items()? {
            Items::Known(items) => Some(items),
            Items::Many(_) => None,
        }
    }

    pub fn collection_kind(self) -> Option<CollectionKind> {
        match self {
            Self::Collection(collection) => Some(collection.kind),
            _ => None,
        }
    }

    /// A dict's pairs, and whether it may have others.
    pub fn entries(self) -> Option<(&'a [[Self; 2]], bool)> {
        match self {
            Self::Dict(slot) => slot.get().entries().or(Some((&[], true))),
            Self::Entries(flat, open) => Some((flat.as_chunks().0, open)),
            _ => None,
        }
    }

    /// A dict's value for a string key.
    pub fn entry(self, key: &str) -> Option<Self> {
        self.entries()?.0.iter().find(|[known, _]| known.str() == Some(key)).map(|[_, value]| *value)
    }

    /// Whether the two are one abstract value. Unlike `==` and `is`, this never has to guess.
    pub fn same(self, other: Self) -> bool {
        match (self, other) {
            (Self::Unbound, Self::Unbound) | (Self::None, Self::None) | (Self::Ellipsis, Self::Ellipsis) => true,
            (Self::Unknown(a), Self::Unknown(b)) => a == b,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Str(a), Self::Str(b)) | (Self::Text(a), Self::Text(b)) => a == b,
            (Self::External(a), Self::External(b)) => a == b,
            (Self::Builtin(a), Self::Builtin(b)) => a == b,
            (Self::Tuple(a), Self::Tuple(b)) => ptr::eq(a, b) || a.is_empty() && b.is_empty(),
            (Self::Either(a, _), Self::Either(b, _)) => ptr::eq(a, b),
            (Self::Entries(a, a_open), Self::Entries(b, b_open)) => ptr::eq(a, b) && a_open == b_open,
            (Self::Many(a), Self::Many(b)) | (Self::Descriptor(_, a), Self::Descriptor(_, b)) => ptr::eq(a, b),
            (Self::Collection(a), Self::Collection(b)) => ptr::eq(a, b),
            (Self::Dict(a), Self::Dict(b)) => ptr::eq(a, b),
            (Self::Function(a), Self::Function(b)) => ptr::eq(a, b),
            (Self::Method(a), Self::Method(b)) => ptr::eq(a, b),
            (Self::Partial(a), Self::Partial(b)) => ptr::eq(a, b),
            (Self::Class(a), Self::Class(b)) => ptr::eq(a, b),
            (Self::Instance(a), Self::Instance(b)) => ptr::eq(a, b),
            (Self::Module(a), Self::Module(b)) => ptr::eq(a, b),
            (Self::Import(a), Self::Import(b)) => ptr::eq(a, b),
            (Self::Utility(a), Self::Utility(b)) => ptr::eq(a, b),
            (Self::Native(a), Self::Native(b)) => L::same(a, b),
            _ => false,
        }
    }

    /// Visits what is inside nested tuples, collections, dicts and alternatives, or else the value itself.
    /// Returns whether those were surely all the leaves.
    #[inline]
    pub fn leaves(self, visit: &mut impl FnMut(Self)) -> bool {
        if self.is_scalar() || matches!(self, Self::Native(_) | Self::Instance(_)) {
            visit(self);
            return true;
        }
        self.leaves_within(visit, &mut 2000, 0)
    }

    fn leaves_within(self, visit: &mut dyn FnMut(Self), work: &mut u32, depth: u32) -> bool {
        if *work == 0 || depth > 8 {
            return false;
        }
        *work -= 1;
        let mut all = |items: &mut dyn Iterator<Item = &Self>| {
            items.filter(|item| !item.leaves_within(visit, work, depth + 1)).count() == 0
        };
        match self {
            Self::Tuple(items) => all(&mut items.iter()),
            Self::Slice(ends) => all(&mut ends.iter()),
            Self::Collection(collection) => collection.contents.get().leaves_within(visit, work, depth),
            Self::Dict(slot) => slot.get().leaves_within(visit, work, depth),
            Self::Entries(flat, open) => all(&mut flat.iter().skip(1).step_by(2)) && !open,
            Self::Many(item) => {
                all(&mut [item].into_iter());
                false
            }
            Self::Either(options, _) => {
                all(&mut options.iter());
                false
            }
            _ => {
                visit(self);
                true
            }
        }
    }
}
