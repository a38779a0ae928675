//! A name that Keras or TensorFlow refuses.

use super::prelude::*;
use crate::fix::layers;
use crate::keras::model::{given_name, is_untouched};

pub static RULE: Rule = rule!("illegal-layer-name").watches(CHECKS).explains(&[
    "cannot contain character `/`",
    "is not a valid scope name",
    "is not a valid root scope name",
]);

const NO_SLASH: &str = "Argument `name` must be a string and cannot contain character `/`";
const HELP: &str = "start with a letter, and use only letters, digits, `_`, `.` and `-`\n\
                    weights that are loaded by name need the old name";
const CHECKS: &[On] =
    &[On::LayerMade(made), On::InputMade(input), On::LayerCalled(called), On::RunStarted(run), On::Called(weight)];

/// Whether any layer has a name that will fail once its model runs.
#[derive(Default)]
struct HasIllegalName(bool);

fn report<'a>(m: &Machine<'a>, name: &str, character: char, at: Place<'a>, basis: Basis, run: Option<Place<'a>>) {
    let (name, run_at) = (name.to_owned(), run.map(Place::location));
    let said = RULE.says(move |fact| {
        let is_slash = character == '/' && fact.keras.generation().refuses_slash_in_names();
        let place = if !is_slash && "_-/".contains(character) { "start with" } else { "contain" };
        let error = if is_slash { NO_SLASH } else { "is not a valid scope name" };
        let told = RULE.report(fact, format!("a name cannot {place} {character:?}, as {name:?} does")).raises(error);
        let fix = is_slash.then(|| fact.unsafe_fix(|script| layers::without_slashes(script, fact.at.range, &name)));
        told.related(&run_at, "fails when the model runs, here").help(HELP).fix(fix.flatten())
    });
    m.refuse(at, "ValueError", basis, said);
}

fn made<'a>(m: &Machine<'a>, LayerMade { layer, .. }: LayerMade<'a>) {
    let Some(name) = known_text(given_name(layer)) else { return };
    if layer.flavor.refuses_slash_in_names() && name.contains('/') {
        report(m, name, '/', layer.place_of("name"), Basis::Values, None);
    }
    m.library.desk.memory::<HasIllegalName>().0 |= illegal_in_scope(name).is_some();
}

fn weight<'a>(m: &Machine<'a>, Called { call }: Called<'a>) {
    if call.callee.id() == "layers.Layer.add_weight"
        && call.callee.refuses_slash_in_names()
        && let Some(name) = known_text(call.args.keyword("name")).filter(|name| name.contains('/'))
    {
        report(m, name, '/', call.place("name"), Basis::Values, None);
    }
}

fn input<'a>(m: &Machine<'a>, InputMade { input, by }: InputMade<'a>) {
    let Some(name) = known_text(m.library.input_names.get(&input.id).copied()) else { return };
    let character = match by.input_opens_scope() {
        true => illegal_in_scope(name),
        false => Some('/').filter(|_| input.flavor.refuses_slash_in_names() && name.contains('/')),
    };
    if let Some(character) = character {
        report(m, name, character, input.made_at, Basis::Values, None);
    }
}

/// Before Keras 3, calling a layer opens a scope of TensorFlow with its name.
fn called<'a>(m: &Machine<'a>, LayerCalled { layer, args, at, .. }: LayerCalled<'a>) {
    let Some(given) = args.at(0).filter(|_| m.library.context.trace.is_none()) else { return };
    let Some(name) = known_text(given_name(layer)).filter(|_| !layer.flavor.opens_scopes_late()) else { return };
    let first = name.chars().next().filter(|first| "_-/".contains(*first));
    let Some(character) = illegal_in_scope(name).or(first) else { return };
    // Only the outermost scope cannot start with these. Any `with` block, or an unseen caller, may open another.
    let may_be_nested = || {
        let mut sites = m.frames.iter().map(|frame| frame.call_site).chain([layer.made_at, at]);
        m.name_of(layer).given().is_none() || m.library.record.entry.is_some() || sites.any(Place::is_in_with_block)
    };
    let is_renamed = ["name", "_name"].into_iter().any(|own| layer.attributes.get(own.into()).is_some());
    if is_renamed
        || illegal_in_scope(name).is_none() && may_be_nested()
        || layer.class.opens_scope_only_to_build() && !layer.makes_weights()
    {
        return;
    }
    if m.operands([given]).leader().is_some_and(|leader| leader.kind == Kind::Symbolic) {
        report(m, name, character, layer.place_of("name"), Basis::Values, None);
    }
}

/// The scopes of a model itself, and on Keras 3 of its layers, are first opened when a run is traced.
fn run<'a>(m: &Machine<'a>, RunStarted { model, call, .. }: RunStarted<'a>) {
    let may_fail = m.library.desk.memory::<HasIllegalName>().0 && !model.flavor.is_graph_mode() && m.is_traced(model);
    if !may_fail || !model.flavor.computes_with_tensorflow() {
        return;
    }
    let mut layers = vec![model];
    if model.flavor.opens_scopes_late() && is_untouched(model) {
        match model.graph().filter(|_| !model.is_sequential()) {
            Some(graph) => layers.extend(m.sure_nodes(graph, &m.contents(graph)).iter().map(|node| node.layer)),
            None => layers.extend(model.sequence.get().sequence().into_iter().flatten().filter_map(|it| it.layer())),
        }
    }
    // An input is never called.
    layers.retain(|layer| !layer.is(Trait::Input));
    for layer in layers {
        let illegal = m.name_of(layer).given().and_then(|name| Some((name, illegal_in_scope(name)?)));
        if let Some((name, character)) = illegal {
            report(m, name, character, layer.place_of("name"), m.basis_if_probed(), Some(call.at));
        }
    }
}

/// A name, or as much of its end as is known.
fn known_text<'a>(name: Option<Value<'a>>) -> Option<&'a str> {
    if let Some(Value::Str(text) | Value::Text(text)) = name { Some(text) } else { None }
}

/// The first character that TensorFlow refuses in the name of any scope.
fn illegal_in_scope(name: &str) -> Option<char> {
    name.chars().find(|letter| !letter.is_ascii_alphanumeric() && !"_.-/>\\".contains(*letter))
}
