//! Resolves the library's names through the tables.

use super::{ANY_NAME, NEW_NAMES};
use crate::interpret::{Doubt, Place};
use crate::keras::api::{self, Lookup, Symbol, SymbolKind};
use crate::keras::catalog::Names;
use crate::keras::facts::{Access, MemberRead};
use crate::keras::values::{Args, Foreign, Machine, Made, Object, Report, Value};
use crate::source::Word;
use crate::version::Behaviours;

/// What a star import of NumPy or `math` binds, as far as it may hide a function of Keras or meet a tensor.
const NUMPY_NAMES: Names = Names::of(
    "abs add amax amin arange argmax argmin array asarray average ceil clip concatenate cos divide dot exp \
    expand_dims eye floor hstack log matmul maximum mean minimum multiply ones ones_like pad power prod random \
    repeat reshape shape sign sin split sqrt square squeeze stack std subtract sum tanh tile transpose var vstack \
    where zeros zeros_like",
);
const MATH_NAMES: &[&str] =
    &["ceil", "cos", "erf", "exp", "fabs", "floor", "log", "log2", "pi", "pow", "sin", "sqrt", "tanh"];

/// `from tensorflow.lite import` finds an empty package, yet `import tensorflow.lite as lite` gives `tf.lite`.
fn shadowed_by(package: Symbol) -> Option<Symbol> {
    let root = api::root(package.installed(), "tensorflow")?;
    root.member(package.name()).found().filter(|_| root.submodule(package.name()).found() == Some(package))
}

