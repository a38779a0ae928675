//! A class or function of the user's that a loader is not told of.

use super::prelude::*;
use crate::fix::{configs, templates};
use crate::keras::catalog::Names;

pub static RULE: Rule = rule!("missing-custom-object").of_generation().watches(CHECKS).words(word).explains(&[
    "Unknown layer",
    "Invalid layer",
    "Unknown loss function",
    "Unknown metric function",
    "Unknown activation function",
    "Unknown initializer",
    "Could not locate class",
    "Could not locate function",
    "Cannot deserialize object of type",
    "could not be deserialized properly",
]);

const CHECKS: &[On] = &[
    On::Loading(check),
    On::Loaded(short_loss),
    On::Loaded(loaded_activations),
    On::LayerMade(made),
    On::Cloned(cloned),
];

/// The activations of TensorFlow that Keras has under the same name, with the same defaults.
const ACTIVATIONS: Names =
    Names::of("elu gelu leaky_relu log_softmax relu relu6 selu sigmoid silu softmax softplus softsign swish tanh");

fn word(fact: &Found) -> Option<Diagnostic> {
    let FactKind::MissingObject(MissingObject { part, offered, saved_at, is_defined }) = &fact.kind else {
        return None;
    };
    let OwnPart { role, name, defined_at } = part;
    let mut help = format!("pass it under the name that it was saved with:\n    custom_objects={{{name:?}: ...}}");
    if let Some(key) = nearest(name, offered) {
        help += &format!("\nthe nearest key that is given is {key:?}");
    }
    if matches!(*role, "loss" | "metric" | "optimizer" | "schedule") {
        help += "\na model that only predicts can be loaded with `compile=False`";
    }
    let told = RULE.report(fact, format!("the saved model has the {role} `{name}`, which the loader is not told of"));
    let told = told.related(defined_at, "only its name is saved").related(saved_at, "saved here");
    let fix = fact.fix(|script| configs::offered(script, fact.at.range, name));
    let can_register = *is_defined && fact.keras.generation().has_ops();
    let fix = fix.or_else(|| can_register.then(|| registering(fact, defined_at))?);
    Some(told.consequence("raises, since it cannot find the name").help(help).fix(fix))
}

fn check<'a>(m: &Machine<'a>, Loading { parts, saved, call: load }: Loading<'_, 'a>) {
    let (Some(offered), Some(keras)) = (m.offered_names(load), load.callee.keras()) else { return };
    let is_keras_3 = m.flavor(load.callee).imports_saved_modules();
    let missing = parts.iter().find_map(|(role, object)| {
        let (name, at) = match object.symbol().filter(|symbol| *role == "function" && symbol.id().starts_with("tf.")) {
            Some(function) => (Some(function.name()).filter(|_| offered.is_empty())?, saved.at),
            None => m.custom_name(*object, keras)?,
        };
        (!is_offered(&offered, name)).then_some((*role, name, at))
    });
    let Some((role, name, defined_at)) = missing else { return };
    let part = OwnPart { role, name: name.to_owned(), defined_at: defined_at.location() };
    let offered = offered.iter().map(|key| (*key).to_owned()).collect();
    let said =
        FactKind::MissingObject(MissingObject { part, offered, saved_at: saved.at.location(), is_defined: true });
    // Some releases import the module that a `.keras` file names.
    let basis = if saved.format == Format::Hdf5 && !is_keras_3 { Basis::Values } else { m.basis_if_probed() };
    m.refuse(load.at, "", basis, said);
}

fn registering(fact: &Found, definition: &Location) -> Option<crate::diagnostic::Fix> {
    fact.unsafe_fix_at(definition, |script| configs::registered(script, definition.range))
}

