//! Objects of `keras` that meet those of a separate `tf.keras` or `tf_keras`.

use ruff_text_size::Ranged;

use super::prelude::*;
use crate::fix::{addons, members, moved_names};
use crate::keras::api::{self, Package};
use crate::keras::model::are_foreign;

pub static RULE: Rule = rule!("mixed-keras").of_generation().watches(CHECKS).explains(&[
    "Attempt to convert a value (None) with an unsupported type",
    KERAS_TENSOR_PASSED,
    "'tuple' object has no attribute 'layer'",
    "'Node' object has no attribute 'output_masks'",
    "object of type 'InputLayer' has no len()",
    "'tuple' object has no attribute 'rank'",
    "The added layer must be an instance of class Layer",
    "Only instances of `keras.Layer` can be added to a Sequential model",
    "Could not interpret optimizer identifier",
    "No module named 'keras.src.engine'",
    "is not allowed only (<class 'tensorflow.python.framework.tensor.Tensor'>",
]);

const CHECKS: &[On] = &[
    On::LayerCalled(called),
    On::ModelWired(wired),
    On::LayerAdded(added),
    On::Compiled(compiled),
    On::ForeignCalled(foreign),
    On::Imported(imported),
    On::ExternalCalled(of_addons),
    On::MemberRead(private_copy),
    On::Applied(graph_mode),
    On::RunStarted(run_in_graph_mode),
];

/// One mix of libraries leads to another at every later layer, so only the first is told of.
#[derive(Default)]
struct IsTold(bool);

fn called<'a>(m: &Machine<'a>, LayerCalled { layer, args, at, .. }: LayerCalled<'a>) {
    if let Some(given) = args.at(0).filter(|_| m.library.context.trace.is_none()) {
        check_same_library(m, layer, given, at);
    }
}

fn wired<'a>(m: &Machine<'a>, ModelWired { model, graph, .. }: ModelWired<'_, 'a>) {
    check_same_library(m, model, graph.outputs, graph.at);
}

fn added<'a>(m: &Machine<'a>, LayerAdded { model, added, at }: LayerAdded<'a>) {
    if let Some(layer) = added.layer().filter(|layer| m.refuses_foreign(model, layer)) {
        report(m, model, "layer", layer.made_at, at);
    } else if let Some(of) = added.foreign().filter(|_| model.flavor.has_ops()) {
        report_package(m, of, "a Sequential", at);
    }
}

fn foreign<'a>(m: &Machine<'a>, ForeignCalled { of, name, args, at }: ForeignCalled<'_, 'a>) {
    let optimizer = BoundCall::new("optimizer", args, at).get("optimizer").and_then(Value::made);
    if name == "compile"
        && optimizer.is_some_and(|it| it.call.callee.id().starts_with("optimizers.") && it.call.callee.has_ops())
    {
        report_package(m, of, "an optimizer", at);
    } else if m
        .operands(args.values())
        .leader()
        .is_some_and(|it| it.kind == Kind::Symbolic && it.is_one() && it.flavor.has_ops())
    {
        report_package(m, of, "a symbolic tensor", at);
    }
}

/// Its last release imports inner modules that only Keras 2 has.
fn imported<'a>(m: &Machine<'a>, Imported { package, at }: Imported<'_, 'a>) {
    if package == "tensorflow_addons" && m.library.installed().has_ops() {
        let said = RULE.says(|fact| {
            RULE.report(fact, "TensorFlow Addons cannot be imported beside Keras 3")
                .raises("No module named 'keras.src.engine'")
                .help("most of it is now in Keras, such as `AdamW`, `F1Score` and `GroupNormalization`; or pin TensorFlow 2.15")
                .fix(fact.unsafe_fix(|script| addons::without_addons(script, fact.at.range)))
        });
        m.refuse(at, "ImportError", Basis::Values, said);
    }
}

/// TensorFlow still has an early copy of Keras 2, which no longer trains.
fn private_copy<'a>(m: &Machine<'a>, MemberRead { object, name, at }: MemberRead<'a>) {
    if let Object::Api(module) = object
        && m.library.version.is_migration
        && name == "keras"
        && m.module_path(module).is_some_and(|path| path == "tensorflow.python")
    {
        let said = RULE.says(|fact| {
            RULE.report(fact, "`tensorflow.python.keras` is an old copy of Keras 2")
                .consequence("does not mix with it, and the copy no longer trains")
                .help("import from `tensorflow.keras`")
                .fix(fact.unsafe_fix(|script| moved_names::from_public_keras(script, fact.at.range)))
        });
        m.warn(at, Basis::Kinds, said);
    }
}

/// The call that has switched eager execution off.
#[derive(Default)]
struct Switch(Option<Location>);

fn graph_mode<'a>(m: &Machine<'a>, Applied { call }: Applied<'a>) {
    if matches!(call.callee.id(), "tf.disable_eager_execution" | "tf.disable_v2_behavior") {
        m.library.desk.memory::<Switch>().0 = Some(call.at.location());
    }
}

fn run_in_graph_mode<'a>(m: &Machine<'a>, RunStarted { model, call, .. }: RunStarted<'a>) {
    let is_off = m.library.eager_disabled.get().flag() == Some(true)
        && m.library.functions_run_eagerly.get().flag() == Some(false);
    if let Some(switch_at) =
        m.library.desk.memory::<Switch>().0.clone().filter(|_| is_off && model.flavor.feeds_through_tf_data())
    {
        let said = RULE.says(move |fact| {
            let fix = fact.unsafe_fix_at(&switch_at, |script| {
                let mut of_graphs =
                    ["Session", "get_session", "gradients", "placeholder"].into_iter().flat_map(|it| script.named(it));
                (!of_graphs.any(|it| it.is_attribute_expr())).then_some(())?;
                members::call_left_out(script, script.call_at(switch_at.range)?.func.range())
            });
            RULE.report(fact, "a model of Keras 3 cannot run in the graph mode of TensorFlow 1")
                .related(&switch_at, "switches eager execution off")
                .consequence("raises, since its runs need eager execution")
                .help("leave it on, and take gradients with `tf.GradientTape`")
                .fix(fix)
        });
        m.refuse(call.at, "", m.basis_if_probed(), said);
    }
}

