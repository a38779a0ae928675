//! The attributes and methods of layers and models.

use crate::interpret::{CollectionKind, Doubt, Place};
use crate::keras::api::{Lookup, SymbolKind};
use crate::keras::facts::{BuiltByHand, Called, LossAdded, ModelRead};
use crate::keras::model::is_retired;
use crate::keras::values::{
    Args, BoundCall, Certainty, Gradient, Items, Kind, Layer, Machine, Object, Shape, Tensor, TraceKind, Trait, Value,
};
use crate::source::Word;
use crate::version::Behaviours;

impl<'a> Machine<'a> {
    pub fn layer_has(&mut self, layer: &'a Layer<'a>, name: Word) -> Option<bool> {
        match layer.class.member_by_word(name) {
            _ if layer.attributes.get(name).is_some() => Some(true),
            Lookup::Missing if self.library.patches.may_supply(layer.class, name) => None,
            Lookup::Found(member) if member.kind() == SymbolKind::Function => Some(true),
            Lookup::Missing if self.library.version.is_probed() && !layer.has_escaped.get() => Some(false),
            _ => None,
        }
    }

    pub fn set_layer_attribute(&mut self, layer: &'a Layer<'a>, name: Word, value: Value<'a>, at: Place<'a>) {
        self.check_attribute_stored(layer, name, value, at);
        self.note_build_by_hand(layer);
        self.note_setting_changed(layer, name);
        if matches!(name.as_str(), "compiled_loss" | "_compile_loss") {
            self.heap.write(&layer.compiled, Value::LOST);
        }
        self.note_side_effect();
        self.note_stored(name, value);
        self.note_holder(layer, value);
        if name == "trainable" {
            self.note_trainable(layer, value, at);
        }
        if let Some(variable) = value.tensor().filter(|tensor| tensor.kind == Kind::Variable) {
            self.library.stored_variables.insert(variable.id);
        }
        if layer.class.member_by_word(name).found().is_some_and(|member| member.kind() == SymbolKind::Function)
            && !value.is_none()
            && value.number().is_none()
            && value.layer().is_none()
        {
            layer.is_patched.set(true);
        }
        if name == "__class__" {
            layer.is_patched.set(true);
        }
        if name == "built" {
            self.heap.write(&layer.is_built, value);
        }
        if layer.instance.is_none() || matches!(name.as_str(), "trainable" | "run_eagerly" | "name" | "_name") {
            self.heap.set_attribute(&layer.attributes, name, value);
        }
    }

