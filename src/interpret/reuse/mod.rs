//! Reuses what a call has done, for a later call whose arguments are alike.
//!
//! A call's *description* is all that it can read: its arguments, what they hold, and the circumstances. A *summary*
//! is a copy of all that it made and wrote. A later call with the same description gets a new copy, tied to its own
//! arguments, and is charged the same steps. So its layers are fresh, its graph is true, and the rest of the run cannot
//! tell. Whatever cannot be described or copied makes the call run as usual.

mod copying;
mod describing;
mod names;
mod shared;
mod trail;

use rustc_hash::{FxHashMap, FxHashSet};

pub use copying::Copier;
pub use describing::{Description, Part, address};
pub(super) use shared::SharedState;
use trail::{Before, Course, Trail};

use super::arguments::Args;
use super::heap::{Mark, Numbering};
use super::library::Library;
use super::machine::Machine;
use super::unseen::TRIAL_STEPS;
use super::value::{Function, Value};
use crate::source::Word;
use describing::Inputs;
use names::{NameLog, Naming};

/// A shorter call is as quick to run as to describe.
const LEAST_STEPS: i64 = 60;
/// What a function may cost in summaries before one has to pay off, and the share of its steps that it may cost after.
pub(super) const FIRST_CREDIT: i64 = 4000;
const STEPS_A_CREDIT: i64 = 16;
const SUMMARIES_A_DESCRIPTION: usize = 8;

/// When calls are summarised. The findings are the same in each case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Never,
    WhereItPays,
    Always,
}