/// A project that is moved must replace each of these.
fn of_addons<'a>(m: &Machine<'a>, ExternalCalled { path, at, .. }: ExternalCalled<'_, 'a>) {
    if let Some(name) = path.strip_prefix("tensorflow_addons.").filter(|_| m.library.version.is_migration) {
        let help =
            addons::successor(path).map_or("copy its code, and port that".into(), |new| format!("use `keras.{new}`"));
        let message = format!("`{name}` is of TensorFlow Addons, which does not work with Keras 3");
        m.warn(at, Basis::Kinds, RULE.says(move |fact| RULE.report(fact, &message).help(&help)));
    }
}

fn report_package<'a>(m: &Machine<'a>, of: &Foreign<'a>, what: &'static str, at: Place<'a>) {
    let &Foreign::OfTfKeras { package, made_at } = of else { return };
    let made_at = made_at.location();
    let said = RULE.says(move |fact| {
        RULE.report(fact, format!("{package} is built on `tf_keras`, and this is {what} of Keras 3"))
            .related(&made_at, "belongs to `tf_keras`")
            .consequence("raises, since the two are separate libraries")
            .help("use `import tf_keras as keras`, or set `TF_USE_LEGACY_KERAS=1` before TensorFlow is imported")
    });
    m.refuse(at, "", Basis::Values, said);
}

fn report<'a>(m: &Machine<'a>, receiver: &Layer<'a>, what: &'static str, made_at: Place<'a>, at: Place<'a>) {
    let (state, mut is_told) = (&m.library, m.library.desk.memory::<IsTold>());
    let is_one_library = state.version.may_alias_private_keras();
    if state.wiring.has_guessed_package || is_told.0 || is_one_library || receiver.has_unknown_base() {
        return;
    }
    is_told.0 = m.muted == 0 && state.record.entry.is_none();
    let (made_at, receiver_at) = (made_at.location(), receiver.made_at.location());
    let receiver_is_keras = receiver.class.package() == Package::Keras;
    let is_apart = api::root(state.installed(), "keras").is_some_and(|keras| !keras.shares_keras_with_tensorflow());
    let said = RULE.says(move |fact| {
        let other = if is_apart { "`tf.keras`" } else { "`tf_keras` or `tensorflow.python.keras`" };
        let (giver, receiver) = if receiver_is_keras { (other, "`keras`") } else { ("`keras`", other) };
        RULE.report(fact, format!("this {what} comes from {giver}, and goes to {receiver}"))
            .related(&made_at, format!("from {giver}"))
            .related(&receiver_at, format!("from {receiver}"))
            .consequence("raises, since the two are separate libraries")
            .help("import everything from one of them")
    });
    m.refuse(at, "", m.basis_if_probed(), said);
}

/// A layer is called on these tensors, or a model ends in them.
fn check_same_library<'a>(m: &Machine<'a>, receiver: &'a Layer<'a>, given: Value<'a>, at: Place<'a>) {
    // The Model that is left in `tensorflow.python.keras` can be made of the layers of `keras` 2.
    if receiver.is_model()
        && m.library.installed().mixes_with_private_keras()
        && receiver.graph().is_some_and(|g| g.at.key() == at.key())
    {
        return;
    }
    let single = [given];
    for tensor in given.sequence().unwrap_or(&single).iter().filter_map(|item| item.tensor()) {
        let maker = match tensor.source {
            Source::Layer(node) if tensor.kind == Kind::Symbolic => Some(node.layer.class),
            Source::Input => m.library.wiring.input_makers.get(&tensor.id).copied(),
            _ => None,
        };
        if maker.is_some_and(|maker| are_foreign(maker, receiver.class)) {
            return report(m, receiver, "tensor", tensor.made_at, at);
        }
    }
}

fn compiled<'a>(m: &Machine<'a>, Compiled { model, at }: Compiled<'a>) {
    if let Some(old) = model.given_optimizer().map(|it| it.call).filter(|it| it.callee.id().starts_with("tf.train."))
        && model.flavor.has_ops()
    {
        let successor = [("AdamOptimizer", "Adam"), ("GradientDescentOptimizer", "SGD")];
        let successor = successor.into_iter().find(|(name, _)| *name == old.callee.name() && old.args.list.len() <= 1);
        let said = RULE.says(move |fact| {
            let fix = fact.unsafe_fix(|script| {
                let (class, template) =
                    (&script.call_at(fact.at.range)?.func, format!("@keras.optimizers.{}@", successor?.1));
                crate::fix::templates::replaced(script, class, "Use the optimizer of Keras", &template, &[])
            });
            let told = RULE.report(fact, "a model of Keras 3 takes no optimizer of TensorFlow 1");
            told.raises("Could not interpret optimizer identifier").help("use one of `keras.optimizers`").fix(fix)
        });
        m.refuse(old.at, "ValueError", Basis::Values, said);
    } else if let Some(optimizer) = model.given_optimizer()
        && optimizer.call.callee.id().starts_with("optimizers.")
        && are_foreign(model.class, optimizer.call.callee)
    {
        report(m, model, "optimizer", optimizer.call.at, at);
    }
}
