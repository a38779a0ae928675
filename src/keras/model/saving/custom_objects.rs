//! The user's classes and functions, which a saved model names and a loader must be told of.

use crate::interpret::{CollectionKind, Place};
use crate::keras::api::Symbol;
use crate::keras::catalog::Names;
use crate::keras::model::{ANY_NAME, NEW_NAMES};
use crate::keras::values::{BoundCall, Layer, Machine, Made, Object, Trait, Value};
use crate::version::Behaviours;

/// The settings of built-in layers that are saved by name, by the ends of their keywords.
const ROLES: &[&str] = &["activation", "constraint", "initializer", "regularizer"];

type Part<'a> = (&'static str, Value<'a>);

fn is_scope(made: &Made<'_>) -> bool {
    made.call.callee.id() == "utils.custom_object_scope"
}

/// Adds the keys of a `custom_objects`. `None` if they are not all known.
fn add_keys<'a>(objects: Value<'a>, names: &mut Vec<&'a str>) -> Option<()> {
    // `{"Name", Name}` is a set, and offers nothing.
    if objects.collection_kind() == Some(CollectionKind::Set) {
        return objects.sequence().filter(|items| items.iter().all(|item| item.items().is_none())).map(|_| ());
    }
    let (entries, is_open) = objects.entries()?;
    for [key, _] in entries {
        match key {
            Value::Str(name) => names.push(name),
            Value::Class(_) | Value::Function(_) => {}
            _ => return None,
        }
    }
    (!is_open).then_some(())
}

/// The modules in which a loader finds a name by itself.
const MODULES: Names =
    Names::of("activations constraints initializers layers losses metrics objectives optimizers regularizers");

/// The metrics that `compile` knows and no module has.
const ALIASES: Names = Names::of("acc accuracy ce crossentropy");

impl<'a> Machine<'a> {
    /// The name under which an object is saved, and its definition, unless the loader may know it anyway.
    pub fn custom_name(&self, object: Value<'a>, keras: Symbol) -> Option<(&'a str, Place<'a>)> {
        let (definition, name, at, is_decorated) = match object {
            // Some formats save a subclass that only wires a graph as a plain model.
            _ if object.layer().is_some_and(|layer| layer.is_model() && !layer.graph.get().is_none()) => return None,
            _ if object.layer().is_some_and(Layer::is_sequential) => return None,
            Value::Instance(own) if own.native.get().is_some() && !own.class.has_unknown_base() => {
                let class = own.class;
                let is_hooked = class.defines("__init_subclass__") || class.defines("__name__");
                (Value::Class(class), class.def.name, class.place, is_hooked || !class.def.decorators.is_empty())
            }
            Value::Function(own) => (object, own.name.get(), own.place(), !own.def.decorators.is_empty()),
            _ => return None,
        };
        let is_named = name.starts_with(|first: char| first.is_alphabetic() || first == '_');
        let has = |module| keras.member(module).found().is_some_and(|it| it.member(&name).found().is_some());
        let is_built_in = ALIASES.has(&name) || MODULES.iter().any(has);
        (is_named && !is_decorated && !is_built_in && !self.is_registered(definition)).then_some((name.as_str(), at))
    }

    pub fn is_registered(&self, definition: Value<'a>) -> bool {
        self.library.saving.registered.iter().any(|known| known.same(definition))
    }

    /// The names that a loader is told of. `None` if they are not all known.
    pub fn offered_names(&self, load: BoundCall<'a>) -> Option<Vec<&'a str>> {
        // A loader also finds the members of Keras's modules.
        let mut names: Vec<&'a str> = self.library.patches.names().map(|name| -> &'a str { name }).collect();
        if names.iter().any(|name| matches!(*name, ANY_NAME | NEW_NAMES)) {
            return None;
        }
        self.offers(load).try_for_each(|objects| add_keys(objects, &mut names))?;
        Some(names)
    }

    /// The dicts of custom objects that a loader sees.
    pub fn offers(&self, load: BoundCall<'a>) -> impl Iterator<Item = Value<'a>> {
        let of_scope =
            |scope: &'a Made<'a>| scope.call.args.values().chain(scope.call.args.is_open().then_some(Value::LOST));
        let own = load.get("custom_objects").into_iter().chain([self.library.custom_objects]);
        own.chain(self.custom_object_scopes().flat_map(of_scope))
    }

    /// Those that may be in force.
    pub fn custom_object_scopes(&self) -> impl Iterator<Item = &'a Made<'a>> {
        let scopes = std::iter::successors(self.library.context.scopes, |scope| scope.outer);
        let open = scopes.filter_map(|scope| scope.manager.made()).filter(|made| is_scope(made));
        open.chain(self.library.saving.loose_scopes.iter().copied())
    }

    /// An object of the library may be entered where that is not seen, as by an `ExitStack`.
    pub fn note_loose_manager(&mut self, manager: &'a Made<'a>) {
        let known = &mut self.library.saving.loose_scopes;
        if is_scope(manager) && known.last().is_none_or(|last| last.call.at.key() != manager.call.at.key()) {
            known.push(manager);
        }
    }

    /// Whether the loader is given something else for the name of an object's class.
    pub fn is_substituted(&self, object: Value<'a>, load: BoundCall<'a>) -> bool {
        let (name, class) = match (object, object.layer()) {
            (Value::Instance(own), _) => (own.class.def.name.as_str(), Value::Class(own.class)),
            (_, Some(layer)) => (layer.kind(), Value::Native(Object::Api(layer.class))),
            _ => return false,
        };
        self.offers(load).any(|objects| objects.entry(name).is_some_and(|offered| !offered.same(class)))
    }

    /// What a saved model names that may be the user's, each with its role.
    pub fn own_parts(&self, layers: &[&'a Layer<'a>], compiled: Option<&'a Made<'a>>) -> Vec<Part<'a>> {
        let mut parts = Vec::new();
        for layer in layers {
            if layer.instance.is_some() {
                parts.push(("layer", layer.value()));
                continue;
            }
            let changed = |name: &str| layer.stored(name).or(self.has_lost_track_of(name).then_some(Value::LOST));
            let setting = |name| changed(name).or_else(|| layer.argument(name));
            parts.extend(setting("activation").map(|activation| ("activation", activation)));
            for (keyword, value) in layer.args.get().keywords() {
                let value = changed(&keyword).unwrap_or(value);
                parts.extend(ROLES.iter().find(|role| keyword.ends_with(*role)).map(|role| (*role, value)));
            }
            if layer.flavor.saves_functions_by_name() && layer.is(Trait::Lambda) {
                parts.extend(setting("function").map(|function| ("function", function)));
            }
        }
        let has_own_way =
            |model: &&Layer<'a>| model.overrides("get_compile_config") || model.overrides("compile_from_config");
        let Some(compiled) = compiled.filter(|_| !layers.first().is_some_and(has_own_way)) else { return parts };
        for (role, parameter) in [("loss", "loss"), ("metric", "metrics"), ("optimizer", "optimizer")] {
            let mut leaves = Vec::new();
            if compiled.call.get(parameter).is_some_and(|all| all.leaves(&mut |leaf| leaves.push((role, leaf)))) {
                parts.extend(leaves);
            }
        }
        let optimizer = compiled.call.get("optimizer").and_then(Value::made).filter(|own| own.instance.is_none());
        let schedule = optimizer.and_then(|optimizer| optimizer.call.get("learning_rate"));
        parts.extend(schedule.filter(|rate| rate.made().is_some()).map(|rate| ("schedule", rate)));
        parts
    }
}
