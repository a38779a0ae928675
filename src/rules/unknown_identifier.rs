//! A string that names no loss, metric, activation, optimizer, initializer, regularizer or constraint.

use super::prelude::*;
use crate::fix::{script::Draft, templates::respelled, templates::wrapped};
use crate::keras::api::{self, Absence, Package, Symbol, SymbolKind};
use crate::keras::catalog::{self, Renamed};
use crate::version::Edition;

pub static RULE: Rule = rule!("unknown-identifier").watches(&[On::Called(called), On::RunTraced(run)]).explains(&[
    "'str' object is not callable",
    "Invalid activation function",
    "Invalid metric",
    "Invalid objective",
    "Invalid optimizer",
    "this object is included in the scope",
    "Could not interpret activation function identifier",
    "Could not interpret loss identifier",
    "Could not interpret metric identifier",
    "Could not interpret optimizer identifier",
    "Could not interpret initializer identifier",
    "Could not interpret regularizer identifier",
    "Unknown activation function",
    "Unknown loss function",
    "Unknown metric function",
    "Unknown optimizer",
    "Unknown initializer",
]);

fn called<'a>(m: &Machine<'a>, Called { call }: Called<'a>) {
    check_strings(m, call, false);
}

/// Losses and metrics are looked up, at the latest, when the model is trained or evaluated.
fn run<'a>(m: &Machine<'a>, RunTraced { session: Session { model, .. }, stage, .. }: RunTraced<'a>) {
    let may_skip_them = model.overrides_any(&["train_step", "test_step", "compute_loss", "compute_metrics"]);
    if let Some(compiled) = model.compiled().filter(|_| stage != Stage::Predict && !may_skip_them) {
        check_strings(m, compiled.call, true);
    }
}

fn word(fact: &Found, section: &str, text: &str, fails_late: bool) -> Diagnostic {
    let kind = if section == "losses" { "loss" } else { section.trim_end_matches('s') };
    RULE.report(fact, format!("no {kind} is called {text:?}")).consequence(match fails_late {
        _ if fact.is_proven => "cannot look it up, and raises",
        true => "may raise, once the model is trained",
        false => "raises, unless something has registered the name",
    })
}

fn advice(callee: Symbol, section: &str, text: &str, is_registered: bool) -> Option<String> {
    let known = callee.identifiers(section)?;
    if is_registered {
        return Some("this version does not look in `get_custom_objects()` here: pass the object itself".to_owned());
    }
    let successor = catalog::successor(Renamed::Identifier, text).filter(|new| known.accepts(new));
    let spelt = successor.or_else(|| api::nearest(text, known.names())).map(|name| format!("did you mean {name:?}?"));
    let layer = || {
        let layers = api::resolve(callee.installed(), "keras.layers").filter(|_| section == "activations")?;
        let name = layers
            .nearest_member(text)
            .filter(|name| layers.member(name).found().is_some_and(|it| it.kind() == SymbolKind::Class))?;
        Some(format!("`{name}` is a layer: add `{name}()` after this one"))
    };
    spelt.or_else(layer)
}

/// A shorter name that is close to one of Keras's may well be a name of its own, as `lrelu` is.
const SHORTEST_MISSPELLING: usize = 8;

fn check_strings<'a>(m: &Machine<'a>, call: BoundCall<'a>, is_run: bool) {
    let BoundCall { callee, at, .. } = call;
    if callee.package() == Package::TensorFlow {
        return;
    }
    let depth = if callee.id() == "Model.compile" { 2 } else { 0 };
    for (parameter, arg) in call.bound().filter(|(_, arg)| depth > 0 || arg.value.str().is_some()) {
        // An optimizer may be given as a config, which is a dict of other strings.
        let section = section(callee, parameter)
            .filter(|_| callee.keyword(parameter) == api::Keyword::Taken)
            .filter(|it| *it != "optimizers" || arg.value.str().is_some());
        if let Some(section) = section.filter(|_| arg.value.entry("class_name").is_none()) {
            let mut texts = Vec::new();
            strings(arg.value, depth, &mut texts);
            texts.into_iter().for_each(|text| check_string(m, callee, section, text, at.narrow(arg.range), is_run));
        }
    }
}