    pub fn layer_attribute(&mut self, layer: &'a Layer<'a>, name: Word, at: Place<'a>) -> Value<'a> {
        self.note_member_read(layer, &name);
        if layer.is_model() {
            self.tell(ModelRead { model: layer, name: name.as_str(), at });
        }
        if let Some(value) = layer.attributes.get(name) {
            return value;
        }
        if let Some(patch) = self.library.patches.member(layer.class, name).filter(|_| name != "__init__") {
            return self.bind_patch(patch, layer.value());
        }
        if layer.is_opaque() && self.library.own_classes.values().any(|class| class.defines(&name)) {
            return Value::LOST;
        }
        if let Some(weights) = self.own_weights(layer, &name, at) {
            return weights;
        }
        self.guess_of_stand_in(layer, name, at);
        match name.as_str() {
            "input" | "output" if !self.has_single_call(layer, name == "output", at) => Value::LOST,
            "input" | "output" => self.end_of(layer, name == "output", at),
            "inputs" | "outputs" if layer.is_model() => {
                let end = self.wired_end(layer, name == "outputs", at);
                let all = self.operands([end]);
                let mut items = Items::Known(self.heap.collect(all.tensors.iter().map(|tensor| tensor.value())));
                if !all.is_complete || all.tensors.iter().any(|tensor| tensor.certainty != Certainty::Tensor) {
                    items = Items::Many(self.common_item(items));
                }
                if all.tensors.is_empty() { Value::LOST } else { self.heap.collection(CollectionKind::List, items, at) }
            }
            "input_shape" | "output_shape" if layer.class.member_by_word(name).found().is_some() => {
                let end = self.end_of(layer, name == "output_shape", at);
                end.tensor()
                    .filter(|end| end.certainty == Certainty::Tensor)
                    .map_or(Value::LOST, |end| self.shape_as_tuple(end, at))
            }
            "built" => layer.is_built.get(),
            "optimizer" if let Some(optimizer) = self.optimizer_of(layer) => optimizer,
            "compiled_loss" | "compiled_metrics" if layer.compiled().is_some() && !layer.flavor.is_graph_mode() => {
                Object::Layer(layer).method(&self.heap, name)
            }
            "__class__" => Value::Native(Object::Api(layer.class)),
            "units" | "filters" if layer.instance.is_none() => layer.argument(&name).unwrap_or(Value::LOST),
            "layer" if layer.is(Trait::TimeDistributed) => layer.argument("layer").unwrap_or(Value::LOST),
            "name" | "layers" | "input_names" | "output_names" => self.structure_attribute(layer, &name, at),
            _ => match layer.class.member_by_word(name) {
                Lookup::Found(member) if member.kind() == SymbolKind::Function => {
                    Object::Layer(layer).method(&self.heap, name)
                }
                _ if name == "__init__" || name == "__call__" => Object::Layer(layer).method(&self.heap, name),
                Lookup::Missing if layer.stored("__class__").is_some() => Value::LOST,
                // A condition on a setting may well be one that this layer never meets.
                _ if name == "run_eagerly" || layer.instance.is_none() && layer.has_parameter(&name) => {
                    Value::Unknown(Doubt::Environment)
                }
                Lookup::Missing if layer.given.is_open() && self.any_layer_has(layer.class, &name) => Value::LOST,
                // What was loaded may be of any class, so a name that no version has is no slip.
                Lookup::Missing if layer.is_opaque() && !is_retired(layer.class, name) => Value::LOST,
                Lookup::Missing if !layer.has_escaped.get() || layer.instance.is_none() => {
                    self.library.units_in_question = self.head_of_model(layer).and_then(|head| head.units.number());
                    self.missing_member(layer.class, layer.instance, name, at)
                }
                _ => Value::LOST,
            },
        }
    }

    /// `.input` or `.output`.
    fn end_of(&mut self, layer: &'a Layer<'a>, is_output: bool, at: Place<'a>) -> Value<'a> {
        let end = match layer.calls.get().sequence() {
            // A Sequential of Keras 3 answers as a layer does: with its first call.
            Some([Value::Tuple([input, output]), ..])
                if layer.flavor.sequential_ends_come_from_calls() && layer.is_sequential() =>
            {
                *(if is_output { output } else { input })
            }
            _ => self.wired_end(layer, is_output, at),
        };
        match end.sequence() {
            // Keras 3 has changed its mind between releases on whether a list of one is unwrapped.
            Some([only]) if layer.flavor.may_unwrap_single_output() => self.join(*only, end, Doubt::Environment),
            Some([only]) => *only,
            Some(several) => self.heap.list(several.iter().copied(), at),
            None => end,
        }
    }

    fn wired_end(&mut self, layer: &'a Layer<'a>, is_output: bool, at: Place<'a>) -> Value<'a> {
        if let Some(graph) = layer.graph().filter(|_| layer.attributes.get_by_text("outputs").is_none()) {
            let end = if is_output { graph.outputs } else { graph.inputs };
            if !end.is_of_unknown_kind() {
                return end;
            }
        }
        match layer.calls.get().sequence() {
            Some([Value::Tuple([input, output]), ..]) if layer.graph.get().is_none() => {
                *(if is_output { output } else { input })
            }
            _ => {
                let end = self.fresh(Kind::Symbolic, layer.flavor, Shape::Unknown, at);
                self.keep(Tensor { certainty: Certainty::Structure, ..end })
            }
        }
    }

    pub fn layer_method(&mut self, layer: &'a Layer<'a>, name: &str, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        match name {
            "__init__" => {
                // With several of the library's classes as bases, it is not known whose `__init__` this is.
                if layer.instance.is_none_or(|own| !own.class.has_several_native_bases()) {
                    self.check_call(BoundCall::new(layer.class, args, at));
                }
                self.initialise_layer(layer, args, at);
                return Value::None;
            }
            "__call__" => return self.call_layer(layer, args, at),
            _ => self.check_method_call(layer.class, name, args, at),
        }
        let doubt = if layer.is_patched.get() { Doubt::Environment } else { self.library.patches.doubt() };
        self.doubting(doubt, |m| m.run_layer_method(layer, name, args, at))
    }

    fn run_layer_method(&mut self, layer: &'a Layer<'a>, name: &str, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        match name {
            _ if self.is_raising() => {}
            "add_weight" | "add_variable" => {
                self.check_initialised(layer, at);
                return self.add_weight(layer, args, at);
            }
            "add" if layer.is_sequential() => {
                self.note_reshaped(layer);
                self.add_to_sequential(layer, args.first(), at)
            }
            "pop" if layer.is_sequential() => {
                self.note_reshaped(layer);
                self.forget_sequential(layer);
            }
            "compile_from_config" => self.heap.write(&layer.compiled, Value::LOST),
            "build" => {
                BoundCall::of_method(layer.class, name, args, at).map(|call| self.tell(BuiltByHand { layer, call }));
                self.build_layer(layer, args, at)
            }
            "call" => return self.inherited_call(layer, args, at),
            "compile" => self.compile(layer, args, at),
            "add_loss" | "add_metric" => {
                self.library.training.has_own_metrics |= name == "add_metric";
                self.library.training.may_add_losses |= name == "add_loss";
                self.add_loss(layer, args, at)
            }
            "add_update" => {
                self.note_side_effect();
                self.call_unknown(Value::LOST, args);
            }
            "compute_loss" | "compiled_loss" | "compute_metrics" | "compiled_metrics" if layer.is_model() => {
                let kind = if name.ends_with("loss") { TraceKind::Loss } else { TraceKind::Metric };
                self.trace_for_step(kind, layer, args, at);
                self.may_raise();
                return Value::LOST;
            }
            "get_initial_state" if let Some(call) = BoundCall::of_method(layer.class, name, args, at) => {
                self.tell(Called { call });
                return self.call_unknown(Value::LOST, args);
            }
            "get_layer" => return self.get_layer(layer, args, at),
            "get_output_at" | "get_input_at" => {
                let end = self.fresh(Kind::Symbolic, layer.flavor, Shape::Unknown, at);
                return self.keep(Tensor { certainty: Certainty::Structure, ..end });
            }
            _ => {
                self.note_asked(layer, name, args, at);
                let result =
                    self.run_method(layer, name, args, at).or_else(|| self.layer_saving_method(layer, name, args, at));
                return result.unwrap_or_else(|| self.call_unknown(Value::LOST, args));
            }
        }
        Value::None
    }

    /// `super().call(...)`, or `call` of a built-in layer.
    fn inherited_call(&mut self, layer: &'a Layer<'a>, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        let operands = self.operands(args.values());
        let result = self.derive(&operands, layer.flavor, Shape::Unknown, at);
        self.keep(Tensor { certainty: result.certainty.max(Certainty::Structure), gradient: Gradient::Flows, ..result })
    }

    fn add_loss(&mut self, layer: &'a Layer<'a>, args: Args<'a>, at: Place<'a>) {
        let operands = self.operands(args.values());
        operands.tensors.iter().for_each(|tensor| tensor.escape());
        self.note_side_effect();
        self.heap.set_attribute(&layer.attributes, "added loss".into(), Value::Bool(true));
        operands.leader().map(|tensor| self.tell(LossAdded { layer, tensor, args, at }));
    }
}
