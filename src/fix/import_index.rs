//! A file's imports, by the places that can count on them.

use std::cell::OnceCell;

use ruff_python_ast::{Alias, AnyNodeRef, Stmt, StmtImportFrom};
use ruff_text_size::{Ranged, TextRange, TextSize};
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{Scope, bound_name, is_library};
use super::script::Script;

/// It holds ranges, as a cell with nodes in it would pin the lifetime of the script.
#[derive(Default)]
pub struct ImportIndex {
    /// By the node whose blocks hold them. `None` is the module.
    by_owner: FxHashMap<Option<TextRange>, Vec<TextRange>>,
    /// Those of `*` from another module than the library's.
    foreign_stars: Vec<TextRange>,
    /// The end of the first run of imports at the top level that starts with one of the library.
    pub first_block_end: Option<TextSize>,
    /// The packages from which something with `keras` in its path is imported, the latest first.
    pub keras_sources: Vec<String>,
    names: OnceCell<FxHashMap<Scope, Vec<ImportedName>>>,
    pub landmarks: OnceCell<[Vec<usize>; 2]>,
}

/// A name that has one meaning in its scope.
pub struct ImportedName {
    /// By its first import.
    rank: usize,
    pub name: String,
    pub path: String,
}

impl ImportIndex {
    fn of(script: &Script) -> Self {
        let mut index = Self::default();
        for import in script.imports() {
            index.by_owner.entry(script.parent(import).and_then(owner)).or_default().push(import.range());
            let is_foreign = import.as_import_from_stmt().is_some_and(is_star) && !imports_library(import);
            index.foreign_stars.extend(is_foreign.then(|| import.range()));
        }
        let modules = script.imports().rev().filter_map(Stmt::as_import_from_stmt).map(source_module);
        let packages = modules.filter(|module| module.contains("keras")).filter_map(|it| it.split('.').next());
        let mut seen = FxHashSet::default();
        index.keras_sources = packages.filter(|package| seen.insert(*package)).map(str::to_owned).collect();
        let is_import = |statement: &&Stmt| statement.is_import_stmt() || statement.is_import_from_stmt();
        let block = script.body.iter().skip_while(|statement| !imports_library(statement)).take_while(is_import);
        let last = block.filter(|import| script.file.forgetful_cell(import.start()).is_none()).last();
        Self { first_block_end: last.map(Ranged::end), ..index }
    }
}

fn owner(node: AnyNodeRef) -> Option<TextRange> {
    (!node.is_mod_module()).then(|| node.range())
}

impl<'a> Script<'a> {
    pub(super) fn import_index(&self) -> &ImportIndex {
        self.import_index.get_or_init(|| ImportIndex::of(self))
    }

    /// In source order.
    pub(super) fn imports(&self) -> impl DoubleEndedIterator<Item = &'a Stmt> {
        self.names.imports.iter().filter_map(|&range| self.statement_at(range))
    }

    pub fn last_foreign_star_import(&self) -> Option<TextRange> {
        self.import_index().foreign_stars.last().copied()
    }

    /// Those that end by an offset, and have always run by the time a place does. In source order.
    pub(super) fn imports_before(&self, place: AnyNodeRef<'a>, end: TextSize) -> Vec<&'a Stmt> {
        let mut owners: Vec<_> = self.ancestors(place).filter(|it| !it.is_expression()).map(owner).collect();
        owners.dedup();
        let blocks = owners.iter().rev().filter_map(|owner| self.import_index().by_owner.get(owner));
        let earlier = blocks.flat_map(|block| block.iter().take_while(|import| import.end() <= end));
        let imports = earlier.filter_map(|&import| self.statement_at(import));
        imports.filter(|import| self.always_precedes(import, place.range())).collect()
    }

    /// The imported names that are sure to be bound at a place, of those whose one meaning is wanted.
    pub(super) fn imported_names(&self, place: AnyNodeRef<'a>, is_wanted: impl Fn(&str) -> bool) -> Vec<&ImportedName> {
        let by_scope = self.import_index().names.get_or_init(|| self.imported_names_by_scope());
        let is_bound = |scope: Scope, name: &str| {
            let bindings = self.lookup(name, place);
            let earlier = bindings.iter().take_while(|it| it.node.start() <= place.start());
            let statements = earlier.filter_map(|it| self.statement_of(it.node)).filter(|it| it.end() <= place.start());
            // Two bindings that agree are the branches of a choice.
            bindings.first().is_some_and(|first| first.scope == scope)
                && statements.enumerate().any(|(n, it)| n > 0 || self.always_precedes(it, place.range()))
        };
        let mut found = Vec::new();
        for scope in self.scopes_at(place) {
            let names = by_scope.get(&scope).into_iter().flatten();
            found.extend(names.filter(|it| is_wanted(&it.path) && is_bound(scope, &it.name)));
        }
        found.sort_by_key(|name| name.rank);
        found
    }

    fn imported_names_by_scope(&self) -> FxHashMap<Scope, Vec<ImportedName>> {
        let imports = self.imports().filter(|import| imports_library(import) || import.is_import_stmt());
        let (mut by_scope, mut seen) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
        for (rank, name) in imports.flat_map(aliases).map(bound_name).filter(|name| seen.insert(*name)).enumerate() {
            for variable in self.names.variables(name) {
                let mut paths = self.meanings_of(name, variable).unwrap_or_default();
                paths.dedup();
                if let Ok([path]) = <[String; 1]>::try_from(paths) {
                    by_scope.entry(variable[0].scope).or_default().push(ImportedName { rank, name: name.into(), path });
                }
            }
        }
        by_scope
    }
}

pub fn is_star(from: &StmtImportFrom) -> bool {
    from.names.iter().any(|alias| &alias.name == "*")
}

/// Empty for a relative import.
pub fn source_module(from: &StmtImportFrom) -> &str {
    from.module.as_ref().filter(|_| from.level == 0).map_or("", |module| module.as_str())
}

fn aliases(import: &Stmt) -> &[Alias] {
    match import {
        Stmt::Import(import) => &import.names,
        Stmt::ImportFrom(from) => &from.names,
        _ => &[],
    }
}

pub fn imports_library(import: &Stmt) -> bool {
    match import {
        Stmt::ImportFrom(from) => is_library(source_module(from)),
        _ => aliases(import).iter().any(|alias| is_library(&alias.name)),
    }
}
