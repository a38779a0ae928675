//! Saving and loading models.

use super::api::Symbol;
use super::layer::Layer;
use super::object::Made;
use super::{Args, Machine, Value};
use crate::interpret::Place;

impl<'a> Machine<'a> {
    pub(super) fn saving_function(&mut self, function: Symbol, _args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        match function.id() {
            "models.load_model" | "models.model_from_json" | "models.clone_model" => {
                self.unknown_model(function, at).map(Layer::value)
            }
            _ => None,
        }
    }

    pub(super) fn saving_method(
        &mut self,
        _made: &'a Made<'a>,
        _name: &str,
        _args: Args<'a>,
        _at: Place<'a>,
    ) -> Option<Value<'a>> {
        None
    }

    pub(super) fn layer_saving_method(
        &mut self,
        _layer: &'a Layer<'a>,
        _name: &str,
        _args: Args<'a>,
        _at: Place<'a>,
    ) -> Option<Value<'a>> {
        None
    }

    /// An exporter of TensorFlow 1 has been called, and its containers have been checked.
    pub(super) fn check_signature(
        &mut self,
        _receiver: &'static str,
        _function: Symbol,
        _args: Args<'a>,
        _at: Place<'a>,
    ) {
    }
}
