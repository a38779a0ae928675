//! The branches that a builder's defaults skip. Its callers may be out of sight, and may choose any of them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::branches::Truth;
use super::code::ParameterKind;
use super::guards::Spot;
use super::library::Library;
use super::machine::Machine;
use super::value::Function;

/// A builder is looked for among this many of the outermost calls.
const OUTERMOST_CALLS: usize = 6;

#[derive(Default)]
pub struct Sides {
    /// The library's progress when the current entry point began.
    start: u64,
    /// The branches that have run while something was being built.
    run: FxHashSet<Spot>,
    skipped_in_entry: FxHashSet<Spot>,
    /// What was skipped during the calls of each function.
    skipped: FxHashMap<Spot, Vec<Spot>>,
    /// Each skipped branch is worth one further run.
    tried: FxHashSet<Spot>,
    pub is_exploring: bool,
}

impl<L: Library> Function<'_, L> {
    /// Whether a caller can pass more than it must.
    pub(super) fn has_options(&self) -> bool {
        self.def.parameters.iter().any(|it| it.default.is_some() || it.kind == ParameterKind::RestKeywords)
    }
}

impl Sides {
    pub fn begin_entry(&mut self, progress: u64, is_exploring: bool) {
        (self.start, self.is_exploring) = (progress, is_exploring);
        self.skipped_in_entry.clear();
    }
}

impl<'a, L: Library> Machine<'a, L> {
    pub(super) fn note_sides(&mut self, spots: [Option<Spot>; 2], truth: Truth) {
        if self.muted > 0 || self.frames.is_empty() {
            return;
        }
        for (spot, side) in spots.into_iter().zip([true, false]) {
            let Some(spot) = spot else { continue };
            if truth != Ok(!side) {
                if L::progress(self) != self.sides.start {
                    self.sides.run.insert(spot);
                }
            } else if self.sides.skipped_in_entry.insert(spot) && !self.sides.run.contains(&spot) {
                for frame in self.frames.iter().take(OUTERMOST_CALLS) {
                    self.sides.skipped.entry(Spot::of(frame.function.def)).or_default().push(spot);
                }
            }
        }
    }

    /// Whether a run with unknown options may get to a branch that no run has taken.
    pub(super) fn is_worth_exploring(&mut self, function: &Function<'a, L>) -> bool {
        let Sides { run, skipped, tried, .. } = &mut self.sides;
        let skipped = skipped.remove(&Spot::of(function.def)).filter(|_| function.is_builder.get());
        skipped.into_iter().flatten().filter(|spot| !run.contains(spot) && tried.insert(*spot)).count() > 0
    }
}
