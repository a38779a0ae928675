//! Python's meaning over abstract values.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::source::SourceFile;

/// A file's syntax tree in the compact form that the interpreter runs.
pub struct Code {
    pub file: Arc<SourceFile>,
}

pub fn lower(file: Arc<SourceFile>, _tree: &ruff_python_ast::ModModule) -> Code {
    Code { file }
}

/// Where a module of the project is on disk. A namespace package has only a folder; a plain module only a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModulePath {
    pub file: Option<PathBuf>,
    pub folder: Option<PathBuf>,
}

/// The interpreter's view of the project.
pub trait Loader {
    /// What `import name`, with no dots in it, means in the given file. `None` if it is not the project's.
    fn top_level(&self, importer: &Path, name: &str) -> Option<ModulePath>;
    /// The module or package called `name` in a folder.
    fn child(&self, folder: &Path, name: &str) -> Option<ModulePath>;
    fn load(&self, file: &Path) -> Option<Arc<Code>>;
}
