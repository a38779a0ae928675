//! The interpreter's state, and its budget.

use std::cell::Cell;

use ruff_text_size::TextRange;
use rustc_hash::{FxHashMap, FxHashSet};

use super::branches::Exits;
use super::calls::Results;
use super::code::{Code, Expr, FunctionDef};
use super::entries::{Definition, Kept};
use super::exceptions::Catcher;
use super::exploration::Sides;
use super::guards::Guards;
use super::heap::{Attributes, Heap, Slot};
use super::imports::{Loader, Module, ModulePath, Package};
use super::library::Library;
use super::managers::Suspended;
use super::value::{Doubt, Env, Function, Value};
use crate::source::{Location, Word};

/// A stretch of code, cheaper than a [`Location`].
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub code: &'a Code,
    pub range: TextRange,
}

impl<'a> Place<'a> {
    pub fn location(self) -> Location {
        Location { file: self.code.file.clone(), range: self.range }
    }

    /// For quoting. A verdict goes by values, and by the facts in `forms`.
    pub fn text(self) -> &'a str {
        self.code.file.text.get(std::ops::Range::<usize>::from(self.range)).unwrap_or_default()
    }

    /// A part of this place, such as an argument. An empty range leaves it as it is.
    pub fn narrow(self, range: TextRange) -> Self {
        if !range.is_empty() && self.range.contains_range(range) { Self { range, ..self } } else { self }
    }

    pub fn key(self) -> (usize, TextRange) {
        (std::ptr::from_ref(self.code).addr(), self.range)
    }
}

/// How a statement ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Next,
    Return,
    Break,
    Continue,
    Raise,
    /// Every path has left already, and was recorded where it leads.
    Dead,
}

pub struct Frame<'a, L: Library> {
    pub function: &'a Function<'a, L>,
    pub call_site: Place<'a>,
    pub(super) forks: u32,
    pub(super) returns: Exits<'a, L>,
    pub(super) yielded: Option<&'a Slot<'a, L>>,
    /// Whether it is the generator of a `with`, whose block runs where it yields.
    pub(super) is_manager: bool,
    /// How often the installation had been consulted when it began, and whether it has returned an answer.
    pub(super) consulted: u32,
    pub(super) has_answered: bool,
}

