//! Reads, parses and lowers each file once, for all the files of a group.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::Overlay;
use super::guard::guarded;
use super::imports::Imports;
use super::signs::{self, Signs};
use super::suppression::{self, Comment};
use crate::fix::surroundings::Neighbour;
use crate::interpret::{Code, Loader, ModulePath, lower};
use crate::project::{Memo, Project, Resolver, folder_of};
use crate::source::{self, Refusal, SourceFile, Syntax, SyntaxError, is_notebook, read_bounded};

/// What is kept of a file once its syntax tree is gone.
pub struct Module {
    pub file: Arc<SourceFile>,
    pub syntax_errors: Vec<SyntaxError>,
    pub comments: Vec<Comment>,
    pub imports: Imports,
    /// They are left out where the version is given.
    wants_signs: bool,
    /// A file that shows no use of Keras is seldom run, and is parsed again if it is.
    lowered: OnceLock<(Arc<Code>, Signs)>,
}

impl Module {
    pub fn code(&self) -> &Arc<Code> {
        &self.lowered().0
    }

    pub fn signs(&self) -> &Signs {
        &self.lowered().1
    }

    fn lowered(&self) -> &(Arc<Code>, Signs) {
        self.lowered.get_or_init(|| self.lower(&source::parse(&self.file).expect("it has been parsed before")))
    }

    fn lower(&self, syntax: &Syntax) -> (Arc<Code>, Signs) {
        let signs = if self.wants_signs { signs::find(&self.file, syntax) } else { Signs::default() };
        (Arc::new(lower(Arc::clone(&self.file), syntax.tree())), signs)
    }
}

#[derive(Clone)]
pub enum Failure {
    Unopened(String),
    Refused(Refusal),
    Panicked(String),
}

pub struct Modules<'a> {
    pub project: &'a Project,
    pub resolver: Resolver<'a>,
    overlay: &'a Overlay,
    cache: Arc<Cache>,
}

#[derive(Default)]
pub struct Cache {
    modules: Memo<Result<Arc<Module>, Failure>>,
    neighbours: Memo<Option<Arc<Neighbour>>>,
}

impl Cache {
    pub fn forget(&self, path: &Path) {
        self.modules.forget(path);
        self.neighbours.forget(path);
    }
}

pub fn read(path: &Path, overlay: &Overlay) -> io::Result<Vec<u8>> {
    if let Some(bytes) = overlay.get(path) {
        return Ok(bytes.clone());
    }
    let file = File::open(path)?;
    read_bounded(&file, file.metadata()?.len(), is_notebook(path))
}

impl<'a> Modules<'a> {
    pub fn new(project: &'a Project, overlay: &'a Overlay) -> Self {
        Self::sharing(project, overlay, Arc::default())
    }

    pub fn sharing(project: &'a Project, overlay: &'a Overlay, cache: Arc<Cache>) -> Self {
        Self { project, resolver: Resolver::new(project), overlay, cache }
    }

    pub fn get(&self, path: &Path) -> Result<Arc<Module>, Failure> {
        self.cache.modules.get(path, || guarded(|| self.build(path)).map_err(Failure::Panicked)?.map(Arc::new))
    }

    /// A file that `is_loaded` is not read again.
    pub fn neighbour(&self, path: &Path, is_loaded: bool) -> Option<Arc<Neighbour>> {
        let held = || is_loaded.then(|| self.get(path).ok()).flatten().map(|module| Arc::clone(&module.file));
        let file = || SourceFile::from_bytes(path.to_owned(), read(path, self.overlay).ok()?).ok().map(Arc::new);
        self.cache.neighbours.get(path, || Some(Arc::new(Neighbour::of(held().or_else(file)?))))
    }

    pub fn clear(&self) {
        self.cache.modules.clear();
        self.cache.neighbours.clear();
        self.resolver.clear();
    }

    fn build(&self, path: &Path) -> Result<Module, Failure> {
        let bytes = read(path, self.overlay).map_err(|error| Failure::Unopened(error.to_string()))?;
        let file = Arc::new(SourceFile::from_bytes(path.to_owned(), bytes).map_err(Failure::Refused)?);
        let version_is_given =
            self.project.settings(folder_of(path)).is_ok_and(|settings| settings.keras_version.is_some());
        let wants_signs = !version_is_given || is_notebook(path);
        let is_plain = !is_notebook(path) && !suppression::may_be_in(&file.text);
        if let Some(imports) = is_plain.then(|| Imports::of_bystander(&file.text)).flatten() {
            let (syntax_errors, comments, lowered) = Default::default();
            return Ok(Module { file, syntax_errors, comments, imports, wants_signs, lowered });
        }
        let mut syntax = source::parse(&file).map_err(Failure::Refused)?;
        let module = Module {
            comments: suppression::comments(&file, syntax.tokens()),
            imports: Imports::of(&file.text, &syntax),
            syntax_errors: std::mem::take(&mut syntax.errors),
            wants_signs,
            lowered: OnceLock::new(),
            file,
        };
        if module.imports.names_library || module.imports.may_be_snippet || !module.syntax_errors.is_empty() {
            module.lowered.get_or_init(|| module.lower(&syntax));
        }
        Ok(module)
    }
}

impl Loader for Modules<'_> {
    fn top_level(&self, importer: &Path, name: &str) -> Option<ModulePath> {
        self.resolver.top_level(importer, name)
    }

    fn child(&self, folder: &Path, name: &str) -> Option<ModulePath> {
        self.resolver.child(folder, name)
    }

    fn load(&self, file: &Path) -> Option<Arc<Code>> {
        self.get(file).ok().map(|module| Arc::clone(module.code()))
    }
}
