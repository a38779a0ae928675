//! What runs leave behind: whether a model is built, and which layers an optimizer was built for.

use ruff_text_size::TextRange;
use rustc_hash::{FxHashMap, FxHashSet};

use super::freezing::Freezing;
use super::loops::Loops;
use crate::interpret::{Heap, Place};
use crate::keras::catalog::Names;
use crate::keras::facts::{ModelAsked, OptimizerStretched};
use crate::keras::values::{
    Args, BoundCall, Keras, Kind, Layer, Machine, Made, Object, Objective, Slot, Stage, Trait, Value,
};
use crate::source::Word;
use crate::version::Behaviours;

/// The methods that surely leave a model as unbuilt as it was.
const NEVER_BUILD: Names = Names::of("count_params get_config save_weights summary to_json");
const MOST_OPTIMIZERS: usize = 16;

pub struct Training<'a> {
    /// Whether any layer holds a metric or adds one, so that a run may log more than it was compiled with.
    pub has_own_metrics: bool,
    /// Whether any layer has a regularizer, adds a loss, or hands a tensor to code that cannot be followed.
    pub may_add_losses: bool,
    /// The ids of the models that have given one tensor in a run.
    pub have_one_output: FxHashSet<u32>,
    /// The calls of `evaluate` that have returned a list, and the `compile` that gave it its length.
    pub scores_made_at: FxHashMap<(usize, TextRange), Place<'a>>,
    /// What the models that have not run were compiled for.
    pub(super) unscored: Vec<(&'a Made<'a>, Objective<'a>)>,
    /// The layer or model whose trainable weights a variable stands for, by the variable's id.
    pub trained_by: FxHashMap<u32, &'a Layer<'a>>,
    pub(super) freezing: Freezing<'a>,
    pub(super) loops: Loops<'a>,
    /// A tuple for each optimizer that has run: the optimizer, that run's call and model, the layers that it may
    /// have trained, and those that were surely frozen.
    optimizers: &'a Slot<'a>,
    /// The optimizers that may have been built for any variables.
    prepared: Vec<&'a Made<'a>>,
}

impl<'a> Training<'a> {
    pub fn new(heap: &Heap<'a, Keras>) -> Self {
        let optimizers = heap.alloc(heap.timeless_slot(Value::Tuple(&[])));
        Self {
            has_own_metrics: false,
            may_add_losses: false,
            have_one_output: FxHashSet::default(),
            scores_made_at: FxHashMap::default(),
            unscored: Vec::new(),
            trained_by: FxHashMap::default(),
            freezing: Freezing::default(),
            loops: Loops::new(heap),
            optimizers,
            prepared: Vec::new(),
        }
    }
}

/// Whether the code has frozen a layer or thawed it. `None` if it has done neither.
fn set_trainable(layer: &Layer<'_>) -> Option<Option<bool>> {
    layer.attributes.get_by_text("trainable").or_else(|| layer.args.get().keyword("trainable")).map(Value::flag)
}

impl<'a> Machine<'a> {
    /// Whether all that has happened to a model has been seen. Other functions may have done more to one that an
    /// uncalled function finds in a global, or in `self`.
    pub fn knows_past_of(&self, model: &Layer<'a>) -> bool {
        let Some(outermost) = self.frames.first().filter(|_| self.library.record.entry.is_some()) else { return true };
        let (function, is_method) =
            (outermost.function.place(), outermost.function.parameter_names().next().is_some_and(|it| it == "self"));
        let is_inside = function.key().0 == model.made_at.key().0 && function.range.contains_range(model.made_at.range);
        model.id > self.library.own_start && (!is_method || is_inside)
    }

    /// Whether something other than its compiled loss may give a model a loss. Its step must have been traced.
    pub fn may_have_other_losses(&self, model: &'a Layer<'a>) -> bool {
        let is_plain = |layer: &Layer<'a>| !layer.has_unknown_base() && !layer.has_escaped.get() && !layer.is_opaque();
        let are_known = match (model.graph(), model.sequence.get().sequence()) {
            (Some(graph), _) => {
                let contents = self.contents(graph);
                contents.is_exact && contents.nodes.iter().all(|node| is_plain(node.layer))
            }
            (_, Some(layers)) if model.is_sequential() => layers.iter().all(|it| it.layer().is_some_and(is_plain)),
            _ => self.library.training.have_one_output.contains(&model.id),
        };
        self.library.training.may_add_losses || !are_known || !is_plain(model)
    }

    /// Something is stored on a layer.
    pub fn note_stored(&mut self, name: Word, value: Value<'a>) {
        let training = &mut self.library.training;
        training.may_add_losses |= name.contains("regularizer");
        value.leaves(&mut |leaf| {
            training.has_own_metrics |= leaf.construction().is_some_and(|it| it.callee.id().starts_with("metrics."))
        });
    }

    /// One of a model's other methods is called, which may build it.
    pub fn note_asked(&mut self, model: &'a Layer<'a>, name: &str, args: Args<'a>, at: Place<'a>) {
        let Some(call) = model.is_model().then(|| BoundCall::of_method(model.class, name, args, at)).flatten() else {
            return;
        };
        self.tell(ModelAsked { model, call });
        let is_run =
            ["fit", "predict", "evaluate"].iter().any(|it| name.starts_with(it)) || name.ends_with("_on_batch");
        if !is_run && !NEVER_BUILD.has(name) && model.is_built.get().flag() == Some(false) {
            self.heap.write(&model.is_built, Value::LOST);
        }
    }

    pub fn note_prepared(&mut self, made: &'a Made<'a>) {
        let known = &mut self.library.training.prepared;
        if made.call.callee.id().starts_with("optimizers.") && !known.iter().any(|other| std::ptr::eq(*other, made)) {
            known.push(made);
        }
    }

