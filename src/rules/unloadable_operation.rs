//! A `.h5` file of Keras 3 whose model has an operation that is no layer.
//!
//! The file names each step of a graph by its class, and the loader looks only among the layers.

use heck::ToSnakeCase;
use ruff_text_size::Ranged;
use rustc_hash::FxHashSet;

use super::prelude::*;
use crate::fix::names::last_name;
use crate::keras::api;
use crate::keras::catalog::Names;
use crate::version::LATEST;

pub static RULE: Rule =
    rule!("unloadable-operation").of_generation().watches(&[On::Loaded(check), On::Loaded(twin)]).explains(&[
        "Unknown layer: 'GetItem'",
        "Unknown layer: 'TrueDivide'",
        "too many positional arguments",
        "Only input tensors may be passed as positional arguments",
    ]);

fn check<'a>(m: &Machine<'a>, Loaded { layers, saved, call }: Loaded<'_, 'a>) {
    let is_legacy = saved.format == Format::Hdf5 && call.callee.hdf5_is_legacy();
    if !is_legacy || m.offered_names(call).is_none_or(|names| names.into_iter().any(may_name_operation)) {
        return;
    }
    let mut models = layers.iter().filter(|layer| layer.instance.is_none());
    let Some((tensor, operation)) = models.find_map(|model| unloadable_operation(m, model)) else { return };
    let (made_at, saved_at) = (tensor.made_at.location(), saved.at.location());
    let path_at = saved.call.place("filepath").location();
    let subject = match operation {
        Operation::Function(id) | Operation::Indirect(id) | Operation::Decorated(id) => format!("`keras.{id}`"),
        Operation::Operator => "an operator".to_owned(),
        Operation::Subscript => "a slice".to_owned(),
    };
    m.refuse(
        call.at,
        "",
        m.basis_if_probed(),
        RULE.says(move |fact| {
            RULE.report(fact, format!("a model with {subject} between its layers does not load from a `.h5` file"))
                .related(&made_at, "this is no layer")
                .related(&saved_at, "saved here")
                .consequence("raises, since it looks for each step of the model among the layers")
                .help("save the model as `.keras`, or use a layer in place of the operation")
                .fix(fact.renaming(&path_at, ".keras", &[".keras"]))
        }),
    );
}

/// The loader takes Keras 2's `AlphaDropout`, which is not the class that `keras.layers` has.
fn twin<'a>(m: &Machine<'a>, Loaded { layers, saved, call }: Loaded<'_, 'a>) {
    const CLASS: &str = "AlphaDropout";
    if saved.format == Format::Hdf5 && call.callee.hdf5_is_legacy() && layers.iter().any(|it| it.kind() == CLASS) {
        let path_at = saved.call.place("filepath").location();
        let said = RULE.may_say(move |fact| {
            let tests = fact.script()?.calls_of("isinstance");
            let class =
                tests.filter_map(|test| test.arguments.args.get(1)).find(|class| last_name(class) == Some(CLASS))?;
            let told = RULE
                .report(fact, format!("a `.h5` file gives layers that are no instances of `keras.layers.{CLASS}`"))
                .related(&Location { file: fact.at.file.clone(), range: class.range() }, "asked for here")
                .consequence("loads a class of the same name that it keeps for old files")
                .help("save the model as `.keras`");
            Some(told.fix(fact.renaming(&path_at, ".keras", &[".keras"])))
        });
        m.warn(call.at, Basis::Kinds, said);
    }
}

/// One that is in the model's graph on every path.
fn unloadable_operation<'a>(m: &Machine<'a>, model: &'a Layer<'a>) -> Option<(&'a Tensor<'a>, Operation)> {
    let graph = model.graph()?;
    let (inputs, outputs) = (m.operands([graph.inputs]), m.operands([graph.outputs]));
    let mut seen: FxHashSet<_> = inputs.tensors.iter().map(|input| input.id).collect();
    let is_known = inputs.is_complete && inputs.tensors.iter().all(|input| matches!(input.source, Source::Input));
    let mut waiting = if is_known && outputs.is_complete { outputs.tensors.to_vec() } else { Vec::new() };
    while let Some(tensor) = waiting.pop() {
        if !seen.insert(tensor.id) {
            continue;
        }
        m.spend(1);
        // On a list of tensors, an operator or a subscript is Python's own.
        let is_on_tensors = tensor.parents().all(|operand| operand.certainty == Certainty::Tensor);
        match (m.bare_operation_of(tensor).filter(|operation| is_unloadable(*operation)), tensor.source) {
            (Some(operation), _) if is_on_tensors => return Some((tensor, operation)),
            (_, Source::Layer(node)) if node.is_complete => waiting.extend(tensor.parents()),
            (_, Source::Op { is_complete: true, .. }) if is_on_tensors => waiting.extend(tensor.parents()),
            _ => {}
        }
    }
    None
}

/// A layer has the same name, settings and call.
const LIKE_LAYERS: &[&str] = &["ops.concatenate", "ops.softmax"];

const UNLOADABLE_ACTIVATIONS: Names = Names::of(
    "elu exponential gelu hard_sigmoid leaky_relu log_softmax relu6 selu sigmoid silu softplus softsign tanh",
);

fn is_unloadable(operation: Operation) -> bool {
    match operation {
        Operation::Operator | Operation::Subscript => true,
        Operation::Function(id) | Operation::Indirect(id) => match id.split_once('.') {
            Some(("ops", _)) => !LIKE_LAYERS.contains(&id),
            Some(("activations", name)) => UNLOADABLE_ACTIVATIONS.has(name),
            _ => false,
        },
        Operation::Decorated(_) => false,
    }
}

/// Whether a key of `custom_objects` may stand for the class of an operation.
fn may_name_operation(key: &str) -> bool {
    let name = key.to_snake_case();
    let ops = api::root(LATEST, "keras").and_then(|keras| keras.member("ops").found());
    let modules = ops.into_iter().flat_map(|ops| [Some(ops), ops.member("image").found()]).flatten();
    let letters = |name: &str| name.replace('_', "");
    modules.flat_map(|module| module.members()).any(|member| letters(member) == letters(&name))
}
