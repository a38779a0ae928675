//! The driver: takes files through reading, analysis and the rules, on every core.

mod analysing;
pub mod baseline;
mod bearing;
mod call;
mod fixing;
mod group;
mod guard;
mod idioms;
mod imports;
mod modules;
mod runs;
mod signs;
mod spreading;
mod summary;
mod suppression;
mod survey;
mod version_words;
mod versions;
mod workspace;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::diagnostic::{Diagnostic, Fix, Severity};
use crate::keras::facts::Glimpse;
use crate::project::{Clue, Project, Targets, folder_of};
use crate::rules::outdated_keras;
use crate::source::{Location, SourceFile};
use crate::version::{KerasVersion, LATEST};
use group::Group;
use runs::Memory;
use suppression::Comments;

pub use call::Call;
pub use fixing::{Change, Fixed, Rewrite};
pub use guard::{STACK_SIZE, guarded, quieten_panics};
pub use suppression::silencing;
pub use workspace::{View, Workspace};

/// Contents that stand in for the disk's: standard input, and files between the passes of `--fix`.
pub type Overlay = BTreeMap<PathBuf, Vec<u8>>;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Inspect {
    Steps,
    /// What each assignment to a variable was inferred to give.
    Values,
    /// The steps, where no call's result is reused.
    NoReuse,
}

pub struct Checker<'a> {
    pub project: &'a Project,
    pub targets: &'a Targets,
    pub verbose: bool,
    /// Otherwise a diagnostic's help may be left unwritten.
    pub shows_help: bool,
    pub inspect: Option<Inspect>,
    /// Called after each analysis of a file.
    pub progress: &'a (dyn Fn() + Sync),
    pub surveys: Arc<versions::Surveys>,
}

#[derive(Default)]
pub struct Outcome {
    /// In the order of their places, each once.
    pub diagnostics: Vec<Diagnostic>,
    /// Those that a baseline holds.
    pub hidden: Vec<Diagnostic>,
    /// A sentence for each file that could not be opened.
    pub failures: Vec<String>,
    /// What `--verbose` and `--inspect` say.
    pub notes: Vec<String>,
    /// For each file that uses a Keras before 3, and is not told to.
    pub old_versions: Vec<Arc<KerasVersion>>,
    /// In a migration: the packages that are built on Keras, and the places where the budget ran out.
    pub packages: BTreeSet<String>,
    pub cut_short: Vec<String>,
    /// For an editor, of the file that it asks about.
    glimpses: Vec<Glimpse>,
    /// For those whose version was inferred: the project, the evidence and the version.
    inferred: Vec<(PathBuf, Clue, Arc<KerasVersion>)>,
}