    pub fn note_run(&mut self, model: &'a Layer<'a>, stage: Stage, at: Place<'a>) {
        let is_left_unbuilt =
            stage == Stage::Train && model.overrides("train_step") && model.flavor.builds_only_when_called();
        if model.is_built.get().flag() == Some(false) && !is_left_unbuilt {
            self.heap.write(&model.is_built, Value::LOST);
        }
        let optimizer = model.given_optimizer();
        let keeps_variables = |made: &&Made<'a>| {
            let class = made.call.callee;
            model.flavor.optimizer_keeps_variables()
                && made.instance.is_none()
                && class.member("get_updates").found().is_none()
        };
        if let Some(optimizer) = optimizer.filter(|made| stage == Stage::Train && keeps_variables(made)) {
            self.apply_optimizer(model, optimizer, at);
        }
    }

    /// `apply_gradients` in a loop of the user's.
    pub fn note_applied(&mut self, optimizer: &'a Made<'a>, args: Args<'a>, at: Place<'a>) {
        let (operands, owners) = (self.operands(args.values()), &self.library.training.trained_by);
        let mut weights = operands.tensors.iter().filter(|tensor| tensor.kind == Kind::Variable);
        match (weights.next().and_then(|weight| owners.get(&weight.id)), weights.next()) {
            (Some(model), None) if optimizer.instance.is_none() => self.apply_optimizer(model, optimizer, at),
            _ => self.note_prepared(optimizer),
        }
    }

    fn apply_optimizer(&mut self, model: &'a Layer<'a>, optimizer: &'a Made<'a>, at: Place<'a>) {
        let (slot, value) = (self.library.training.optimizers, Value::Native(Object::Made(optimizer)));
        let Some(known) = slot.get().sequence().filter(|known| known.len() < MOST_OPTIMIZERS) else { return };
        let (mut parts, is_plain) = (Vec::new(), !model.overrides("train_step"));
        let is_whole = self.weighted_parts(model, None, &mut parts) && is_plain;
        let earlier = known.iter().filter_map(|entry| entry.sequence()).find(|entry| entry[0].same(value));
        let Some(&[_, first_run, first_model, trained, frozen]) = earlier else {
            let may_train =
                parts.iter().filter(|(_, is_trained)| *is_trained != Some(false)).map(|(layer, _)| layer.value());
            let trained = if is_whole { Value::Tuple(self.heap.collect(may_train)) } else { Value::LOST };
            // Where not all the layers are known, those that were frozen still are.
            let is_built =
                is_plain && parts.iter().any(|(layer, is_trained)| *is_trained == Some(true) && layer.makes_weights());
            let frozen = parts.iter().filter(|(_, is_trained)| is_built && *is_trained == Some(false));
            let frozen = Value::Tuple(self.heap.collect(frozen.map(|(layer, _)| layer.value())));
            let first_run = self.make(BoundCall { at, ..optimizer.call });
            let entry = self.heap.tuple(&[value, first_run, model.value(), trained, frozen]);
            return self.heap.write(slot, Value::Tuple(self.heap.collect(known.iter().copied().chain([entry]))));
        };
        let is_prepared = self.library.training.prepared.iter().any(|made| std::ptr::eq(*made, optimizer));
        let was_left_out = |layer: &'a Layer<'a>| match trained.sequence() {
            Some(trained) => !trained.is_empty() && !trained.iter().any(|it| it.same(layer.value())),
            None => frozen.sequence().is_some_and(|frozen| frozen.iter().any(|it| it.same(layer.value()))),
        };
        if let Some(first_run) = first_run.made().filter(|_| is_plain && !is_prepared)
            && let Some((layer, _)) = parts
                .iter()
                .find(|(layer, is_trained)| *is_trained == Some(true) && layer.makes_weights() && was_left_out(layer))
        {
            let (earlier_at, is_same_model) = (first_run.call.at, first_model.same(model.value()));
            self.tell(OptimizerStretched { model, optimizer, layer, earlier_at, is_same_model, at });
        }
    }

    /// Collects a model's layers, each with whether it trains. Returns whether they are surely all.
    fn weighted_parts(
        &self,
        model: &'a Layer<'a>,
        outer: Option<Option<bool>>,
        parts: &mut Vec<(&'a Layer<'a>, Option<bool>)>,
    ) -> bool {
        // Freezing a model reaches its layers, so of two settings that differ the later one holds.
        let setting = |layer: &Layer<'a>, outer| match (set_trainable(layer), outer) {
            _ if self.has_lost_track_of("trainable") => Some(None),
            (Some(own), Some(outer)) if own != outer => Some(None),
            (own, outer) => own.or(outer),
        };
        let (own, mut is_whole) = (setting(model, outer), !model.has_escaped.get() && model.instance.is_none());
        let layers: Vec<_> = match (model.graph(), model.sequence.get().sequence()) {
            (Some(graph), _) => {
                let contents = self.contents(graph);
                is_whole &= contents.is_exact;
                contents.nodes.iter().filter(|_| contents.is_exact).map(|node| node.layer).collect()
            }
            (_, Some(layers)) if model.is_sequential() => layers.iter().filter_map(|layer| layer.layer()).collect(),
            _ => return false,
        };
        for layer in layers.into_iter().filter(|_| self.can_follow(model.made_at)) {
            if layer.is_model() && layer.id < model.id {
                is_whole &= self.weighted_parts(layer, own, parts);
            } else {
                // Such a layer may hold others.
                is_whole &= !layer.is_model() && layer.instance.is_none() && !layer.is(Trait::TimeDistributed);
                parts.push((layer, setting(layer, own).unwrap_or(Some(true)).filter(|_| !layer.has_escaped.get())));
            }
        }
        is_whole
    }
}
