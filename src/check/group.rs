//! Files that may import each other. They share one cache, which is freed when the last of them is done.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::bearing::Bearings;
use super::guard::guarded;
use super::modules::{Failure, Modules};
use super::runs::Memory;
use super::spreading::{side_by_side, spread};
use super::suppression::Comments;
use super::versions::Choice;
use super::{Checker, Inspect, Outcome, Overlay};
use crate::fix::surroundings::{Neighbours, Surroundings};
use crate::interpret::{Code, Guarded, Liveness};
use crate::keras::facts::{Fact, Survey};
use crate::keras::{Analysis, glimpses_in, settle};
use crate::project::Target;
use crate::rules::{Wanted, diagnose, internal_error, syntax_error, unreadable_file};
use crate::source::{Location, SourceFile};
use crate::version::{Grounds, LATEST};

/// Work on the file with this index.
#[derive(Clone, Copy)]
pub enum Step {
    Load(usize),
    Analyse(usize),
}

/// A file's version, and what became of the file.
pub type Analysed = (Choice, Result<Analysis, Failure>);

pub struct Group<'a> {
    checker: &'a Checker<'a>,
    files: Vec<&'a Target>,
    modules: Modules<'a>,
    bearings: Bearings,
    memory: Option<&'a Memory>,
    /// By the file's index.
    analyses: Mutex<BTreeMap<usize, Analysed>>,
    steps_left: AtomicUsize,
    result: OnceLock<(Outcome, Vec<Comments>)>,
}

impl<'a> Group<'a> {
    pub fn new(
        checker: &'a Checker<'a>,
        overlay: &'a Overlay,
        files: Vec<&'a Target>,
        memory: Option<&'a Memory>,
    ) -> Self {
        let cache = memory.map(|memory| Arc::clone(&memory.cache)).unwrap_or_default();
        Self { memory, ..Self::sharing(checker, Modules::sharing(checker.project, overlay, cache), files) }
    }

    pub fn sharing(checker: &'a Checker<'a>, modules: Modules<'a>, files: Vec<&'a Target>) -> Self {
        Self {
            checker,
            steps_left: AtomicUsize::new(2 * files.len()),
            files,
            modules,
            bearings: Bearings::default(),
            memory: None,
            analyses: Mutex::default(),
            result: OnceLock::new(),
        }
    }

    /// Loading comes first, so that no analysis waits for a file that another is loading.
    pub fn steps(&self) -> impl Iterator<Item = Step> + Send + use<> {
        let indices = 0..self.files.len();
        indices.clone().map(Step::Load).chain(indices.map(Step::Analyse))
    }

    pub fn run(&self, step: Step) {
        match step {
            Step::Load(index) => drop(self.modules.get(&self.files[index].path)),
            Step::Analyse(index) => {
                let analysed = self.analyse(&self.files[index].path);
                self.analyses.lock().unwrap_or_else(PoisonError::into_inner).insert(index, analysed);
            }
        }
        if self.steps_left.fetch_sub(1, Ordering::AcqRel) == 1 {
            let results = std::mem::take(&mut *self.analyses.lock().unwrap_or_else(PoisonError::into_inner));
            self.result.get_or_init(|| self.conclude(results.into_values().collect(), None));
            if self.memory.is_none() {
                self.modules.clear();
            }
        }
    }

    fn analyse(&self, path: &Path) -> Analysed {
        let analysed = match (self.checker.pass_over(path, &self.modules, &self.bearings), self.memory) {
            (Some(analysed), _) => analysed,
            (None, Some(memory)) => return memory.analysis(self.checker, path, &self.modules),
            (None, None) => self.checker.analyse(path, &self.modules, &self.modules, &[]),
        };
        (self.checker.progress)();
        analysed
    }

    pub fn into_result(self) -> Option<(Outcome, Vec<Comments>)> {
        self.result.into_inner()
    }

    /// Old code must not pass in silence.
    fn note_age(&self, target: &Target, choice: &Choice, outcome: &mut Outcome) {
        if choice.version.generation() != LATEST && choice.version.grounds != Grounds::Given {
            let root = self.checker.project.root_of(&target.path).to_owned();
            outcome.old_versions.push(choice.version.clone());
            let evidence = choice.evidence.clone().filter(|_| choice.version.grounds == Grounds::Inferred);
            outcome.inferred.extend(evidence.map(|clue| (root, clue, choice.version.clone())));
        }
    }

