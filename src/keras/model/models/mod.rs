//! Functional and Sequential models: wiring them, and calling them as layers.

mod applications;
mod backbones;
mod connection;
mod first_use;
mod listing;
mod naming;
mod parts;
mod replay;
mod wiring;

pub use applications::*;
pub use connection::*;
pub use first_use::*;
pub use listing::*;
pub use naming::*;
pub use replay::*;
pub use wiring::*;

use rustc_hash::FxHashSet;

use super::{Basis, Computed, last_layers};
use crate::interpret::{Arg, CollectionKind, Doubt, Place};
use crate::keras::api::{Package, Symbol};
use crate::keras::facts::{EntryEnded, FactKind, InputImplied, LayerAdded, ModelLeft, ModelWired};
use crate::keras::shape::Size;
use crate::keras::values::{
    Args, Contents, Effects, Gradient, Graph, Items, Keras, Kind, Layer, Machine, Making, Node, Object, Outputs, Shape,
    Source, Tensor, Trait, Value, dtype_of, is_generator, size_of,
};
use crate::version::Behaviours;

impl<'a> Machine<'a> {
    pub fn start_model(&mut self, model: &'a Layer<'a>, at: Place<'a>) {
        // The tables show only `*args` here.
        let call = model.constructor().read_as("inputs|input outputs|output");
        let (Some(inputs), Some(outputs)) = (call.written("inputs"), call.written("outputs")) else {
            if call.args.is_open() {
                self.heap.write(&model.graph, Value::LOST);
            }
            return;
        };
        let inputs = self.model_end(inputs, "inputs", at);
        let outputs = self.model_end(outputs, "outputs", at);
        self.wire(model, inputs, outputs, at);
        let graph = Graph { inputs, outputs, at };
        let contents = self.contents(&graph);
        for site in &contents.raw_sites {
            self.raw_op_in_model(site, model.flavor, at);
        }
        self.place_raw_operations(model, &contents, at);
        self.check_model_ends(&graph);
        let is_connected = self.check_connected(model, &graph, &contents);
        // Nothing more is known of a model that cannot be made.
        model.has_escaped.set(model.has_escaped.get() || !is_connected);
        self.tell(ModelWired { model, graph: &graph, contents: &contents, is_connected });
    }

    fn wire(&mut self, model: &'a Layer<'a>, inputs: Value<'a>, outputs: Value<'a>, at: Place<'a>) {
        self.operands([inputs, outputs]).tensors.iter().for_each(|tensor| tensor.is_used.set(true));
        // The lists may be changed later, and the model keeps what they hold now.
        let [inputs, outputs] = [inputs, outputs].map(|end| self.map_leaves(end, at, &mut |_, leaf| leaf));
        let graph = self.heap.alloc(Graph { inputs, outputs, at });
        self.heap.write(&model.graph, Value::Native(Object::Graph(graph)));
        self.heap.write(&model.is_built, Value::Bool(true));
        if self.muted == 0 && self.library.models.last().is_none_or(|last| last.id != model.id) {
            self.library.models.push(model);
        }
    }

