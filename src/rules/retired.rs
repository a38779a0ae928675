//! The faults of `missing-api` that the tables cannot show: private members, and what is left only to raise.

use ruff_text_size::Ranged;

use super::library_names::written;
use super::missing_api::RULE;
use super::prelude::*;
use crate::diagnostic::Fix;
use crate::fix::{losses, members, templates, training};
use crate::interpret::Role;
use crate::keras::api::{Lookup, Package, Symbol};
use crate::keras::catalog::Names;

pub const NO_ADD_METRIC: &str = "Layer `add_metric()` method is deprecated";
pub const NOT_TF_VARIABLE: &str = "'str' object has no attribute 'name'";

/// The functions that are still there, and only raise.
pub fn called<'a>(m: &Machine<'a>, Called { call }: Called<'a>) {
    let (function, has_eager_tensorflow) = (call.callee, m.library.installed().starts_eagerly());
    let (error, help) = match function.id() {
        "layers.Layer.add_metric" if function.refuses_added_metrics() => {
            (NO_ADD_METRIC, "keep a `keras.metrics.Mean` on the layer, and call its `update_state`")
        }
        "K.set_value" if function.has_own_variable_class() && m.is_keras_variable(call) => {
            (NOT_TF_VARIABLE, "use the variable's `assign`")
        }
        "layers.Layer.add_loss"
            if function.refuses_symbolic_losses() && matches!(call.args.first(), Value::Function(_)) =>
        {
            return lazy_loss(m, call);
        }
        "Model.to_yaml" | "models.model_from_yaml" if function.has_lost_yaml() => {
            ("has been removed due to security risk of arbitrary code execution", "use `to_json` and `model_from_json`")
        }
        "K.get_session" | "K.set_session"
            if function.package() == Package::Keras && function.is_graph_mode() && has_eager_tensorflow =>
        {
            ("is not available when using TensorFlow 2.0", "there is no session: set GPU options with `tf.config`")
        }
        _ => return,
    };
    let is_symbolic = call.args.first().tensor().is_some_and(|it| it.kind == Kind::Symbolic);
    let said = RULE.says(move |fact| {
        let (at, how) =
            (fact.at.range, if error == NOT_TF_VARIABLE { "cannot set a variable of Keras" } else { "only raises" });
        let fix = match error {
            NO_ADD_METRIC if is_symbolic => fact.unsafe_fix(|script| losses::added_by_layer(script, at)),
            NO_ADD_METRIC => fact.unsafe_fix(|script| training::tracked_metric(script, at, function.generation())),
            NOT_TF_VARIABLE => fact.fix(|script| members::assignment(script, script.call_at(at)?.func.range())),
            _ => None,
        };
        RULE.report(fact, format!("`{}` {how}", written(function))).raises(error).help(help).fix(fix)
    });
    let is_sure = m.library.version.tensorflow.is_some() || m.library.version.is_probed();
    let exception = match error {
        NO_ADD_METRIC => "NotImplementedError",
        NOT_TF_VARIABLE => "AttributeError",
        _ => "RuntimeError",
    };
    m.refuse(call.at, exception, if is_sure { Basis::Kinds } else { Basis::Likelihood }, said);
}

fn lazy_loss<'a>(m: &Machine<'a>, call: BoundCall<'a>) {
    let said = RULE.says(|fact| {
        let told =
            RULE.report(fact, "`add_loss` takes no function").raises("`add_loss()` can only be called from inside");
        told.help("set the weight's `regularizer`, as in `layer.kernel.regularizer = keras.regularizers.L2(1e-4)`")
    });
    m.refuse(call.at, "ValueError", Basis::Kinds, said);
}

const OF_OLD_OPTIMIZERS: Names =
    Names::of("_create_all_weights _get_hyper _initial_decay _serialize_hyperparameter _set_hyper");
const OF_OLD_MODELS: Names = Names::of("_make_predict_function _make_test_function _make_train_function");

type Mend = fn(&Found) -> Option<Fix>;

fn report<'a>(m: &Machine<'a>, at: Place<'a>, owner: &'static str, name: &'static str, help: &'static str, mend: Mend) {
    let said = RULE.says(move |fact| {
        let told = RULE.report(fact, format!("{owner} has no `{name}`")).raises(&format!("has no attribute '{name}'"));
        told.help(help).fix(mend(fact))
    });
    let is_patched = at.file_stores(name.into()) || at.file_patches(name.into()) || m.library.patches.has_name(name);
    m.refuse(at, "AttributeError", if is_patched { Basis::Likelihood } else { Basis::Kinds }, said);
}

fn call_as(fact: &Found, title: &str, template: &str) -> Option<Fix> {
    fact.unsafe_fix(|script| members::call_replaced(script, fact.at.range, title, template))
}

