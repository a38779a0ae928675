//! Making layers and models.

mod calls;
mod initialisation;
mod members;
mod merges;
mod mixups;
mod parameters;
mod shapes;
mod user_code;
mod weights;

pub use calls::*;
pub use mixups::*;
pub use parameters::*;
pub use shapes::*;
pub use user_code::*;

use std::cell::Cell;

use crate::interpret::Place;
use crate::keras::api::Symbol;
use crate::keras::catalog::layer_class;
use crate::keras::facts::LayerMade;
use crate::keras::values::{Args, Instance, Layer, Machine, Trait, Value, is_list};

impl<'a> Machine<'a> {
    pub fn new_layer(
        &mut self,
        class: Symbol,
        instance: Option<&'a Instance<'a>>,
        given: Args<'a>,
        at: Place<'a>,
    ) -> &'a Layer<'a> {
        self.library.layers_made += 1;
        self.spend(8);
        let id = self.library.next_id();
        let about = *self.library.layer_classes.entry(class).or_insert_with(|| layer_class(class));
        instance.inspect(|own| self.note_own_classes(Value::Class(own.class)));
        let heap = &self.heap;
        let has_mixin = instance.is_some_and(|own| own.class.has_several_native_bases());
        let is_opaque = has_mixin || instance.is_some_and(|own| own.class.has_unknown_base());
        heap.alloc(Layer {
            id,
            class,
            about,
            flavor: self.flavor(class),
            instance,
            made_at: at,
            default_format: self.library.data_format.get(),
            given,
            args: self.args_slot(),
            is_initialised: heap.slot(if is_opaque { Value::LOST } else { Value::Bool(false) }),
            is_built: heap.slot(Value::Bool(false)),
            attributes: heap.attributes(),
            calls: heap.slot(Value::Tuple(&[])),
            graph: heap.slot(if is_opaque { Value::LOST } else { Value::None }),
            sequence: heap.slot(Value::Tuple(&[])),
            compiled: heap.slot(Value::None),
            has_escaped: Cell::new(has_mixin),
            is_patched: Cell::new(false),
            has_run: Cell::new(false),
        })
    }

    /// The library's `__init__`.
    pub fn initialise_layer(&mut self, layer: &'a Layer<'a>, args: Args<'a>, at: Place<'a>) {
        if self.library.patches.alter_constructor(layer.class) {
            return self.initialise_unseen(layer, args);
        }
        let kept = if layer.is_model() { args } else { self.with_copies(args, is_list, at) };
        self.set_args(&layer.args, kept);
        self.library.has_dynamic_layer |= args.keyword("dynamic").is_some_and(|flag| flag.flag() != Some(false));
        self.heap.write(&layer.is_initialised, Value::Bool(true));
        self.library.training.may_add_losses |=
            layer.has_regularizer() && layer.instance.is_none() || layer.kind() == "ActivityRegularization";
        self.tell(LayerMade { layer, at });
        if layer.is_sequential() {
            self.start_sequential(layer, at);
        } else if layer.is(Trait::Functional) {
            self.start_model(layer, at);
        } else if layer.is_model() {
            // A ready-made model, whose arguments are its settings and its parts.
            self.call_unknown(Value::LOST, args);
            self.heap.write(&layer.graph, Value::LOST);
            layer.has_escaped.set(true);
        } else {
            // Tensors in a layer's settings are used, though they are no inputs.
            self.operands(args.values().filter(|value| value.tensor().is_some()))
                .tensors
                .iter()
                .for_each(|t| t.escape());
        }
        self.note_model_made(layer);
    }

    /// A layer whose class is unknown may be of any of the user's classes that Keras has met.
    pub fn note_own_classes(&mut self, classes: Value<'a>) {
        classes.leaves(&mut |leaf| {
            if let Value::Class(class) = leaf {
                self.library.own_classes.insert(class.place.key(), class);
            }
        });
    }

    /// A model of which nothing is known, such as a loaded one, from the same library as the function that made it.
    pub fn unknown_model(&mut self, made_by: Symbol, at: Place<'a>) -> Option<&'a Layer<'a>> {
        let class = made_by.keras()?.member("models").found()?.member("Model").found()?;
        let model = self.new_layer(class, None, Args::UNKNOWN, at);
        [&model.is_initialised, &model.is_built].into_iter().for_each(|slot| slot.initialise(Value::Bool(true)));
        [&model.calls, &model.graph, &model.compiled].into_iter().for_each(|slot| slot.initialise(Value::LOST));
        model.has_escaped.set(true);
        Some(model)
    }
}
