//! Which layers were frozen when a model was compiled, when it first trained, and now.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::interpret::Place;
use crate::keras::facts::{FreezingMissed, Missed};
use crate::keras::values::{Layer, Machine, Value};
use crate::version::Behaviours;

const MOST_CHANGES: usize = 4096;

/// It is not journalled, as a loop over unknown layers would wipe it. Only warnings rest on it.
#[derive(Default)]
pub struct Freezing<'a> {
    changes: Vec<Change<'a>>,
    compiled: Vec<Compiled<'a>>,
    /// The model that each stand-in for an unknown layer belongs to, by the stand-in's id.
    owners: FxHashMap<u32, &'a Layer<'a>>,
}

/// An assignment to `trainable`.
struct Change<'a> {
    target: &'a Layer<'a>,
    parts: FxHashSet<u32>,
    /// Whether it is made on some unknown layers of the target.
    is_partial: bool,
    flag: Option<bool>,
    at: Place<'a>,
}

/// The moments are lengths of the list of changes.
#[derive(Clone, Copy)]
struct Compiled<'a> {
    model: &'a Layer<'a>,
    moment: usize,
    first_trained: Option<usize>,
    at: Place<'a>,
}

impl<'a> Freezing<'a> {
    /// The latest change of a part before a moment.
    fn latest(&self, part: u32, moment: usize) -> Option<&Change<'a>> {
        self.changes[..moment].iter().rfind(|change| change.parts.contains(&part))
    }

    fn flag(&self, part: u32, moment: usize) -> Option<bool> {
        self.latest(part, moment).map_or(Some(true), |change| change.flag)
    }

    /// The change by which a part is surely frozen otherwise than it was at a moment.
    fn change_since(&self, part: u32, moment: usize) -> Option<&Change<'a>> {
        let before = self.flag(part, moment)?;
        // A change of some layers does not undo one of all.
        for change in self.changes[moment..].iter().rev().filter(|change| change.parts.contains(&part)) {
            if change.flag? != before {
                return Some(change);
            }
            if !change.is_partial || self.changes[moment..].iter().all(|it| it.is_partial) {
                break;
            }
        }
        None
    }
}

impl<'a> Machine<'a> {
    /// The ids of what has weights: layers, the outputs of applications, and models that cannot be seen into.
    fn weighted_ids(&self, whole: &'a Layer<'a>) -> FxHashSet<u32> {
        let mut ids = FxHashSet::default();
        for layer in self.layers_within(whole) {
            let is_frozen = layer.args.get().option("trainable").is_some_and(|it| it.flag() != Some(true));
            ids.extend(((layer.makes_weights() || layer.is_opaque()) && !is_frozen).then_some(layer.id));
            let tensors = layer.graph().map(|graph| self.contents(graph).tensors).unwrap_or_default();
            ids.extend(tensors.iter().filter(|it| self.application_behind(it).is_some()).map(|tensor| tensor.id));
        }
        ids
    }

    pub fn note_owner(&mut self, stand_in: &Layer<'a>, model: &'a Layer<'a>) {
        let owners = &mut self.library.training.freezing.owners;
        owners.insert(stand_in.id, owners.get(&model.id).copied().unwrap_or(model));
    }

    /// Whether it stands for any one of a model's layers.
    pub fn is_stand_in(&self, layer: &Layer<'a>) -> bool {
        self.library.training.freezing.owners.contains_key(&layer.id)
    }

    pub fn note_trainable(&mut self, layer: &'a Layer<'a>, flag: Value<'a>, at: Place<'a>) {
        let freezing = &self.library.training.freezing;
        if freezing.changes.len() < MOST_CHANGES {
            let owner = freezing.owners.get(&layer.id).copied();
            let (target, is_partial) = (owner.unwrap_or(layer), owner.is_some());
            let change = Change { target, parts: self.weighted_ids(target), is_partial, flag: flag.flag(), at };
            self.library.training.freezing.changes.push(change);
        }
    }

    pub fn note_frozen_by_compile(&mut self, model: &'a Layer<'a>, at: Place<'a>) {
        let freezing = &mut self.library.training.freezing;
        freezing.compiled.retain(|known| known.model.id != model.id);
        freezing.compiled.push(Compiled { model, moment: freezing.changes.len(), first_trained: None, at });
    }

