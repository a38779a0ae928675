//! Operations that are no layers, applied between layers.

use std::hash::{Hash, Hasher};

use ruff_text_size::TextRange;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use crate::interpret::{Doubt, Entry, Place};
use crate::keras::api::{OnSymbolic, Package, Symbol};
use crate::keras::facts::{FactKind, RawOp, RawOpFact, RawOutcome, SeenArgument, SeenCall};
use crate::keras::model::{Basis, seen};
use crate::keras::values::{Args, Kind, Machine, Operands, Operation, RawSite, Signature, Source, Tensor};
use crate::version::{Behaviours, Flavor, Generation, LATEST};

/// How many runs of one place are looked at closely, for the sake of its fix.
pub const RUNS_IN_DETAIL: u32 = 12;
const GRAPH_LOOPS: &[&str] = &["tf.while_loop", "tf.map_fn", "tf.scan", "tf.foldl", "tf.foldr"];

type PlaceKey = (usize, TextRange);

#[derive(Default)]
pub struct RawSites {
    /// For each place: how often it has run, and the entry point for which it was last recorded as proven.
    runs: FxHashMap<PlaceKey, (u32, Option<Entry>)>,
    /// The runs that were no fault, by the kinds of their arguments.
    other_uses: FxHashSet<(PlaceKey, u64)>,
}

impl RawSites {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn made(&self, tensor: &Tensor<'_>) -> bool {
        matches!(tensor.source, Source::Op { .. }) && self.runs.contains_key(&tensor.made_at.key())
    }
}

pub fn seen_call(args: Args<'_>) -> SeenCall {
    let arguments = args.list.iter().map(|arg| SeenArgument {
        keyword: arg.keyword.map(|keyword| keyword.to_string()),
        range: Some(arg.range).filter(|range| !range.is_empty()),
        value: seen(arg.value),
    });
    arguments.collect()
}

/// The same for two calls whose arguments differ in no way that matters to a fix.
fn kinds_of(args: Args<'_>) -> u64 {
    const ITEMS: usize = 4;
    let mut hasher = FxHasher::default();
    for value in args.values() {
        for part in [&value].into_iter().chain(value.sequence().unwrap_or_default().iter().take(ITEMS)) {
            let (dtype, is_array) = (part.tensor().map(|tensor| tensor.dtype), part.array().is_some());
            (std::mem::discriminant(part), dtype, is_array, part.str()).hash(&mut hasher);
        }
    }
    hasher.finish()
}

/// These convert only their first argument, and pass the others on, so the tables have no one answer for them.
fn fails_by_first_argument(function: Symbol, generation: Generation, args: Args<'_>) -> bool {
    let first = match function.id() {
        "tf.Assert" => "condition",
        "K.switch" if generation.converts_first_operand_only() => "condition",
        "tf.divide" if generation.converts_first_operand_only() => "x",
        _ => return false,
    };
    function.bind(first, args).and_then(|arg| arg.value.tensor()).is_some_and(|first| first.kind >= Kind::Unknown)
}

/// What the library of the given flavor does when the operation meets one of its symbolic tensors.
fn verdict(operation: Operation, function: Option<Symbol>, args: Args<'_>, flavor: Flavor) -> Option<RawOutcome> {
    let on = |generation: Generation| match function {
        Some(function) if fails_by_first_argument(function, generation, args) => OnSymbolic::Fails,
        // It takes a function, so the tables could not probe it.
        Some(function) if function.id() == "tf.numpy_function" && generation.refuses_raw_ops() => OnSymbolic::Fails,
        Some(function) if function.generation() == generation && function.on_symbolic() != OnSymbolic::Unprobed => {
            function.on_symbolic()
        }
        Some(function) => function.on(generation).map_or(OnSymbolic::Unprobed, Symbol::on_symbolic),
        None if matches!(operation, Operation::Decorated(_)) => OnSymbolic::Fails,
        None => OnSymbolic::Works,
    };
    let is_raw = function.is_none_or(|f| f.package() == Package::TensorFlow || f.id().starts_with("K."));
    match flavor {
        _ if !is_raw => None,
        _ if flavor.tries_raw_ops_at_once() && on(flavor.dialect()) == OnSymbolic::Fails => Some(RawOutcome::Refused),
        _ => (on(LATEST) == OnSymbolic::Fails).then_some(RawOutcome::Wrapped),
    }
}

