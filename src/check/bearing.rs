//! Which files can reach Keras. The others get no run of their own.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ruff_python_ast::Stmt;
use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::token::{Token, TokenKind};
use ruff_text_size::Ranged;
use rustc_hash::{FxHashMap, FxHashSet};

use super::modules::{Module, Modules};
use crate::interpret::{Loader, ModulePath, is_builtin};
use crate::keras::catalog::Names;
use crate::keras::model::{is_conventional, is_on_keras};
use crate::keras::values::is_pixel_factor;
use crate::project::{Memo, is_package};
use crate::source::{SourceFile, Syntax};

/// What a file may import, anywhere in it.
#[derive(Default)]
pub struct Imports {
    /// Each after its number of leading dots. The last part may be a member, and no module.
    dotted: Vec<(usize, String)>,
    /// Whether it may use a name such as `tf` or `Dense` without binding it.
    pub may_be_snippet: bool,
    /// Whether it imports by a name that is not written in the call.
    is_computed: bool,
    /// Scaling pixels twice is a fault that takes no Keras.
    pub scales_pixels: bool,
}

impl StatementVisitor<'_> for Imports {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Import(import) => self.dotted.extend(import.names.iter().map(|it| (0, it.name.to_string()))),
            Stmt::ImportFrom(from) => {
                let module = from.module.as_ref().map(|module| format!("{module}.")).unwrap_or_default();
                self.dotted.extend(from.names.iter().map(|it| (from.level as usize, format!("{module}{}", it.name))));
            }
            _ => walk_stmt(self, statement),
        }
    }
}

impl Imports {
    pub fn of(file: &SourceFile, syntax: &Syntax) -> Self {
        let mut imports = Self::default();
        imports.visit_body(&syntax.tree().body);
        if !imports.names_library() {
            imports.read_tokens(file, syntax);
        }
        imports
    }

    /// Whether it imports a package with the name of the library, or of one that is built on it.
    pub fn names_library(&self) -> bool {
        self.dotted.iter().any(|(level, dotted)| *level == 0 && dotted.split('.').next().is_some_and(leads_to_keras))
    }

    fn read_tokens(&mut self, file: &SourceFile, syntax: &Syntax) {
        use TokenKind::{Class, Comma, Def, Dot, Float, Int, Lpar, Name, Rpar, Slash, SlashEqual, String};
        let top = syntax.tree().body.iter().filter_map(|it| it.as_import_from_stmt()).flat_map(|from| &from.names);
        let bound: FxHashSet<_> = top.map(|alias| alias.asname.as_ref().unwrap_or(&alias.name).as_str()).collect();
        let tokens = syntax.tokens();
        let text = |token: &Token| file.text.get(std::ops::Range::from(token.range())).unwrap_or_default();
        let kind_at = |index: usize| tokens.get(index).map(Token::kind);
        for (index, [token, next]) in tokens.array_windows().enumerate() {
            match (token.kind(), next.kind()) {
                (Slash | SlashEqual, Int | Float) => {
                    self.scales_pixels |= text(next).parse().is_ok_and(|divisor: f64| is_pixel_factor(divisor.recip()));
                }
                (Name, Lpar) if IMPORTERS.has(text(token)) => match [2, 3].map(|ahead| kind_at(index + ahead)) {
                    [Some(String), Some(Rpar | Comma)] => self.note_literal(text(&tokens[index + 2])),
                    _ => self.is_computed = true,
                },
                // A name of the library can do nothing unless it is called, or has a member read.
                (Name, Dot | Lpar) if !matches!(kind_at(index.wrapping_sub(1)), Some(Dot | Def | Class)) => {
                    self.may_be_snippet |= means_keras(text(token)) && !bound.contains(text(token));
                }
                _ => {}
            }
        }
        if self.is_computed {
            let strings = tokens.iter().filter(|token| token.kind() == String).map(text);
            strings.filter(|it| it.contains("keras") || it.contains("tensorflow")).for_each(|it| self.note_literal(it));
        }
    }

    fn note_literal(&mut self, quoted: &str) {
        let name = quoted.trim_matches(['"', '\'']);
        let rest = name.trim_start_matches('.');
        self.dotted.push((name.len() - rest.len(), rest.to_owned()));
    }
}

