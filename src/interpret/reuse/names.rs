//! The names that a call is handed, such as `block3_`. Most calls only lengthen them and hand them on.
//!
//! So a description leaves out how they are spelt. A summary knows which of its strings were made from them, and which
//! of them the call has looked at after all. Strings are told apart by their addresses.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::interpret::arguments::{Arg, Args};
use crate::interpret::library::Library;
use crate::interpret::machine::Machine;
use crate::interpret::value::Value;

/// A name that differs from call to call has a number, or is made of parts. So has whatever is made of it.
#[inline]
pub(super) fn may_be_name(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit() || byte == b'_' || byte == b'/')
}

/// What decides whether a name is allowed: its signs, and whether it starts with one.
pub(super) fn signs_of(name: &str) -> (u128, bool) {
    let signs = name.bytes().filter(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    (signs.fold(0, |all, sign| all | 1 << sign.min(127)), name.starts_with(|first: char| first.is_ascii_alphanumeric()))
}

type Address = (usize, usize);

fn address_of(text: &str) -> Address {
    (text.as_ptr().addr(), text.len())
}

/// What has been done with the strings that may be names, while calls are being summarised.
#[derive(Default)]
pub(super) struct NameLog<'a>(RefCell<Vec<Use<'a>>>);

enum Use<'a> {
    Joined { whole: &'a str, parts: &'a [&'a str] },
    Read(&'a str),
}

impl NameLog<'_> {
    pub fn len(&self) -> usize {
        self.0.borrow().len()
    }

    pub fn clear(&mut self) {
        self.0.get_mut().clear();
    }
}

/// The names in a description.
#[derive(Default)]
pub(super) struct Handed<'a> {
    /// Each spelling once.
    pub spellings: Vec<&'a str>,
    numbers: FxHashMap<&'a str, usize>,
    strings: Vec<(&'a str, usize)>,
    /// Those strings that the library may read, though no code hands them to it again.
    pub held: Vec<&'a str>,
}

impl<'a> Handed<'a> {
    /// Returns the number of its spelling.
    pub fn add(&mut self, name: &'a str) -> usize {
        let number = *self.numbers.entry(name).or_insert(self.spellings.len());
        self.spellings.extend((number == self.spellings.len()).then_some(name));
        self.strings.push((name, number));
        number
    }
}

#[derive(Clone, Copy)]
enum Origin<'a> {
    Handed(usize),
    Joined(&'a [&'a str]),
}

/// How a summary depends on the names.
#[derive(Default)]
pub(super) struct Naming<'a> {
    origins: FxHashMap<Address, Origin<'a>>,
    /// The names that must be spelt as they were, by their numbers.
    read: Vec<(usize, &'a str)>,
}

impl<'a> Naming<'a> {
    /// `start` is the length of the log when the call began.
    pub fn of(handed: &Handed<'a>, log: &NameLog<'a>, start: usize) -> Self {
        let mut origins: FxHashMap<_, _> =
            handed.strings.iter().map(|(name, number)| (address_of(name), Origin::Handed(*number))).collect();
        let mut waiting = handed.held.clone();
        for used in log.0.borrow()[start..].iter().filter(|_| !handed.strings.is_empty()) {
            match *used {
                Use::Joined { whole, parts } if parts.iter().any(|part| origins.contains_key(&address_of(part))) => {
                    origins.insert(address_of(whole), Origin::Joined(parts));
                }
                Use::Joined { .. } => {}
                Use::Read(text) => waiting.push(text),
            }
        }
        let mut read = Vec::new();
        // What is made only of names that were read is the same in every call that fits.
        while let Some(text) = waiting.pop() {
            match origins.remove(&address_of(text)) {
                Some(Origin::Handed(number)) => read.push((number, text)),
                Some(Origin::Joined(parts)) => waiting.extend(parts),
                None => {}
            }
        }
        Self { origins, read }
    }

    pub fn fits(&self, handed: &Handed<'_>) -> bool {
        self.read.iter().all(|(number, text)| handed.spellings[*number] == *text)
    }

    #[inline]
    pub fn has_changed(&self, text: &str) -> bool {
        !self.origins.is_empty() && self.origins.contains_key(&address_of(text))
    }

    /// What a string of the summary is for a call with other names.
    pub fn respelt<L: Library>(&self, text: &'a str, handed: &Handed<'a>, m: &Machine<'a, L>) -> &'a str {
        match self.origins.get(&address_of(text)) {
            Some(Origin::Handed(number)) => handed.spellings[*number],
            Some(Origin::Joined(parts)) => m.joined_text(parts.iter().map(|part| self.respelt(part, handed, m))),
            None => text,
        }
    }

    /// The calls around a reused one depend on the names that it has read.
    pub fn read_again<L: Library>(&self, handed: &Handed<'a>, m: &Machine<'a, L>) {
        handed.held.iter().for_each(|name| m.note_spelling_read(Value::Str(name)));
        for (name, number) in handed.strings.iter().filter(|_| !self.read.is_empty()) {
            if self.read.iter().any(|(read, _)| read == number) {
                m.note_spelling_read(Value::Str(name));
            }
        }
    }
}

impl<'a, L: Library> Machine<'a, L> {
    /// The parts, one after the other.
    pub(in crate::interpret) fn joined_text(&self, parts: impl Iterator<Item = &'a str>) -> &'a str {
        let parts: smallvec::SmallVec<[_; 6]> = parts.collect();
        let whole = self.concatenated(&parts);
        if self.summaries.trail.is_open() && may_be_name(whole) {
            self.summaries.names.0.borrow_mut().push(Use::Joined { whole, parts: self.heap.slice(&parts) });
        }
        whole
    }

    /// Says that what happens next may depend on how the strings in a value are spelt.
    #[inline]
    pub fn note_spelling_read(&self, value: Value<'a, L>) {
        if self.summaries.trail.is_open() {
            value.leaves(&mut |leaf| {
                if let Value::Str(text) | Value::Text(text) = leaf {
                    self.summaries.names.0.borrow_mut().extend(may_be_name(text).then_some(Use::Read(text)));
                }
            });
        }
    }

    /// Says which strings a call may read that runs no function of the user's.
    pub(in crate::interpret) fn note_spellings_handed(&self, callee: Value<'a, L>, args: Args<'a, L>) {
        if !self.summaries.trail.is_open() {
            return;
        }
        let reads_arguments = match callee {
            Value::Builtin(name) => !matches!(name.as_str(), "dict" | "isinstance" | "print" | "str" | "super"),
            Value::BuiltinMethod(of, name) => {
                let only_moves = matches!(name.as_str(), "append" | "copy" | "extend" | "items" | "update" | "values");
                if of.entries().is_none() && !only_moves {
                    self.note_spelling_read(*of);
                }
                !only_moves && name != "format" && name != "join"
            }
            Value::Native(object) => L::reads_spellings(object),
            Value::External(_) | Value::Utility(_) => true,
            _ => false,
        };
        let is_name = |arg: &&Arg<'a, L>| {
            matches!(callee, Value::Native(_)) && arg.keyword.is_some_and(|keyword| keyword == "name")
        };
        args.list
            .iter()
            .filter(|arg| reads_arguments && !is_name(arg))
            .for_each(|arg| self.note_spelling_read(arg.value));
    }
}
