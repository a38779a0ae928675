//! Imports. A module of the project runs when something first needs it, so a file reads only what it uses.

use std::cell::{Cell, RefCell};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bumpalo::collections::Vec as BumpVec;

use super::code::{Code, Import, ImportBinds};
use super::heap::{Attributes, Heap, Slot};
use super::library::Library;
use super::machine::{Machine, Place};
use super::value::{Doubt, Env, Value};
use crate::source::Word;

/// Where a module of the project is on disk. A namespace package has only a folder; a plain module only a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModulePath {
    pub file: Option<PathBuf>,
    pub folder: Option<PathBuf>,
}

impl std::hash::Hash for ModulePath {
    /// Whole paths are slow to hash, and their last parts tell most of them apart.
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.folder.as_ref().or(self.file.as_ref()).and_then(|path| path.file_name()).hash(state);
    }
}

/// The interpreter's view of the project.
pub trait Loader {
    /// What `import name`, with no dots in it, means in the given file. `None` if it is not the project's.
    fn top_level(&self, importer: &Path, name: &str) -> Option<ModulePath>;
    /// The module or package called `name` in a folder.
    fn child(&self, folder: &Path, name: &str) -> Option<ModulePath>;
    fn load(&self, file: &Path) -> Option<Arc<Code>>;

    /// Whether nobody wants the result any more, so that the run may end as if its budget were spent.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Imports of these do not fail where Keras runs, or it makes no difference to the analysis if they do.
const ALWAYS_PRESENT: &[&str] =
    &["__future__", "collections", "copy", "cv2", "functools", "itertools", "math", "numpy", "os", "scipy", "sys"];
const DEEPEST_IMPORT: u32 = 60;

/// A module as a value. It is not read until one of its members is wanted.
pub struct Package<'a, L: Library> {
    pub(super) path: &'a ModulePath,
    /// `None` until it has been read, and then `Some(None)` if it has no file that can be.
    module: Cell<Option<Option<&'a Module<'a, L>>>>,
    children: Attributes<'a, L>,
}

/// The variables of a module that has been read.
pub struct Module<'a, L: Library> {
    pub code: &'a Code,
    pub(super) slots: &'a [Slot<'a, L>],
    /// Names that came from outside and that the module's own code never mentions.
    extra: Attributes<'a, L>,
    stars: RefCell<BumpVec<'a, Value<'a, L>>>,
    /// Whether a star import of something unknown may have bound any name.
    pub(super) has_unknown_names: Cell<bool>,
}

pub struct LazyImport<'a, L: Library> {
    import: &'a Import,
    importer: &'a Code,
    value: Cell<Value<'a, L>>,
}

impl<'a, L: Library> Module<'a, L> {
    pub(super) fn new(code: &'a Code, heap: &Heap<'a, L>) -> &'a Self {
        heap.alloc(Self {
            code,
            slots: heap.unbound_slots(code.globals.len()),
            extra: heap.attributes(),
            stars: RefCell::new(BumpVec::new_in(heap.arena)),
            has_unknown_names: Cell::new(false),
        })
    }

    pub(super) fn env(&'a self, heap: &Heap<'a, L>) -> &'a Env<'a, L> {
        heap.alloc(Env { slots: &[], scope: &self.code.scopes[0], parent: None, module: self, class: Cell::new(None) })
    }

    pub(super) fn name(&self) -> &'a str {
        self.code.file.path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    fn slot(&self, name: Word) -> Option<&'a Slot<'a, L>> {
        self.code.globals.get(&name).map(|global| &self.slots[global.slot as usize])
    }

    pub(super) fn members(&self) -> Vec<(Word, Value<'a, L>)> {
        let named = self.code.global_names().into_iter().filter_map(|name| Some((name, self.slot(name)?.get())));
        named.chain(self.extra.all()).collect()
    }

    fn own(&self, name: Word) -> Option<Value<'a, L>> {
        self.slot(name).map(Slot::get).filter(|value| !matches!(value, Value::Unbound)).or_else(|| self.extra.get(name))
    }
}

