//! Which files can reach Keras. The others are only parsed, unless Keras code imports them.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ruff_python_ast::Stmt;
use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::token::{Token, TokenKind};
use ruff_text_size::Ranged;
use rustc_hash::{FxHashMap, FxHashSet};

use super::modules::Modules;
use crate::interpret::{Loader, ModulePath, is_builtin};
use crate::keras::model::{is_conventional, is_on_keras};
use crate::source::{SourceFile, Syntax};

/// What a file may import, anywhere in it.
#[derive(Default)]
pub struct Imports {
    /// Each after its number of leading dots. The last part may be a member, and no module.
    dotted: Vec<(usize, String)>,
    /// Whether it may use a name such as `tf` or `Dense` without binding it.
    pub may_be_snippet: bool,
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
            imports.read_names(file, syntax);
        }
        imports
    }

    /// Whether it imports a package with the name of the library, or of one that is built on it.
    pub fn names_library(&self) -> bool {
        self.dotted.iter().any(|(level, dotted)| *level == 0 && dotted.split('.').next().is_some_and(is_library))
    }

    fn read_names(&mut self, file: &SourceFile, syntax: &Syntax) {
        let top = syntax.tree().body.iter().filter_map(|it| it.as_import_from_stmt()).flat_map(|from| &from.names);
        let bound: FxHashSet<_> = top.map(|alias| alias.asname.as_ref().unwrap_or(&alias.name).as_str()).collect();
        let (tokens, mut imports_by_name) = (syntax.tokens(), false);
        let text = |range: ruff_text_size::TextRange| file.text.get(std::ops::Range::from(range)).unwrap_or_default();
        // A name of the library can do nothing unless it is called, or has a member read.
        let is_used = |pair: &&[Token]| {
            pair[0].kind() == TokenKind::Name && matches!(pair[1].kind(), TokenKind::Dot | TokenKind::Lpar)
        };
        for (index, pair) in tokens.windows(2).enumerate().filter(|(_, pair)| is_used(pair)) {
            let (name, before) = (text(pair[0].range()), tokens.get(index.wrapping_sub(1)).map(Token::kind));
            imports_by_name |= matches!(name, "import_module" | "__import__" | "importorskip" | "resolve_name");
            let is_variable = !matches!(before, Some(TokenKind::Dot | TokenKind::Def | TokenKind::Class));
            self.may_be_snippet |= is_variable && means_keras(name) && !bound.contains(name);
        }
        // Then any string may be the name of a module.
        let strings = tokens.iter().filter(|token| imports_by_name && token.kind() == TokenKind::String);
        for name in strings.map(|token| text(token.range()).trim_matches(['"', '\''])) {
            let rest = name.trim_start_matches('.');
            let is_dotted = !rest.is_empty() && rest.chars().all(|it| it.is_alphanumeric() || it == '_' || it == '.');
            // Other words may start as the name of a package on Keras does.
            if is_dotted && (!is_on_keras(rest) || rest.contains("keras")) {
                self.dotted.push((name.len() - rest.len(), rest.to_owned()));
            }
        }
    }
}

/// If it is never bound. Old modules of Keras also have a `zip`, a `range` and a `__name__`.
fn means_keras(name: &str) -> bool {
    is_conventional(name) && !is_builtin(name) && !name.starts_with("__")
}

fn is_library(package: &str) -> bool {
    package == "tensorflow" || is_on_keras(package)
}

/// The answers so far, for the files of one group.
#[derive(Default)]
pub struct Bearings(Mutex<FxHashMap<PathBuf, bool>>);

impl Bearings {
    /// Whether a file uses the library, or imports one that does, however indirectly.
    pub fn reaches_keras(&self, start: &Path, modules: &Modules) -> bool {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut seen, mut chain) = (FxHashSet::default(), Vec::new());
        let mut waiting = vec![(0, start.to_owned())];
        while let Some((depth, path)) = waiting.pop() {
            let answer = known().get(&path).copied();
            if answer == Some(false) || !seen.insert(path.clone()) {
                continue;
            }
            let next = answer.is_none().then(|| imported_files(&path, modules)).flatten();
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

/// The files of the project that a file imports. `None` if it uses the library itself.
fn imported_files(path: &Path, modules: &Modules) -> Option<Vec<PathBuf>> {
    let Ok(module) = modules.get(path) else { return Some(Vec::new()) };
    let imports = &module.imports;
    if imports.names_library() || imports.may_be_snippet && module.code().unbound_names().any(|it| means_keras(&it)) {
        return None;
    }
    let mut files = Vec::new();
    for (level, dotted) in &imports.dotted {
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
