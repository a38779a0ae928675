//! What the user's code assigns to members of the library's modules and classes.
//!
//! A patched member is followed where the user's code reads it. Where the library may go through it, nothing is proven.

use crate::interpret::{Doubt, Place};
use crate::keras::api::{Lookup, Package, Symbol, SymbolKind};
use crate::keras::values::{Args, Layer, Machine, Object, Slot, Value};
use crate::source::Word;

/// The name of a patch whose name is unknown.
pub const ANY_NAME: &str = "*";
/// The name of a patch that stands for whatever is added through the owner's `__dict__`.
pub const NEW_NAMES: &str = "+";
const MOST_PATCHES: usize = 256;

struct Patch<'a> {
    owner: Symbol,
    name: Word,
    /// `Ellipsis` on the paths where the library's own member is in place.
    value: &'a Slot<'a>,
}

impl Patch<'_> {
    /// Whether the library may have had a member of this name, and so may use it.
    fn replaces(&self) -> bool {
        self.name == ANY_NAME || self.name != NEW_NAMES && self.owner.member_by_word(self.name) != Lookup::Missing
    }

    fn is_on_base_of(&self, class: Symbol) -> bool {
        self.owner.kind() == SymbolKind::Class && class.inherits(self.owner.id())
    }

    fn is_on_tensors(&self) -> bool {
        matches!(self.owner.id(), "KerasTensor" | "tf.Tensor" | "tf.Variable" | "Variable")
    }
}

#[derive(Default)]
pub struct Patches<'a>(Vec<Patch<'a>>);

impl<'a> Patches<'a> {
    /// The latest first.
    fn in_force(&self) -> impl Iterator<Item = &Patch<'a>> {
        self.0.iter().rev().filter(|patch| !matches!(patch.value.get(), Value::Ellipsis))
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.in_force().map(|patch| patch.name.as_str())
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.names().any(|own| own == name || own == ANY_NAME)
    }

    /// Whether a name that the owner lacks may be there after all. Modules that differ here may share their members.
    pub fn may_supply(&self, owner: Symbol, name: Word) -> bool {
        let is_open = |patch: &Patch<'a>| patch.name == ANY_NAME || patch.name == NEW_NAMES;
        self.in_force().any(|patch| patch.name == name || is_open(patch) && owner.inherits(patch.owner.id()))
    }

    /// What stands in the place of a member of a module or class.
    pub fn member(&self, owner: Symbol, name: Word) -> Option<Value<'a>> {
        let named = || self.in_force().filter(|patch| patch.name == name || patch.name == ANY_NAME);
        let patch = named().find(|it| it.owner == owner).or_else(|| named().find(|it| it.is_on_base_of(owner)))?;
        // A subclass with a member of its own may call the patched one or not.
        let is_inherited = !name.starts_with('_') && patch.owner.member_by_word(name) == owner.member_by_word(name);
        Some(if patch.owner == owner || is_inherited { patch.value.get() } else { Value::LOST })
    }

    /// Whether the class may take other arguments than the tables say, and do something else with them.
    pub fn alter_constructor(&self, class: Symbol) -> bool {
        let is_constructor = |name: Word| matches!(name.as_str(), "__init__" | "__new__" | ANY_NAME);
        self.in_force().any(|patch| is_constructor(patch.name) && patch.is_on_base_of(class))
    }

    /// Whether a layer may compute something else than its class does.
    pub fn alter_layer(&self, layer: &Layer<'a>) -> bool {
        let reaches = |patch: &Patch<'a>| patch.is_on_base_of(layer.class) || patch.owner.id() == "K";
        layer.is_patched.get() || self.in_force().any(|patch| reaches(patch) && patch.replaces())
    }

    /// Whether tensors may have been taught to act as values.
    pub fn alter_tensors(&self) -> bool {
        let is_protocol = |name: Word| name.starts_with("__") || name == ANY_NAME;
        self.in_force().any(|patch| patch.is_on_tensors() && is_protocol(patch.name))
    }

    pub fn tensor_member(&self, name: &str) -> Option<Value<'a>> {
        let is_it = |patch: &&Patch<'a>| patch.is_on_tensors() && (patch.name == name || patch.name == ANY_NAME);
        self.in_force().find(is_it).map(|patch| patch.value.get())
    }

    /// For the work that goes through much of Keras, such as training and saving.
    pub fn doubt(&self) -> Doubt {
        let is_altered = self.in_force().any(|patch| patch.owner.package() != Package::TensorFlow && patch.replaces());
        if is_altered { Doubt::Environment } else { Doubt::None }
    }
}

/// Whether a value is the library's own member, as when a patch is taken off again.
fn is_original(owner: Symbol, name: Word, value: Value<'_>) -> bool {
    match value {
        Value::Native(Object::Method(Object::Api(class), own)) => *class == owner && own == name,
        _ => value.symbol().is_some_and(|symbol| owner.member_by_word(name) == Lookup::Found(symbol)),
    }
}

impl<'a> Machine<'a> {
    pub fn patch_symbol(&mut self, owner: Symbol, name: Word, value: Value<'a>) {
        let patches = &mut self.library.patches.0;
        // Every use of the library looks through the list, so a long one goes on with one patch an owner.
        let (name, value) = if patches.len() < MOST_PATCHES { (name, value) } else { (ANY_NAME.into(), Value::LOST) };
        let known = patches.iter().find(|patch| (patch.owner, patch.name) == (owner, name)).map(|patch| patch.value);
        let slot = known.unwrap_or_else(|| {
            let value = self.heap.alloc(self.heap.timeless_slot(Value::Ellipsis));
            patches.push(Patch { owner, name, value });
            value
        });
        self.heap.write(slot, if is_original(owner, name, value) { Value::Ellipsis } else { value });
    }

    /// A patched member of a class, as one of its objects has it.
    pub fn bind_patch(&mut self, patch: Value<'a>, receiver: Value<'a>) -> Value<'a> {
        match patch {
            Value::Function(_) => Value::Method(self.heap.alloc((patch, receiver))),
            Value::None | Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Str(_) => patch,
            _ => {
                self.escape(receiver);
                Value::LOST
            }
        }
    }

    /// A layer's own constructor cannot be relied on, so nothing is known of its settings or its graph.
    pub fn initialise_unseen(&mut self, layer: &'a Layer<'a>, args: Args<'a>) {
        self.call_unknown(Value::LOST, args);
        self.heap.write(&layer.is_initialised, Value::LOST);
        if layer.is_model() {
            self.forget_sequential(layer);
        }
        layer.has_escaped.set(true);
    }

    /// Whether tensors may have a member that the library does not give them.
    pub fn may_be_tensor_patch(&self, name: Word, at: Place<'a>) -> bool {
        // The tables do not list every path to the classes of tensors.
        at.file_patches(name) || self.library.patches.tensor_member(&name).is_some()
    }
}
