//! A project that is being edited. It keeps each file's analysis until something that this read changes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::group::Group;
use super::guard::guarded;
use super::modules::{Cache, Modules};
use super::runs::Run;
use super::versions::Surveys;
use super::{Checker, Overlay, Rewrite};
use crate::diagnostic::Diagnostic;
use crate::keras::facts::Glimpse;
use crate::keras::summary::{ModelSummary, summarise};
use crate::project::{Flags, Project, Target, Targets, folder_of};
use crate::source::SourceFile;

/// So many steps take about as long as a key press.
const QUICK: i64 = 100_000;

pub struct Workspace {
    roots: Vec<PathBuf>,
    flags: Flags,
    project: Project,
    surveys: Arc<Surveys>,
    cache: Arc<Cache>,
    /// The files that are open.
    overlay: Overlay,
    runs: BTreeMap<PathBuf, Run>,
    /// For each open file, those that may import it. They are looked for once it has been analysed itself.
    peers: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// The stale files that had something to say of an open one, with the steps that each took.
    awaited: BTreeMap<PathBuf, i64>,
}

/// All that is known of one open file.
#[derive(Default)]
pub struct View {
    /// `None` if it cannot be read as text.
    pub file: Option<Arc<SourceFile>>,
    pub diagnostics: Vec<Diagnostic>,
    pub glimpses: Vec<Glimpse>,
}

fn project_at(roots: &[PathBuf], flags: &Flags) -> Result<Project, String> {
    let mut project = Project::new(roots, flags.clone())?;
    project.working_folder = roots.first().cloned().unwrap_or(project.working_folder);
    Ok(project)
}