    /// A model trains.
    pub fn check_freezing(&mut self, model: &'a Layer<'a>, at: Place<'a>) {
        let freezing = &mut self.library.training.freezing;
        let now = freezing.changes.len();
        let Some(entry) = freezing.compiled.iter_mut().find(|known| known.model.id == model.id) else { return };
        let compiled = *entry;
        entry.first_trained.get_or_insert(now);
        let is_plain = model.compiled().is_some_and(|made| made.call.at.key() == compiled.at.key())
            && !model.overrides_any(&["compile", "fit"])
            // A step of the user's may train any weights, unless the model is only its graph.
            && (!model.overrides("train_step") || model.graph().is_some() && !model.overrides("__init__"));
        if now > 0
            && now < MOST_CHANGES
            && is_plain
            && self.can_follow(at)
            && let Some(event) = self.missed_freezing(compiled, at)
        {
            self.tell(event);
        }
    }

    fn missed_freezing(&self, compiled: Compiled<'a>, run_at: Place<'a>) -> Option<FreezingMissed<'a>> {
        let (freezing, model) = (&self.library.training.freezing, compiled.model);
        let mut parts: Vec<_> = self.weighted_ids(model).into_iter().collect();
        parts.sort_unstable();
        self.spend(parts.len() * freezing.changes.len() / 64);
        let others = LazyCell::new(|| {
            let others = freezing.compiled.iter().filter(|other| other.model.id != model.id);
            others.map(|other| (other.moment, self.weighted_ids(other.model))).collect::<Vec<_>>()
        });
        // A part may be as another model that holds it was compiled, as in the usual recipe for a GAN.
        let is_for_other = |part: u32| {
            let now = freezing.flag(part, freezing.changes.len());
            others.iter().any(|(moment, parts)| parts.contains(&part) && freezing.flag(part, *moment) == now)
        };
        let event = |change: &Change<'a>, how, other_at| {
            Some(FreezingMissed { how, thaws: change.flag?, at: change.at, other_at, run_at })
        };
        let moment = match compiled.first_trained {
            _ if model.flavor.freezes_at_compile() => compiled.moment,
            Some(first) if model.flavor.freezes_at_first_step() && self.is_traced(model) => first,
            Some(_) => return None,
            // The first step goes by the flags as they are now, though they were set for another model's sake.
            None => {
                let reaches_back =
                    |part: &u32| freezing.change_since(*part, compiled.moment).filter(|_| is_for_other(*part));
                let change = parts.iter().find_map(reaches_back)?;
                return event(change, Missed::ReachesBack, compiled.at);
            }
        };
        let is_stale = |part: &u32| freezing.change_since(*part, moment).filter(|_| !is_for_other(*part));
        if let Some(change) = parts.iter().find_map(is_stale) {
            return event(change, Missed::NotCompiled, compiled.at);
        }
        let (thawing, holder) =
            self.thawed_inside_frozen(model, moment).filter(|_| model.flavor.freezes_at_compile())?;
        event(thawing, Missed::InsideFrozen, holder.at)
    }

    /// A change that thaws a layer, and the earlier one that froze a model around it.
    fn thawed_inside_frozen(&self, model: &'a Layer<'a>, moment: usize) -> Option<(&Change<'a>, &Change<'a>)> {
        let changes = &self.library.training.freezing.changes[..moment];
        self.layers_within(model).into_iter().filter(|layer| layer.is_model()).find_map(|holder| {
            let is_own = |change: &Change<'a>| change.target.id == holder.id && !change.is_partial;
            let position = changes.iter().rposition(is_own).filter(|it| changes[*it].flag == Some(false))?;
            let (frozen, later) = (&changes[position], &changes[position + 1..]);
            let is_inside = |change: &&Change<'a>| !change.parts.is_empty() && change.parts.is_subset(&frozen.parts);
            let is_around = |change: &Change<'a>| change.target.id > holder.id && change.target.is_model();
            let thawing = later.iter().filter(is_inside).rfind(|change| change.flag == Some(true));
            thawing.filter(|_| !later.iter().any(is_around)).map(|thawing| (thawing, frozen))
        })
    }
}
