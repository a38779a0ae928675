//! Points an import or an attribute at the place that its object has moved to.

use ruff_python_ast::{Alias, AnyNodeRef, Expr, Stmt, StmtImportFrom};
use ruff_text_size::{Ranged, TextRange};

use super::members;
use super::names::{bound_name, is_within, root_name};
use super::script::{Script, replace};
use crate::fix::script::Draft;
use crate::keras::api::{self, Package, Symbol, SymbolKind};
use crate::keras::catalog::{self, Names, Renamed};
use crate::keras::facts::{Access, MissingApi};
use crate::version::Installed;

/// The functions of the backend that give no tensor, and do on Keras 3 what they did.
const READERS: Names = Names::of("batch_get_value count_params eval get_value int_shape");

/// The new name of a class's member.
pub fn renamed_member(missing: &MissingApi) -> Option<(&'static str, Symbol)> {
    let name = catalog::successor(Renamed::Member, &missing.name)?;
    Some((name, missing.owner.member(name).found()?))
}

/// Names that are gone, each with another that does nearly the same.
const STAND_INS: &[(&str, &str)] = &[("layers.AbstractRNNCell", "layers.Layer")];

/// What the faulty place should say instead, as dotted paths, and the fix.
pub struct Move {
    pub paths: Vec<String>,
    pub fix: Option<Draft>,
}

/// With `is_lenient` the fix need not be exact.
pub fn find<'a>(script: &'a Script<'a>, at: TextRange, missing: &MissingApi, is_lenient: bool) -> Option<Move> {
    let mover = Mover { script, installed: missing.owner.installed(), is_lenient };
    match missing.access {
        Access::Module | Access::Import => {
            mover.import(script.import_at(at)?, (missing.access == Access::Import).then_some(&missing.name))
        }
        Access::Attribute => mover.attribute(script.expression_at(at)?, missing),
        Access::Member { .. } => {
            let fix = if is_lenient { members::approximated } else { members::renamed };
            Some(Move { paths: Vec::new(), fix: fix(script, at, missing) })
        }
        Access::Call => None,
    }
}

/// For the import at a place, of something in `tensorflow.python.keras`.
pub fn from_public_keras<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Draft> {
    let import = script.import_at(at)?;
    let (module, aliases) = imported(import)?;
    (module != "tensorflow.python" || aliases.len() == 1).then_some(())?;
    let path = import.as_import_from_stmt().map_or(Some(&aliases.first()?.name), |from| from.module.as_ref())?;
    let public = script.text(path).strip_prefix("tensorflow.python").map(|rest| format!("tensorflow{rest}"))?;
    Some(Draft { title: "Import from `tensorflow.keras`".to_owned(), edits: vec![replace(path, public)] })
}

struct Mover<'a> {
    script: &'a Script<'a>,
    installed: Installed,
    is_lenient: bool,
}

/// The path that an object has now, and whether it is sure to do there what it did.
struct Home {
    path: String,
    is_exact: bool,
}

impl Home {
    fn split(&self) -> (&str, &str) {
        self.path.rsplit_once('.').unwrap_or(("", &self.path))
    }
}

pub fn keras_package(path: &str) -> &'static str {
    ["tensorflow.keras", "tf_keras"].into_iter().find(|package| is_within(path, package)).unwrap_or("keras")
}

impl<'a> Mover<'a> {
    /// What a path led to on the nearest release that has it.
    fn earlier(&self, path: &str) -> Option<Symbol> {
        let standalone = path.replacen(keras_package(path), "keras", 1);
        self.installed
            .keras
            .others()
            .find_map(|other| api::resolve(other, &standalone).or_else(|| api::resolve(other, path)))
    }

