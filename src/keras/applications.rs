//! The models of `keras.applications`.

use super::api::Symbol;
use super::layer::Layer;
use super::{Args, Machine, Value};
use crate::interpret::Place;

impl<'a> Machine<'a> {
    pub(super) fn application(&mut self, function: Symbol, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let name = function.id().rsplit('.').next()?;
        name.starts_with(char::is_uppercase).then_some(())?;
        args.values().for_each(|value| self.escape(value));
        self.unknown_model(function, at).map(Layer::value)
    }
}