impl<'a> Machine<'a> {
    /// Judges an operation by the tensors that it is given, and returns the source for its results.
    pub fn apply_raw(
        &mut self,
        operation: Operation,
        function: Option<Symbol>,
        args: Args<'a>,
        operands: &Operands<'a>,
        at: Place<'a>,
    ) -> Source<'a> {
        let source = |raw| Source::Op { operands: operands.tensors, is_complete: operands.is_complete, raw };
        // A layer's result of unknown kind is shown to be symbolic if it gets into a model.
        let leader = operands.leader().filter(|tensor| matches!(tensor.kind, Kind::Symbolic | Kind::Unknown));
        let Some(tensor) =
            leader.filter(|tensor| matches!(tensor.root().source, Source::Layer(_)) || tensor.kind == Kind::Symbolic)
        else {
            self.note_other_use(function, args, at);
            return source(None);
        };
        if tensor.kind == Kind::Symbolic && self.is_captured(tensor) {
            if tensor.flavor.refuses_raw_ops() && verdict(operation, function, args, tensor.flavor).is_some() {
                self.report_capture(tensor, tensor.captured_at.copied().unwrap_or(at));
            }
            return source(None);
        }
        let outcome = verdict(operation, function, args, tensor.flavor);
        if !tensor.flavor.raw_ops_cut_graph() && outcome.is_none() {
            self.note_bare_operation(operation, function, args, operands, at);
            return source(None);
        }
        let runs = &mut self.library.raw_sites.runs.entry(at.key()).or_default().0;
        *runs += u32::from(self.muted == 0);
        let reads = (*runs <= RUNS_IN_DETAIL).then(|| {
            let reads = self.current_reads();
            self.heap.slice(&reads)
        });
        let site = self.heap.alloc(RawSite { operation, function, at, tensor, args, reads, doubt: self.doubt });
        if tensor.flavor.raw_ops_cut_graph() || tensor.kind == Kind::Unknown {
            return source(Some(site));
        }
        if let Some(outcome) = outcome {
            self.report_raw(site, outcome);
        }
        source((tensor.flavor.wraps_raw_ops_late()).then_some(site))
    }

    /// A fix must also serve the runs in which a place is given something else than a symbolic tensor.
    fn note_other_use(&mut self, function: Option<Symbol>, args: Args<'a>, at: Place<'a>) {
        let is_raw = function.is_some_and(|f| f.package() == Package::TensorFlow || f.id().starts_with("K."));
        let Some(first) = args.values().next().filter(|_| is_raw && !self.frames.is_empty()) else { return };
        // An entry point's arguments are made up.
        let is_telling = self.library.record.entry.is_none() || !first.is_of_unknown_kind();
        if is_telling && self.library.raw_sites.other_uses.insert((at.key(), kinds_of(args))) {
            self.library.record.other_uses.push((at.location(), seen_call(args)));
        }
    }

    /// An operation's result has turned out to be part of a model.
    pub fn raw_op_in_model(&mut self, site: &'a RawSite<'a>, flavor: Flavor, model_at: Place<'a>) {
        let outcome = match flavor {
            _ if flavor.raw_ops_cut_graph() => Some(RawOutcome::CutsGraph(model_at.location())),
            // TensorFlow 1's `tf.keras` wraps operations only now, and cannot wrap a loop.
            _ if flavor.wraps_raw_ops_late()
                && site.function.is_some_and(|function| GRAPH_LOOPS.contains(&function.id())) =>
            {
                Some(RawOutcome::CutsGraph(model_at.location()))
            }
            _ => verdict(site.operation, site.function, site.args, flavor),
        };
        if let Some(outcome) = outcome {
            self.doubting(site.doubt, |m| m.report_raw(site, outcome));
        }
    }

    fn report_raw(&mut self, site: &'a RawSite<'a>, outcome: RawOutcome) {
        let is_wrapped = matches!(outcome, RawOutcome::Wrapped);
        let basis = self.basis_for(site.tensor);
        if !is_wrapped && basis == Basis::Kinds && self.is_caught("") {
            return;
        }
        let entry = Some(self.library.record.entry);
        let is_proven = basis == Basis::Kinds && self.doubt < Doubt::Environment && !self.library.context.is_assumed;
        let recorded_for = &mut self.library.raw_sites.runs.entry(site.at.key()).or_default().1;
        if self.muted > 0
            || site.reads.is_none() && *recorded_for == entry && !matches!(outcome, RawOutcome::CutsGraph(_))
        {
            return;
        }
        if is_proven {
            *recorded_for = entry;
        }
        let holder = site.args.list.iter().find(|arg| {
            let mut holds = false;
            arg.value.leaves(&mut |leaf| holds |= leaf.same(site.tensor.value()));
            holds
        });
        let tensor = self.trail(site.tensor, site.at.narrow(holder.map(|arg| arg.range).unwrap_or_default()));
        let reads = site.reads.unwrap_or_default().iter().map(|(range, value)| (*range, vec![seen(*value)])).collect();
        let calls = vec![seen_call(site.args)];
        let op = RawOp { operation: site.operation, symbol: site.function, calls, reads, other_uses: Vec::new() };
        self.note(site.at, basis, FactKind::RawOp(RawOpFact { op, outcome, tensor }));
    }
}