    /// A `Model`'s inputs or outputs, as the author meant them.
    fn model_end(&mut self, arg: &Arg<'a, Keras>, parameter: &'static str, at: Place<'a>) -> Value<'a> {
        let (Value::Collection(generator), Some(items)) = (arg.value, arg.value.items()) else { return arg.value };
        if !is_generator(arg.value) {
            return arg.value;
        }
        let fact = FactKind::GeneratorAsEnd(parameter, generator.made_at.location());
        self.fault(at.narrow(arg.range), "", Basis::Kinds, fact);
        self.heap.collection(CollectionKind::List, items, at)
    }

    /// Whether a Sequential turns down a layer of another Keras. Keras 2.15 wraps any `tf.Module`.
    pub fn refuses_foreign(&self, model: &Layer<'a>, layer: &Layer<'a>) -> bool {
        let flavors = [self.library.installed().flavor(), model.flavor, layer.flavor];
        are_foreign(model.class, layer.class) && !flavors.iter().all(|flavor| flavor.mixes_with_private_keras())
    }

    pub fn start_sequential(&mut self, model: &'a Layer<'a>, at: Place<'a>) {
        let Some(layers) = model.argument("layers").filter(|layers| !layers.is_none()) else { return };
        match layers.sequence() {
            // Keras calls the user's `add`, with arguments that differ between releases.
            Some(_) if model.overrides("add") => {
                self.escape(layers);
                self.forget_sequential(model);
            }
            Some(layers) => layers.iter().for_each(|layer| self.add_to_sequential(model, *layer, at)),
            None => self.forget_sequential(model),
        }
    }

    pub fn forget_sequential(&mut self, model: &'a Layer<'a>) {
        self.heap.write(&model.sequence, Value::LOST);
        self.heap.write(&model.graph, Value::LOST);
        self.keep_last_layers(model, &[], None);
    }

    pub fn add_to_sequential(&mut self, model: &'a Layer<'a>, added: Value<'a>, at: Place<'a>) {
        self.check_initialised(model, at);
        if let Some(layer) = added.layer() {
            if layer.is_sequential() {
                self.heap.set_attribute(&layer.attributes, NESTED.into(), Value::Bool(true));
            }
            model.has_escaped.set(model.has_escaped.get() || self.refuses_foreign(model, layer));
        }
        self.tell(LayerAdded { model, added, at });
        if model.graph().is_none() {
            self.note_unwired(model, added);
        }
        let Some(earlier) = model.sequence.get().sequence().filter(|_| !model.has_escaped.get()) else {
            let last = last_layers(model);
            self.forget_sequential(model);
            return self.keep_last_layers(model, last, Some(added));
        };
        if let Some(input) = added.tensor().filter(|input| matches!(input.source, Source::Input) && earlier.is_empty())
        {
            return self.wire(model, input.value(), input.value(), at);
        }
        let Some(layer) = added.layer() else { return self.forget_sequential(model) };
        self.spend(earlier.len() / 4);
        self.heap.write(
            &model.sequence,
            self.heap.contents(Items::Known(self.heap.collect(earlier.iter().copied().chain([added])))),
        );
        if earlier.is_empty()
            && model.graph.get().is_none()
            && let Some(input) = self.implied_input(layer)
        {
            self.wire(model, input, input, at);
        }
        if let Some(graph) = model.graph().filter(|_| !layer.is(Trait::Input)) {
            // A layer that is written in the list or the `add` call is the better place for its faults.
            let is_inside = layer.made_at.key().0 == at.key().0 && at.range.contains_range(layer.made_at.range);
            let place = if is_inside { layer.made_at } else { at };
            let output = self.call_with(added, &[graph.outputs], place);
            self.glimpse(place, output, true);
            self.wire(model, graph.inputs, output, at);
        }
    }

    /// The input that the first layer of a Sequential asks for.
    fn implied_input(&mut self, layer: &'a Layer<'a>) -> Option<Value<'a>> {
        self.tell(InputImplied { layer });
        let args = layer.args.get();
        let given = |name| args.keyword(name).filter(|value| !value.is_none());
        let batch = given("batch_size").map_or(Size::Dynamic, size_of);
        let positional = args.at(0).filter(|shape| layer.is(Trait::Input) && !shape.is_none());
        let shape = if let Some(whole) = given("batch_input_shape").or_else(|| given("batch_shape")) {
            self.shape_of_value(whole, None)
        } else if let Some(rest) =
            given("input_shape").or(positional).or_else(|| given("shape").filter(|_| layer.is(Trait::Input)))
        {
            self.shape_of_value(rest, Some(batch))
        } else if layer.is(Trait::Embedding) && !layer.flavor.embedding_implies_no_input() {
            Shape::Known(self.heap.slice(&[batch, layer.argument("input_length").map_or(Size::Dynamic, size_of)]))
        } else if let Some(width) = given("input_dim").filter(|_| !layer.is(Trait::Embedding)) {
            if layer.is(Trait::Dense) {
                Shape::Known(self.heap.slice(&[batch, size_of(width)]))
            } else {
                Shape::Unknown
            }
        } else if let Some(inner) = layer.graph().and_then(|graph| graph.inputs.tensor()) {
            inner.shape.get()
        } else if args.more_keywords && layer.instance.is_none()
            || layer.flavor.nested_model_implies_input() && layer.is_model()
        {
            Shape::Unknown
        } else {
            return None;
        };
        let input = self.fresh(Kind::Symbolic, layer.flavor, shape, layer.made_at);
        let dtype = dtype_of(given("dtype").unwrap_or(self.library.floatx.get()));
        // Keras 1 goes on from the inputs that a model or a wired layer already has.
        let is_own =
            !layer.class.reuses_inputs_of_first_layer() || !layer.is_model() && layer.calls.get().flag() == Some(false);
        let making = if given("input_tensor").is_some() { Making::UnfedInput } else { Making::Plain };
        Some(self.keep(Tensor { making, source: if is_own { Source::Input } else { Source::Unknown }, dtype, ..input }))
    }

