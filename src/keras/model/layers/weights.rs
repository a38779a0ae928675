//! Making variables and weights.

use crate::interpret::{CollectionKind, Doubt, Place};
use crate::keras::api::{Symbol, SymbolKind};
use crate::keras::catalog::Names;
use crate::keras::facts::WeightsMade;
use crate::keras::values::{
    Args, BoundCall, Gradient, Items, Kind, Layer, Machine, Making, Shape, Source, Tensor, TraceKind, Trait, Value,
};
use crate::version::Behaviours;

const WEIGHT_LISTS: Names =
    Names::of("non_trainable_variables non_trainable_weights trainable_variables trainable_weights variables weights");

/// Without eager execution, a variable is also the usual way to get a constant into a model.
fn holds_table(by: Symbol, initial: Option<Value<'_>>) -> bool {
    match initial {
        _ if by.id() == "tf.get_variable" => false,
        Some(value) if value.number().is_some() => by.id() == "K.variable",
        Some(value) => value.tensor().is_none() && !value.array().is_some_and(|array| array.is_filler),
        None => true,
    }
}

impl<'a> Machine<'a> {
    pub fn new_variable(&mut self, call: BoundCall<'a>) -> Value<'a> {
        let BoundCall { callee: by, args, at } = call;
        let initial = args.values().next();
        let shape =
            initial.and_then(|value| value.tensor().map(|t| t.shape.get()).or_else(|| Some(value.array()?.shape)));
        let variable = self.fresh(Kind::Variable, self.flavor(by), shape.unwrap_or(Shape::Unknown), at);
        let is_loose = matches!(by.id(), "tf.Variable" | "Variable");
        let is_trainable = call.raw("trainable").is_none_or(|flag| flag.is_none() || flag.flag() == Some(true));
        let is_weight = match variable.flavor.is_graph_mode() {
            true => is_trainable && (is_loose || by.kind() == SymbolKind::Function),
            false => is_loose || by.id() == "K.variable" && variable.flavor.backend_variables_are_weights(),
        };
        if is_weight && !(variable.flavor.is_graph_mode() && holds_table(by, initial)) {
            self.note_made_weights(at);
        }
        // A loose variable that is meant to train is marked as the start of a graph, as an `Input` is.
        let source = if is_loose && is_trainable { Source::Input } else { Source::Unknown };
        let making = match by.id() {
            "tf.Variable" | "K.variable" => Making::TfVariable { is_trainable },
            _ => Making::Plain,
        };
        self.keep(Tensor { source, making, ..variable })
    }

    /// One of the weights that Keras 3 has made for a layer, or the list of them.
    pub fn own_weights(&mut self, layer: &'a Layer<'a>, name: &str, at: Place<'a>) -> Option<Value<'a>> {
        let is_plain = || layer.instance.is_none() && layer.makes_weights() && layer.argument("lora_rank").is_none();
        let is_one = (name == "kernel" || name == "bias" && layer.argument("use_bias").is_none())
            && layer.has_parameter("kernel_initializer")
            && layer.state_count().is_none()
            || name == "embeddings" && layer.is(Trait::Embedding);
        (layer.flavor.has_own_variable_class() && (WEIGHT_LISTS.has(name) || is_one && is_plain())).then_some(())?;
        let weight = self.fresh(Kind::Variable, layer.flavor, Shape::Unknown, at);
        if name.starts_with("trainable") {
            self.library.training.trained_by.insert(weight.id, layer);
        }
        let weight = self.keep(Tensor { making: Making::Weight, gradient: Gradient::Flows, ..weight });
        Some(if is_one { weight } else { self.heap.collection(CollectionKind::List, Items::Many(weight), at) })
    }

    pub fn add_weight(&mut self, layer: &'a Layer<'a>, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        let sizes = args
            .keyword("shape")
            .or_else(|| args.positional().iter().map(|arg| arg.value).find(|value| value.items().is_some()));
        let shape = self.shape_of_value(sizes.unwrap_or(Value::LOST), None);
        self.count_weight(layer, shape);
        self.note_made_weights(at);
        let weight = self.fresh(Kind::Variable, layer.flavor, shape, at);
        self.keep(Tensor { making: Making::Weight, ..weight })
    }

    /// A layer is being called. Inside traced code, that may make weights, or use ones that the model does not know of.
    pub fn note_weights(&mut self, layer: &'a Layer<'a>, at: Place<'a>) {
        let Some(trace) = self.library.context.trace else { return };
        // On Keras 3 such a layer keeps the state of its random numbers in a variable.
        let is_random =
            || layer.kind().contains("Dropout") && layer.argument("rate").and_then(Value::number) > Some(0.0);
        let has_seed =
            layer.flavor.has_own_variable_class() && trace.in_function && layer.instance.is_none() && is_random();
        if !layer.makes_weights() && !has_seed {
            return;
        }
        if layer.id > trace.id {
            self.note_made_weights(layer.made_at);
        } else if trace.kind == TraceKind::Lambda && self.doubt < Doubt::Lost {
            trace.effects.outer_layer.set(Some((layer, at)));
        }
    }

    fn note_made_weights(&mut self, at: Place<'a>) {
        let Some(trace) = self.library.context.trace else { return };
        if !matches!(
            trace.kind,
            TraceKind::Lambda | TraceKind::Call | TraceKind::Function | TraceKind::Step | TraceKind::Loss
        ) {
            return;
        }
        trace.effects.made_weights.set(true);
        self.tell(WeightsMade { trace, at });
    }
}
