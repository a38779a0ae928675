//! Writes a library name as the file would, importing it if need be.

use ruff_python_ast::helpers::is_docstring_stmt;
use ruff_python_ast::{AnyNodeRef, Expr, Stmt, StmtImportFrom};
use ruff_text_size::Ranged;

use super::import_index::{imports_library, is_star, source_module};
use super::names::{is_library, is_within, numbered, root_name};
use super::script::{Script, insert};
use super::tree::starting_in;
use crate::fix::script::Splice;
use crate::version::{Behaviours, Generation};

const USUAL_ALIASES: &[(&str, &str)] = &[("numpy", "np"), ("tensorflow", "tf")];

impl<'a> Script<'a> {
    /// How to write a member of Keras, such as `ops` or `layers.Lambda`, at a place. An import goes into `edits`.
    pub fn spell_keras(
        &self,
        member: &str,
        keras: Generation,
        place: AnyNodeRef<'a>,
        edits: &mut Vec<Splice>,
    ) -> String {
        // Before 2.4, `tf.keras` is another library.
        let packages: &[&str] =
            if !keras.shares_keras_with_tensorflow() { &["keras"] } else { &["keras", "tensorflow.keras"] };
        let paths: Vec<String> = packages.iter().map(|package| format!("{package}.{member}")).collect();
        self.spell(&paths, place, edits)
    }

    /// How to write an object, given the dotted paths that lead to it.
    pub fn spell(&self, paths: &[String], place: AnyNodeRef<'a>, edits: &mut Vec<Splice>) -> String {
        let Some(path) = paths.first() else { return String::new() };
        let (module, member) = path.rsplit_once('.').unwrap_or(("", path));
        let is_parent = |from: &&StmtImportFrom| paths.contains(&format!("{}.{member}", source_module(from)));
        let siblings: Vec<_> =
            self.anchors(place).into_iter().filter_map(Stmt::as_import_from_stmt).filter(is_parent).collect();
        if siblings.iter().any(|from| is_star(from)) && self.lookup(member, place).is_empty() {
            return member.to_owned();
        }
        let renames = |from: &StmtImportFrom| from.names.iter().any(|alias| alias.asname.is_some());
        let sibling = siblings.into_iter().filter(|from| !is_star(from)).max_by_key(|from| !renames(from));
        // `tf.keras.ops` is out of place in a file that says `from tensorflow.keras import layers`.
        let is_roundabout = |imported: &str| sibling.is_some() && imported == "tensorflow" && module != imported;
        let leads_there = |imported: &str| !is_roundabout(imported) && paths.iter().any(|it| is_within(it, imported));
        let spellings = self.imported_names(place, leads_there).into_iter().filter_map(|imported| {
            let inner = paths.iter().find(|path| is_within(path, &imported.path))?;
            Some(format!("{}{}", imported.name, inner.strip_prefix(&imported.path)?))
        });
        if let Some(spelling) = spellings.min_by_key(|spelling| spelling.matches('.').count()) {
            return spelling;
        }

        let is_free = |name: &str| self.names.is_unused(name) && !self.habits().is_reserved(name, paths);
        let is_safe = is_free(member) && (module.is_empty() || !self.has_late_star_import(place));
        let usual = USUAL_ALIASES.iter().find(|(package, alias)| package == path && is_free(alias));
        let name = if let Some((_, alias)) = usual {
            (*alias).to_owned()
        } else if is_safe {
            member.to_owned()
        } else {
            numbered(&qualified(path), is_free)
        };
        let alias = if name == member { name.clone() } else { format!("{member} as {name}") };
        edits.push(match sibling {
            Some(from) if !renames(from) => self.extend_import(from, &alias),
            _ if module.is_empty() => self.add_import(&format!("import {alias}"), place),
            _ => self.add_import(&format!("from {} import {alias}", self.usual_module(paths).unwrap_or(module)), place),
        });
        name
    }

