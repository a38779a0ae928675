//! A loop trains a model that it calls as for a prediction.

use rustc_hash::FxHashSet;

use super::prelude::*;

pub static RULE: Rule = rule!("missing-training-flag").watches(&[On::LayerCalled(note_mode), On::StepTaped(check)]);

/// The ids of the layers that were called with a `training` of their own.
#[derive(Default)]
struct Pinned(FxHashSet<u32>);

fn note_mode<'a>(m: &Machine<'a>, LayerCalled { layer, args, .. }: LayerCalled<'a>) {
    // Under a run, the flag that is handed on is known too.
    if args.list.len() > 1 && m.library.context.training.is_none() {
        let flag = args.keyword("training").or(args.at(1));
        m.library.desk.memory::<Pinned>().0.extend(matches!(flag, Some(Value::Bool(_))).then_some(layer.id));
    }
}

fn trains_by_default(layer: &Layer<'_>) -> bool {
    let call = layer.instance.and_then(|own| user_function(own.class.member("call")?));
    call.is_some_and(|(call, _)| {
        let default = call.parameter_names().zip(call.defaults).find(|(name, _)| *name == "training");
        default.is_some_and(|(_, default)| default.flag() != Some(false))
    })
}

fn check<'a>(m: &Machine<'a>, StepTaped { model, calls, called_at, at }: StepTaped<'_, 'a>) {
    let layers = m.layers_within(model);
    let may_be_told =
        |args: &Args<'a>| args.is_open() || args.positional().len() > 1 || args.keyword("training").is_some();
    if calls.iter().any(may_be_told) || layers.iter().any(|it| trains_by_default(it) || it.overrides("__call__")) {
        return;
    }
    let is_pinned =
        |layer: &&&'a Layer<'a>| layer.id != model.id && m.library.desk.memory::<Pinned>().0.contains(&layer.id);
    let is_kept = |layer: &&&'a Layer<'a>| is_pinned(layer) || !layer.is_trainable();
    let kept: Vec<_> = layers.iter().filter(is_kept).flat_map(|it| m.layers_within(it)).map(|it| it.id).collect();
    let drops =
        |layer: &Layer<'a>| layer.is(Trait::Dropping) && layer.argument("rate").and_then(Value::number) > Some(0.0);
    let mut idle =
        layers.iter().filter(|layer| !kept.contains(&layer.id) && layer.is_built.get().flag() != Some(false));
    let Some(layer) = idle.clone().find(|it| it.is(Trait::BatchStatistics)).or_else(|| idle.find(|it| drops(it)))
    else {
        return;
    };
    let consequence = match layer.is(Trait::Dropping) {
        true => "runs it as for a prediction, so the dropout does nothing",
        false => "runs it as for a prediction, so the normalization never learns its statistics",
    };
    let (layer_at, gradient_at) = (layer.made_at.location(), at.location());
    let said = RULE.says(move |fact| {
        RULE.report(fact, "a model is trained without `training=True`")
            .related(&layer_at, "works only in training")
            .related(&gradient_at, "the gradient of its weights is taken here")
            .consequence(consequence)
            .help("add `training=True` to the call")
    });
    m.warn_of_learning(called_at, said);
}