    /// The library's `build`.
    pub fn build_layer(&mut self, layer: &'a Layer<'a>, args: Args<'a>, at: Place<'a>) {
        if layer.is_sequential() && layer.graph.get().is_none() {
            let shape = self.shape_of_value(args.first(), None);
            self.wire_sequential(layer, shape, at);
        } else if !layer.is_model() && layer.instance.is_none() && layer.calls.get().flag() == Some(true) {
            // It is set up anew, so its earlier calls say nothing of what it takes.
            self.heap.write(&layer.calls, Value::LOST);
        }
        self.note_built(layer, args.first(), at);
        self.heap.write(&layer.is_built, Value::Bool(true));
    }

    /// Wires a Sequential that had no input shape.
    fn wire_sequential(&mut self, model: &'a Layer<'a>, shape: Shape<'a>, at: Place<'a>) {
        let input = Tensor { source: Source::Input, ..self.fresh(Kind::Symbolic, model.flavor, shape, at) };
        let input = self.keep(input);
        let output = self.through_sequence(model, input, at);
        self.wire(model, input, output, at);
    }

    fn through_sequence(&mut self, model: &'a Layer<'a>, input: Value<'a>, at: Place<'a>) -> Value<'a> {
        let Some(layers) = model.sequence.get().sequence().filter(|_| !model.has_escaped.get()) else {
            return Value::LOST;
        };
        let is_active = |layer: &&Value<'a>| layer.layer().is_none_or(|layer| !layer.is(Trait::Input));
        layers.iter().filter(is_active).fold(input, |x, layer| {
            let made_at = layer.layer().map(|layer| layer.made_at);
            let output = self.call_with(*layer, &[x], made_at.unwrap_or(at));
            made_at.inspect(|made_at| self.glimpse(*made_at, output, true));
            output
        })
    }

    /// A model without a `call` of the user's, called as a layer.
    pub fn call_model(
        &mut self,
        model: &'a Layer<'a>,
        args: Args<'a>,
        kind: Kind,
        effects: &'a Effects<'a>,
        at: Place<'a>,
    ) -> Computed<'a> {
        let input = args.first();
        let Some(graph) = model.graph() else {
            if !model.is_sequential() || !model.graph.get().is_none() && !self.is_tracing_first_use() {
                return Computed::Shapes(Outputs::Unknown);
            }
            let output = self.through_sequence(model, input, at);
            self.heap.write(&model.graph, Value::LOST);
            return if output.is_of_unknown_kind() {
                Computed::Shapes(Outputs::Unknown)
            } else {
                Computed::Value(output)
            };
        };
        self.run_graph(model, graph, kind, effects, at);
        let outputs = self.model_outputs(model, graph, input, at);
        if matches!(kind, Kind::Symbolic | Kind::Unknown) {
            return Computed::Value(outputs);
        }
        let operands = self.operands([input]);
        let template = Tensor { gradient: Gradient::Flows, ..self.derive(&operands, model.flavor, Shape::Unknown, at) };
        Computed::Value(self.map_leaves(outputs, at, &mut |m, leaf| match leaf.tensor() {
            Some(end) => {
                let result =
                    Tensor { certainty: end.certainty, dtype: end.dtype, like: m.likeness(leaf), ..template.clone() };
                m.results(result, Outputs::One(end.shape.get()), at)
            }
            None => Value::LOST,
        }))
    }

    pub fn note_dropped_tensor(&mut self, tensor: &'a Tensor<'a>, overwritten_at: Option<Place<'a>>) {
        if let Source::Layer(node) = tensor.source
            && !tensor.is_read.get()
            && !tensor.is_used.get()
            && tensor.kind == Kind::Symbolic
            && node.output.get().same(tensor.value())
            && !node.layer.is_model()
            && self.doubt < Doubt::Lost
            && self.muted == 0
        {
            self.library.dropped.push((node, overwritten_at));
        }
    }

    /// What can be said only once an entry point has run to its end.
    pub fn review_models(&mut self) {
        let (mut models, dropped) =
            (std::mem::take(&mut self.library.models), std::mem::take(&mut self.library.dropped));
        models.sort_by_key(|model| model.id);
        models.dedup_by_key(|model| model.id);
        self.tell(EntryEnded { models: &models });
        self.trace_first_uses();
        self.score_the_rest();
        self.review_folds();
        let is_unused = |(node, _): &(&Node<'a>, _)| {
            node.output.get().tensor().is_some_and(|tensor| !tensor.is_used.get() && !tensor.is_read.get())
                && node.layer.calls.get().sequence().is_none_or(|calls| calls.len() <= 1)
                && (node.layer.instance.is_none()
                    || !node.effects.has_side_effect.get()
                        && !node.layer.has_unknown_base()
                        && !node.layer.has_escaped.get())
        };
        let dropped: Vec<_> = dropped.into_iter().filter(is_unused).collect();
        let has_lambdas = std::mem::take(&mut self.library.has_captures);
        if dropped.is_empty() && !has_lambdas {
            return;
        }
        for (model, graph) in models.into_iter().filter_map(|model| Some((model, model.graph()?))) {
            if !self.can_follow(graph.at) {
                break;
            }
            self.tell(ModelLeft { model, graph, contents: &self.contents(graph), dropped: &dropped });
        }
    }

    pub fn contents(&self, graph: &Graph<'a>) -> Contents<'a> {
        let (inputs, outputs) = (self.operands([graph.inputs]), self.operands([graph.outputs]));
        let mut contents = Contents { is_exact: inputs.is_complete && outputs.is_complete, ..Contents::default() };
        // Ids are given in turn, so they show about how large the graph is.
        let ids = || inputs.tensors.iter().chain(outputs.tensors).map(|tensor| tensor.id);
        let size = ids().max().zip(ids().min()).map_or(0, |(last, first)| (last - first) as usize / 4).min(4096);
        let mut seen = FxHashSet::with_capacity_and_hasher(size, Default::default());
        let mut seen_nodes = FxHashSet::with_capacity_and_hasher(size, Default::default());
        seen.extend(inputs.tensors.iter().map(|input| input.id));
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
                Source::Layer(node) if node.layer.flavor.links_only_first_argument() => {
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

pub fn are_foreign(a: Symbol, b: Symbol) -> bool {
    matches!((a.package(), b.package()), (Package::Keras, Package::TfKeras) | (Package::TfKeras, Package::Keras))
}
