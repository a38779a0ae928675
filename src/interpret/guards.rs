//! Version checks, and the code that they keep from running here.
//!
//! A check's outcome is often a plain `True` or `False`, so its origin is followed apart from the value: by a count that
//! grows whenever the installation is consulted, and by the variables that have taken in such an answer.

use std::path::PathBuf;
use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::branches::Truth;
use super::code::{Expr, ExprKind, Home, Name, Stmt};
use super::heap::Slot;
use super::library::Library;
use super::machine::Machine;
use super::value::{Doubt, Value};
use crate::source::{Word, WordSet};
use ruff_text_size::TextRange;

/// Whether some code can run on this installation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Never,
    Perhaps,
    /// A script's top level skipped it, by a condition that is no version check.
    Skipped,
    Surely,
}

impl Reach {
    /// That of the code which runs if the truth is the wanted one.
    pub(super) fn of(truth: Truth, wanted: bool) -> Self {
        truth.map_or(Self::Perhaps, |truth| if truth == wanted { Self::Surely } else { Self::Never })
    }
}

/// An expression, a definition, or a statement with the rest of its block. It holds while the code stays loaded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spot(usize);

impl Spot {
    pub(super) fn of<T>(code: &T) -> Self {
        Self(ptr::from_ref(code).addr())
    }

    pub(super) fn of_block(block: &[Stmt]) -> Option<Self> {
        block.first().map(Self::of)
    }
}

/// What the runs have shown of the code behind guards.
#[derive(Clone, Default)]
pub struct Guarded {
    pub(super) reach: FxHashMap<Spot, Reach>,
    /// The tests that are skipped or expected to fail.
    pub(super) excused: FxHashSet<Spot>,
    /// The files that were imported by a name that was computed from the version.
    pub(super) chosen_files: FxHashSet<PathBuf>,
    /// The files that a script imports after it has altered the library.
    pub(super) prepared: WordSet,
}

impl Guarded {
    pub(super) fn note(&mut self, spot: Spot, reach: Reach) {
        self.reach.entry(spot).and_modify(|known| *known = reach.max(*known)).or_insert(reach);
    }

    pub fn absorb(&mut self, other: Self) {
        other.reach.into_iter().for_each(|(spot, reach)| self.note(spot, reach));
        self.excused.extend(other.excused);
        self.chosen_files.extend(other.chosen_files);
        self.prepared.extend(other.prepared);
    }
}

#[derive(Default)]
pub struct Guards {
    pub guarded: Guarded,
    /// Grows whenever the installation is consulted.
    pub consulted: u32,
    /// Grows whenever a version check makes a block end early.
    pub exits: u32,
    /// Whether the running function is inside a block that a version check chose.
    pub in_chosen_block: bool,
    /// Whether the file's top level is running, and not an entry point with made-up arguments.
    pub is_top_level: bool,
    /// Whether the file is part of no package.
    pub is_script: bool,
    /// The globals and attributes that hold an answer.
    names: WordSet,
    /// The arguments that pass one on.
    arguments: FxHashSet<TextRange>,
}

impl Guards {
    /// Keeps what code elsewhere consults from counting for the expression that led to it.
    pub fn set_aside(&mut self) -> (u32, u32, bool) {
        (self.consulted, self.exits, std::mem::take(&mut self.in_chosen_block))
    }

    pub fn take_up(&mut self, kept: (u32, u32, bool)) {
        (self.consulted, self.exits, self.in_chosen_block) = kept;
    }

    pub fn note_exit(&mut self) {
        self.exits = self.exits.wrapping_add(1);
    }

    pub fn note_argument(&mut self, range: TextRange) {
        self.arguments.insert(range);
    }

    pub fn note_bound<L: Library>(&mut self, argument: TextRange, parameter: &Slot<'_, L>) {
        if self.passes_answer(argument) {
            parameter.holds_answer.set(true);
        }
    }

    pub fn passes_answer(&self, argument: TextRange) -> bool {
        !self.arguments.is_empty() && self.arguments.contains(&argument)
    }
}

/// Whether two names may be those of one thing for two versions: they start or end with the same word.
pub fn are_variants(a: &str, b: &str) -> bool {
    fn ends(name: &str) -> [Option<&str>; 2] {
        let mut words = name
            .split('_')
            .map(|word| word.trim_end_matches(|it: char| it.is_ascii_digit()))
            .filter(|word| !word.is_empty());
        [words.clone().next(), words.next_back()]
    }
    ends(a).into_iter().zip(ends(b)).any(|(a, b)| a.is_some() && a == b)
}

/// Whether a value is simple enough to be what a version check gives.
pub fn is_answer<L: Library>(value: Value<'_, L>) -> bool {
    let is_simple = |item: &Value<'_, L>| item.is_scalar();
    value.is_scalar() || value.sequence().is_some_and(|items| items.len() <= 4 && items.iter().all(is_simple))
}

impl<'a, L: Library> Machine<'a, L> {
    /// Says that the value in hand depends on what is installed.
    pub fn note_consulted(&mut self) {
        self.guards.consulted = self.guards.consulted.wrapping_add(1);
        self.note_outer_read();
    }