    fn home(&self, old_path: &str) -> Option<Home> {
        let old = self.earlier(old_path).filter(|_| !old_path.starts_with("tensorflow.python"))?;
        // `tf.keras` of Keras 3 keeps some losses only under their short names.
        let (module, name) = old_path.rsplit_once('.')?;
        let short = catalog::successor(Renamed::Member, name).map(|short| format!("{module}.{short}"));
        let stand_in = STAND_INS.iter().find(|(gone, _)| self.is_lenient && old_path.ends_with(gone));
        let stand_in = stand_in.map(|(_, other)| format!("{}.{other}", keras_package(old_path)));
        if let Some(path) = short.or(stand_in).filter(|path| api::resolve(self.installed, path).is_some()) {
            return Some(Home { path, is_exact: true });
        }
        let path = old.path_on(self.installed, keras_package(old_path), old_path.rsplit('.').next()?)?;
        let new = api::resolve(self.installed, &path)?;
        let is_exact = match old.package() {
            // It must be the very function that compat.v1 keeps under the old name.
            Package::TensorFlow => {
                let kept = api::resolve(self.installed, &old_path.replacen("tensorflow", "tensorflow.compat.v1", 1));
                kept == Some(new) && !path.contains("compat") && new.kind() != SymbolKind::Module
            }
            // Some of the legacy backend's other functions do not understand Keras 3's variables.
            _ if new.id().starts_with("K.") => {
                new.returns_one_tensor() || READERS.has(new.name()) || self.is_lenient && new.name() != "set_value"
            }
            // Each rewrite of the optimizers changed their arithmetic or their settings.
            _ if new.inherits("optimizers.Optimizer") || old.inherits("optimizers.Optimizer") => self.is_lenient,
            _ => new.kind() == old.kind(),
        };
        Some(Home { path, is_exact })
    }

    /// A module that now holds all that the file reads from an old one, under the same names.
    fn module_home(&self, old_path: &str, bound: &str) -> Option<Home> {
        let members = self.script.members_read(bound)?;
        let now = |module: &str, member: &str| api::resolve(self.installed, &format!("{module}.{member}"));
        let (kept, lost): (Vec<&str>, Vec<&str>) =
            members.iter().map(String::as_str).partition(|member| now(old_path, member).is_some());
        let homes: Vec<Home> =
            lost.iter().map(|member| self.home(&format!("{old_path}.{member}"))).collect::<Option<_>>()?;
        let module = homes.first()?.split().0;
        let is_exact = homes.iter().zip(&lost).all(|(home, member)| home.is_exact && home.split() == (module, member))
            && kept.iter().all(|member| now(module, member) == now(old_path, member));
        Some(Home { path: module.to_owned(), is_exact })
    }

    fn alias_home(&self, old_path: &str, alias: &Alias) -> Option<Home> {
        match self.earlier(old_path)?.kind() {
            SymbolKind::Module => self
                .module_home(old_path, bound_name(alias))
                .or_else(|| self.home(old_path).filter(|_| self.script.names.reads(bound_name(alias)).is_empty())),
            _ => self.home(old_path),
        }
    }

    /// `name` is the imported name that is missing, unless the module itself is.
    fn import(&self, statement: &'a Stmt, name: Option<&String>) -> Option<Move> {
        let (module, aliases) = imported(statement)?;
        let path_of =
            |alias: &Alias| if module.is_empty() { alias.name.to_string() } else { format!("{module}.{}", alias.name) };
        let home_of = |alias| {
            Some(path_of(alias))
                .filter(|path| api::resolve(self.installed, path).is_none())
                .and_then(|path| self.alias_home(&path, alias))
        };
        let is_at_fault = |alias: &&Alias| name.is_none_or(|name| alias.name == *name);
        let homes: Vec<_> = aliases.iter().filter(is_at_fault).map(home_of).collect();
        let is_mended = homes.iter().all(|home| home.as_ref().is_some_and(|home| home.is_exact));
        let paths = homes.into_iter().flatten().map(|home| home.path).collect();
        let rewrite = || self.rewrite(statement, module, aliases, &aliases.iter().map(home_of).collect::<Vec<_>>());
        Some(Move { paths, fix: is_mended.then(rewrite) })
    }