    /// Makes the name that starts `a.b.c` mean the same at the top level as it does where it stands.
    pub fn import_at_top(&self, expression: &'a Expr, top: &'a Stmt, edits: &mut Vec<Splice>) -> Option<()> {
        let root = root_name(expression)?;
        if self.scope_of(&root.id, root.into()).is_none() {
            return Some(());
        }
        let paths = self.meanings_at(&root.id, root.into())?;
        let at_top = self.meanings_at(&root.id, top.into())?;
        let ([path], []) = (paths.as_slice(), at_top.as_slice()) else { return (paths == at_top).then_some(()) };
        let (module, member) = path.rsplit_once('.').unwrap_or(("", path));
        let from = if module.is_empty() { String::new() } else { format!("from {module} ") };
        let rename = if root.id == member { String::new() } else { format!(" as {}", root.id) };
        edits.push(self.add_import(&format!("{from}import {member}{rename}"), top.into()));
        is_library(path).then_some(())
    }

    /// Whether a name that the file does not bind may come from another module than the library's.
    pub fn has_foreign_star_import(&self) -> bool {
        self.last_foreign_star_import().is_some()
    }

    /// Whether a star import may take back a name that is added for a place.
    pub fn has_late_star_import(&self, place: AnyNodeRef<'a>) -> bool {
        let end = || self.anchors(place).last().map(Ranged::end).unwrap_or_default();
        self.last_foreign_star_import().is_some_and(|star| end() <= star.start())
    }

