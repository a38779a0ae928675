//! The user's own loops: steps under a `GradientTape`, and the rounds of a cross-validation.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::interpret::{Heap, Place};
use crate::keras::catalog::Names;
use crate::keras::facts::{KeptAcrossFolds, StepTaped};
use crate::keras::values::{Args, Foreign, Keras, Layer, Machine, Made, Meaning, Numbers, Slot, TraceKind, Value};

const TRAINED: Names = Names::of("trainable_variables trainable_weights");
/// Through these, the code may set a model's weights back.
const RESETS: Names =
    Names::of("layers load_weights set_weights trainable_variables trainable_weights variables weights");

pub struct Loops<'a> {
    tape: Option<&'a Made<'a>>,
    /// The calls under that tape, and the ids of the models whose weights were read since.
    taped: Vec<(&'a Layer<'a>, Args<'a>, Place<'a>)>,
    trained: FxHashSet<u32>,
    /// Inside a round: its rows, the last id before it, and its unknown conditions. The loop's last join wipes it.
    fold: &'a Slot<'a>,
    kept: Vec<KeptAcrossFolds<'a>>,
    reset: FxHashSet<u32>,
    /// How many unknown conditions led to the first `compile` of each model. In a loop, one stands for many.
    compiled_under: FxHashMap<u32, u32>,
}

impl<'a> Loops<'a> {
    pub fn new(heap: &Heap<'a, Keras>) -> Self {
        let (tape, taped, trained, kept, reset, compiled_under) = Default::default();
        Self { tape, taped, trained, fold: heap.alloc(heap.timeless_slot(Value::None)), kept, reset, compiled_under }
    }
}

impl<'a> Machine<'a> {
    /// The outermost open `GradientTape`.
    fn open_tape(&self) -> Option<&'a Made<'a>> {
        let scopes = std::iter::successors(self.library.context.scopes, |scope| scope.outer);
        scopes.filter_map(|scope| scope.manager.made()).filter(|made| made.call.callee.id() == "tf.GradientTape").last()
    }

    pub fn note_taped(&mut self, layer: &'a Layer<'a>, args: Args<'a>, at: Place<'a>) {
        let is_inner =
            self.library.context.trace.is_some_and(|it| matches!(it.kind, TraceKind::Call | TraceKind::Lambda));
        let Some(tape) = self.open_tape().filter(|_| !is_inner) else { return };
        let loops = &mut self.library.training.loops;
        if !loops.tape.replace(tape).is_some_and(|known| std::ptr::eq(known, tape)) {
            (loops.taped, loops.trained) = Default::default();
        }
        loops.taped.push((layer, args, at));
    }

    pub fn note_member_read(&mut self, layer: &Layer<'a>, name: &str) {
        let loops = &mut self.library.training.loops;
        if loops.tape.is_some() && TRAINED.has(name) {
            loops.trained.insert(layer.id);
        }
        if matches!(loops.fold.get(), Value::Tuple(_)) && RESETS.has(name) {
            loops.reset.insert(layer.id);
        }
    }

    /// `tape.gradient`.
    pub fn note_gradient(&mut self, at: Place<'a>) {
        let loops = &mut self.library.training.loops;
        let (mut trained, taped) = (std::mem::take(&mut loops.trained), loops.taped.clone());
        for &(model, _, called_at) in taped.iter().filter(|(model, ..)| trained.remove(&model.id)) {
            let calls: Vec<_> = taped.iter().filter(|call| call.0.id == model.id).map(|call| call.1).collect();
            self.tell(StepTaped { model, calls: &calls, called_at, at });
        }
    }

    /// A variable is given a value, which may be the rows of a round.
    pub fn note_fold(&mut self, rows: Value<'a>) {
        if let Some(Foreign::Data(numbers)) = rows.foreign()
            && numbers
                .get()
                .is_some_and(|it| matches!(it.meaning, Meaning::Fold | Meaning::Part) && it.forks < self.forks)
        {
            let round =
                self.heap.tuple(&[rows, Value::Int(self.library.last_id().into()), Value::Int(self.forks.into())]);
            self.heap.write(self.library.training.loops.fold, round);
        }
    }

    /// The part that a round began with is left out of the rest, which makes it a fold.
    pub fn note_held_out(&mut self, fold: Value<'a>) {
        let slot = self.library.training.loops.fold;
        if let Value::Tuple(&[_, start, forks]) = slot.get() {
            self.heap.write(slot, self.heap.tuple(&[fold, start, forks]));
        }
    }

    /// The rows of the current round and the last id before it, unless this may be for only some of the rounds.
    fn fold_round(&self) -> Option<(Numbers<'a>, i64)> {
        let Value::Tuple(&[rows, Value::Int(start), forks]) = self.library.training.loops.fold.get() else {
            return None;
        };
        let is_in_each = forks.int() == Some(self.forks.into()) && self.muted == 0;
        Some((self.numbers_of(rows).filter(|it| matches!(it.meaning, Meaning::Fold) && is_in_each)?, start))
    }

    /// A model trains.
    pub fn note_fold_trained(&mut self, model: &'a Layer<'a>, at: Place<'a>) {
        if let Some((rows, _)) = self.fold_round().filter(|(_, start)| i64::from(model.id) <= *start)
            && self.library.training.loops.compiled_under.get(&model.id).is_none_or(|forks| *forks <= rows.forks)
        {
            self.library.training.loops.kept.push(KeptAcrossFolds { model, folds_at: rows.at, at });
        }
    }

    pub fn note_fold_compiled(&mut self, model: &'a Layer<'a>) {
        match self.fold_round() {
            // A round may end by making the model for the next.
            Some((_, start)) if i64::from(model.id) > start => self.note_fold_left(),
            Some(_) => {}
            None => _ = self.library.training.loops.compiled_under.entry(model.id).or_insert(self.forks),
        }
    }

    /// What this round has trained does not get to the next.
    pub fn note_fold_left(&mut self) {
        if let Some((rows, _)) = self.fold_round() {
            self.library.training.loops.kept.retain(|kept| kept.folds_at.key() != rows.at.key());
        }
    }

    /// The entry point has ended, so all that a round does to its model has been seen.
    pub fn review_folds(&mut self) {
        for kept in std::mem::take(&mut self.library.training.loops.kept) {
            if !self.library.training.loops.reset.contains(&kept.model.id) {
                self.tell(kept);
            }
        }
    }
}