    /// The statement with each name that has an exact home imported from there.
    fn rewrite(&self, statement: &'a Stmt, module: &str, aliases: &[Alias], homes: &[Option<Home>]) -> Draft {
        let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
        for (alias, home) in aliases.iter().zip(homes) {
            let (module, name) =
                home.as_ref().filter(|home| home.is_exact).map_or((module, alias.name.as_str()), Home::split);
            let bound = bound_name(alias);
            let written = if name == bound { name.to_owned() } else { format!("{name} as {bound}") };
            match groups.iter_mut().find(|(known, _)| *known == module) {
                Some((_, names)) => names.push(written),
                None => groups.push((module, vec![written])),
            }
        }
        let lines: Vec<_> =
            groups.iter().map(|(module, names)| format!("from {module} import {}", names.join(", "))).collect();
        let separator = match self.script.own_lines(statement.range()) {
            Some(_) => format!("\n{}", self.script.indentation(statement.start())),
            None => "; ".to_owned(),
        };
        let mut edits = vec![replace(statement, lines.join(&separator))];
        self.script.keep_comments(statement.range(), &mut edits);
        Draft { title: "Import from the new place".to_owned(), edits }
    }

    fn attribute(&self, expression: &'a Expr, missing: &MissingApi) -> Option<Move> {
        let script = self.script;
        let owner = &expression.as_attribute_expr()?.value;
        if let Some(short) =
            catalog::successor(Renamed::Member, &missing.name).filter(|it| missing.owner.member(it).found().is_some())
        {
            let edits = vec![replace(&expression.as_attribute_expr()?.attr, short)];
            return Some(Move { paths: Vec::new(), fix: Some(Draft { title: format!("Use `{short}`"), edits }) });
        }
        let owner_path = match script.meanings(owner).as_deref() {
            Some([path]) if api::resolve(self.installed, path) == Some(missing.owner) => path.clone(),
            _ => missing.owner.path_on(self.installed, "keras", "")?,
        };
        // A missing module is replaced together with what is read from it.
        let (mut whole, mut path) = (expression, format!("{owner_path}.{}", missing.name));
        while self.earlier(&path)?.kind() == SymbolKind::Module {
            let outer = script.parent(whole)?.expr_attribute()?;
            (whole, path) = (script.expression_at(outer.range)?, format!("{path}.{}", outer.attr));
        }
        let home = self.home(&path)?;
        let fix =
            home.is_exact.then(|| self.move_owner(owner, &owner_path).unwrap_or_else(|| self.respell(whole, &home)));
        Some(Move { paths: vec![home.path], fix })
    }

    /// Changes the import of a module such as `K`, if that mends every use of it.
    fn move_owner(&self, owner: &'a Expr, path: &str) -> Option<Draft> {
        let name = owner.as_name_expr().filter(|_| path.contains('.'))?;
        let home = self.module_home(path, &name.id).filter(|home| home.is_exact)?;
        let binding = self
            .script
            .names
            .bindings(&name.id)
            .first()
            .filter(|binding| matches!(binding.node, AnyNodeRef::Alias(_)))?;
        let statement = self.script.statement_of(binding.node)?;
        let (module, aliases) = imported(statement)?;
        let mut home = Some(home);
        let homes: Vec<_> = aliases.iter().map(|alias| home.take_if(|_| alias.range == binding.node.range())).collect();
        Some(self.rewrite(statement, module, aliases, &homes))
    }

    fn respell(&self, expression: &'a Expr, home: &Home) -> Draft {
        let (module, name) = home.split();
        let mut edits = Vec::new();
        let place = root_name(expression).map_or(expression.into(), AnyNodeRef::from);
        let spelling = self.script.spell(&[module.to_owned()], place, &mut edits);
        edits.push(replace(expression, format!("{spelling}.{name}")));
        Draft { title: format!("Use `{}`", home.path), edits }
    }
}

/// The module and the names of `from module import names`. The module of `import path as name` is empty.
fn imported(statement: &Stmt) -> Option<(&str, &[Alias])> {
    match statement {
        Stmt::ImportFrom(StmtImportFrom { module: Some(module), names, level: 0, .. }) => Some((module, names)),
        Stmt::Import(import) if matches!(&import.names[..], [alias] if alias.asname.is_some()) => {
            Some(("", &import.names))
        }
        _ => None,
    }
}