    /// Whether the file is written to load without TensorFlow, so that its top level must not need it.
    pub fn has_optional_library(&self) -> bool {
        let is_tolerant = |import: &'a Stmt| match self.parent(import) {
            Some(AnyNodeRef::StmtTry(attempt)) => {
                attempt.handlers.iter().any(|handler| !self.statements_in(handler.range()).any(imports_library))
            }
            _ => false,
        };
        let is_at_top = |import| self.parent(import).is_some_and(|parent| parent.is_mod_module());
        let is_forgotten = |import: &Stmt| self.file.forgetful_cell(import.start()).is_some();
        let imports = || self.imports().filter(|import| imports_library(import));
        self.once("has an optional library", || {
            imports().any(|import| is_tolerant(import) || is_forgotten(import))
                && !imports().any(|import| is_at_top(import) && !is_forgotten(import))
        })
    }

    /// The statement of the top level before which to define what a place needs: soon after the imports.
    pub fn room_for_definitions(&self, place: AnyNodeRef<'a>) -> Option<&'a Stmt> {
        let user = self.body.partition_point(|statement| statement.end() < place.end());
        let [preambles, definitions] = self.import_index().landmarks.get_or_init(|| self.landmarks());
        let after_imports = preambles[..preambles.partition_point(|&it| it < user)].last().map_or(0, |last| last + 1);
        let definition =
            definitions.get(definitions.partition_point(|&it| it < after_imports)).filter(|&&it| it <= user);
        self.body.get(..=user)?.get(*definition.unwrap_or(&after_imports))
    }

    /// The positions in the top level of what imports something or is a docstring, and of the definitions.
    fn landmarks(&self) -> [Vec<usize>; 2] {
        let is_preamble = |statement: &Stmt| {
            let mut imports = starting_in(&self.names.imports, statement.range()).iter();
            !is_definition(statement) && imports.any(|it| it.end() <= statement.end()) || is_docstring_stmt(statement)
        };
        let positions = |test: &dyn Fn(&Stmt) -> bool| (0..self.body.len()).filter(|&n| test(&self.body[n])).collect();
        [positions(&is_preamble), positions(&is_definition)]
    }

    /// Adds a function or class above a statement of the top level and its comments, between blank lines.
    pub fn define(&self, definition: &str, before: &'a Stmt, edits: &mut Vec<Splice>) {
        let lasts = |offset| self.file.forgetful_cell(offset).is_none();
        let earlier = &self.body[..self.body.partition_point(|it| it.end() <= before.start())];
        let Some(previous) = earlier.iter().rfind(|it| lasts(it.start())) else {
            return edits.push(insert(self.line_start(before.start()), format!("\n\n{definition}\n\n")));
        };
        let offset = self.next_line(previous.end());
        if !lasts(offset) {
            return edits.push(insert(self.line_end(previous.end()), format!("\n\n\n{}", definition.trim_end())));
        }
        let blank_lines = self.file.text[offset.to_usize()..].lines().take_while(|line| line.trim().is_empty()).count();
        if blank_lines == 0 {
            // Several definitions share the first gap.
            return edits.extend([insert(offset, "\n\n"), insert(offset, format!("{definition}\n\n"))]);
        }
        edits.push(insert(offset, format!("\n\n{definition}")));
        if blank_lines == 1 {
            edits.push(insert(self.next_line(offset), "\n"));
        }
    }

    /// The imports that a new one may join or follow. All places after the file's first block of them share that.
    fn anchors(&self, place: AnyNodeRef<'a>) -> Vec<&'a Stmt> {
        self.imports_before(place, self.import_index().first_block_end.unwrap_or(place.start()))
    }

    /// Of the modules that hold an object, the one in the package that the file last imported from.
    fn usual_module<'p>(&self, paths: &'p [String]) -> Option<&'p str> {
        let mut used = self.import_index().keras_sources.iter();
        let path = used.find_map(|package| paths.iter().find(|path| is_within(path, package)))?;
        Some(path.rsplit_once('.')?.0)
    }

    /// Adds a name to `from module import ...`, in alphabetical order if the others are.
    fn extend_import(&self, from: &'a StmtImportFrom, alias: &str) -> Splice {
        let is_sorted = from.names.is_sorted_by_key(|other| other.name.as_str());
        let next = from.names.iter().find(|other| is_sorted && other.name.as_str() > alias);
        let separator = |other: &ruff_python_ast::Alias| match self.indentation(other.start()) {
            indentation
                if self.file.text[from.range()].ends_with(')')
                    && self.text(from).lines().count() > from.names.len() =>
            {
                format!(",\n{indentation}")
            }
            _ => ", ".to_owned(),
        };
        match (next, from.names.last()) {
            (None, Some(last)) if self.comments(from.range()).next().is_none() => {
                insert(last.end(), separator(last) + alias)
            }
            (next, last) => {
                let next = next.or(last);
                insert(
                    next.map_or(from.end(), Ranged::start),
                    format!("{alias}{}", next.map(separator).unwrap_or_default()),
                )
            }
        }
    }

    /// After the last import of the library that a place can count on, else after the file's first imports.
    fn add_import(&self, line: &str, place: AnyNodeRef<'a>) -> Splice {
        let has_own_lines = |statement: &&Stmt| self.own_lines(statement.range()).is_some();
        // A later star import could take the name back.
        let is_anchor = |import: &&Stmt| imports_library(import) || import.as_import_from_stmt().is_some_and(is_star);
        let preamble = self.body.iter().take_while(|statement| {
            statement.is_import_stmt() || statement.is_import_from_stmt() || is_docstring_stmt(statement)
        });
        match self.anchors(place).into_iter().filter(has_own_lines).rfind(is_anchor).or_else(|| preamble.last()) {
            Some(anchor) => {
                insert(self.line_end(anchor.end()), format!("\n{}{line}", self.indentation(anchor.start())))
            }
            None => insert(
                self.body.first().map(|first| self.line_start(first.start())).unwrap_or_default(),
                format!("{line}\n"),
            ),
        }
    }
}

/// `keras_ops` for `keras.ops`, and `KerasLambda` for `keras.layers.Lambda`.
fn qualified(path: &str) -> String {
    let (package, member) = (path.split('.').next().unwrap_or_default(), path.rsplit('.').next().unwrap_or_default());
    let name = format!("{package}_{member}");
    if member.starts_with(char::is_uppercase) { heck::AsUpperCamelCase(name).to_string() } else { name }
}

fn is_definition(statement: &Stmt) -> bool {
    statement.is_function_def_stmt() || statement.is_class_def_stmt()
}