    /// There is a result for each file. With a `focus`, only the facts in that file are worded.
    pub fn conclude(&self, results: Vec<Analysed>, focus: Option<&Path>) -> (Outcome, Vec<Comments>) {
        let Some(first) = results.first().map(|(choice, _)| choice.version.clone()) else {
            return Default::default();
        };
        let (mut outcome, mut analyses, mut comments) = (Outcome::default(), Vec::new(), Vec::new());
        let mut codes = Vec::new();
        for (target, (choice, result)) in self.files.iter().zip(results) {
            let keras = &choice.version;
            if let Ok(module) = self.modules.get(&target.path) {
                outcome
                    .diagnostics
                    .extend(module.syntax_errors.iter().map(|error| syntax_error::found(&module.file, error, keras)));
                if result.as_ref().is_ok_and(Analysis::has_run) {
                    codes.push(Arc::clone(module.code()));
                    if module.signs().uses_library {
                        self.note_age(target, &choice, &mut outcome);
                    }
                }
                comments.extend(Comments::of(&module, Some(keras).filter(|_| result.is_ok())));
            }
            match result {
                Ok(analysis) => {
                    outcome.notes.extend(self.notes(target, &analysis));
                    outcome
                        .cut_short
                        .extend(analysis.exhausted.iter().filter(|_| keras.is_migration).map(Location::brief));
                    analyses.push(analysis);
                }
                Err(Failure::Unopened(cause)) => {
                    outcome.failures.push(format!("cannot read {}: {cause}", target.shown.display()))
                }
                Err(Failure::Refused(refusal)) => {
                    outcome.diagnostics.push(unreadable_file::found(top_of(&target.path), &refusal, keras))
                }
                Err(Failure::Panicked(panic)) => {
                    outcome.diagnostics.push(internal_error::found(top_of(&target.path), &panic, keras))
                }
            }
        }
        let find_files = || self.nearby_files();
        let mut survey = Survey::default();
        analyses.iter_mut().for_each(|analysis| survey.absorb(std::mem::take(&mut analysis.survey)));
        outcome.packages.extend(survey.packages.drain());
        let surroundings = Surroundings::new(survey, &find_files);
        let mut facts = guarded(|| {
            let is_wanted = focus.is_some() || analyses.iter().any(Analysis::has_findings);
            let liveness = if is_wanted { self.liveness(&codes, &mut analyses) } else { Liveness::default() };
            outcome.glimpses.extend(focus.into_iter().flat_map(|path| glimpses_in(path, &analyses, &liveness)));
            let mut facts = settle(analyses, &liveness);
            facts.retain(|fact| focus.is_none_or(|path| fact.at.file.path == path));
            facts
        })
        .unwrap_or_else(|panic| {
            outcome.diagnostics.push(internal_error::found(top_of(&self.files[0].path), &panic, &first));
            Vec::new()
        });
        facts.sort_by(|one, other| one.at.file.path.cmp(&other.at.file.path));
        let by_file: Vec<_> = facts.chunk_by(|one, other| one.at.file.path == other.at.file.path).collect();
        let wanted = Wanted { help: self.checker.shows_help, rule: &|rule, file| self.checker.reports(rule, file) };
        let word = |facts: &[Fact]| guarded(|| diagnose(facts, &surroundings, &wanted));
        let failed =
            |fact: &Fact, panic: String| vec![internal_error::found(top_of(&fact.at.file.path), &panic, &first)];
        // Word them one by one, to lose only the fact that a rule cannot bear.
        let singly = |facts: &[Fact]| {
            facts.chunks(1).flat_map(|it| word(it).unwrap_or_else(|panic| failed(&it[0], panic))).collect()
        };
        let worded = side_by_side(&by_file, |facts| word(facts).unwrap_or_else(|_| singly(facts)));
        outcome.diagnostics.extend(worded.into_iter().flatten());
        let concerned: BTreeSet<_> = outcome.diagnostics.iter().map(|diagnostic| &diagnostic.at.file.path).collect();
        let imported = concerned.into_iter().filter(|path| self.checker.targets.find(path).is_none());
        comments.extend(imported.filter_map(|path| Comments::of(&*self.modules.get(path).ok()?, None)));
        (outcome, comments)
    }

    /// What each run saw of the version checks holds for the code of all the files.
    fn liveness(&self, codes: &[Arc<Code>], analyses: &mut [Analysis]) -> Liveness {
        let mut seen = Guarded::default();
        analyses.iter_mut().for_each(|analysis| seen.absorb(std::mem::take(&mut analysis.guarded)));
        Liveness::of(codes, &self.modules, &seen)
    }

    /// The group's files, and those around them that were not asked for. A fix must serve them all.
    fn nearby_files(&self) -> Neighbours {
        // A running kernel gets no fixes, and cannot wait for its whole folder to be read.
        let is_live = |target: &Target| {
            self.modules.get(&target.path).is_ok_and(|it| it.file.notebook().is_some_and(|it| it.is_live))
        };
        let first = self.files.first().filter(|first| !is_live(first));
        let around = first.map(|first| self.checker.project.files_around(&first.path)).unwrap_or_default();
        let others = around.iter().filter(|path| self.checker.targets.find(path).is_none());
        let paths: Vec<_> = self.files.iter().map(|target| &target.path).chain(others).collect();
        let neighbour = |index: usize| self.modules.neighbour(paths[index], index < self.files.len());
        spread(paths.len(), &|index| drop(neighbour(index)));
        Neighbours::new((0..paths.len()).filter_map(neighbour).collect(), spread)
    }

    fn notes(&self, target: &Target, analysis: &Analysis) -> Vec<String> {
        let shown = target.shown.display();
        let mut notes = Vec::new();
        if self.checker.verbose {
            notes.push(format!("{shown}: {}", analysis.version.title()));
            let exhausted = analysis.exhausted.iter();
            notes.extend(exhausted.map(|at| format!("{shown}: the analysis budget ran out at {}", at.brief())));
        }
        if self.checker.inspect.is_some_and(|inspect| inspect != Inspect::Values) {
            notes.push(format!("{shown}: {} steps", analysis.steps));
        }
        let line = |at: &Location| at.file.span(at.range).0.line;
        notes.extend(
            analysis.values.iter().map(|(at, value)| format!("{shown}:{}: {} is {value}", line(at), at.text())),
        );
        notes
    }
}

/// The place for a diagnostic about a whole file, which may have no text to show.
fn top_of(path: &Path) -> Location {
    Location { file: Arc::new(SourceFile::new(path.to_owned(), String::new())), range: Default::default() }
}
