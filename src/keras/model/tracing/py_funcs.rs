//! `py_func`, `numpy_function` and `py_function`: Python code that runs on values, inside a graph.

use crate::interpret::{Arg, Doubt, Place};
use crate::keras::api::Symbol;
use crate::keras::facts::PyFuncReturned;
use crate::keras::model::Context;
use crate::keras::values::{
    Args, BoundCall, Decorated, Gradient, Keras, Kind, Layer, Machine, Making, Object, Operands, Operation, Outputs,
    Shape, Source, Tensor, Trait, Value, dtype_of,
};
use crate::version::{Behaviours, PLAIN_TENSORFLOW};

/// The lost shape that a layer hands on, where it needs none itself and gives no size to the next.
pub fn still_lost<'a>(layer: &Layer<'a>, input: Value<'a>) -> Option<Shape<'a>> {
    let shape = Some(input.tensor()?.shape.get()).filter(|shape| matches!(shape, Shape::Lost(_)))?;
    let hands_on = layer.is(Trait::Rearranging) || layer.is(Trait::RankBlind);
    (layer.flavor.hands_on_unknown_rank() && hands_on).then_some(shape)
}

pub fn is_py_func(function: Symbol) -> bool {
    matches!(function.id(), "tf.py_func" | "tf.numpy_function" | "tf.py_function")
}

struct PyCall<'a> {
    function: Symbol,
    body: Value<'a>,
    /// The dtypes of the results.
    promised: Option<Value<'a>>,
    /// `None` if their number is unknown.
    inputs: Option<Args<'a>>,
}

impl<'a> Machine<'a> {
    pub fn py_func(&mut self, call: BoundCall<'a>) -> Option<Value<'a>> {
        let BoundCall { callee: function, args, at } = call;
        is_py_func(function).then_some(())?;
        let Some(inputs) = call.get("inp") else {
            // Without inputs it is a decorator.
            let body = call.get("func");
            let decorated = Decorated { by: call, function: body };
            return Some(Value::Native(Object::Decorated(self.heap.alloc(decorated))));
        };
        let operands = self.operands([inputs]);
        let source = self.apply_raw(Operation::Function(function.id()), Some(function), args, &operands, at);
        let inputs = inputs.sequence().map(|inputs| self.positional(inputs));
        let call = PyCall { function, body: call.raw("func")?, promised: call.raw("Tout"), inputs };
        Some(self.run_py_func(call, &operands, source, at))
    }

    /// A function under the decorator, which hands on its keywords too.
    pub fn call_py_decorated(
        &mut self,
        decorated: &Decorated<'a>,
        body: Value<'a>,
        args: Args<'a>,
        at: Place<'a>,
    ) -> Value<'a> {
        let function = decorated.by.callee;
        let operands = self.operands(args.values());
        let source = self.apply_raw(Operation::Indirect(function.id()), Some(function), args, &operands, at);
        let call = PyCall { function, body, promised: decorated.by.raw("Tout"), inputs: Some(args) };
        self.run_py_func(call, &operands, source, at)
    }

    fn run_py_func(
        &mut self,
        call: PyCall<'a>,
        operands: &Operands<'a>,
        source: Source<'a>,
        at: Place<'a>,
    ) -> Value<'a> {
        let (function, promised) = (call.function, call.promised.unwrap_or(Value::LOST));
        let takes_arrays = function.id() != "tf.py_function";
        if !takes_arrays {
            self.library.eager_py_funcs.insert(at.key());
        }
        let returned =
            call.inputs.map_or(Value::LOST, |inputs| self.run_body_on_values(call.body, inputs, takes_arrays, at));
        let place = self.heap.alloc(at);
        let derived = self.derive(operands, self.flavor(function), Shape::Unknown, at);
        let has_values = derived.kind < Kind::Traced;
        if let Some(trace) = self.library.context.trace.filter(|_| !has_values && self.doubt < Doubt::Lost) {
            trace.effects.py_func.set(Some(at));
        }
        if takes_arrays && derived.kind == Kind::Traced {
            self.tell(PyFuncReturned { returned, promised, at });
        }
        let leaves_tensorflow = takes_arrays || returned.array().is_some();
        let gradient = match derived.gradient {
            Gradient::Flows if leaves_tensorflow && derived.kind != Kind::Unknown => Gradient::Blocked(place),
            other => other,
        };
        let shape = if derived.kind == Kind::Traced { Shape::Lost(place) } else { Shape::Unknown };
        let outputs = match promised.sequence() {
            Some(dtypes) => Outputs::Several(vec![shape; dtypes.len()]),
            None if dtype_of(promised).is_some() => Outputs::One(shape),
            None => Outputs::Unknown,
        };
        self.results(Tensor { source, gradient, dtype: dtype_of(promised), ..derived }, outputs, at)
    }

    fn run_body_on_values(
        &mut self,
        body: Value<'a>,
        inputs: Args<'a>,
        takes_arrays: bool,
        at: Place<'a>,
    ) -> Value<'a> {
        let with_value = |input: &Arg<'a, Keras>| {
            let dtype = input.value.tensor().and_then(|tensor| tensor.dtype);
            let value = match input.value {
                // The decorator passes a method's object on as it is.
                Value::Instance(_) => input.value,
                _ if takes_arrays => self.py_func_argument(dtype, at),
                _ => {
                    let eager = self.fresh(Kind::Constant, PLAIN_TENSORFLOW, Shape::Unknown, at);
                    self.keep(Tensor { making: Making::PyFunctionArgument, ..eager })
                }
            };
            Arg { keyword: input.keyword, ..Arg::new(value) }
        };
        let values: Vec<_> = inputs.list.iter().map(with_value).collect();
        let values = Args { list: self.heap.slice(&values), ..inputs };
        let context = self.library.context;
        self.library.context = Context { trace: None, in_py_func: true, ..context };
        let returned = self.shielded(|m| m.call_with_args(body, values, at));
        self.library.context = context;
        returned
    }
}