    /// Also tells whether the run consulted the installation.
    pub(super) fn consulting<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let before = self.guards.consulted;
        let result = run(self);
        (result, self.guards.consulted != before)
    }

    pub(super) fn note_reach(&mut self, spot: Option<Spot>, reach: Reach) {
        if let Some(spot) = spot.filter(|_| !self.speculating) {
            self.guards.guarded.note(spot, reach);
        }
    }

    /// The top level has run or skipped some code, by a condition that is no version check. What only skipped code
    /// mentions takes no part in the script as it stands.
    pub(super) fn note_course(&mut self, spot: Option<Spot>, reach: Reach) {
        if self.guards.is_top_level && self.muted == 0 {
            self.note_reach(spot, if reach == Reach::Never { Reach::Skipped } else { Reach::Surely });
        }
    }

    /// Marks the functions and classes in a value that may be there for other versions.
    pub(super) fn note_passed_over(&mut self, value: Value<'a, L>) {
        let mut parts = Vec::new();
        value.leaves(&mut |part| parts.extend(part.definition()));
        parts.into_iter().for_each(|part| self.note_reach(Some(part), Reach::Perhaps));
    }

    /// Marks the definition that a value stands for.
    pub(super) fn note_reach_of(&mut self, value: Value<'a, L>, reach: Reach) {
        self.note_reach(value.definition(), reach);
    }

    pub(super) fn in_chosen_block<T>(&mut self, is_chosen: bool, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.guards.in_chosen_block;
        self.guards.in_chosen_block |= is_chosen;
        let result = run(self);
        self.guards.in_chosen_block = outer;
        result
    }

    /// A target is being assigned. It holds an answer if that was computed, or if a check chose this flag for it.
    pub(super) fn note_assigned(&mut self, target: &'a Expr, value: Value<'a, L>, is_computed: bool) {
        let is_flag = matches!(value, Value::Bool(_) | Value::None);
        let is_table = || value.entries().is_some_and(|(pairs, _)| pairs.iter().all(|[_, item]| item.is_scalar()));
        if is_computed && (is_answer(value) || is_table()) || is_flag && self.guards.in_chosen_block {
            target.walk(&mut |part| {
                match part.kind {
                    ExprKind::Name(name) => self.hold_answer(name),
                    ExprKind::Attribute(_, name) => _ = self.guards.names.insert(name),
                    _ => return true,
                }
                false
            });
        }
    }

    /// A function gives an answer if it computes one, or if it chooses between constants by a check.
    pub(super) fn note_returned(&mut self, value: Option<&Expr>, is_computed: bool) {
        let is_constant =
            value.is_some_and(|value| matches!(value.kind, ExprKind::Bool(_) | ExprKind::Int(_) | ExprKind::Str(_)));
        if let Some(frame) = self.frames.last_mut() {
            frame.has_answered |= is_computed || is_constant && frame.consulted != self.guards.consulted;
        }
    }

    pub(super) fn hold_answer(&mut self, name: Name) {
        let variable = self.env.scope.variables[name as usize];
        if matches!(variable.home, Home::Global(_)) || self.env.scope.is_class {
            self.guards.names.insert(variable.name);
        } else {
            self.variable(name).holds_answer.set(true);
        }
    }

    pub(super) fn holds_answer(&self, name: Name) -> bool {
        match self.env.scope.variables[name as usize] {
            variable if matches!(variable.home, Home::Global(_)) => self.guards.names.contains(&variable.name),
            _ => self.variable(name).holds_answer.get(),
        }
    }

    pub(super) fn note_attribute_read(&mut self, name: Word, value: Value<'a, L>) {
        if self.guards.names.contains(&name) && is_answer(value) {
            self.note_consulted();
        }
    }

    /// Whether a test asks if an optional import is there, as `ops is None` and a bare `ops` do.
    pub(super) fn asks_for_presence(&self, test: &'a Expr) -> bool {
        let subject = match &test.kind {
            ExprKind::Compare(chain) if matches!(chain.rest[..], [(_, Expr { kind: ExprKind::None, .. })]) => {
                &chain.first
            }
            _ => test,
        };
        matches!(subject.kind, ExprKind::Name(name) if self.holds_answer(name))
    }

    /// A table was indexed by the version, so its other entries are for other versions.
    pub(super) fn note_chosen(&mut self, table: Value<'a, L>, chosen: Value<'a, L>) {
        let owner = if let Value::Instance(instance) = table { Value::Class(instance.class) } else { table };
        if let Some(namespace) = self.own_namespace(owner) {
            let own = chosen.function().map_or("", |function| function.def.name.as_str());
            let alike = self.members(namespace).into_iter().filter(|(name, _)| *name != own && are_variants(name, own));
            return alike.for_each(|(_, member)| self.note_reach_of(member, Reach::Perhaps));
        }
        let mut entries = Vec::new();
        table.leaves(&mut |entry| entries.push(entry));
        for entry in entries {
            let truth = if chosen.definition().is_some() { Ok(entry.same(chosen)) } else { Err(Doubt::Environment) };
            self.note_reach_of(entry, Reach::of(truth, true));
        }
    }
}