pub struct Machine<'a, L: Library> {
    pub heap: Heap<'a, L>,
    pub library: L::State<'a>,
    /// The calls in progress, outermost first.
    pub frames: Vec<Frame<'a, L>>,
    /// The worst doubt among the conditions that lead here.
    pub doubt: Doubt,
    /// How many unknown conditions lead here.
    pub forks: u32,
    /// Above zero while code runs only for its values, as in an import, so that its faults are not this file's.
    pub muted: u32,
    /// The start-up module is the one being linted.
    pub main: &'a Module<'a, L>,

    pub(super) env: &'a Env<'a, L>,
    pub(super) returned: Value<'a, L>,
    /// Breaks and continues of the loops in progress.
    pub(super) loops: Vec<[Exits<'a, L>; 2]>,
    /// Counts the paths that left early, whose conditions cast doubt on the code after them.
    pub(super) early_exits: u32,
    /// The exception on its way up. An empty name is one of unknown type.
    pub(super) raising: Option<Word>,
    pub(super) catchers: Vec<Catcher<'a>>,
    /// Counts the steps that may have raised without the interpreter knowing.
    pub(super) unsure_steps: u32,
    /// Counts the reads of variables that could hold something else in another call.
    pub(super) outer_reads: u32,
    pub(super) speculating: bool,
    /// The expressions of the call or operator that is being applied.
    pub(super) applying: [Option<&'a Expr>; 2],
    /// The depth of calls and expressions together, which the native stack must hold.
    pub(super) depth: u32,
    pub(super) fuel: Cell<i64>,
    /// The library's progress, and the fuel when that last grew.
    pub(super) last_progress: (u64, i64),
    pub(super) exhausted: Cell<Option<Place<'a>>>,
    pub(super) results: Results<'a, L>,

    pub(super) loader: &'a dyn Loader,
    pub(super) kept: &'a Kept,
    pub(super) packages: FxHashMap<&'a ModulePath, &'a Package<'a, L>>,
    pub(super) import_depth: u32,
    pub(super) environment: &'a Slot<'a, L>,

    /// What the current entry point has called or instantiated.
    pub(super) reached: FxHashSet<Definition>,
    /// The functions and classes that the linted file has defined, as possible entry points.
    pub(super) defined: Vec<Value<'a, L>>,
    /// Its functions that were called and not followed.
    pub(super) put_off: Vec<&'a Function<'a, L>>,
    pub(super) known_definitions: FxHashSet<*const FunctionDef>,
    /// Its pytest fixtures, which may run before any test.
    pub(super) preparations: Vec<Value<'a, L>>,
    /// The functions that unknown code holds, and that change variables around them.
    pub(super) escaped: Vec<&'a Function<'a, L>>,
    pub(super) guards: Guards,
    pub(super) sides: Sides,
    pub(super) suspended: Vec<Suspended<'a, L>>,
    /// The contents of each container that stands for either of two others, with theirs.
    pub(super) joined_from: FxHashMap<*const Slot<'a, L>, [&'a Slot<'a, L>; 2]>,
    /// What has been assigned to attributes of unknown objects.
    pub(super) stray_writes: &'a Attributes<'a, L>,
}

impl<'a, L: Library> Machine<'a, L> {
    pub(super) fn new(
        heap: Heap<'a, L>,
        library: L::State<'a>,
        main: &'a Module<'a, L>,
        loader: &'a dyn Loader,
        kept: &'a Kept,
    ) -> Self {
        Self {
            env: main.env(&heap),
            environment: heap.alloc(heap.slot(Value::Entries(&[], false))),
            packages: FxHashMap::default(),
            stray_writes: heap.alloc(heap.attributes()),
            heap,
            library,
            main,
            loader,
            kept,
            frames: Vec::new(),
            doubt: Doubt::None,
            forks: 0,
            muted: 0,
            returned: Value::None,
            loops: Vec::new(),
            early_exits: 0,
            raising: None,
            catchers: Vec::new(),
            unsure_steps: 0,
            outer_reads: 0,
            speculating: false,
            applying: [None; 2],
            depth: 0,
            fuel: Cell::new(0),
            last_progress: (0, 0),
            exhausted: Cell::new(None),
            results: Results::default(),
            import_depth: 0,
            reached: FxHashSet::default(),
            defined: Vec::new(),
            put_off: Vec::new(),
            known_definitions: FxHashSet::default(),
            preparations: Vec::new(),
            escaped: Vec::new(),
            guards: Guards::default(),
            sides: Sides::default(),
            suspended: Vec::new(),
            joined_from: FxHashMap::default(),
        }
    }

    pub(super) fn place(&self, range: TextRange) -> Place<'a> {
        Place { code: self.env.module.code, range }
    }

    /// Charges for work that is not one of the interpreter's own steps.
    pub fn spend(&self, steps: usize) {
        self.fuel.set(self.fuel.get() - steps as i64);
    }

    /// Whether the budget allows following something at the given place.
    pub fn can_follow(&self, at: Place<'a>) -> bool {
        if self.loader.is_cancelled() {
            self.fuel.set(self.fuel.get().min(0));
        }
        // About as many calls as Python itself allows.
        const DEEPEST: u32 = 8000;
        let allowed = self.fuel.get() > 0 && self.depth < DEEPEST;
        if !allowed {
            self.exhausted.set(self.exhausted.get().or(Some(at)));
        }
        allowed
    }

    /// Runs something that the library drives, such as a layer's `call`, if the budget allows it.
    pub fn nested(&mut self, at: Place<'a>, run: impl FnOnce(&mut Self) -> Value<'a, L>) -> Value<'a, L> {
        if !self.can_follow(at) {
            return Value::LOST;
        }
        self.spend(1);
        self.depth += 4;
        let result = run(self);
        self.depth -= 4;
        result
    }

    /// Runs something with at least the given doubt on whatever it finds.
    pub fn doubting<T>(&mut self, doubt: Doubt, run: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.doubt;
        self.doubt = before.max(doubt);
        let result = run(self);
        self.doubt = before;
        result
    }

    /// Runs something only for its result: its writes are undone, and its faults and exceptions are dropped.
    pub fn speculate<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let (raising, was_speculating) = (self.raising, self.speculating);
        (self.speculating, self.muted) = (true, self.muted + 1);
        let result = self.without_writes(run);
        (self.speculating, self.muted, self.raising) = (was_speculating, self.muted - 1, raising);
        result
    }

    pub fn without_writes<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.heap.mark();
        let result = run(self);
        self.heap.keep_young(mark);
        self.heap.undo(mark);
        result
    }

    pub fn is_raising(&self) -> bool {
        self.raising.is_some()
    }

    /// Whether a value that was just read could be another in the next call, so that no result may be reused.
    pub fn note_outer_read(&mut self) {
        self.outer_reads = self.outer_reads.wrapping_add(1);
    }
}
