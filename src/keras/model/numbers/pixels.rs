//! Pixels, and what scales them.

use crate::interpret::Place;
use crate::keras::catalog::{Names, SCALING_APPLICATIONS, preparation};
use crate::keras::facts::ScaledAgain;
use crate::keras::values::{
    BoundCall, Layer, Machine, Made, Meaning, Numbers, PixelTaker, Source, Span, Trait, Value, is_pixel_factor,
};

/// The settings of an `ImageDataGenerator` that scale by the data.
const FITTING: Names = Names::of(
    "featurewise_center featurewise_std_normalization samplewise_center samplewise_std_normalization zca_whitening",
);

impl<'a> Machine<'a> {
    pub fn new_pixels(&self, at: Place<'a>) -> Numbers<'a> {
        self.new_numbers(Meaning::Pixels, Some(Span::BYTES), at)
    }

    /// Multiplies and adds. `by` names what does it.
    pub(super) fn scale(
        &mut self,
        value: Value<'a>,
        (factor, offset): (f64, f64),
        by: &'static str,
        at: Place<'a>,
    ) -> Option<Numbers<'a>> {
        let is_for_pixels = is_pixel_factor(factor);
        if is_for_pixels && self.take_pixels(value, PixelTaker { name: by, at }) {
            return None;
        }
        // Inside a model, only pixels are followed.
        let given = self.numbers_of(value).filter(|it| it.head().is_none() || value.tensor().is_none());
        let given = given.or_else(|| is_for_pixels.then(|| self.new_numbers(Meaning::Unknown, None, at)))?;
        let at = if factor == 1.0 && given.are_scaled_pixels() { given.at } else { at };
        Some(Numbers { at, forks: self.forks, ..given.scaled(factor, offset) })
    }

    /// Something that scales pixels is given a value. Returns whether that was scaled already.
    fn take_pixels(&mut self, value: Value<'a>, taker: PixelTaker<'a>) -> bool {
        if let Some(input) = self.same_numbers_as(value).tensor().filter(|it| matches!(it.source, Source::Input)) {
            self.library.numbers.takers.entry(input.id).or_insert(taker);
        }
        let scaled = self.numbers_of(value).filter(Numbers::are_scaled_pixels);
        scaled.map(|pixels| self.tell(ScaledAgain { pixels: &pixels, taker })).is_some()
    }

    /// A model is called or run on a value.
    pub fn give_pixels(&mut self, model: &'a Layer<'a>, value: Value<'a>) {
        let input = model.graph().and_then(|graph| graph.inputs.tensor()).filter(|_| !model.overrides("call"));
        let takers = &self.library.numbers.takers;
        if let Some(taker) = takers.get(&model.id).or_else(|| takers.get(&input?.id)) {
            self.take_pixels(value, *taker);
        }
    }

    /// What a built-in layer or a wired model makes of the pixels that it may be given.
    pub fn pixels_after(&mut self, layer: &'a Layer<'a>, input: Value<'a>) -> Option<&'a Value<'a>> {
        if layer.is(Trait::Rescaling) && layer.instance.is_none() {
            let offset = layer.argument("offset").map_or(Some(0.0), Value::number)?;
            let scaled = self.scale(input, (layer.argument("scale")?.number()?, offset), "`Rescaling`", layer.made_at);
            return self.likeness(self.data(scaled?));
        }
        layer.is_model().then(|| self.give_pixels(layer, input))?;
        let graph = layer.graph().filter(|_| !layer.overrides("call"))?;
        self.same_numbers_as(graph.outputs).same(graph.inputs).then(|| self.likeness(input))?
    }

    pub fn note_application(&mut self, model: &'a Layer<'a>, call: BoundCall<'a>) {
        let name = call.callee.name();
        if SCALING_APPLICATIONS.begin(name) && call.flag("include_preprocessing", true) == Some(true) {
            let taker = PixelTaker { name, at: call.at };
            self.library.numbers.takers.insert(model.id, taker);
            let input = call.get("input_tensor").or_else(|| Some(model.graph()?.inputs));
            input.map(|input| self.take_pixels(input, taker));
        }
    }

    pub(super) fn prepared_pixels(&mut self, call: BoundCall<'a>) -> Option<Numbers<'a>> {
        self.prepare(call.args.values().next()?, preparation(call.callee.id())?, call.at)
    }

    fn prepare(&mut self, value: Value<'a>, (factor, offset): (f64, f64), at: Place<'a>) -> Option<Numbers<'a>> {
        let given = self.numbers_of(value);
        if (factor, offset) == (1.0, 0.0) {
            return given;
        }
        let is_scaled = self.take_pixels(value, PixelTaker { name: "`preprocess_input`", at });
        let given = given.filter(|it| it.span.is_some()).unwrap_or_else(|| self.new_pixels(at));
        (!is_scaled).then(|| Numbers { at, forks: self.forks, ..given.scaled(factor, offset) })
    }

    /// The pictures that an `ImageDataGenerator` makes of the given ones.
    pub fn generated_pixels(&mut self, generator: &'a Made<'a>, mut pictures: Value<'a>) -> Option<Numbers<'a>> {
        let call = generator.call;
        if let Some(function) = call.get("preprocessing_function") {
            let by = preparation(function.symbol()?.id())?;
            let prepared = self.prepare(pictures, by, call.place("preprocessing_function"))?;
            pictures = self.data(prepared);
        }
        let scaled = match call.get("rescale").filter(|factor| factor.flag() != Some(false)) {
            Some(factor) => self.scale(pictures, (factor.number()?, 0.0), "`rescale`", call.place("rescale"))?,
            None => self.numbers_of(pictures)?,
        };
        let is_fitted = FITTING.iter().any(|name| call.flag(name, false) != Some(false));
        Some(if is_fitted { scaled.fitted(None, call.at) } else { scaled })
    }
}
