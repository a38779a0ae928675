//! The files of a project, each parsed only once its text shows that it may matter.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::graph::ImportGraph;
use super::imported::Imported;
use super::traces::Trace;
use super::usage::{Usage, module_name};
use crate::fix::paths::Flows;
use crate::fix::script::Script;
use crate::source::{SourceFile, parse};

/// Does some work for each of so many items, on several threads if that pays.
pub type Spread = fn(usize, &(dyn Fn(usize) + Sync));

/// A file that a fix of another must allow for.
pub struct Neighbour {
    pub(super) file: Arc<SourceFile>,
    pub(super) imported: Imported,
    usage: OnceLock<Usage>,
    flows: OnceLock<Flows>,
    module_name: OnceLock<String>,
}

impl Neighbour {
    pub fn of(file: Arc<SourceFile>) -> Self {
        Self { imported: Imported::of(&file), ..Self::unlinked(file) }
    }

    fn unlinked(file: Arc<SourceFile>) -> Self {
        let (imported, usage, flows, module_name) = Default::default();
        Self { file, imported, usage, flows, module_name }
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub(super) fn module_name(&self) -> &str {
        self.module_name.get_or_init(|| module_name(self.path()))
    }

    pub(super) fn usage(&self) -> &Usage {
        self.usage.get_or_init(|| self.read(Usage::of))
    }

    pub fn flows(&self) -> &Flows {
        self.flows.get_or_init(|| self.read(Flows::of))
    }

    fn read<T: Default>(&self, reader: impl FnOnce(&Script) -> T) -> T {
        parse(&self.file).map(|syntax| reader(&Script::new(&self.file, &syntax, None))).unwrap_or_default()
    }

    /// Whether what a trace stands for is already read from its syntax.
    fn is_read(&self, trace: &Trace) -> bool {
        if trace.is_of_flows() { self.flows.get().is_some() } else { self.usage.get().is_some() }
    }
}

pub struct Neighbours {
    pub files: Vec<Arc<Neighbour>>,
    spread: Spread,
    positions: OnceLock<FxHashMap<PathBuf, usize>>,
    graph: OnceLock<ImportGraph>,
    /// Whether each file's text has a trace.
    traces: Mutex<FxHashMap<Trace, Arc<[OnceLock<bool>]>>>,
}

impl Neighbours {
    pub fn new(files: Vec<Arc<Neighbour>>, spread: Spread) -> Self {
        Self { files, spread, positions: OnceLock::new(), graph: OnceLock::new(), traces: Mutex::default() }
    }

    /// A file by itself, and its flows if they are at hand.
    pub fn of_one(file: &Arc<SourceFile>, flows: Option<Flows>) -> Self {
        let flows = flows.map_or_else(OnceLock::new, OnceLock::from);
        Self::new(vec![Arc::new(Neighbour { flows, ..Neighbour::unlinked(Arc::clone(file)) })], |_, _| ())
    }

    pub fn position(&self, path: &Path) -> Option<usize> {
        let paths = self.files.iter().map(|file| file.path().to_owned());
        self.positions
            .get_or_init(|| paths.enumerate().map(|(index, path)| (path, index)).rev().collect())
            .get(path)
            .copied()
    }

    pub(super) fn graph(&self) -> &ImportGraph {
        self.graph.get_or_init(|| ImportGraph::of(self))
    }

    /// Those of some files that may do what a trace stands for. None is searched before it is asked for.
    pub fn showing(&self, trace: Trace, files: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
        let mut traces = self.traces.lock().unwrap_or_else(PoisonError::into_inner);
        let unknown = || self.files.iter().map(|_| OnceLock::new()).collect();
        let known = Arc::clone(traces.entry(trace.clone()).or_insert_with(unknown));
        files.filter(move |&index| {
            let file = &self.files[index];
            *known[index].get_or_init(|| file.is_read(&trace) || trace.is_in(&file.file.text))
        })
    }

    /// The same where each will be needed, so that they are parsed side by side.
    pub fn all_showing(&self, trace: Trace, files: impl Iterator<Item = usize>) -> Vec<usize> {
        let found: Vec<_> = self.showing(trace.clone(), files).collect();
        let unread: Vec<_> = found.iter().map(|&index| &self.files[index]).filter(|it| !it.is_read(&trace)).collect();
        (self.spread)(unread.len(), &|n| {
            if trace.is_of_flows() {
                unread[n].flows();
            } else {
                unread[n].usage();
            }
        });
        found
    }
}