fn check_string<'a>(m: &Machine<'a>, callee: Symbol, section: &'static str, text: &str, at: Place<'a>, is_run: bool) {
    let Some(known) = callee.identifiers(section) else { return };
    // `Custom>name` and the like go another way.
    let is_plain = !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || " _-".contains(letter));
    if !is_plain || known.accepts(text) || is_run && !known.fails_late() {
        return;
    }
    let registry = m.library.custom_objects;
    let is_registered = registry.entry(text).is_some();
    let is_open =
        registry.entries().is_none_or(|(pairs, is_open)| is_open || pairs.iter().any(|[key, _]| key.str().is_none()));
    let in_scope = m.custom_object_scopes().next().is_some();
    // Keras looks a string up among the members of its modules.
    if m.library.patches.has_name(text) || m.library.patches.has_name("get") {
        return;
    }
    if known.takes_registered() && (is_registered || is_open || in_scope) {
        return;
    }
    let accepts = |other: Edition| {
        let packages = ["keras", "tensorflow.keras"].into_iter().filter_map(|path| api::resolve(other, path));
        packages
            .filter_map(|keras| keras.member("layers").found()?.member("Dense").found()?.identifiers(section))
            .any(|it| it.accepts(text))
    };
    let is_misspelt = text.len() >= SHORTEST_MISSPELLING
        && api::nearest(text, known.names()).is_some()
        && !callee.edition().others().any(accepts);
    // Whoever calls a library's function may register names first, and so may any package that is imported.
    let is_whole_program = m.library.record.entry.is_none() && !m.library.may_have_registered;
    let is_unregistered = !known.takes_registered() || is_misspelt || is_whole_program;
    let is_looked_up = is_run || !known.fails_late() || callee.id().ends_with(".get") && section == "losses";
    let absence = match m.absence(callee, accepts) {
        Absence::Sure if is_unregistered && is_looked_up && m.is_probed_release(callee) => Absence::Sure,
        Absence::Sure => Absence::Likely,
        absence => absence,
    };
    let (text, fails_late) = (text.to_owned(), known.fails_late());
    let successor = catalog::successor(Renamed::Identifier, &text).filter(|new| known.accepts(new) && !is_registered);
    let said = RULE.says(move |fact| Diagnostic {
        // The scores are logged under the new name, too.
        fix: fact.unsafe_fix(|script| {
            if is_registered && script.expression_at(fact.at.range)?.is_string_literal_expr() {
                return wrapped(script, fact.at.range, "Look it up", "@keras.utils.get_custom_objects@()[$]");
            }
            let new = successor.filter(|_| script.names.is_unused(&text))?;
            let edits =
                ["", "val_"].map(|start| respelled(script, &format!("{start}{text}"), &format!("{start}{new}")));
            Some(Draft { title: format!("Use {new:?}"), edits: edits.concat() }).filter(|it| !it.edits.is_empty())
        }),
        help: advice(callee, section, &text, is_registered),
        ..word(fact, section, &text, fails_late)
    });
    m.refuse_absent(absence, at, "", Basis::Values, said.about(callee));
}

/// The module that looks up the strings given for a parameter.
fn section(callee: Symbol, parameter: &str) -> Option<&'static str> {
    let method = callee.name();
    let owner = callee.id().strip_suffix(method)?.strip_suffix('.')?;
    Some(match (owner, method, parameter.rsplit(['_']).next()?) {
        ("Model", "compile", "loss") => "losses",
        ("Model", "compile", "metrics") => "metrics",
        ("Model", "compile", "optimizer") => "optimizers",
        (
            "activations" | "constraints" | "initializers" | "losses" | "metrics" | "optimizers" | "regularizers",
            "get",
            _,
        ) => owner,
        // It has strings of its own.
        ("layers", "RandomFourierFeatures", _) => return None,
        ("layers", _, last) | ("layers.Layer", "add_weight", last) => match last {
            "activation" => "activations",
            "initializer" | "init" => "initializers",
            "regularizer" => "regularizers",
            "constraint" => "constraints",
            _ => return None,
        },
        _ => return None,
    })
}

/// The strings in a value, or in its lists and dicts. One of several alternatives may never be chosen, and is left out.
fn strings<'a>(value: Value<'a>, depth: u8, found: &mut Vec<&'a str>) {
    found.extend(value.str());
    let items = value.sequence().into_iter().flatten().copied();
    let values = value.entries().into_iter().flat_map(|(pairs, _)| pairs).map(|[_, value]| *value);
    if let Some(depth) = depth.checked_sub(1) {
        items.chain(values).for_each(|item| strings(item, depth, found));
    }
}
