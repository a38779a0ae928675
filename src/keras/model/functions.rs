//! Calls of the library's functions and classes.

use crate::interpret::Place;
use crate::keras::api::{Symbol, SymbolKind};
use crate::keras::facts::{Applied, InputMade, ModelAsked, PathGiven};
use crate::keras::shape::Size;
use crate::keras::values::{
    Args, BoundCall, Kind, Machine, Made, Making, Object, Shape, Source, Tensor, Value, dtype_of, size_of,
};
use crate::source::Word;

/// The functions that compute on tensors, by the start of their ids.
const OPERATIONS: &[&str] = &["tf.", "K.", "ops.", "activations.", "losses.", "metrics.", "random."];

fn is_above(base: Symbol, class: Symbol) -> bool {
    base.id() != class.id() && class.inherits(base.id())
}

impl<'a> Machine<'a> {
    pub fn call_symbol(&mut self, call: BoundCall<'a>) -> Value<'a> {
        self.check_call(call);
        match call.callee.kind() {
            _ if self.is_raising() => Value::LOST,
            SymbolKind::Class => self.construct(call),
            SymbolKind::Function => self.nested(call.at, |m| {
                let (result, numbers) = (m.call_library_function(call), m.library_numbers(call));
                m.with_numbers(result, numbers)
            }),
            _ => self.call_unknown(Value::LOST, call.args),
        }
    }

    fn construct(&mut self, call: BoundCall<'a>) -> Value<'a> {
        let BoundCall { callee: class, args, at } = call;
        match class.id() {
            _ if self.library.patches.alter_constructor(class) && !class.inherits("layers.Layer") => {
                self.call_unknown(Value::LOST, args)
            }
            "tf.Variable" | "Variable" => self.new_variable(call),
            "tf.TensorShape" => self.tensor_shape_from(args.at(0), at),
            "tf.data.TFRecordDataset" | "tf.data.TextLineDataset" => self.dataset_class(at),
            "callbacks.ModelCheckpoint" => {
                self.note_checkpoint(call);
                self.make(call)
            }
            _ if class.inherits("layers.Layer") => {
                let layer = self.new_layer(class, None, args, at);
                self.initialise_layer(layer, args, at);
                layer.value()
            }
            _ => self.make(call),
        }
    }

    fn note_checkpoint(&mut self, call: BoundCall<'a>) {
        if let Some(path) = call.get("filepath").filter(|_| call.callee.id() == "callbacks.ModelCheckpoint") {
            self.tell(PathGiven { by: "ModelCheckpoint", path, call });
        }
    }

    /// `Class.method(...)`.
    pub fn call_through_class(&mut self, class: Symbol, name: Word, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        match args.at(0).and_then(Value::object) {
            // The constructors between the object's class and this one are passed over.
            Some(Object::Layer(layer)) if name == "__init__" && is_above(class, layer.class) => {
                self.initialise_unseen(layer, args.without_first());
                Value::None
            }
            Some(Object::Made(made)) if name == "__init__" && is_above(class, made.call.callee) => Value::None,
            Some(Object::Layer(layer)) if class.inherits("layers.Layer") => {
                self.layer_method(layer, &name, args.without_first(), at)
            }
            Some(Object::Made(made)) if made.instance.is_some() => {
                self.call_made(made, &name, args.without_first(), at)
            }
            _ if class.id() == "tf.data.Dataset" => self.new_dataset(class, &name, args, at),
            _ => self.call_unknown(Value::LOST, args),
        }
    }

    pub fn call_made(&mut self, made: &'a Made<'a>, name: &str, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        if name == "__init__" {
            let call = BoundCall::new(made.call.callee, args, at);
            self.check_call(call);
            self.note_checkpoint(call);
            return Value::None;
        }
        self.check_method_call(made.call.callee, name, args, at);
        if let Some(result) =
            self.session_method(made, name, args, at).or_else(|| self.saving_method(made, name, args, at))
        {
            return result;
        }
        if let Some(batches) =
            BoundCall::of_method(made.call.callee, name, args, at).and_then(|call| self.flow(made, call))
        {
            return batches;
        }
        match name {
            _ if name.starts_with("on_") && made.call.callee.id() == "callbacks.Callback" => Value::None,
            "standardize" => {
                args.first().note_changed();
                self.call_unknown(Value::LOST, args)
            }
            "build" => {
                self.note_prepared(made);
                self.call_unknown(Value::LOST, args)
            }
            "apply_gradients" | "apply" => {
                self.note_applied(made, args, at);
                self.call_unknown(Value::LOST, args)
            }
            "add_weight" | "add_variable" => self.new_variable(BoundCall::new(made.call.callee, Args::NONE, at)),
            "__call__" if made.call.callee.inherits("metrics.Metric") => {
                self.call_metric(made.instance.map_or(Value::LOST, Value::Instance), args, at)
            }
            "__call__" if made.call.callee.inherits("losses.Loss") => {
                self.score_call(Value::Native(Object::Made(made)), BoundCall::new("", args, at), made.call.at);
                let operands = self.operands(args.values());
                let result = self.derive(&operands, self.flavor(made.call.callee), Shape::Unknown, at);
                self.keep(result)
            }
            _ => self.call_unknown(Value::LOST, args),
        }
    }

    pub fn call_metric(&mut self, metric: Value<'a>, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        let is_symbolic = self.operands(args.values()).leader().is_some_and(|leader| leader.kind == Kind::Symbolic);
        if matches!(metric, Value::Instance(own) if own.class.defines("update_state")) && !is_symbolic {
            self.call_method(metric, "update_state", args, at);
        }
        self.call_unknown(Value::LOST, args)
    }

    fn call_library_function(&mut self, call: BoundCall<'a>) -> Value<'a> {
        self.tell(Applied { call });
        self.score_function(call);
        let id = call.callee.id();
        self.note_randomness("", call.callee.name(), call.args, call.at);
        let special = match id {
            "Input" => Some(self.new_input(call)),
            "K.variable" | "tf.get_variable" => Some(self.new_variable(call)),
            "utils.plot_model" => call.args.first().layer().map(|model| {
                self.tell(ModelAsked { model, call });
                self.may_raise();
                Value::LOST
            }),
            _ if id.starts_with("layers.") => self.merge_function(call),
            _ if id.starts_with("applications.") => self.application(call),
            _ => (self.switch(id, call.args))
                .or_else(|| self.inspect(call))
                .or_else(|| self.tracing_function(call))
                .or_else(|| self.py_func(call))
                .or_else(|| self.session_function(call))
                .or_else(|| self.doubting(self.library.patches.doubt(), |m| m.saving_function(call)))
                .or_else(|| self.version_function(call.callee))
                .or_else(|| self.dataset_function(call))
                .or_else(|| self.array_function(call)),
        };
        match special {
            Some(result) => result,
            None if OPERATIONS.iter().any(|prefix| id.starts_with(prefix)) => self.operation(call),
            None => self.call_unknown(Value::LOST, call.args),
        }
    }

    /// The library has been handed callbacks or data, and has run the user's code in them.
    pub fn note_driven(&mut self, args: Args<'a>) {
        let mut handed = Vec::new();
        let mut note = |leaf: Value<'a>| handed.extend((leaf.tensor().is_none() && !leaf.is_scalar()).then_some(leaf));
        args.values().for_each(|value| _ = value.leaves(&mut note));
        for value in handed {
            match value {
                Value::Native(Object::Made(made)) => made.call.args.values().for_each(|part| self.may_be_driven(part)),
                _ => self.may_be_driven(value),
            }
        }
    }

    pub fn new_input(&mut self, call: BoundCall<'a>) -> Value<'a> {
        let given = |name| call.get(name);
        let whole = given("batch_shape").or_else(|| given("batch_input_shape"));
        let rest = given("shape").or_else(|| given("input_shape"));
        let batch = given("batch_size").map_or(Size::Dynamic, size_of);
        let shape = match (whole.filter(|whole| !whole.is_of_unknown_kind() || rest.is_none()), rest) {
            (Some(whole), _) => self.shape_of_value(whole, None),
            (None, Some(rest)) => self.shape_of_value(rest, Some(batch)),
            (None, None) => Shape::Unknown,
        };
        let dtype = dtype_of(given("dtype").unwrap_or(self.library.floatx.get()));
        let is_unfed = given("tensor").is_some() || given("optional").is_some_and(|it| it.flag() != Some(false));
        let making = if is_unfed { Making::UnfedInput } else { Making::Plain };
        let input = Tensor {
            dtype,
            making,
            source: Source::Input,
            ..self.fresh(Kind::Symbolic, self.flavor(call.callee), shape, call.at)
        };
        let input = self.keep(input);
        self.library.input_names.extend(input.tensor().zip(given("name")).map(|(tensor, name)| (tensor.id, name)));
        if let Some(input) = input.tensor() {
            self.library.wiring.input_makers.insert(input.id, call.callee);
            self.tell(InputMade { input, by: call.callee });
        }
        input
    }

    pub fn make(&self, call: BoundCall<'a>) -> Value<'a> {
        Value::Native(Object::Made(self.heap.alloc(Made { call, instance: None })))
    }
}
