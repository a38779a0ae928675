//! Resolves the library's names through the tables.

use ustr::Ustr;

use super::api::{self, Lookup, Symbol, SymbolKind};
use super::object::{Made, Object};
use super::usage::Access;
use super::{Args, Machine, Value};
use crate::interpret::{Doubt, Place};

/// What a star import of NumPy or `math` binds, as far as it may hide a function of Keras or meet a tensor.
const NUMPY_NAMES: &[&str] = &[
    "abs",
    "add",
    "amax",
    "amin",
    "arange",
    "argmax",
    "argmin",
    "array",
    "asarray",
    "average",
    "ceil",
    "clip",
    "concatenate",
    "cos",
    "divide",
    "dot",
    "exp",
    "expand_dims",
    "eye",
    "floor",
    "hstack",
    "log",
    "matmul",
    "maximum",
    "mean",
    "minimum",
    "multiply",
    "ones",
    "ones_like",
    "pad",
    "power",
    "prod",
    "random",
    "repeat",
    "reshape",
    "shape",
    "sign",
    "sin",
    "split",
    "sqrt",
    "square",
    "squeeze",
    "stack",
    "std",
    "subtract",
    "sum",
    "tanh",
    "tile",
    "transpose",
    "var",
    "vstack",
    "where",
    "zeros",
    "zeros_like",
];
const MATH_NAMES: &[&str] =
    &["ceil", "cos", "erf", "exp", "fabs", "floor", "log", "log2", "pi", "pow", "sin", "sqrt", "tanh"];

/// Where a snippet's bare names, such as `Dense`, are looked for.
const CONVENTIONAL_MODULES: &[&str] = &["layers", "models", "optimizers", "callbacks", "applications"];