impl<'a> Machine<'a> {
    pub fn library_package(&mut self, name: &str) -> Option<Value<'a>> {
        self.library.may_have_registered |= !BYSTANDERS.has(name);
        if matches!(name, "keras" | "tensorflow") {
            self.read_environment();
        }
        self.library.imports_theano |= name == "theano";
        let root = api::root(self.library.installed(), name)?;
        if name == "tf_keras" {
            self.may_raise();
        }
        self.note_module_path(root, Word::default(), name.into());
        Some(self.symbol_value(root))
    }

    pub fn symbol_value(&self, symbol: Symbol) -> Value<'a> {
        let Some(written) = symbol.constant() else { return Value::Native(Object::Api(symbol)) };
        let text = written.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
        text.map(Value::Str).or_else(|| written.parse().ok().map(Value::Int)).unwrap_or(Value::LOST)
    }

    pub fn import_symbol(&mut self, module: Symbol, name: Word, is_member: bool, at: Place<'a>) -> Value<'a> {
        if name == "keras" {
            self.tell(MemberRead { object: Object::Api(module), name: name.as_str(), at });
        }
        if !is_member {
            return self.looked_up(module, name, module.submodule(&name), Access::Module, at);
        }
        if let Some(patched) = self.library.patches.member(module, name) {
            return patched;
        }
        if name == "__version__" {
            return self.version_string(module);
        }
        let lookup = match module.member_by_word(name) {
            Lookup::Missing => module.submodule(&name),
            other => other,
        };
        self.looked_up(module, name, lookup, Access::Import, at)
    }

    pub fn symbol_attribute(&mut self, owner: Symbol, name: Word, at: Place<'a>) -> Value<'a> {
        if let Some(patched) = self.library.patches.member(owner, name) {
            return patched;
        }
        if name == "backend" {
            self.tell(MemberRead { object: Object::Api(owner), name: name.as_str(), at });
        }
        let member = match owner.member_by_word(name) {
            Lookup::Missing => shadowed_by(owner).map_or(Lookup::Missing, |module| module.member_by_word(name)),
            found => found,
        };
        match (name.as_str(), owner.kind()) {
            ("__version__" | "VERSION", SymbolKind::Module) if !matches!(member, Lookup::Missing) => {
                self.version_string(owner)
            }
            ("_BACKEND", SymbolKind::Module) if !matches!(member, Lookup::Missing) => Value::Str("tensorflow"),
            // A tensor is of some subclass, which differs between releases.
            ("__name__", SymbolKind::Class) if owner.id() != "tf.Tensor" => Value::Str(owner.name()),
            ("__dict__", _) => self.namespace_of(owner),
            (_, SymbolKind::Class) if member.found().is_some_and(|m| m.kind() == SymbolKind::Function) => {
                Object::Api(owner).method(&self.heap, name)
            }
            (_, SymbolKind::Function | SymbolKind::Constant) if name.starts_with("__") => {
                Value::Unknown(Doubt::Environment)
            }
            (_, SymbolKind::Function | SymbolKind::Constant) => Value::LOST,
            _ => self.looked_up(owner, name, member, Access::Attribute, at),
        }
    }

    fn looked_up(&mut self, owner: Symbol, name: Word, lookup: Lookup, access: Access, at: Place<'a>) -> Value<'a> {
        match lookup {
            Lookup::Found(symbol)
                if symbol.kind() == SymbolKind::Constant && owner.id() == "tf.version" && name != "VERSION" =>
            {
                Value::Unknown(Doubt::Environment)
            }
            // TensorFlow passes on absl's module.
            Lookup::Found(_) | Lookup::Unlisted if name == "flags" && owner.package() == api::Package::TensorFlow => {
                Value::External("absl.flags")
            }
            Lookup::Found(symbol) => {
                if symbol.kind() == SymbolKind::Module
                    && let Some(from) = self.module_path(owner)
                {
                    self.note_module_path(symbol, from, name);
                }
                self.library.may_have_registered |= matches!(
                    symbol.id(),
                    "utils.get_custom_objects" | "utils.custom_object_scope" | "utils.CustomObjectScope"
                );
                self.symbol_value(symbol)
            }
            Lookup::Missing => self.missing_name(owner, name, access, at),
            Lookup::Unlisted => {
                self.may_raise();
                Value::Unknown(Doubt::Environment)
            }
        }
    }

    /// The release in force if one is named, or else the one that stands for the generation.
    fn version_string(&mut self, module: Symbol) -> Value<'a> {
        self.note_consulted();
        let version = &self.library.version;
        let named = if module.id().starts_with("tf") { version.tensorflow } else { version.release };
        let listed =
            if module.id().starts_with("tf") { module.edition().tensorflow() } else { module.edition().keras() };
        let is_own = module.installed() == version.installed && module.package() != api::Package::TfKeras;
        match named.filter(|named| is_own && *named != listed) {
            Some((major, minor)) => self.string(&format!("{major}.{minor}.0")),
            None => match module.member("__version__").found().map(|constant| self.symbol_value(constant)) {
                Some(known @ Value::Str(_)) => known,
                _ => Value::Unknown(Doubt::Environment),
            },
        }
    }

    pub fn symbol_has(&mut self, owner: Symbol, name: Word) -> Option<bool> {
        match owner.member_by_word(name) {
            Lookup::Found(_) => Some(true),
            _ if self.library.patches.may_supply(owner, name) => self
                .library
                .patches
                .member(owner, name)
                .filter(|patch| matches!(patch, Value::Function(_) | Value::Class(_) | Value::Native(_)))
                .map(|_| true),
            Lookup::Missing if self.library.version.is_probed() => Some(false),
            _ => None,
        }
    }

    /// A builtin whose first argument is a module, class or function of the library.
    pub fn builtin_on_symbol(&mut self, name: &str, symbol: Symbol, args: Args<'a>) -> Option<Value<'a>> {
        let is_name_unknown = args.at(1).is_none_or(|name| name.str().is_none());
        match name {
            // `super(Layer, self)` passes over all that the library does.
            "super" if symbol.id() == "layers.Layer" => Some(Value::LOST),
            "callable" if symbol.kind() != SymbolKind::Constant => {
                Some(Value::Bool(symbol.kind() != SymbolKind::Module))
            }
            "setattr" if is_name_unknown => {
                self.patch_symbol(symbol, ANY_NAME.into(), Value::LOST);
                Some(self.call_unknown(Value::LOST, args))
            }
            "vars" => Some(self.namespace_of(symbol)),
            // These are ways to find out what is installed.
            "str" | "repr" => Some(Value::Unknown(Doubt::Environment)),
            "hasattr" if is_name_unknown => Some(Value::Unknown(Doubt::Environment)),
            "getattr" if is_name_unknown && args.list.len() > 2 => Some(Value::Unknown(Doubt::Environment)),
            _ => None,
        }
    }

    /// `__dict__`, through which any name may be added.
    fn namespace_of(&mut self, symbol: Symbol) -> Value<'a> {
        self.patch_symbol(symbol, NEW_NAMES.into(), Value::LOST);
        Value::Unknown(Doubt::Environment)
    }

    /// The functions that tell what is installed, and how it is set up.
    pub fn version_function(&mut self, function: Symbol) -> Option<Value<'a>> {
        match function.name() {
            "version" => {
                Some(function.keras().map_or(Value::Unknown(Doubt::Environment), |keras| self.version_string(keras)))
            }
            _ if ["tf.config.", "tf.test."].iter().any(|module| function.id().starts_with(module)) => {
                Some(Value::Unknown(Doubt::Environment))
            }
            "get_build_info"
            | "dtype_policy"
            | "global_policy"
            | "has_strategy"
            | "inside_function"
            | "forward_compatible"
            | "executing_eagerly_outside_functions"
            | "enabled"
            | "control_flow_v2_enabled"
            | "resource_variables_enabled" => Some(Value::Unknown(Doubt::Environment)),
            _ => None,
        }
    }

    /// The dotted path by which the user's code came to a module.
    pub fn module_path(&self, module: Symbol) -> Option<Word> {
        self.library.module_paths.get(&module).map(|(.., path)| *path)
    }

    fn note_module_path(&mut self, module: Symbol, from: Word, name: Word) {
        const LONGEST: usize = 200;
        let is_new = self.library.module_paths.get(&module).is_none_or(|known| (known.0, known.1) != (from, name));
        if is_new && from.len() < LONGEST {
            let path = if from.is_empty() { name } else { format!("{from}.{name}").as_str().into() };
            self.library.module_paths.insert(module, (from, name, path));
        }
    }

    pub fn made_attribute(&mut self, made: &'a Made<'a>, name: Word, at: Place<'a>) -> Value<'a> {
        if let Some(patch) = self.library.patches.member(made.call.callee, name) {
            return self.bind_patch(patch, made.instance.map_or(Value::Native(Object::Made(made)), Value::Instance));
        }
        self.tell(MemberRead { object: Object::Made(made), name: name.as_str(), at });
        let is_of_callback = made.instance.is_some() && made.call.callee.id() == "callbacks.Callback";
        if name == "validation_data"
            && is_of_callback
            && made.call.callee.leaves_validation_data_empty()
            && !at.file_stores(name)
        {
            return self.report(Report::NoValidationData);
        }
        if name == "learning_rate" && made.call.callee.inherits("optimizers.Optimizer") {
            let rate = made.call.written("learning_rate").map(|arg| arg.value);
            self.library.rate_reads.extend(rate.is_none_or(|rate| rate.object().is_none()).then(|| at.key()));
        }
        if name == "__enter__" {
            self.note_loose_manager(made);
        }
        if made.call.callee.kind() == SymbolKind::Class && !self.library.object_attributes.contains(&name) {
            match made.call.callee.member_by_word(name) {
                Lookup::Found(member) if member.kind() == SymbolKind::Function => {
                    return Object::Made(made).method(&self.heap, name);
                }
                Lookup::Missing => return self.missing_member(made.call.callee, made.instance, name, at),
                _ if name == "__init__" || name == "__call__" => return Object::Made(made).method(&self.heap, name),
                _ => {}
            }
        }
        Value::LOST
    }

    pub fn star_export(&self, module: Value<'a>, name: Word) -> Option<Value<'a>> {
        let path = match module {
            Value::External(path @ "numpy") if NUMPY_NAMES.has(name.as_str()) => path,
            Value::External(path @ "math") if MATH_NAMES.contains(&name.as_str()) => path,
            Value::Native(Object::Foreign(&Foreign::GoneModule { now, then })) => {
                return self.member_of_gone(now, then, name);
            }
            _ => {
                let module = module.symbol()?;
                let own = || module.star_export(&name).map(|symbol| self.symbol_value(symbol));
                let patched =
                    self.library.patches.member(module, name).filter(|patch| !patch.is_unknown() || own().is_some());
                return patched.or_else(own);
            }
        };
        Some(Value::External(self.concatenated(&[path, ".", &name])))
    }
}

/// Packages that are often imported beside Keras, and that register nothing with it.
const BYSTANDERS: Names = Names::of(
    "PIL __future__ abc argparse collections copy csv cv2 dataclasses datetime functools glob h5py inspect io \
    itertools json keras logging math matplotlib numpy os pandas pathlib pickle random re scipy seaborn shutil six \
    skimage sklearn string sys tempfile tensorflow tf_keras time tqdm typing warnings yaml",
);
