//! The shapes that layers and functions give.

use super::api::Symbol;
use super::graph::Graph;
use super::layer::Layer;
use super::tensor::{Shape, Tensor};
use super::{Args, Machine, Value};
use crate::interpret::{BinaryOp, Place};

/// What a layer or function returns.
pub enum Outputs<'a> {
    One(Shape<'a>),
    Several(Vec<Shape<'a>>),
    /// A list of unknown length.
    Any(Shape<'a>),
    /// It is not known whether it is one tensor or several.
    Unknown,
}

impl<'a> Machine<'a> {
    /// For a built-in layer that is no model and no Lambda.
    pub(super) fn layer_outputs(&mut self, layer: &'a Layer<'a>, _args: Args<'a>, _at: Place<'a>) -> Outputs<'a> {
        let may_be_several =
            ["RNN", "LSTM", "GRU", "Bidirectional", "Attention", "Layer", "TimeDistributed", "Identity"];
        if may_be_several.iter().any(|part| layer.kind().contains(part)) {
            Outputs::Unknown
        } else {
            Outputs::One(Shape::Unknown)
        }
    }

    pub(super) fn function_outputs(&mut self, function: Symbol, _args: Args<'a>, _at: Place<'a>) -> Outputs<'a> {
        match function.id() {
            "tf.split" | "tf.unstack" | "ops.split" | "ops.unstack" => Outputs::Any(Shape::Unknown),
            _ => Outputs::Unknown,
        }
    }

    /// Tensors, of any kind, in the shapes and nesting that a wired model gives for this input.
    pub(super) fn model_outputs(
        &mut self,
        _model: &'a Layer<'a>,
        graph: &'a Graph<'a>,
        _input: Value<'a>,
        at: Place<'a>,
    ) -> Value<'a> {
        let outputs = match graph.outputs.sequence() {
            Some([_]) => return Value::LOST,
            _ => graph.outputs,
        };
        self.map_leaves(outputs, at, &mut |m, leaf| match leaf.tensor() {
            Some(tensor) => m.keep(Tensor { shape: Shape::Unknown.into(), ..tensor.clone() }),
            None => leaf,
        })
    }

    pub(super) fn binary_shape(&mut self, _op: BinaryOp, _operands: [Value<'a>; 2], _at: Place<'a>) -> Shape<'a> {
        Shape::Unknown
    }

    pub(super) fn subscript_shape(&mut self, _shape: Shape<'a>, _index: Value<'a>, _at: Place<'a>) -> Shape<'a> {
        Shape::Unknown
    }

    /// A sequence, perhaps a layer's outputs, was unpacked into the wrong number of names.
    pub(super) fn check_unpacked_outputs(&mut self, _sequence: Value<'a>, _names: usize, _at: Place<'a>) {}

    /// `fit`, `predict` and the like.
    pub(super) fn check_data(&mut self, _model: &'a Layer<'a>, _method: &str, _args: Args<'a>, _at: Place<'a>) {}

    pub(super) fn predictions(
        &mut self,
        _model: &'a Layer<'a>,
        _method: &str,
        _data: Value<'a>,
        _at: Place<'a>,
    ) -> Value<'a> {
        Value::LOST
    }

    /// The user's layer called `add_weight`.
    pub(super) fn count_weight(&mut self, _layer: &'a Layer<'a>, _shape: Shape<'a>, _args: Args<'a>) {}

    /// An entry point has ended, having wired these models.
    pub(super) fn summarise(&mut self, _models: &[&'a Layer<'a>]) {}
}