impl<'a> Machine<'a> {
    pub(super) fn library_package(&mut self, name: &str) -> Option<Value<'a>> {
        self.library.may_have_registered |= super::usage::may_register_names(name);
        let root = api::root(self.library.generation(), name)?;
        if name == "tf_keras" {
            self.may_raise();
        }
        Some(self.symbol_value(root))
    }

    pub(super) fn symbol_value(&self, symbol: Symbol) -> Value<'a> {
        let Some(written) = symbol.constant() else { return Value::Native(Object::Api(symbol)) };
        let text = written.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
        text.map(Value::Str).or_else(|| written.parse().ok().map(Value::Int)).unwrap_or(Value::LOST)
    }

    pub(super) fn import_symbol(&mut self, module: Symbol, name: Ustr, is_member: bool, at: Place<'a>) -> Value<'a> {
        if !is_member {
            return self.looked_up(module, name, module.submodule(&name), Access::Module, at);
        }
        if name == "__version__" {
            return self.version_string(module);
        }
        let lookup = match module.member(&name) {
            Lookup::Missing => module.submodule(&name),
            other => other,
        };
        self.looked_up(module, name, lookup, Access::Import, at)
    }

    pub(super) fn symbol_attribute(&mut self, owner: Symbol, name: Ustr, at: Place<'a>) -> Value<'a> {
        if let Some(patched) = self.patched(owner, name) {
            return patched;
        }
        let member = *self.library.members.entry((owner, name)).or_insert_with(|| owner.member(&name));
        match (name.as_str(), owner.kind()) {
            ("__version__" | "VERSION", SymbolKind::Module) if !matches!(member, Lookup::Missing) => {
                self.version_string(owner)
            }
            ("_BACKEND", SymbolKind::Module) if !matches!(member, Lookup::Missing) => Value::Str("tensorflow"),
            ("__name__", SymbolKind::Class) => Value::Str(owner.name()),
            (_, SymbolKind::Class) if member.found().is_some_and(|m| m.kind() == SymbolKind::Function) => {
                Object::Api(owner).method(self, name)
            }
            (_, SymbolKind::Function | SymbolKind::Constant) => Value::LOST,
            _ => self.looked_up(owner, name, member, Access::Attribute, at),
        }
    }

    fn looked_up(&mut self, owner: Symbol, name: Ustr, lookup: Lookup, access: Access, at: Place<'a>) -> Value<'a> {
        match lookup {
            Lookup::Found(symbol) => self.symbol_value(symbol),
            Lookup::Missing => self.missing_name(owner, name, access, at),
            Lookup::Unlisted => {
                self.may_raise();
                Value::Unknown(Doubt::Environment)
            }
        }
    }

    /// The release in force if one is named, or else the one that stands for the generation.
    fn version_string(&mut self, module: Symbol) -> Value<'a> {
        let version = &self.library.version;
        let named = if module.id().starts_with("tf") { version.tensorflow } else { version.release };
        match named.filter(|_| module.generation() == version.generation) {
            Some((major, minor)) => self.string(&format!("{major}.{minor}.0")),
            None if !version.is_probed() => Value::Unknown(Doubt::Environment),
            None => match module.member("__version__").found().map(|constant| self.symbol_value(constant)) {
                Some(known @ Value::Str(_)) => known,
                _ => Value::Unknown(Doubt::Environment),
            },
        }
    }

    pub(super) fn symbol_has(&mut self, owner: Symbol, name: Ustr) -> Option<bool> {
        match owner.member(&name) {
            Lookup::Found(_) => Some(true),
            _ if self.patched(owner, name).is_some() => Some(true),
            Lookup::Missing if self.library.version.is_probed() => Some(false),
            _ => None,
        }
    }

    /// The user's code assigns to a name in the library.
    pub(super) fn patch_symbol(&mut self, owner: Symbol, name: Ustr, value: Value<'a>) {
        self.library.patches.push((owner, name, value));
    }

    fn patched(&self, owner: Symbol, name: Ustr) -> Option<Value<'a>> {
        let patch = self.library.patches.iter().rev().find(|patch| (patch.0, patch.1) == (owner, name));
        patch.map(|patch| patch.2)
    }

    pub(super) fn made_attribute(&mut self, made: &'a Made<'a>, name: Ustr, at: Place<'a>) -> Value<'a> {
        if made.by.kind() == SymbolKind::Class {
            match made.by.member(&name) {
                Lookup::Found(member) if member.kind() == SymbolKind::Function => {
                    return Object::Made(made).method(self, name);
                }
                Lookup::Missing => return self.missing_member(made.by, made.instance, name, at),
                _ if name == "__init__" => return Object::Made(made).method(self, name),
                _ => {}
            }
        }
        Value::LOST
    }

    pub(super) fn star_export(&self, module: Value<'a>, name: Ustr) -> Option<Value<'a>> {
        let path = match module {
            Value::External(path @ "numpy") if NUMPY_NAMES.contains(&name.as_str()) => path,
            Value::External(path @ "math") if MATH_NAMES.contains(&name.as_str()) => path,
            _ => return module.symbol()?.star_export(&name).map(|symbol| self.symbol_value(symbol)),
        };
        Some(Value::External(self.concatenated(&[path, ".", &name])))
    }

    /// What a name means in a snippet that never binds it.
    pub(super) fn conventional(&mut self, name: Ustr, at: Place<'a>) -> Option<Value<'a>> {
        let keras = api::root(self.library.generation(), "keras")?;
        let symbol = match name.as_str() {
            "np" | "numpy" => return Some(Value::External("numpy")),
            "cv2" | "math" | "os" => return Some(Value::External(name.as_str())),
            "tf" | "tensorflow" => api::root(self.library.generation(), "tensorflow"),
            "keras" => Some(keras),
            "sess" => return Some(self.make(api::by_id(self.library.generation(), "tf.Session")?, Args::NONE, at)),
            // Keras 3 keeps the backend's functions only under `tf.keras`.
            "K" => ["keras", "backend"]
                .iter()
                .try_fold(api::root(self.library.generation(), "tensorflow")?, |owner, part| owner.member(part).found())
                .filter(|_| self.library.generation() == crate::version::Generation::V3)
                .or(keras.member("backend").found()),
            "ops" | "regularizers" | "initializers" | "activations" | "losses" => keras.member(&name).found(),
            _ if CONVENTIONAL_MODULES.contains(&name.as_str()) => keras.member(&name).found(),
            _ => CONVENTIONAL_MODULES
                .iter()
                .filter_map(|module| keras.member(module).found()?.member(&name).found())
                .find(|symbol| symbol.kind() != SymbolKind::Module && !symbol.id().starts_with("K.")),
        };
        self.library.wiring.has_guessed_package |= symbol.is_some_and(|symbol| symbol.package() == api::Package::Keras);
        symbol.map(|symbol| self.symbol_value(symbol))
    }
}
