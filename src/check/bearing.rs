//! Which files can reach Keras. The others get no run of their own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::imports::{Dotted, means_keras};
use super::modules::{Module, Modules};
use crate::interpret::{Loader, ModulePath};
use crate::project::{Memo, packages_around};

/// The answers so far, for the files of one group.
#[derive(Default)]
pub struct Bearings {
    library: Answers,
    computed_import: Answers,
    /// The files of the project that each file imports.
    imported: Memo<Arc<[PathBuf]>>,
    /// Whether any file in a folder imports the library.
    folders: Memo<bool>,
}

/// Which files lead to one kind of module through their imports.
type Answers = Mutex<FxHashMap<OsString, bool>>;

impl Bearings {
    /// Whether a file uses the library, or imports one that does, however indirectly.
    pub fn reaches_keras(&self, path: &Path, modules: &Modules) -> bool {
        let is_computed = |module: &Module| module.imports.is_computed;
        self.leads_to(uses_library, &self.library, path, modules)
            || self.leads_to(is_computed, &self.computed_import, path, modules) && self.is_within_reach(path, modules)
    }

    /// Whether a computed name may be that of Keras code. A package's file is taken to name only its own package, and
    /// the modules in its strings. Otherwise one plug-in loader would have all of the package run.
    fn is_within_reach(&self, path: &Path, modules: &Modules) -> bool {
        let Some(package) = packages_around(path).last() else {
            return self.holds_library(modules.project.root_of(path), path, modules);
        };
        let may_be_keras = |ModulePath { file, folder }| {
            file.is_some_and(|file| self.leads_to(uses_library, &self.library, &file, modules))
                || folder.is_some_and(|folder| self.holds_library(&folder, path, modules))
        };
        let names_keras = |module: Arc<Module>| {
            module.imports.possible.iter().any(|dotted| modules_on_the_way(dotted, path, modules).any(may_be_keras))
        };
        self.holds_library(package, path, modules) || modules.get(path).is_ok_and(names_keras)
    }

    fn holds_library(&self, folder: &Path, near: &Path, modules: &Modules) -> bool {
        let has_it = |file: &PathBuf| modules.get(file).is_ok_and(|module| module.imports.names_library);
        let files = || modules.project.files_around(near);
        self.folders.get(folder, || files().iter().filter(|file| file.starts_with(folder)).any(has_it))
    }

    fn leads_to(&self, is_sought: fn(&Module) -> bool, answers: &Answers, start: &Path, modules: &Modules) -> bool {
        let known = || answers.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut seen, mut chain) = (FxHashSet::default(), Vec::new());
        let mut waiting = vec![(0, start.as_os_str().to_owned())];
        while let Some((depth, path)) = waiting.pop() {
            let answer = known().get(&path).copied();
            if answer == Some(false) || !seen.insert(path.clone()) {
                continue;
            }
            let Ok(module) = modules.get(path.as_ref()) else { continue };
            chain.truncate(depth);
            chain.push(path);
            if answer == Some(true) || is_sought(&module) {
                known().extend(chain.into_iter().map(|path| (path, true)));
                return true;
            }
            let next = self.imported.get(&module.file.path, || imported_files(&module, modules));
            waiting.extend(next.iter().map(|path| (depth + 1, path.into())));
        }
        known().extend(seen.into_iter().map(|path| (path, false)));
        false
    }
}

fn uses_library(module: &Module) -> bool {
    let is_snippet = || module.imports.may_be_snippet && module.code().unbound_names().any(|it| means_keras(&it));
    module.imports.names_library || is_snippet()
}

fn imported_files(module: &Module, modules: &Modules) -> Arc<[PathBuf]> {
    let found = module.imports.dotted.iter().flat_map(|dotted| modules_on_the_way(dotted, &module.file.path, modules));
    let mut files: Vec<_> = found.filter_map(|module| module.file).collect();
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    files.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
    files.into()
}

/// The project's packages that a dotted name leads through, and the module that it ends in.
fn modules_on_the_way(dotted: &Dotted, importer: &Path, modules: &Modules) -> impl Iterator<Item = ModulePath> {
    let mut parts = dotted.name.split('.');
    let first = match dotted.level {
        0 => parts.next().and_then(|first| modules.top_level(importer, first)),
        level => (importer.ancestors().nth(level))
            .map(|folder| ModulePath { file: Some(folder.join("__init__.py")), folder: Some(folder.to_owned()) }),
    };
    std::iter::successors(first, move |parent| modules.child(parent.folder.as_ref()?, parts.next()?))
}
