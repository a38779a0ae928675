//! Checks how layers are put together.

use super::graph::{Contents, Graph};
use super::layer::Layer;
use super::tensor::Tensor;
use super::{Args, Items, Machine, Value};
use crate::interpret::{CollectionKind, Place};

impl<'a> Machine<'a> {
    /// The library's `__init__` has run.
    pub(super) fn check_layer_made(&mut self, _layer: &'a Layer<'a>, _at: Place<'a>) {}

    /// Returns the arguments that the author meant.
    pub(super) fn check_layer_call(&mut self, _layer: &'a Layer<'a>, args: Args<'a>, _at: Place<'a>) -> Args<'a> {
        args
    }

    pub(super) fn check_attribute_stored(&mut self, _layer: &'a Layer<'a>, _value: Value<'a>, _at: Place<'a>) {}

    pub(super) fn check_added(&mut self, _model: &'a Layer<'a>, _added: Value<'a>, _at: Place<'a>) {}

    pub(super) fn check_graph(&mut self, _model: &'a Layer<'a>, _graph: &Graph<'a>, _contents: &Contents<'a>) {}

    pub(super) fn check_compiled(&mut self, _model: &'a Layer<'a>, _at: Place<'a>) {}

    /// `fit`, `predict` and the like.
    pub(super) fn check_run(&mut self, _model: &'a Layer<'a>, _method: &str, _args: Args<'a>, _at: Place<'a>) {}

    pub(super) fn check_output_indexed(&mut self, _tensor: &'a Tensor<'a>, _index: Value<'a>, _at: Place<'a>) {}

    /// `name`, `layers`, `input_names` and `output_names`.
    pub(super) fn structure_attribute(&mut self, layer: &'a Layer<'a>, name: &str, at: Place<'a>) -> Value<'a> {
        match name {
            "name" => layer.args.get().keyword("name").filter(|name| name.str().is_some()).unwrap_or(Value::Text("")),
            "layers" => {
                let any = self.unknown_layer(layer, at);
                self.heap.collection(CollectionKind::List, Items::Many(any), at)
            }
            _ => self.heap.collection(CollectionKind::List, Items::Many(Value::Text("")), at),
        }
    }

    pub(super) fn get_layer(&mut self, model: &'a Layer<'a>, _args: Args<'a>, at: Place<'a>) -> Value<'a> {
        self.unknown_layer(model, at)
    }

    fn unknown_layer(&mut self, of: &'a Layer<'a>, at: Place<'a>) -> Value<'a> {
        self.unknown_model(of.class, at).map_or(Value::LOST, Layer::value)
    }
}
