//! Entry points: a file's top level, and then each of its functions and classes that nothing has reached.

use std::mem;
use std::sync::Arc;

use bumpalo::Bump;
use ruff_text_size::TextSize;
use rustc_hash::FxHashSet;
use typed_arena::Arena;

use super::code::Code;
use super::guards::{Guarded, Spot};
use super::heap::Heap;
use super::imports::{Loader, Module, ModulePath};
use super::library::Library;
use super::machine::{Machine, Place};
use super::value::Value;
use crate::source::{Location, Word};

/// Steps for one entry point, and for all of a file's. Both grow with the code, so that length alone is no limit.
const ENTRY_BUDGET: i64 = 2_000_000;
const FILE_BUDGET: i64 = 12_000_000;
const STEPS_A_NODE: i64 = 250;
/// What an entry point still gets when the file's budget is spent.
const LEAST_BUDGET: i64 = 2_000;
pub(super) const IMPORT_BUDGET: i64 = 200_000;
/// Past this many bytes, the next entry point starts on a fresh heap.
const ARENA_REFRESH: usize = 24 << 20;

/// A function or class, in a form that is the same in every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Definition {
    file: Word,
    start: TextSize,
    /// Whether this stands for a further run of it, in which all its options are unknown.
    is_explored: bool,
}

impl Definition {
    pub(super) fn at(place: Place<'_>) -> Self {
        Self { file: place.code.identity, start: place.range.start(), is_explored: false }
    }

    /// Stands for a file's top level.
    pub fn top_of(code: &Code) -> Self {
        Self { file: code.identity, start: u32::MAX.into(), is_explored: false }
    }

    pub(super) fn explored(self) -> Self {
        Self { is_explored: true, ..self }
    }

    pub fn plain(self) -> Self {
        Self { is_explored: false, ..self }
    }
}

/// `None` is the top level.
pub type Entry = Option<Definition>;

/// What the values in the arena borrow, and what must be dropped after them.
#[derive(Default)]
pub struct Kept {
    pub(super) codes: Arena<Arc<Code>>,
    pub(super) paths: Arena<ModulePath>,
}

/// What running a file found out about its entry points.
#[derive(Default)]
pub struct Coverage {
    /// Each entry point that ran, with what it reached for the first time.
    pub entries: Vec<(Entry, Vec<Definition>)>,
    pub exhausted: Vec<Location>,
    pub guarded: Guarded,
    /// Whether the file is part of a package, whose users are out of sight.
    pub is_in_package: bool,
    pub(super) reached: FxHashSet<Definition>,
    explored: FxHashSet<Definition>,
    pub spent: i64,
}

impl Coverage {
    /// A script's own calls show how its builders are used.
    pub(super) fn may_explore(&mut self, builder: Definition) -> bool {
        let is_own_entry = || self.entries.iter().rev().any(|(entry, _)| *entry == Some(builder));
        self.spent < FILE_BUDGET / 2 && (self.is_in_package || is_own_entry()) && self.explored.insert(builder)
    }
}

/// Runs all of a file's entry points. The library's state is made anew for each heap, and handed back after it.
pub fn run_file<L: Library>(
    code: &Code,
    loader: &dyn Loader,
    start: impl for<'a> Fn(&Heap<'a, L>) -> L::State<'a>,
    mut finish: impl for<'a> FnMut(L::State<'a>),
) -> Coverage {
    let folder = code.file.path.parent().and_then(|folder| folder.parent().zip(folder.file_name()?.to_str()));
    let package = folder.and_then(|(parent, name)| loader.child(parent, name));
    let is_in_package = package.is_some_and(|package| package.file.is_some() && package.folder.is_some());
    let mut coverage = Coverage { is_in_package, ..Coverage::default() };
    loop {
        let (arena, kept) = (Bump::with_capacity(1 << 16), Kept::default());
        let heap = Heap::new(&arena);
        let (main, library) = (Module::new(code, &heap), start(&heap));
        let mut machine = Machine::<L>::new(heap, library, main, loader, &kept);
        let is_done = machine.run_entries(&mut coverage);
        coverage.guarded.absorb(machine.guards.guarded);
        finish(machine.library);
        if is_done {
            return coverage;
        }
    }
}

impl<'a, L: Library> Machine<'a, L> {
    /// Returns false if it stopped early for a fresh heap.
    fn run_entries(&mut self, coverage: &mut Coverage) -> bool {
        self.muted = u32::from(!coverage.entries.is_empty());
        self.run_entry(None, coverage, |this| this.run_body(&this.main.code.body));
        self.muted = 0;
        let marks = self.module_member(self.main, "pytestmark".into());
        self.apply_marks(Spot::of_block(&self.main.code.body), marks);
        self.forget_changed_globals();
        let limit = ARENA_REFRESH + 4 * self.heap.arena.allocated_bytes();
        // Callers go before what they call, so that little runs twice: first what the file never names, from the end.
        let mut waiting = mem::take(&mut self.defined);
        let unnamed = self.main.code.unread_globals();
        waiting.sort_by_key(|definition| matches!(definition, Value::Function(f) if unnamed.contains(&f.def.name)));
        let classes: Vec<_> = waiting
            .iter()
            .copied()
            .filter(|it| matches!(it, Value::Class(class) if !class.ancestors.is_empty()))
            .collect();
        while let Some(definition) = self.put_off.pop().map(Value::Function).or_else(|| waiting.pop()) {
            if self.heap.arena.allocated_bytes() > limit {
                return false;
            }
            self.undoing(|this| this.run_definition(definition, &classes, coverage));
        }
        true
    }

    pub(super) fn run_entry(&mut self, entry: Entry, coverage: &mut Coverage, run: impl FnOnce(&mut Self)) {
        let length = STEPS_A_NODE * self.main.code.forms.size as i64;
        let left = if entry.is_none() { ENTRY_BUDGET } else { FILE_BUDGET - coverage.spent };
        let budget = (left + length).clamp(LEAST_BUDGET, ENTRY_BUDGET + length);
        (*self.fuel.get_mut(), self.last_progress) = (budget, (L::progress(self), budget));
        self.sides.begin_entry(L::progress(self), entry.is_some_and(|entry| entry.is_explored));
        (self.guards.is_top_level, self.guards.is_script) = (entry.is_none(), !coverage.is_in_package);
        L::begin_entry(self, entry);
        run(self);
        self.raising = None;
        L::end_entry(self);
        coverage.spent += budget - self.fuel.get();
        let exhausted = self.exhausted.take();
        let reached: Vec<_> = self.reached.drain().collect();
        if self.sides.is_exploring {
            // Its guesses show nothing of how the others are called.
            coverage.entries.push((entry, Vec::new()));
            self.defined.clear();
        } else if self.muted == 0 {
            coverage.exhausted.extend(exhausted.map(Place::location));
            coverage.reached.extend(&reached);
            coverage.entries.push((entry, reached));
        }
    }
}
