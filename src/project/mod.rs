//! Finding files, settings, the Keras version, and which file an import means.

mod clues;
mod environment;
mod imports;
mod memo;
mod pins;
mod records;
mod requirements;
mod settings;
mod specifiers;
mod statements;
mod walk;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use clues::{Clue, Weight, running_on};
pub use imports::{Resolver, packages_around};
pub use memo::Memo;
pub use pins::of_script as pins_of_script;
pub use records::of_notebook as records_of_notebook;
pub use requirements::Pins;
pub use settings::{Flags, Given, Settings, rule_named};
pub use walk::{Target, Targets};

/// What is true of the disk for one run. Each folder is asked each question once.
pub struct Project {
    pub working_folder: PathBuf,
    /// The folders named on the command line, sorted.
    given: Vec<PathBuf>,
    flags: Flags,
    settings: Memo<Result<Arc<Settings>, String>>,
    pins: Memo<Pins>,
    environments: Memo<Pins>,
    statements: Memo<Arc<[Clue]>>,
    import_roots: Memo<Arc<[PathBuf]>>,
    files_under: Memo<Arc<[PathBuf]>>,
    /// The active environment, and kerlint's own.
    installed: OnceLock<[Pins; 2]>,
}

impl Project {
    pub fn new(paths: &[PathBuf], flags: Flags) -> Result<Self, String> {
        let working_folder =
            Path::new(".").canonicalize().map_err(|error| format!("cannot read the working folder: {error}"))?;
        let mut given: Vec<_> =
            paths.iter().filter(|path| path.is_dir()).filter_map(|path| path.canonicalize().ok()).collect();
        given.sort();
        Ok(Self {
            working_folder,
            given,
            flags,
            settings: Memo::default(),
            pins: Memo::default(),
            environments: Memo::default(),
            statements: Memo::default(),
            import_roots: Memo::default(),
            files_under: Memo::default(),
            installed: OnceLock::new(),
        })
    }

    /// The settings in force in a folder: the nearest file's, under the flags.
    pub fn settings(&self, folder: &Path) -> Result<Arc<Settings>, String> {
        self.settings.get(folder, || match (settings::read(folder)?, folder.parent()) {
            (None, Some(parent)) => self.settings(parent),
            (file, _) => {
                Settings::new(file.unwrap_or_default(), folder, &self.flags, &self.working_folder).map(Arc::new)
            }
        })
    }

    /// What the nearest pins give, looking no higher than the repository.
    pub fn pins(&self, folder: &Path) -> Pins {
        self.pins.get(folder, || nearest(folder, pins::read(folder), |above| self.pins(above)))
    }

    /// What is in the active environment, in the project's own, or in kerlint's.
    pub fn environment(&self, folder: &Path) -> Pins {
        let [active, own] = self.installed.get_or_init(|| [environment::active(), environment::own()]);
        let all = [active.clone(), self.environment_around(folder), own.clone()];
        all.into_iter().find(|pins| pins.version.is_some()).unwrap_or_default()
    }

    fn environment_around(&self, folder: &Path) -> Pins {
        self.environments
            .get(folder, || nearest(folder, environment::inside(folder), |above| self.environment_around(above)))
    }

    /// What the files of a folder say of the project's Keras.
    pub fn statements(&self, folder: &Path) -> Arc<[Clue]> {
        self.statements.get(folder, || statements::read(folder).into())
    }

    pub fn updates_baseline(&self) -> bool {
        self.flags.update_baseline
    }

    pub fn given_folders(&self) -> impl Iterator<Item = &Path> {
        self.given.iter().map(PathBuf::as_path)
    }

    /// A file's path from the top of its repository. That of the working folder goes first, as it holds its submodules.
    pub fn in_repository<'p>(&self, file: &'p Path) -> Option<&'p Path> {
        let inside = |folder: &Path| file.strip_prefix(folder.ancestors().find(|it| it.join(".git").exists())?).ok();
        inside(&self.working_folder).or_else(|| inside(folder_of(file)))
    }

    /// How to show a file that was not named on the command line.
    pub fn relative(&self, path: &Path) -> PathBuf {
        pathdiff::diff_paths(path, &self.working_folder).unwrap_or_else(|| path.to_owned())
    }
}

fn nearest(folder: &Path, own: Pins, above: impl FnOnce(&Path) -> Pins) -> Pins {
    match folder.parent().filter(|_| own.version.is_none() && !folder.join(".git").exists()) {
        Some(parent) => own.or(above(parent)),
        None => own,
    }
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// Only the last part of the result can be a symbolic link.
fn in_real_folder(file: PathBuf) -> PathBuf {
    let real = folder_of(&file).canonicalize().ok().zip(file.file_name());
    real.map(|(folder, name)| folder.join(name)).unwrap_or(file)
}