impl<'a, L: Library> Machine<'a, L> {
    pub(super) fn run_import(&mut self, import: &'a Import) {
        let importer = self.env.module.code;
        let (ImportBinds::Root(name) | ImportBinds::Leaf(name) | ImportBinds::Member(_, name)) = import.binds else {
            let source = self.resolve(import, importer);
            return self.import_star(source);
        };
        // The linted file's imports run at once, for their faults and for settings that they switch.
        // So does one whose name is never read, since it is there for what it does.
        let is_for_effect = !self.env.scope.variables[name as usize].is_read
            && (self.import_depth == 0 || !matches!(import.binds, ImportBinds::Member(..)));
        let value = if self.import_depth == 0 || is_for_effect || !self.catchers.is_empty() {
            let [value, leaf] = self.resolve_with_leaf(import, importer);
            if let Value::Module(package) = leaf
                && (is_for_effect || package.path.folder.is_none())
            {
                self.read_module(package);
            }
            value
        } else {
            Value::Import(self.heap.alloc(LazyImport { import, importer, value: Cell::new(Value::Unbound) }))
        };
        if self.guards.in_chosen_block {
            self.hold_answer(name);
        }
        if !self.is_raising() {
            self.heap.write(self.variable(name), value);
        }
    }

    pub fn force(&mut self, value: Value<'a, L>) -> Value<'a, L> {
        let Value::Import(lazy) = value else { return value };
        if matches!(lazy.value.get(), Value::Unbound) && self.import_depth < DEEPEST_IMPORT {
            // Imports that lead back here find an unknown.
            lazy.value.set(Value::LOST);
            let catchers = mem::take(&mut self.catchers);
            let unsure_steps = self.unsure_steps;
            lazy.value.set(self.importing(|this| this.resolve(lazy.import, lazy.importer)));
            (self.catchers, self.unsure_steps) = (catchers, unsure_steps);
        }
        if matches!(lazy.value.get(), Value::Unbound) { Value::LOST } else { lazy.value.get() }
    }

    fn importing<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        (self.muted, self.import_depth, self.depth) = (self.muted + 1, self.import_depth + 1, self.depth + 8);
        let result = run(self);
        (self.muted, self.import_depth, self.depth) = (self.muted - 1, self.import_depth - 1, self.depth - 8);
        result
    }