impl Checker<'_> {
    pub fn check(&self, overlay: &Overlay) -> Outcome {
        self.check_with(overlay, None)
    }

    fn check_with(&self, overlay: &Overlay, memory: Option<&Memory>) -> Outcome {
        let groups = self.project.groups(&self.targets.files);
        let groups: Vec<_> = groups.into_iter().map(|files| Group::new(self, overlay, files, memory)).collect();
        // One queue, taken in order: no core waits for a group to end, and few groups are in memory at once.
        let steps = groups.iter().flat_map(|group| group.steps().map(move |step| (group, step)));
        static POOL: guard::Pool = guard::pool();
        match (self.targets.files.len() > 1).then(|| POOL.as_ref()).flatten() {
            Some(pool) => pool.install(|| steps.par_bridge().for_each(|(group, step)| group.run(step))),
            None => steps.for_each(|(group, step)| group.run(step)),
        }
        self.gathered(groups.into_iter().filter_map(Group::into_result), overlay)
    }

    /// Puts the results of groups together, and leaves out what the user does not want to hear of.
    fn gathered(&self, parts: impl IntoIterator<Item = (Outcome, Vec<Comments>)>, overlay: &Overlay) -> Outcome {
        let (mut outcome, mut comments) = (Outcome::default(), Vec::new());
        for (part, its_comments) in parts {
            outcome.glimpses.extend(part.glimpses);
            outcome.diagnostics.extend(part.diagnostics);
            outcome.failures.extend(part.failures);
            outcome.notes.extend(part.notes);
            outcome.old_versions.extend(part.old_versions);
            outcome.packages.extend(part.packages);
            outcome.cut_short.extend(part.cut_short);
            outcome.inferred.extend(part.inferred);
            comments.extend(its_comments);
        }
        outcome.diagnostics.extend(outdated(&mut outcome.inferred, overlay));
        suppression::apply(self, &comments, &mut outcome.diagnostics);
        outcome.diagnostics.retain(|diagnostic| self.reports(diagnostic.rule, &diagnostic.at.file.path));
        // The author has seen that cell fail, and kept it.
        let shown = outcome.diagnostics.iter_mut().filter(|it| it.at.file.has_traceback(it.at.range.start()));
        shown.for_each(|diagnostic| diagnostic.severity = Severity::Warning);
        outcome.diagnostics.sort_by(|a, b| (identity(a), Reverse(a.severity)).cmp(&(identity(b), Reverse(b.severity))));
        outcome.diagnostics.dedup_by(|a, b| identity(a) == identity(b));
        baseline::apply(self, &mut outcome);
        outcome
    }

    /// Whether this diagnostic makes the run fail.
    pub fn fails(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.severity == Severity::Error
            || self.project.settings(folder_of(&diagnostic.at.file.path)).is_ok_and(|settings| settings.strict)
    }

    /// Whether `--fix` would repair it.
    pub fn can_fix(&self, diagnostic: &Diagnostic) -> bool {
        let settings = || self.project.settings(folder_of(&diagnostic.at.file.path));
        let is_allowed = |fix: &Fix| fix.is_safe || settings().is_ok_and(|settings| settings.unsafe_fixes);
        diagnostic.fix.as_ref().is_some_and(|fix| is_allowed(fix) && self.may_edit(fix))
    }

    /// Only the files that were asked for are edited.
    pub fn may_edit(&self, fix: &Fix) -> bool {
        fix.edits.iter().all(|it| self.targets.find(&it.at.file.path).is_some())
    }

    /// The pins that keep the files on an earlier Keras.
    pub fn old_pins(&self) -> BTreeSet<String> {
        let pinned = self.targets.files.iter().filter_map(|file| self.project.pins(folder_of(&file.path)).version);
        pinned.filter(|version| version.generation() != LATEST).map(|version| version.title()).collect()
    }

    /// A path as the user wrote it, or else from the working folder.
    pub fn shown(&self, path: &Path) -> PathBuf {
        self.targets.find(path).map_or_else(|| self.project.relative(path), |target| target.shown.clone())
    }

    fn reports(&self, rule: &str, file: &Path) -> bool {
        // `select` does not hide that a file went unchecked.
        let is_wanted = |settings: &crate::project::Settings| {
            (settings.selects(rule) || crate::rules::means_unchecked(rule)) && !settings.ignores(rule, file)
        };
        self.project.settings(folder_of(file)).map_or(true, |settings| is_wanted(&settings))
    }
}

/// One warning for each project, at the evidence that the most files rest on.
fn outdated(inferred: &mut [(PathBuf, Clue, Arc<KerasVersion>)], overlay: &Overlay) -> Vec<Diagnostic> {
    inferred.sort_by(|a, b| (&a.0, &a.1.file).cmp(&(&b.0, &b.1.file)));
    let warning = |project: &[(PathBuf, Clue, Arc<KerasVersion>)]| {
        let (_, clue, keras) =
            project.chunk_by(|a, b| a.1.file == b.1.file).rev().max_by_key(|alike| alike.len())?.first()?;
        let file = SourceFile::from_bytes(clue.file.clone(), modules::read(&clue.file, overlay).ok()?).ok()?;
        // A fix may have changed the file since.
        let range = Some(clue.range).filter(|range| file.text.get(std::ops::Range::<usize>::from(*range)).is_some());
        Some(outdated_keras::found(Location { file: Arc::new(file), range: range.unwrap_or_default() }, keras))
    };
    inferred.chunk_by(|a, b| a.0 == b.0).filter_map(warning).collect()
}

fn identity(diagnostic: &Diagnostic) -> impl Ord {
    let Diagnostic { at, rule, .. } = diagnostic;
    (&at.file.path, at.range.start(), Reverse(at.range.end()), *rule)
}