/// Keras 3 looks a Lambda's function up by name even in a copy, and so what the model was compiled with.
fn cloned<'a>(m: &Machine<'a>, Cloned { parts, call }: Cloned<'_, 'a>) {
    let (Some(offered), Some(keras)) = (m.offered_names(call), call.callee.keras()) else { return };
    let is_named = |(role, part): &&(&str, Value)| {
        *role == "function" || matches!((*role, part), ("loss" | "metric", Value::Function(_)))
    };
    let mut functions =
        parts.iter().filter(is_named).filter_map(|(role, part)| Some((*role, m.custom_name(*part, keras)?)));
    if let Some((role, (name, defined_at))) = functions.find(|(_, (name, _))| !is_offered(&offered, name)) {
        let owner = if role == "function" { "a Lambda" } else { "the model" };
        let (name, defined_at) = (name.to_owned(), defined_at.location());
        let said = RULE.says(move |fact| {
            RULE.report(fact, format!("{owner} has the {role} `{name}`, which the copy cannot find"))
                .related(&defined_at, "only its name is copied")
                .raises(&format!("Could not locate function '{name}'"))
                .help("decorate it with `@keras.utils.register_keras_serializable()`")
                .fix(registering(fact, &defined_at))
        });
        m.refuse(call.at, "TypeError", m.basis_if_probed(), said);
    }
}

/// The argument of a built-in layer of Keras 3 that gives it a function of TensorFlow as its activation.
fn foreign_activation<'a>(layer: &Layer<'a>) -> Option<(Place<'a>, &'static str)> {
    let call =
        Some(layer.constructor()).filter(|_| layer.instance.is_none() && layer.flavor.saves_functions_by_name())?;
    let function = call.written("activation")?.value.symbol().filter(|function| function.id().starts_with("tf."))?;
    Some((call.place("activation"), function.name().trim_end_matches("_v2")))
}

fn of_activation(fact: &Found, name: &str) -> Diagnostic {
    let named =
        |script| templates::replaced(script, script.expression_at(fact.at.range)?, "Name it", "\"$0\"", &[name]);
    RULE.report(fact, "a model does not load with a function of TensorFlow as an activation")
        .raises("could not be deserialized properly")
        .help("give the activation by its name, or from `keras.activations`")
        .fix(ACTIVATIONS.has(name).then(|| fact.unsafe_fix(named)).flatten())
}

fn loaded_activations<'a>(m: &Machine<'a>, Loaded { layers, call, .. }: Loaded<'_, 'a>) {
    if m.offered_names(call).is_some_and(|offered| offered.is_empty()) {
        for (at, name) in layers.iter().filter_map(|layer| foreign_activation(layer)) {
            let loaded_at = call.at.location();
            let said = RULE.says(move |fact| of_activation(fact, name).related(&loaded_at, "loaded here"));
            m.refuse(at, "TypeError", m.basis_if_probed(), said);
        }
    }
}

/// In a project that is moved, any script may load the model.
fn made<'a>(m: &Machine<'a>, LayerMade { layer, .. }: LayerMade<'a>) {
    if let Some((at, name)) = m.library.version.is_migration.then(|| foreign_activation(layer)).flatten() {
        m.warn(
            at,
            Basis::Kinds,
            RULE.may_say(move |fact| fact.surroundings.paths().loads_model().then(|| of_activation(fact, name))),
        );
    }
}

/// Keras 3 writes a short name into a `.h5` file as it was given, and then cannot find it.
fn short_loss<'a>(m: &Machine<'a>, Loaded { layers, saved, call }: Loaded<'_, 'a>) {
    let is_short =
        |name: &&str| ["bce", "kld", "mae", "mape", "mse", "msle"].iter().any(|it| it.eq_ignore_ascii_case(name));
    if saved.format == Format::Hdf5
        && call.callee.hdf5_forgets_short_losses()
        && saved.call.flag("include_optimizer", true).zip(call.flag("compile", true)) == Some((true, true))
        && let Some(compiled) = layers.first().and_then(|model| model.compiled())
        && (compiled.call.at.key().0 != saved.at.key().0 || compiled.call.at.range.start() < saved.at.range.start())
        && let Some(name) = compiled.call.get("loss").and_then(Value::str).filter(is_short)
        && m.offered_names(call).is_some_and(|offered| !offered.contains(&name))
    {
        let (name, compiled_at, saved_at) = (name.to_owned(), compiled.call.at.location(), saved.at.location());
        let path_at = saved.call.place("filepath").location();
        let said = RULE.says(move |fact| {
            RULE.report(fact, format!("the loss {name:?} does not load from a `.h5` file"))
                .related(&compiled_at, "named here")
                .related(&saved_at, "saved here")
                .raises(&format!("Could not locate function '{name}'"))
                .help("save as `.keras`, give the loss its full name, or load with `compile=False`")
                .fix(fact.renaming(&path_at, ".keras", &[".keras"]))
        });
        m.refuse(call.at, "", Basis::Values, said);
    }
}
