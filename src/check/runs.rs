//! Analyses with the files that they read, so that a change to a file renews no others.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::Checker;
use super::group::Analysed;
use super::modules::{Cache, Modules};
use crate::interpret::{Code, Loader, ModulePath};

pub struct Run {
    pub analysed: Analysed,
    /// The file itself, and all that it has imported.
    pub reads: BTreeSet<PathBuf>,
}

/// Notes what an analysis reads, and tells it when to give up.
struct Watching<'a> {
    modules: &'a Modules<'a>,
    reads: RefCell<BTreeSet<PathBuf>>,
    is_stale: &'a dyn Fn() -> bool,
}

impl Loader for Watching<'_> {
    fn top_level(&self, importer: &Path, name: &str) -> Option<ModulePath> {
        self.modules.top_level(importer, name)
    }

    fn child(&self, folder: &Path, name: &str) -> Option<ModulePath> {
        self.modules.child(folder, name)
    }

    fn load(&self, file: &Path) -> Option<Arc<Code>> {
        self.reads.borrow_mut().insert(file.to_owned());
        self.modules.load(file)
    }

    fn is_cancelled(&self) -> bool {
        (self.is_stale)()
    }
}

impl Run {
    /// `watched` are the files that an editor has open.
    pub fn of(
        checker: &Checker,
        path: &Path,
        modules: &Modules,
        watched: &[PathBuf],
        is_stale: &dyn Fn() -> bool,
    ) -> Self {
        let loader = Watching { modules, reads: RefCell::new([path.to_owned()].into()), is_stale };
        let analysed = checker.analyse(path, modules, &loader, watched);
        Self { analysed, reads: loader.reads.into_inner() }
    }
}

/// What one pass of `--fix` leaves for the next.
#[derive(Default)]
pub struct Memory {
    pub cache: Arc<Cache>,
    runs: Mutex<BTreeMap<PathBuf, Run>>,
}

impl Memory {
    /// An earlier pass's analysis of a file, or else a new one.
    pub fn analysis(&self, checker: &Checker, path: &Path, modules: &Modules) -> Analysed {
        let runs = || self.runs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(run) = runs().get(path) {
            return run.analysed.clone();
        }
        let run = Run::of(checker, path, modules, &[], &|| false);
        (checker.progress)();
        let analysed = run.analysed.clone();
        runs().insert(path.to_owned(), run);
        analysed
    }

    pub fn forget_readers(&mut self, changed: &BTreeSet<PathBuf>) {
        changed.iter().for_each(|path| self.cache.forget(path));
        let runs = self.runs.get_mut().unwrap_or_else(PoisonError::into_inner);
        runs.retain(|_, run| !run.reads.iter().any(|path| changed.contains(path)));
    }
}
