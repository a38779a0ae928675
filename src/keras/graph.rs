//! The graph of layer calls that a model is made of.

use std::cell::Cell;

use rustc_hash::FxHashSet;

use super::layer::Layer;
use super::raw_ops::RawSite;
use super::tensor::{Source, Tensor};
use super::tracing::Effects;
use super::{Args, Machine, Value};
use crate::interpret::{Doubt, Place};

/// One call of a layer on symbolic tensors.
pub struct Node<'a> {
    pub layer: &'a Layer<'a>,
    pub args: Args<'a>,
    /// The tensors in the first argument.
    pub inputs: &'a [&'a Tensor<'a>],
    pub other_inputs: &'a [&'a Tensor<'a>],
    /// Whether those are surely all.
    pub is_complete: bool,
    pub output: Cell<Value<'a>>,
    pub at: Place<'a>,
    /// Of the conditions that led to the call.
    pub doubt: Doubt,
    /// What the user's code in the layer did.
    pub effects: &'a Effects<'a>,
}

pub struct Graph<'a> {
    /// As the model was given them: a tensor, or a list or dict of tensors.
    pub inputs: Value<'a>,
    pub outputs: Value<'a>,
    pub at: Place<'a>,
}

/// What lies between a graph's outputs and its inputs.
#[derive(Default)]
pub struct Contents<'a> {
    /// In the order in which they were called.
    pub nodes: Vec<&'a Node<'a>>,
    pub tensors: Vec<&'a Tensor<'a>>,
    /// The tensors with no known past that the outputs hang on and that are not among the inputs.
    pub loose_ends: Vec<&'a Tensor<'a>>,
    pub raw_sites: Vec<&'a RawSite<'a>>,
    /// Whether the graph is surely just this: no part of it is unknown, or depends on the path taken.
    pub is_exact: bool,
}

impl<'a> Machine<'a> {
    pub(super) fn contents(&mut self, graph: &Graph<'a>) -> Contents<'a> {
        let (inputs, outputs) = (self.operands([graph.inputs]), self.operands([graph.outputs]));
        let mut contents = Contents { is_exact: inputs.is_complete && outputs.is_complete, ..Contents::default() };
        let mut seen: FxHashSet<u32> = inputs.tensors.iter().map(|input| input.id).collect();
        let mut seen_nodes = FxHashSet::default();
        contents.tensors.extend(inputs.tensors);
        contents.is_exact &= inputs.tensors.iter().all(|input| !matches!(input.source, Source::Either(_)));
        let mut waiting = outputs.tensors.to_vec();
        while let Some(tensor) = waiting.pop() {
            if !seen.insert(tensor.id) {
                continue;
            }
            contents.tensors.push(tensor);
            match tensor.source {
                Source::Layer(node) if seen_nodes.insert(std::ptr::from_ref(node)) => {
                    contents.is_exact &= node.is_complete;
                    contents.nodes.push(node);
                }
                Source::Layer(_) => continue,
                Source::Op { is_complete, raw, .. } => {
                    contents.is_exact &= is_complete;
                    contents.raw_sites.extend(raw);
                }
                Source::Either(_) => contents.is_exact = false,
                Source::Input | Source::Unknown => contents.loose_ends.push(tensor),
            }
            // Standalone Keras links a layer only to its first argument.
            match tensor.source {
                Source::Layer(node) if node.layer.flavor == super::Flavor::Standalone => {
                    waiting.extend(node.inputs);
                    waiting.extend(node.other_inputs.iter().filter(|other| !matches!(other.source, Source::Op { .. })));
                }
                _ => waiting.extend(tensor.parents()),
            }
        }
        self.spend(contents.tensors.len());
        contents.nodes.sort_by_cached_key(|node| {
            let mut first = u32::MAX;
            node.output.get().leaves(&mut |leaf| first = first.min(leaf.tensor().map_or(first, |tensor| tensor.id)));
            first
        });
        contents
    }
}