const IMPORTERS: Names = Names::of("__import__ import_module importorskip resolve_name");

/// If it is never bound. Old modules of Keras also have a `zip`, a `range` and a `__name__`.
fn means_keras(name: &str) -> bool {
    is_conventional(name) && !is_builtin(name) && !name.starts_with("__")
}

fn leads_to_keras(package: &str) -> bool {
    package == "tensorflow" || is_on_keras(package)
}

/// The answers so far, for the files of one group.
#[derive(Default)]
pub struct Bearings {
    library: Search,
    computed_import: Search,
    /// Whether any file in a folder imports the library.
    folders: Memo<bool>,
}

impl Bearings {
    /// Whether a file uses the library, or imports one that does, however indirectly.
    pub fn reaches_keras(&self, path: &Path, modules: &Modules) -> bool {
        let is_computed = |module: &Module| module.imports.is_computed;
        self.library.finds(path, modules, uses_library)
            || self.computed_import.finds(path, modules, is_computed) && self.is_within_reach(path, modules)
    }

    /// Whether a computed name that a file hands on may be that of Keras code. A package's files are taken to name
    /// only their own package, as otherwise one plug-in loader would have all of them run.
    fn is_within_reach(&self, path: &Path, modules: &Modules) -> bool {
        let imports_itself = modules.get(path).is_ok_and(|module| module.imports.is_computed);
        let package = path.ancestors().skip(1).take_while(|folder| is_package(folder)).last();
        let folder = package.filter(|_| !imports_itself).unwrap_or_else(|| modules.project.root_of(path));
        let has_it = |file: &PathBuf| modules.get(file).is_ok_and(|module| module.imports.names_library());
        let files = || modules.project.files_around(path);
        self.folders.get(folder, || files().iter().filter(|file| file.starts_with(folder)).any(has_it))
    }
}

fn uses_library(module: &Module) -> bool {
    let is_snippet = || module.imports.may_be_snippet && module.code().unbound_names().any(|it| means_keras(&it));
    module.imports.names_library() || is_snippet()
}

/// Which files lead to one kind of module through their imports.
#[derive(Default)]
struct Search(Mutex<FxHashMap<PathBuf, bool>>);

impl Search {
    fn finds(&self, start: &Path, modules: &Modules, is_sought: fn(&Module) -> bool) -> bool {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut seen, mut chain) = (FxHashSet::default(), Vec::new());
        let mut waiting = vec![(0, start.to_owned())];
        while let Some((depth, path)) = waiting.pop() {
            let answer = known().get(&path).copied();
            if answer == Some(false) || !seen.insert(path.clone()) {
                continue;
            }
            let next = answer.is_none().then(|| imported_files(&path, modules, is_sought)).flatten();
            chain.truncate(depth);
            chain.push(path);
            let Some(next) = next else {
                known().extend(chain.into_iter().map(|path| (path, true)));
                return true;
            };
            waiting.extend(next.into_iter().map(|path| (depth + 1, path)));
        }
        known().extend(seen.into_iter().map(|path| (path, false)));
        false
    }
}

/// The files of the project that a file imports. `None` if it is sought itself.
fn imported_files(path: &Path, modules: &Modules, is_sought: fn(&Module) -> bool) -> Option<Vec<PathBuf>> {
    let Ok(module) = modules.get(path) else { return Some(Vec::new()) };
    if is_sought(&module) {
        return None;
    }
    let mut files = Vec::new();
    for (level, dotted) in &module.imports.dotted {
        let mut parts = dotted.split('.');
        let mut found = match level {
            0 => parts.next().and_then(|first| modules.top_level(path, first)),
            _ => (path.ancestors().nth(*level))
                .map(|folder| ModulePath { file: Some(folder.join("__init__.py")), folder: Some(folder.to_owned()) }),
        };
        while let Some(ModulePath { file, folder }) = found {
            files.extend(file);
            found = folder.zip(parts.next()).and_then(|(folder, part)| modules.child(&folder, part));
        }
    }
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    files.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
    Some(files)
}