/// What the library adds to descriptions and copies.
pub trait Reusable: Copy + 'static {
    /// Whatever of the library's has an identity, whether or not it is a value.
    type Part<'a>: Copy;
    /// How many things it has made.
    type Tally: Copy;

    /// Hashes the object's kind. If it is a constant or shared, this hashes which one it is too, and returns true.
    fn hash_if_fixed(object: Self::Object<'_>, hasher: &mut rustc_hash::FxHasher) -> bool
    where
        Self: Library;
    fn describe<'a>(description: &mut Description<'_, 'a, Self>, object: Self::Object<'a>)
    where
        Self: Library;
    /// Whatever a call may read of the library's state, but for its slots.
    fn describe_circumstances(description: &mut Description<'_, '_, Self>)
    where
        Self: Library;
    fn copy<'a>(copier: &mut Copier<'_, 'a, Self>, object: Self::Object<'a>) -> Option<Self::Object<'a>>
    where
        Self: Library;
    /// Gives a copy the contents that may lead back to it.
    fn fill<'a>(copier: &mut Copier<'_, 'a, Self>, copy: Self::Part<'a>, original: Self::Part<'a>) -> Option<()>
    where
        Self: Library;
    /// Whether calling it may read the strings among its arguments. One that is given as `name=` is only checked for signs.
    fn reads_spellings(callee: Self::Object<'_>) -> bool
    where
        Self: Library;
    /// The flags that change past the journal.
    fn flags(part: Self::Part<'_>) -> u8;
    fn set_flags(part: Self::Part<'_>, flags: u8);
    fn tally(m: &Machine<'_, Self>) -> Self::Tally
    where
        Self: Library;
    /// Counts what was made between two tallies as made again.
    fn count_again(m: &mut Machine<'_, Self>, span: [Self::Tally; 2])
    where
        Self: Library;
}

struct Summary<'a, L: Library> {
    /// The numbers of the parts that it was handed, by their addresses.
    numbers: FxHashMap<usize, usize>,
    /// Whatever is younger was made by the call.
    mark: Mark,
    result: Value<'a, L>,
    /// The attributes that it added, by the numbers of their owners. Their slots are numbered after those it was handed.
    added: Vec<(usize, Word)>,
    /// By the numbers of the slots. A slot's later writes have no value of their own.
    writes: Vec<(usize, Option<Value<'a, L>>)>,
    flags: Vec<(usize, u8)>,
    tallies: [L::Tally; 2],
    course: Course,
    naming: Naming<'a>,
}

pub struct Summaries<'a, L: Library> {
    reuse: Reuse,
    /// By the hashes of the descriptions.
    met: FxHashSet<u64>,
    known: FxHashMap<u64, Vec<Summary<'a, L>>>,
    pub(super) trail: Trail,
    names: NameLog<'a>,
    /// The steps that were charged and not taken.
    pub(super) spared: i64,
}

impl<'a, L: Library> Machine<'a, L> {
    /// Says that something has happened which no summary can bring about again.
    pub fn note_one_off(&self) {
        self.summaries.trail.one_offs.update(|count| count.wrapping_add(1));
    }

    /// Says that something was found. Each entry point must find it for itself.
    pub fn note_finding(&mut self) {
        self.summaries.trail.findings = self.summaries.trail.findings.wrapping_add(1);
    }

    /// Does what `run` does, which is to call the function. Nothing has been made or written since the mark.
    pub(super) fn run_or_reuse(
        &mut self,
        function: &'a Function<'a, L>,
        args: Args<'a, L>,
        mark: Mark,
        run: impl FnOnce(&mut Self) -> Option<Value<'a, L>>,
    ) -> Option<Value<'a, L>> {
        let (fuel, inputs) = (self.fuel.get(), self.is_worth_describing(function).then(|| self.inputs(function, args)));
        // Most descriptions never come again, so the first of each is only noted.
        let is_wanted =
            |inputs: &Inputs<'a, L>| !self.summaries.met.insert(inputs.key) || self.summaries.reuse == Reuse::Always;
        let Some(inputs) = inputs.flatten().filter(is_wanted) else {
            let result = run(self);
            let steps = fuel - self.fuel.get();
            function.last_steps.set(steps);
            function.credit.update(|credit| credit + steps / STEPS_A_CREDIT);
            return result;
        };
        let mut known = self.summaries.known.remove(&inputs.key).unwrap_or_default();
        let fitting = known.iter().find(|it| it.naming.fits(&inputs.names) && self.may_repeat(&it.course));
        let key = inputs.key;
        let result = if let Some(result) = fitting.and_then(|summary| self.reenact(summary, function, &inputs)) {
            function.credit.update(|credit| credit + fuel - self.fuel.get());
            Some(result)
        } else {
            let before = self.begin_trail();
            let result = run(self);
            function.last_steps.set(fuel - self.fuel.get());
            self.heap.keep_young(mark);
            known.truncate(SUMMARIES_A_DESCRIPTION - 1);
            known.splice(..0, self.summarise(function, inputs, mark, &before, result));
            self.end_trail();
            result
        };
        self.summaries.known.insert(key, known);
        result
    }

    fn is_worth_describing(&self, function: &Function<'a, L>) -> bool {
        let is_wanted = match self.summaries.reuse {
            Reuse::Never => false,
            Reuse::WhereItPays => function.last_steps.get() >= LEAST_STEPS && function.credit.get() > 0,
            Reuse::Always => true,
        };
        is_wanted && self.heap.shared.is_known() && !self.frames.is_empty() && !function.def.is_generator
    }

    /// Whether so many steps can be taken without meeting the budget.
    pub(super) fn can_afford(&self, steps: i64) -> bool {
        self.fuel.get() - steps > if self.speculating { 0 } else { TRIAL_STEPS }
    }

    fn summarise(
        &mut self,
        function: &'a Function<'a, L>,
        inputs: Inputs<'a, L>,
        mark: Mark,
        before: &Before<L>,
        result: Option<Value<'a, L>>,
    ) -> Option<Summary<'a, L>> {
        let (tally, course) = (before.tally, self.course_since(before)?);
        let naming = Naming::of(&inputs.names, &self.summaries.names, before.name_uses);
        let Inputs { numbers, parts, flags, mut slots, owners, .. } = inputs;
        let mut added = Vec::new();
        for (number, (owner, count)) in owners.iter().enumerate() {
            for (name, slot) in owner.named_slots().iter().skip(*count) {
                added.push((number, *name));
                slots.push(slot);
            }
        }
        let slots = Numbering::of(slots);
        let mut copier = Copier::new(self, &numbers, &parts, mark, [tally; 2]);
        let mut is_written = vec![false; slots.0.len()];
        let mut copy = || {
            let written = self.heap.writes_since(mark).iter().filter(|(slot, _)| !slot.born().is_shared());
            let write = |(slot, _): &(&'a _, _)| {
                let number = slots.find(slot)?;
                let is_first = !std::mem::replace(&mut is_written[number], true);
                Some((number, if is_first { Some(copier.value(slot.get())?) } else { None }))
            };
            let writes = written.map(write).collect::<Option<_>>()?;
            Some((writes, copier.value(result?)?, copier.finish()?))
        };
        let copied = copy();
        function.credit.update(|credit| credit - copier.count());
        let (writes, result, joins) = copied?;
        self.joined_from.extend(joins);
        let now = parts.iter().map(|part| part.flags()).enumerate();
        let flags = now.zip(flags).filter(|((_, now), then)| now != then).map(|(now, _)| now).collect();
        Some(Summary { numbers, mark, result, added, writes, flags, tallies: [tally, L::tally(self)], course, naming })
    }

    fn reenact(
        &mut self,
        summary: &Summary<'a, L>,
        function: &'a Function<'a, L>,
        inputs: &Inputs<'a, L>,
    ) -> Option<Value<'a, L>> {
        let tallies = [summary.tallies[0], L::tally(self)];
        let mut copier = Copier::new(self, &summary.numbers, &inputs.parts, summary.mark, tallies);
        copier.renaming = Some((&summary.naming, &inputs.names));
        summary.naming.read_again(&inputs.names, self);
        let values: Vec<_> =
            summary.writes.iter().filter_map(|(_, value)| Some(copier.value((*value)?))).collect::<Option<_>>()?;
        let (result, joins) = (copier.value(summary.result)?, copier.finish()?);
        self.joined_from.extend(joins);
        let added: Vec<_> =
            summary.added.iter().map(|&(owner, name)| self.heap.add_attribute(inputs.owners[owner].0, name)).collect();
        let mut values = values.into_iter();
        for (number, value) in &summary.writes {
            let slot = inputs.slots.get(*number).copied().unwrap_or_else(|| added[number - inputs.slots.len()]);
            self.heap.write(slot, value.and_then(|_| values.next()).unwrap_or(slot.get()));
        }
        summary.flags.iter().for_each(|&(number, flags)| inputs.parts[number].set_flags(flags));
        self.follow_course(&summary.course, function);
        L::count_again(self, summary.tallies);
        Some(result)
    }
}

impl<L: Library> Summaries<'_, L> {
    pub(super) fn new(reuse: Reuse) -> Self {
        Self {
            reuse,
            met: FxHashSet::default(),
            known: FxHashMap::default(),
            trail: Trail::default(),
            names: NameLog::default(),
            spared: 0,
        }
    }
}
