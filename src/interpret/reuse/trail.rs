//! What a call leaves in the machine's own records, and what it takes from its place among the other calls.

use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;

use rustc_hash::FxHasher;

use crate::interpret::guards::Spot;
use crate::interpret::library::Library;
use crate::interpret::machine::Machine;
use crate::interpret::value::Function;
use crate::source::Word;

/// The logs are kept only while a call is being summarised.
#[derive(Default)]
pub struct Trail {
    open_calls: u32,
    pub(super) one_offs: Cell<u32>,
    pub(super) findings: u32,
    /// How many entry points have begun.
    pub entries: u32,
    called: Vec<Spot>,
    skipped: Vec<Spot>,
    /// For each call that idleness might have cut off: the fuel when that began, and how much more it could have borne.
    margins: Vec<(i64, i64)>,
}

impl Trail {
    #[inline]
    pub fn is_open(&self) -> bool {
        self.open_calls > 0
    }

    #[inline]
    pub fn note_called(&mut self, function: Spot) {
        self.called.extend((self.open_calls > 0).then_some(function));
    }

    #[inline]
    pub fn note_skipped(&mut self, branch: Spot) {
        self.skipped.extend((self.open_calls > 0).then_some(branch));
    }

    #[inline]
    pub fn note_margin(&mut self, idle_since: i64, margin: i64) {
        self.margins.extend((self.open_calls > 0).then_some((idle_since, margin)));
    }
}

pub(super) struct Before<L: Library> {
    pub tally: L::Tally,
    pub name_uses: usize,
    logged: [usize; 3],
    counters: [u32; 4],
    one_offs: u32,
    findings: u32,
    digest: u64,
    fuel: i64,
    progress: u64,
    idle_since: i64,
}

pub(super) struct Course {
    steps: i64,
    /// How much each has grown.
    counters: [u32; 4],
    raising: Option<Word>,
    /// The entry point in which it has found something.
    finder: Option<u32>,
    /// Sorted. Recursion is cut off by how these stand among the callers.
    called: Vec<Spot>,
    callers: u64,
    skipped: Vec<Spot>,
    /// How many idle steps can come before it, and leave the same calls cut off.
    idle_steps: RangeInclusive<i64>,
    /// The progress and the steps into it at which idleness last began anew.
    last_progress: Option<(u64, i64)>,
}

/// Sorts what was logged since an index, and leaves each of those once.
fn tidied(log: &mut Vec<Spot>, start: usize) -> Vec<Spot> {
    let mut own = log.split_off(start);
    own.sort_unstable();
    own.dedup();
    log.extend(&own);
    own
}

impl<'a, L: Library> Machine<'a, L> {
    fn counters(&mut self) -> [&mut u32; 4] {
        [&mut self.unsure_steps, &mut self.outer_reads, &mut self.guards.consulted, &mut self.guards.exits]
    }

    fn idle_steps(&self) -> i64 {
        self.last_progress.1 - self.fuel.get()
    }

    fn callers_among(&self, called: &[Spot]) -> u64 {
        let mut hasher = FxHasher::default();
        let callers = self.recent_frames().map(|frame| (Spot::of(frame.function.def), frame.forks < self.forks));
        callers.filter(|(function, _)| called.binary_search(function).is_ok()).for_each(|it| it.hash(&mut hasher));
        hasher.finish()
    }

    pub(super) fn begin_trail(&mut self) -> Before<L> {
        self.summaries.trail.open_calls += 1;
        let (counters, trail) = (self.counters().map(|counter| *counter), &self.summaries.trail);
        Before {
            tally: L::tally(self),
            name_uses: self.summaries.names.len(),
            logged: [trail.called.len(), trail.skipped.len(), trail.margins.len()],
            counters,
            one_offs: trail.one_offs.get(),
            findings: trail.findings,
            digest: self.heap.shared.digest,
            fuel: self.fuel.get(),
            progress: L::progress(self),
            idle_since: self.last_progress.1,
        }
    }

    pub(super) fn end_trail(&mut self) {
        let trail = &mut self.summaries.trail;
        trail.open_calls -= 1;
        if !trail.is_open() {
            trail.called.clear();
            trail.skipped.clear();
            trail.margins.clear();
            self.summaries.names.clear();
        }
    }

    /// `None` if the call cannot be repeated.
    pub(super) fn course_since(&mut self, before: &Before<L>) -> Option<Course> {
        let is_repeatable = self.summaries.trail.one_offs.get() == before.one_offs
            && self.heap.shared.is_known()
            && self.heap.shared.digest == before.digest
            && self.can_afford(0);
        is_repeatable.then_some(())?;
        let (counters, trail) = (self.counters().map(|counter| *counter), &mut self.summaries.trail);
        let (called, mut skipped) =
            (tidied(&mut trail.called, before.logged[0]), tidied(&mut trail.skipped, before.logged[1]));
        skipped.retain(|branch| !self.sides.has_run(*branch));
        let (idle, mut least, mut most) = (before.idle_since - before.fuel, i64::MIN, i64::MAX);
        for &(_, margin) in trail.margins[before.logged[2]..].iter().filter(|it| it.0 == before.idle_since) {
            if margin < 0 { least = least.max(idle + margin + 1) } else { most = most.min(idle + margin) }
        }
        let (progress, idle_since) = self.last_progress;
        Some(Course {
            steps: before.fuel - self.fuel.get(),
            counters: std::array::from_fn(|n| counters[n].wrapping_sub(before.counters[n])),
            raising: self.raising,
            finder: (trail.findings != before.findings).then_some(trail.entries),
            callers: self.callers_among(&called),
            called,
            skipped,
            idle_steps: least..=most,
            last_progress: (idle_since != before.idle_since)
                .then(|| (progress.wrapping_sub(before.progress), before.fuel - idle_since)),
        })
    }

    pub(super) fn may_repeat(&self, course: &Course) -> bool {
        course.finder.is_none_or(|entry| entry == self.summaries.trail.entries)
            && course.idle_steps.contains(&self.idle_steps())
            && self.can_afford(course.steps)
            && course.callers == self.callers_among(&course.called)
    }

    pub(super) fn follow_course(&mut self, course: &Course, function: &'a Function<'a, L>) {
        let (idle, since, trail) = (self.idle_steps(), self.last_progress.1, &mut self.summaries.trail);
        course.called.iter().for_each(|function| trail.note_called(*function));
        let (least, most) = course.idle_steps.clone().into_inner();
        (least > i64::MIN).then(|| trail.note_margin(since, least - idle - 1));
        (most < i64::MAX).then(|| trail.note_margin(since, most - idle));
        course.finder.inspect(|_| self.note_finding());
        course.skipped.iter().for_each(|branch| self.note_skipped(*branch, Some(function)));
        if let Some((progress, steps)) = course.last_progress {
            self.last_progress = (L::progress(self).wrapping_add(progress), self.fuel.get() - steps);
        }
        *self.fuel.get_mut() -= course.steps;
        self.summaries.spared += course.steps;
        self.raising = course.raising;
        for (counter, growth) in self.counters().into_iter().zip(course.counters) {
            *counter = counter.wrapping_add(growth);
        }
    }
}
