//! Runs one file, on its own Keras and on those that it may also be for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::bearing::Bearings;
use super::group::Analysed;
use super::guard::guarded;
use super::modules::{Failure, Module, Modules};
use super::versions::Choice;
use super::{Checker, Inspect};
use crate::interpret::Loader;
use crate::keras::{Analysis, Keeping, analyse};
use crate::project::folder_of;
use crate::rules::WATCHERS;
use crate::source::is_notebook;
use crate::version::{Grounds, KerasVersion};

impl Checker<'_> {
    /// What becomes of a file that need not be run. `None` if it must be.
    pub(super) fn pass_over(&self, path: &Path, modules: &Modules, bearings: &Bearings) -> Option<Analysed> {
        let (module, settings) = (modules.get(path).ok()?, self.project.settings(folder_of(path)).ok()?);
        // A migration guesses at unknown objects, and a notebook's magics may bring in anything.
        let is_wanted = self.inspect == Some(Inspect::Values)
            || settings.keras_version.as_ref().is_some_and(|version| version.is_migration)
            || is_notebook(path)
            || module.imports.scales_pixels
            // They would be called unused.
            || !module.comments.is_empty();
        if is_wanted || guarded(|| bearings.reaches_keras(path, modules)).unwrap_or(true) {
            return None;
        }
        // Choosing a version may read the whole project.
        let is_shown = self.verbose || !module.syntax_errors.is_empty();
        let choice = if is_shown { self.choose_version(path, Some(&module)) } else { Choice::by_default() };
        let analysis = Analysis::of_nothing(choice.version.clone());
        Some((choice, Ok(analysis)))
    }

    /// Its imports go through `loader`. `watched` are the files that an editor has open.
    pub(super) fn analyse(&self, path: &Path, modules: &Modules, loader: &dyn Loader, watched: &[PathBuf]) -> Analysed {
        let module = modules.get(path);
        let choice = self.choose_version(path, module.as_deref().ok());
        let (values, results) = (self.inspect == Some(Inspect::Values), self.inspect != Some(Inspect::NoReuse));
        let keeping = Keeping { values, results, watched };
        let run = |module: Arc<Module>| guarded(|| confirmed(&module, loader, &choice.version, keeping));
        let analysis = module.and_then(|module| run(module).map_err(Failure::Panicked));
        (choice, analysis)
    }
}

fn confirmed(module: &Module, loader: &dyn Loader, keras: &Arc<KerasVersion>, keeping: Keeping) -> Analysis {
    let run = |keras: &Arc<KerasVersion>| analyse(module.code(), loader, keras, &WATCHERS, keeping);
    let mut analysis = run(keras);
    for rival in keras.rivals() {
        if analysis.error_count() > 0 {
            analysis.confirm_by(&run(&Arc::new(rival)));
        }
    }
    // A cell that has run speaks against a version that is only a guess.
    if matches!(keras.grounds, Grounds::Inferred | Grounds::Default) {
        analysis.doubt(|at| at.file.notebook().is_some_and(|notebook| notebook.ran_well(at.range.start())));
    }
    if let Some(theano) = keras.as_for_theano().filter(|_| analysis.error_count() > 0) {
        // Code for channels last fails there in its own way, which says nothing.
        let other = run(&Arc::new(theano));
        if other.error_count() < analysis.error_count() {
            analysis.confirm_by(&other);
        }
    }
    analysis
}
