//! Notes, for the fixes, where operations stand in their models.

use ruff_text_size::TextRange;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{RUNS_IN_DETAIL, seen, seen_call};
use crate::interpret::Place;
use crate::keras::api::Symbol;
use crate::keras::facts::{Placement, RawOp, keep_if_equal, merge};
use crate::keras::values::{
    Args, Certainty, Contents, Kind, Layer, Machine, Node, Operands, Operation, Source, Tensor, Trait, Value,
};
use crate::version::Behaviours;

/// How many nested models are looked through for one model.
const MOST_NESTED: usize = 32;

/// For each place with a bare operation: how often it has run, and what it is.
#[derive(Default)]
pub struct BareSites(FxHashMap<(usize, TextRange), (u32, Operation)>);

/// The tensors whose distance from the outputs decides no order: each layer with weights that leads to them comes
/// before all the later ones, on any count.
fn settled_tensors<'a>(contents: &Contents<'a>) -> FxHashSet<u32> {
    let mut layers = FxHashSet::default();
    let is_shared = !contents.nodes.iter().all(|node| layers.insert(node.layer.id));
    if !contents.is_exact || !contents.loose_ends.is_empty() || is_shared {
        return FxHashSet::default();
    }
    let mut tensors = contents.tensors.clone();
    tensors.sort_by_key(|tensor| tensor.id);
    // The layers with weights are numbered from 1. Each tensor gets the last of them that leads to it.
    let mut numbers: FxHashMap<*const Node<'a>, usize> = FxHashMap::default();
    let (mut last_before, mut chained) = (FxHashMap::default(), usize::MAX);
    for tensor in tensors {
        let mut last = tensor.parents().filter_map(|parent| last_before.get(&parent.id).copied()).max().unwrap_or(0);
        if let Source::Layer(node) = tensor.source
            && (node.layer.instance.is_some() || !node.layer.is(Trait::Weightless))
        {
            let next = numbers.len() + 1;
            let number = *numbers.entry(node).or_insert(next);
            if last + 1 < number {
                chained = chained.min(last);
            }
            last = number;
        }
        last_before.insert(tensor.id, last);
    }
    last_before.into_iter().filter(|(_, last)| *last <= chained).map(|(id, _)| id).collect()
}

impl<'a> Machine<'a> {
    pub fn note_bare_operation(
        &mut self,
        operation: Operation,
        symbol: Option<Symbol>,
        args: Args<'a>,
        operands: &Operands<'a>,
        at: Place<'a>,
    ) {
        let is_between_layers = operands.leader().is_some_and(|tensor| {
            tensor.kind == Kind::Symbolic && tensor.flavor.makes_bare_operations() && !self.is_captured(tensor)
        });
        if !is_between_layers || self.muted > 0 {
            return;
        }
        let (runs, _) = self.library.bare_sites.0.entry(at.key()).or_insert((0, operation));
        *runs = runs.saturating_add(1);
        if *runs <= RUNS_IN_DETAIL {
            let reads = self.current_reads().into_iter().map(|(range, value)| (range, vec![seen(value)])).collect();
            let op = RawOp { operation, symbol, calls: vec![seen_call(args)], reads, other_uses: Vec::new() };
            merge(&mut self.library.record.survey.bare, &at.code.file.path, at.range, op, RawOp::absorb);
        }
    }

    /// The bare operation that made a tensor.
    pub fn bare_operation_of(&self, tensor: &Tensor<'a>) -> Option<Operation> {
        let (_, operation) = self.library.bare_sites.0.get(&tensor.made_at.key())?;
        matches!(tensor.source, Source::Op { .. }).then_some(*operation)
    }

    pub fn place_raw_operations(&mut self, model: &'a Layer<'a>, contents: &Contents<'a>, at: Place<'a>) {
        if !model.flavor.makes_bare_operations() || self.muted > 0 || self.library.raw_sites.is_empty() {
            return;
        }
        for name in contents.nodes.iter().filter_map(|node| node.layer.argument("name")?.str()) {
            let stem = name.rsplit_once('_').filter(|(_, number)| number.parse::<u32>().is_ok()).map(|(stem, _)| stem);
            let (names, name) = (&mut self.library.record.survey.given_names, stem.unwrap_or(name));
            if !names.contains(name) {
                names.insert(name.to_owned());
            }
        }
        let settled = settled_tensors(contents);
        let inner = self.tensors_of_nested_models(contents);
        let all = || contents.tensors.iter().chain(&inner);
        let bare = all().filter(|tensor| self.bare_operation_of(tensor).is_some());
        let files: FxHashMap<_, _> = bare.map(|it| (it.made_at.key().0, &it.made_at.code.file.path)).collect();
        let mut placed = FxHashSet::default();
        for (index, tensor) in all().enumerate().filter(|(_, tensor)| self.library.raw_sites.made(tensor)) {
            let path = &tensor.made_at.code.file.path;
            // Another file may wire the operation in ways that were not seen.
            let (file, _) = tensor.made_at.key();
            let is_settled = settled.contains(&tensor.id) && file == at.key().0;
            let affects_order = index < contents.tensors.len() && !is_settled;
            if !placed.insert((tensor.made_at.key(), affects_order)) {
                continue;
            }
            let partners = files.iter().filter(|(other, _)| **other != file).map(|(_, path)| (*path).clone());
            let placement = Placement { affects_order, partners: partners.collect() };
            let placements = &mut self.library.record.survey.placements;
            merge(placements, path, tensor.made_at.range, placement, Placement::absorb);
        }
    }

    fn tensors_of_nested_models(&mut self, outer: &Contents<'a>) -> Vec<&'a Tensor<'a>> {
        let mut waiting: Vec<_> = outer.nodes.iter().filter_map(|node| node.layer.graph()).collect();
        let mut tensors = Vec::new();
        for _ in 0..MOST_NESTED {
            let Some(graph) = waiting.pop() else { break };
            let contents = self.contents(graph);
            waiting.extend(contents.nodes.iter().filter_map(|node| node.layer.graph()));
            tensors.extend(contents.tensors);
        }
        tensors
    }

    pub fn count_outputs(&mut self, model: &'a Layer<'a>, compile: Place<'a>) {
        let is_tensor = |value: &Value<'a>| value.tensor().is_some_and(|tensor| tensor.certainty == Certainty::Tensor);
        let count = match model.graph().map(|graph| graph.outputs) {
            _ if model.is_sequential() => Some(1),
            Some(output) if is_tensor(&output) => Some(1),
            outputs => outputs.and_then(Value::sequence).filter(|all| all.iter().all(is_tensor)).map(<[_]>::len),
        };
        let counts = &mut self.library.record.survey.output_counts;
        merge(counts, &compile.code.file.path, compile.range, count, keep_if_equal);
    }
}