impl Workspace {
    /// `roots` are the editor's folders.
    pub fn new(roots: Vec<PathBuf>, flags: Flags) -> Result<Self, String> {
        let (surveys, cache, overlay, runs, peers, awaited) = Default::default();
        Ok(Self { project: project_at(&roots, &flags)?, roots, flags, surveys, cache, overlay, runs, peers, awaited })
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// An open file has these contents now. `None` closes it.
    pub fn edit(&mut self, path: &Path, contents: Option<Vec<u8>>) {
        match contents {
            Some(bytes) => drop(self.overlay.insert(path.to_owned(), bytes)),
            None => drop((self.overlay.remove(path), self.peers.remove(path))),
        }
        // Not every editor tells of changes to settings and pins, and reading them again costs little.
        self.renew_project();
        self.forget_readers(path);
        if self.overlay.is_empty() {
            self.forget_all();
        }
    }

    /// A file has changed on disk. With `is_code` it is a script or a notebook that was there before, and still is.
    pub fn note_saved(&mut self, path: &Path, is_code: bool) {
        if !is_code {
            self.forget_all();
        } else if !self.overlay.contains_key(path) {
            self.forget_readers(path);
        }
        self.renew_project();
        // The code of the whole project may decide the version.
        self.surveys = Arc::default();
        let is_outdated = |(path, run): (&PathBuf, &Run)| {
            self.overlay.contains_key(path) && self.version_of(path) != run.analysed.0.version.title()
        };
        if self.runs.iter().any(is_outdated) {
            self.runs.clear();
        }
    }

    fn renew_project(&mut self) {
        if let Ok(project) = project_at(&self.roots, &self.flags) {
            self.project = project;
        }
    }

    fn forget_all(&mut self) {
        (self.surveys, self.cache, self.runs, self.peers, self.awaited) = Default::default();
    }

    fn forget_readers(&mut self, path: &Path) {
        self.cache.forget(path);
        for (reader, run) in self.runs.extract_if(.., |_, run| run.reads.contains(path)) {
            let analysis = run.analysed.1.ok().filter(|analysis| analysis.speaks_of(path));
            self.awaited.extend(analysis.map(|analysis| (reader, analysis.steps)));
        }
    }

    fn checking<T>(&self, files: Vec<PathBuf>, work: impl FnOnce(&Checker, Modules) -> T) -> T {
        let files = files.into_iter().map(|path| Target { shown: self.project.relative(&path), path }).collect();
        let (project, targets) = (&self.project, &Targets { files, failures: Vec::new() });
        let surveys = Arc::clone(&self.surveys);
        let checker =
            Checker { project, targets, verbose: false, shows_help: true, inspect: None, progress: &|| {}, surveys };
        work(&checker, Modules::sharing(project, &self.overlay, Arc::clone(&self.cache)))
    }

    fn version_of(&self, path: &Path) -> String {
        self.checking(Vec::new(), |checker, modules| {
            checker.choose_version(path, modules.get(path).as_deref().ok()).version.title()
        })
    }

    fn is_linted(&self, path: &Path) -> bool {
        self.project.named_file(path, true).is_ok_and(|target| target.is_some())
    }

    /// The next file to analyse before anything is shown: an open one, or a small one that has a say in it.
    pub fn urgent(&self) -> Option<PathBuf> {
        let is_quick = self.awaited.values().sum::<i64>() <= QUICK;
        let mut wanted = self.overlay.keys().chain(self.awaited.keys().filter(|_| is_quick));
        wanted.find(|path| !self.runs.contains_key(*path)).cloned()
    }

    /// The next of the other files, whose calls may cause a fault in an open one.
    pub fn pending(&mut self) -> Option<PathBuf> {
        if let Some(open) = self.overlay.keys().find(|open| !self.peers.contains_key(*open)) {
            self.peers.insert(open.clone(), self.peers_of(open));
        }
        let mut wanted = self.awaited.keys().chain(self.peers.values().flatten());
        wanted.find(|path| !self.runs.contains_key(*path)).cloned()
    }

    fn peers_of(&self, open: &Path) -> Vec<PathBuf> {
        let around = self.project.files_around(open);
        let linted = around.iter().filter(|path| self.is_linted(path)).map(PathBuf::as_path);
        let files: BTreeSet<_> = linted.chain([open]).map(Path::to_owned).collect();
        self.checking(files.into_iter().collect(), |checker, _| {
            let mut groups = self.project.groups(&checker.targets.files).into_iter();
            let own = groups.find(|group| group.iter().any(|target| target.path == open));
            own.into_iter().flatten().map(|target| target.path.clone()).collect()
        })
    }

    /// Returns whether it ran to its end, and has a bearing on an open file.
    pub fn analyse(&mut self, path: &Path, is_stale: &dyn Fn() -> bool) -> bool {
        let watched: Vec<_> = self.overlay.keys().cloned().collect();
        let run = self.checking(Vec::new(), |checker, modules| Run::of(checker, path, &modules, &watched, is_stale));
        if is_stale() {
            return false;
        }
        // The others were judged by the pins as they were.
        let title = run.analysed.0.version.title();
        let is_beside = |other: &PathBuf| folder_of(other) == folder_of(path);
        let neighbour = self.runs.iter().find(|(other, _)| watched.iter().any(|it| it == path) && is_beside(other));
        if neighbour.is_some_and(|(other, its)| {
            its.analysed.0.version.title() != title && its.analysed.0.version.title() != self.version_of(other)
        }) {
            self.runs.clear();
        }
        let has_bearing = watched.iter().any(|open| run.bears_on(path, open));
        self.awaited.remove(path);
        self.runs.insert(path.to_owned(), run);
        has_bearing
    }

    /// What the analyses so far say of an open file.
    pub fn view(&mut self, path: &Path) -> View {
        if !self.runs.contains_key(path) {
            self.analyse(path, &|| false);
        }
        let runs: Vec<_> = self.runs.iter().filter(|(own, run)| run.bears_on(own, path)).collect();
        self.checking(runs.iter().map(|(own, _)| (*own).clone()).collect(), |checker, modules| {
            let file = modules.get(path).ok().map(|module| Arc::clone(&module.file));
            if !self.is_linted(path) {
                return View { file, ..View::default() };
            }
            let group = Group::sharing(checker, modules, checker.targets.files.iter().collect());
            let part = group.conclude(runs.iter().map(|(_, run)| run.analysed.clone()).collect(), Some(path));
            let mut outcome = checker.gathered([part], &self.overlay);
            outcome.diagnostics.retain(|diagnostic| diagnostic.at.file.path == path);
            View { file, diagnostics: outcome.diagnostics, glimpses: outcome.glimpses }
        })
    }

    /// What `--fix` makes of an open file, when it is also given the files whose calls cause its faults.
    pub fn fixed(&self, path: &Path) -> Option<Rewrite> {
        let has_say = |run: &Run| run.analysed.1.as_ref().is_ok_and(|analysis| analysis.has_findings_in(path));
        let files = self.runs.iter().filter(|(own, run)| *own == path || has_say(run)).map(|(own, _)| own.clone());
        self.checking(files.collect(), |checker, _| {
            let rewrites = checker.fix(&self.overlay, false).rewrites;
            rewrites.into_iter().find(|(own, _)| own == path).map(|(_, rewrite)| rewrite)
        })
    }

    pub fn models(&self, path: &Path) -> Vec<ModelSummary> {
        self.checking(Vec::new(), |checker, modules| {
            let module = modules.get(path).ok()?;
            guarded(|| summarise(module.code(), &modules, &checker.choose_version(path, Some(&module)).version)).ok()
        })
        .unwrap_or_default()
    }
}

impl Run {
    /// A load is also checked against what the scripts beside it save.
    fn bears_on(&self, own: &Path, open: &Path) -> bool {
        let saves = || self.analysed.1.as_ref().is_ok_and(|analysis| analysis.writes_files());
        self.reads.contains(open) || folder_of(own) == folder_of(open) && saves()
    }
}