pub fn read<'a>(m: &Machine<'a>, MemberRead { object, name, at }: MemberRead<'a>) {
    let is_called = at.role() == Some(Role::Called);
    match object {
        Object::Dataset(batches) if name == "next" && !batches.is_pipeline && m.library.installed().has_ops() => {
            let mend: Mend = |fact| call_as(fact, "Use `next`", "@next@($0)");
            report(m, at, "an iterator of Keras", name, "write `next(iterator)`", mend);
        }
        Object::Api(keras) if m.library.version.is_migration && at.role().is_none() && lacks_maths(keras, name) => {
            let said = RULE.may_say(|fact| {
                let (script, template) = (fact.script()?, "@tensorflow.keras@.backend");
                let module = script.expression_at(fact.at.range).filter(|it| members::is_handed_on(script, it))?;
                let fix =
                    fact.unsafe_fix(|it| templates::replaced(it, module, "Use `tf.keras.backend`", template, &[]));
                let told = RULE.report(fact, "`keras.backend` is handed on, and has lost its functions on tensors");
                Some(told.raises("has no attribute").help("use `tf.keras.backend`, which still has them").fix(fix))
            });
            m.warn(at, Basis::Kinds, said);
        }
        Object::Made(made) if is_plain_optimizer(made) => match name {
            "_decayed_lr" => {
                let mend: Mend = |fact| call_as(fact, "Use `learning_rate`", "$0.learning_rate");
                report(m, at, "an optimizer", name, "read `learning_rate`, which follows a schedule too", mend);
            }
            "variables" if is_called => {
                let said = RULE.says(|fact| {
                    let told = RULE.report(fact, "an optimizer's `variables` is a list, and cannot be called");
                    let fix = call_as(fact, "Leave out the call", "$0.variables");
                    told.raises("'list' object is not callable").help("leave out the `()`").fix(fix)
                });
                m.refuse(at, "TypeError", Basis::Kinds, said);
            }
            _ if OF_OLD_OPTIMIZERS.has(name) => {
                let help = "keep settings in plain attributes, and make the state in `build`";
                report(m, at, "an optimizer", name, help, |_| None);
            }
            _ => {}
        },
        _ => {}
    }
}

fn lacks_maths(keras: Symbol, name: &str) -> bool {
    keras.member(name).found().is_some_and(|module| module.id() == "K" && module.member("sum") == Lookup::Missing)
}

fn is_plain_optimizer(made: &Made<'_>) -> bool {
    let is_known = made.instance.is_none_or(|own| !own.is_open.get() && !own.class.has_unknown_base());
    made.call.callee.has_ops() && made.call.callee.inherits("optimizers.Optimizer") && is_known
}

pub fn of_model<'a>(m: &Machine<'a>, ModelRead { model, name, at }: ModelRead<'a>) {
    let is_plain = || model.flavor.has_ops() && model.stored(name).is_none() && !model.has_unknown_base();
    if OF_OLD_MODELS.has(name) && is_plain() {
        let mend: Mend = |fact| fact.unsafe_fix(|script| members::call_left_out(script, fact.at.range));
        report(m, at, "a model", name, "leave it out: the first run makes the function", mend);
    } else if name == "_is_compiled" && is_plain() {
        let mend: Mend =
            |fact| fact.unsafe_fix(|it| members::read_replaced(it, fact.at.range, "Use `compiled`", "$0.compiled"));
        report(m, at, "a model", name, "read `compiled`", mend);
    } else if name == "weighted_metrics" && is_plain() && model.instance.is_none() && m.library.version.is_migration {
        let help = "it keeps none of the arguments of `compile` but the loss: use `get_compile_config()`";
        report(m, at, "a model", name, help, |_| None);
    } else if name == "input_names" && is_plain() && model.instance.is_none() && !model.has_escaped.get() {
        const NAMES: &str = "[end.name for end in $0.inputs]";
        let mend: Mend =
            |fact| fact.unsafe_fix(|it| members::read_replaced(it, fact.at.range, "Read the names", NAMES));
        report(m, at, "a model", name, "read the `name` of each of its `inputs`", mend);
    }
}

/// `load_weights` gave the status of a TensorFlow checkpoint.
pub fn status<'a>(m: &Machine<'a>, ModelAsked { call, .. }: ModelAsked<'a>) {
    if call.callee.id() == "Model.load_weights" && call.callee.has_ops() && call.at.role() == Some(Role::Owner) {
        let said = RULE.says(|fact| {
            let fix = fact.unsafe_fix(|script| {
                let load = script.expression_at(fact.at.range)?;
                let check = script.call_of(script.expression_at(script.parent(load)?.range())?)?;
                script.bare_statement(check)?;
                templates::replaced(
                    script,
                    script.expression_at(check.range())?,
                    "Only load",
                    "$0",
                    &[script.text(load)],
                )
            });
            let told = RULE.report(fact, "`load_weights` returns nothing").raises("'NoneType' object has no attribute");
            told.help("leave out what follows it: it raises by itself if a weight is missing").fix(fix)
        });
        m.refuse(call.at, "AttributeError", Basis::Kinds, said);
    }
}