    fn resolve(&mut self, import: &'a Import, importer: &'a Code) -> Value<'a, L> {
        self.resolve_with_leaf(import, importer)[0]
    }

    /// What an import binds, and the last thing that it names.
    fn resolve_with_leaf(&mut self, import: &'a Import, importer: &'a Code) -> [Value<'a, L>; 2] {
        let at = Place { code: importer, range: import.module_range };
        let (root, parts) = match (import.level, import.module.split_first()) {
            (0, Some((first, rest))) => (self.top_level(*first, at), rest),
            (level, _) => (self.ancestor_package(importer, level as usize), &import.module[..]),
        };
        let leaf = parts.iter().fold(root, |parent, part| self.import_from(parent, *part, false, at));
        match import.binds {
            ImportBinds::Root(_) => [root, leaf],
            ImportBinds::Leaf(_) | ImportBinds::Star => [leaf; 2],
            ImportBinds::Member(name, _) => {
                [self.import_from(leaf, name, true, Place { range: import.range, ..at }); 2]
            }
        }
    }

    /// What a dotted name stands for, as in `import_module` or the target of a mock.
    pub(super) fn import_by_name(&mut self, dotted: &str, at: Place<'a>) -> Value<'a, L> {
        let mut parts = dotted.split('.').map(Word::from);
        let root = match parts.next() {
            Some(name) if name == "__main__" => {
                self.package(ModulePath { file: Some(self.main.code.file.path.clone()), folder: None })
            }
            Some(name) if !name.is_empty() => self.top_level(name, at),
            _ => Value::LOST,
        };
        parts.fold(root, |parent, part| match parent {
            Value::Class(_) | Value::Instance(_) => self.attribute(parent, part, at),
            // The tables do not list every way to a module, so a name that they lack proves nothing.
            _ => self.doubting(Doubt::Environment, |this| this.import_from(parent, part, true, at)),
        })
    }

    /// The same for a name with leading dots, which is taken to start from the running file's package.
    pub(super) fn import_relative(&mut self, level: usize, dotted: &str, at: Place<'a>) -> Value<'a, L> {
        let root = self.ancestor_package(at.code, level);
        dotted.split('.').fold(root, |parent, part| self.import_from(parent, part.into(), false, at))
    }

    /// `sys.modules[name]`.
    pub(super) fn loaded_module(&mut self, name: Value<'a, L>, at: Place<'a>) -> Value<'a, L> {
        let own = self.env.module;
        match name.str() {
            Some(name) if name == own.name() => {
                let read = self
                    .packages
                    .values()
                    .find(|package| package.module.get().flatten().is_some_and(|it| std::ptr::eq(it, own)));
                read.map_or(Value::LOST, |package| Value::Module(package))
            }
            Some(name) => self.import_by_name(name, at),
            None => Value::Unknown(Doubt::Environment),
        }
    }

    fn top_level(&mut self, name: Word, at: Place<'a>) -> Value<'a, L> {
        if let Some(path) = self.loader.top_level(&at.code.file.path, &name) {
            return self.package(path);
        }
        L::note_imported(self, &name, at);
        L::package(self, &name).unwrap_or_else(|| {
            self.unsure_steps += u32::from(!ALWAYS_PRESENT.contains(&name.as_str()));
            Value::External(name.as_str())
        })
    }

    fn ancestor_package(&mut self, importer: &Code, level: usize) -> Value<'a, L> {
        let Some(folder) = importer.file.path.ancestors().nth(level) else { return Value::LOST };
        let named = folder.parent().zip(folder.file_name().and_then(|name| name.to_str()));
        let found = named.and_then(|(parent, name)| self.loader.child(parent, name)).filter(|p| p.folder.is_some());
        self.package(found.unwrap_or_else(|| ModulePath { file: None, folder: Some(folder.to_owned()) }))
    }

    fn package(&mut self, path: ModulePath) -> Value<'a, L> {
        if let Some(known) = self.packages.get(&path) {
            return Value::Module(known);
        }
        let path = &*self.kept.paths.alloc(path);
        let is_main = path.file.as_ref() == Some(&self.main.code.file.path);
        let module = Cell::new(is_main.then_some(Some(self.main)));
        let package = self.heap.alloc(Package { path, module, children: self.heap.attributes() });
        self.packages.insert(path, package);
        Value::Module(package)
    }

    fn import_from(&mut self, parent: Value<'a, L>, name: Word, is_member: bool, at: Place<'a>) -> Value<'a, L> {
        match parent {
            _ if self.is_raising() => Value::LOST,
            Value::Native(object) => L::import(self, object, name, is_member, at),
            Value::External(path) => self.external(path, &name),
            Value::Module(package) => {
                let found = if is_member { self.module_attribute(package, name) } else { self.child(package, name) };
                self.unsure_steps += u32::from(found.is_none());
                found.unwrap_or(Value::LOST)
            }
            _ => {
                self.may_raise();
                Value::derived([parent])
            }
        }
    }

    fn child(&mut self, package: &'a Package<'a, L>, name: Word) -> Option<Value<'a, L>> {
        let known = package.children.get(name).unwrap_or_else(|| {
            let path = package.path.folder.as_ref().and_then(|folder| self.loader.child(folder, &name));
            let child = path.map_or(Value::None, |path| self.package(path));
            package.children.adopt(name, self.heap.alloc(self.heap.slot(child)));
            child
        });
        Some(known).filter(|child| !child.is_none())
    }

    pub(super) fn module_attribute(&mut self, package: &'a Package<'a, L>, name: Word) -> Option<Value<'a, L>> {
        let member = self.read_module(package).and_then(|module| self.module_member(module, name));
        // An unknown may be `from . import name` asking for itself.
        member.filter(|value| !value.is_unknown()).or_else(|| self.child(package, name)).or(member)
    }

    pub(super) fn module_member(&mut self, module: &'a Module<'a, L>, name: Word) -> Option<Value<'a, L>> {
        let value = module.own(name).or_else(|| self.starred_into(module, name, &mut Vec::new()))?;
        Some(self.force(value))
    }

    pub(super) fn set_module_attribute(&mut self, package: &'a Package<'a, L>, name: Word, value: Value<'a, L>) {
        self.read_module(package).into_iter().for_each(|module| self.set_module_member(module, name, value));
    }

    pub(super) fn set_module_member(&mut self, module: &'a Module<'a, L>, name: Word, value: Value<'a, L>) {
        self.results.clear();
        match module.slot(name) {
            Some(slot) => self.heap.write(slot, value),
            None => self.heap.set_attribute(&module.extra, name, value),
        }
    }

    /// Runs a module as if at the start of the program, whatever is going on when it is first needed.
    pub(super) fn read_module(&mut self, package: &'a Package<'a, L>) -> Option<&'a Module<'a, L>> {
        if let Some(known) = package.module.get() {
            return known;
        }
        let file = package.path.file.as_ref().filter(|_| self.import_depth < DEEPEST_IMPORT)?;
        let mark = self.heap.mark();
        let module = self.loader.load(file).map(|code| Module::new(self.kept.codes.alloc(code), &self.heap));
        package.module.set(Some(module));
        let module = module?;
        // The module's own run starts from the library as it comes, which is not how this script has left it.
        if self.guards.is_script && (L::is_altered(self) || self.main.code.forms.supplies_modules()) {
            self.guards.guarded.prepared.insert(module.code.identity);
        }
        let context = mem::take(L::context(self));
        let stacks = (mem::take(&mut self.frames), mem::take(&mut self.loops), mem::take(&mut self.catchers));
        let outer = (self.env, self.doubt, self.forks, self.early_exits, self.raising.take(), self.applying);
        let counters = (self.unsure_steps, self.returned, self.fuel.get(), mem::take(&mut self.speculating));
        (self.env, self.doubt, self.forks) = (module.env(&self.heap), Doubt::None, 0);
        self.fuel.set(self.fuel.get().clamp(0, super::entries::IMPORT_BUDGET));
        let (guards, suspended) = (self.guards.set_aside(), mem::take(&mut self.suspended));
        self.importing(|this| this.run_body(&module.code.body));
        self.guards.take_up(guards);
        self.suspended = suspended;
        self.heap.keep_young(mark);
        (self.unsure_steps, self.returned, *self.fuel.get_mut(), self.speculating) = counters;
        (self.env, self.doubt, self.forks, self.early_exits, self.raising, self.applying) = outer;
        (self.frames, self.loops, self.catchers) = stacks;
        *L::context(self) = context;
        Some(module)
    }

    fn import_star(&mut self, source: Value<'a, L>) {
        let module = self.env.module;
        let is_opaque = match source {
            Value::Module(package) => self.read_module(package).is_none_or(|read| read.has_unknown_names.get()),
            Value::Native(_) => false,
            Value::External(path) => !ALWAYS_PRESENT.contains(&path),
            _ => true,
        };
        module.has_unknown_names.set(module.has_unknown_names.get() || is_opaque);
        module.stars.borrow_mut().push(source);
        self.spend(module.slots.len());
        for variable in module.code.global_names() {
            if let Some(value) = self.exported(source, variable, &mut Vec::new())
                && let Some(slot) = module.slot(variable)
            {
                self.heap.write(slot, value);
            }
        }
    }

    /// What `from source import *` binds to the name.
    fn exported(&self, source: Value<'a, L>, name: Word, seen: &mut Vec<*const Code>) -> Option<Value<'a, L>> {
        let Value::Module(package) = source else { return L::star_export(self, source, name) };
        let module = package.module.get().flatten()?;
        let is_public = match module.own("__all__".into()).and_then(Value::sequence) {
            Some(listed) => listed.iter().any(|item| item.str().is_none_or(|listed| listed == name.as_str())),
            None => !name.starts_with('_'),
        };
        is_public.then(|| module.own(name).or_else(|| self.starred_into(module, name, seen)))?
    }

    fn starred_into(&self, module: &Module<'a, L>, name: Word, seen: &mut Vec<*const Code>) -> Option<Value<'a, L>> {
        if module.stars.borrow().is_empty() || seen.contains(&std::ptr::from_ref(module.code)) {
            return None;
        }
        seen.push(module.code);
        module.stars.borrow().iter().rev().find_map(|source| self.exported(*source, name, seen))
    }
}
