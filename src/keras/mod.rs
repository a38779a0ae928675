//! What Keras, TensorFlow and NumPy do on each version, and the facts recorded on the way.

pub mod api;
pub mod catalog;
pub mod facts;
pub mod model;
mod settle;
pub mod shape;
pub mod summary;
pub mod values;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::interpret::{self, Code, Entry, Loader};
use crate::keras::facts::{Fact, Watchers};
use crate::source::Location;
use crate::version::KerasVersion;
use facts::{Glimpse, Seen, SeenCall, Survey};
use model::{Finding, State};
use values::Keras;

pub use settle::{glimpses_in, settle};

/// What is kept of the values, beside the facts.
#[derive(Clone, Copy)]
pub struct Keeping<'a> {
    /// What each assignment in the file itself gave.
    pub values: bool,
    /// What calls on plain values gave, for the next such call.
    pub results: bool,
    /// The files of which an editor shows glimpses.
    pub watched: &'a [PathBuf],
}

/// The outcome of running one file's entry points.
#[derive(Clone)]
pub struct Analysis {
    /// As the file's own code has left it, which may choose a backend.
    pub version: Arc<KerasVersion>,
    /// Where the step budget ran out.
    pub exhausted: Vec<Location>,
    pub steps: i64,
    /// What each assignment to a variable gave, each time that it ran, if that was asked for.
    pub values: Vec<(Location, Seen)>,
    glimpses: Vec<(Entry, Glimpse)>,
    findings: Vec<Finding>,
    other_uses: Vec<(Location, SeenCall)>,
    written: Vec<facts::Written>,
    pub survey: Survey,
    entries: Vec<(Entry, Vec<interpret::Definition>)>,
    /// Stands for the file's top level.
    top: Option<interpret::Definition>,
    is_in_package: bool,
    /// What its runs showed of the code behind version checks.
    pub guarded: interpret::Guarded,
}

impl Analysis {
    /// For a file that is not run.
    pub fn of_nothing(version: Arc<KerasVersion>) -> Self {
        let (exhausted, steps, values, glimpses, findings, other_uses) = Default::default();
        let (written, survey, entries, top, is_in_package, guarded) = Default::default();
        Self {
            version,
            exhausted,
            steps,
            values,
            glimpses,
            findings,
            other_uses,
            written,
            survey,
            entries,
            top,
            is_in_package,
            guarded,
        }
    }

    pub fn has_run(&self) -> bool {
        self.top.is_some()
    }

    pub fn has_findings(&self) -> bool {
        !self.findings.is_empty()
    }

    fn errors(&self) -> impl Iterator<Item = &Fact> {
        self.findings.iter().map(|finding| &finding.fact).filter(|fact| {
            fact.is_proven && fact.kind.fails() && !matches!(fact.kind, facts::FactKind::LoadedElsewhere(_))
        })
    }

    pub fn has_findings_in(&self, path: &Path) -> bool {
        self.findings.iter().any(|finding| finding.fact.at.file.path == path)
    }

    /// Whether it has a finding or a glimpse in a file.
    pub fn speaks_of(&self, path: &Path) -> bool {
        self.has_findings_in(path) || self.glimpses.iter().any(|(_, glimpse)| glimpse.at.file.path == path)
    }

    pub fn writes_files(&self) -> bool {
        !self.written.is_empty()
    }

    pub fn error_count(&self) -> usize {
        self.errors().count()
    }

    /// Leaves proven only what fails on another version too.
    pub fn confirm_by(&mut self, other: &Self) {
        let places: FxHashSet<_> = other.errors().map(|fact| (&fact.at.file.path, fact.at.range)).collect();
        self.doubt(|at| !places.contains(&(&at.file.path, at.range)));
    }

    /// Makes warnings of the errors at some places.
    pub fn doubt(&mut self, is_doubtful: impl Fn(&Location) -> bool) {
        for Finding { fact, entries, .. } in &mut self.findings {
            if fact.kind.fails() && is_doubtful(&fact.at) {
                entries.iter_mut().for_each(|(_, is_proven)| *is_proven = false);
            }
        }
    }
}

/// Runs a file. It needs a stack of 64 MB.
pub fn analyse(
    code: &Arc<Code>,
    loader: &dyn Loader,
    keras: &Arc<KerasVersion>,
    watchers: &'static Watchers,
    keeping: Keeping,
) -> Analysis {
    let mut glimpses = Vec::new();
    let (mut findings, mut other_uses, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let (mut survey, mut written, mut version) = (Survey::default(), Vec::new(), None);
    let coverage = interpret::run_file::<Keras>(
        code,
        loader,
        |heap| {
            let mut state = State::new(heap, keras.clone(), watchers);
            state.record.values = keeping.values.then(Vec::new);
            state.reuses_results = keeping.results;
            state.record.glimpses.watched = keeping.watched.to_vec();
            state
        },
        |state| {
            values.extend(state.record.values.into_iter().flatten());
            glimpses.extend(state.record.glimpses.taken.into_iter().map(|((entry, _), glimpse)| (entry, glimpse)));
            findings.extend(state.record.findings);
            other_uses.extend(state.record.other_uses);
            survey.absorb(state.record.survey);
            written.extend(state.record.written);
            version.get_or_insert(state.version);
        },
    );
    Analysis {
        version: version.unwrap_or_else(|| keras.clone()),
        exhausted: coverage.exhausted,
        steps: coverage.spent,
        values,
        glimpses,
        findings,
        other_uses,
        written,
        survey,
        entries: coverage.entries,
        top: Some(interpret::Definition::top_of(code)),
        is_in_package: coverage.is_in_package,
        guarded: coverage.guarded,
    }
}
