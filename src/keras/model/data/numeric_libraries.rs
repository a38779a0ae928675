//! NumPy, SciPy, OpenCV, `math` and `random`, which need values.

use crate::interpret::Place;
use crate::keras::catalog::Names;
use crate::keras::facts::{ExternalCalled, FactKind, ForeignCall};
use crate::keras::model::Basis;
use crate::keras::values::{Args, Certainty, Kind, Machine, Tensor, Value};
use crate::version::Behaviours;

/// NumPy's functions that take a tensor without converting it, on every version.
const ONLY_LOOK: Names = Names::of(
    "shape ndim size isscalar iterable result_type dtype can_cast iscomplexobj isrealobj real imag issubdtype \
    array_equal array_equiv vectorize frompyfunc finfo iinfo index_exp",
);
/// Those that call a method of the same name, which a symbolic tensor of Keras 3 has.
const CALL_METHOD: &[&str] = &["squeeze"];
/// Those that go through the methods of a JAX array.
const DEFER_TO_JAX: Names = Names::of(
    "all amax amin any argmax argmin argpartition argsort around choose clip compress cumprod cumsum flip max mean min moveaxis nonzero prod ptp repeat reshape rollaxis round searchsorted squeeze std sum swapaxes take transpose var",
);
/// Those that fail on TensorFlow 0.12 too, whose tensors NumPy otherwise takes as plain objects.
const ALWAYS_FAIL: &[&str] = &["exp", "log", "sqrt", "sin", "cos", "tanh", "log2", "log10"];
const SCIKIT_LEARN: &str = "sklearn.metrics.";

impl<'a> Machine<'a> {
    pub fn call_numeric_library(&mut self, path: &'a str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        self.tell(ExternalCalled { path, args, at });
        self.note_file_operation(path);
        let (package, name) = path.split_once('.')?;
        if path == "math.prod" {
            // It only uses `*`.
            return None;
        }
        let needs_values = matches!(package, "numpy" | "scipy" | "cv2" | "math") || path.starts_with(SCIKIT_LEARN);
        if needs_values && !path.starts_with("numpy.random.") {
            let operands = self.operands(args.values());
            let tensor =
                operands.leader().filter(|leader| leader.lacks_value() && leader.certainty < Certainty::Perhaps);
            if let Some(tensor) = tensor.filter(|_| !operands.is_doubtful && !name.starts_with("testing")) {
                return Some(self.foreign_call(path, tensor, args, at));
            }
            operands.tensors.iter().for_each(|tensor| tensor.is_used.set(true));
        }
        let numbers = self.external_numbers(path, args, at);
        let result = self.call_array_library(path, args, at).filter(|result| !result.is_unknown());
        // What the body of a `py_func` computes is NumPy's, even where its operands are unknown.
        let is_reduction = matches!(name, "mean" | "sum" | "median" | "std" | "max" | "min") && package == "numpy";
        let result = result.or_else(|| {
            (is_reduction && self.library.context.in_py_func).then(|| self.array_of_unknown_shape(None, at))
        });
        let result = result.or_else(|| numbers.map(|_| self.call_unknown(Value::LOST, args)))?;
        Some(self.with_numbers(result, numbers))
    }

    fn foreign_call(&mut self, path: &'a str, tensor: &'a Tensor<'a>, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        let of_numpy = path.strip_prefix("numpy.");
        let is_keras_3 = tensor.kind == Kind::Symbolic && tensor.flavor.tensors_have_array_methods();
        if of_numpy.is_some_and(|name| {
            ONLY_LOOK.has(name)
                || is_keras_3 && CALL_METHOD.contains(&name)
                || tensor.is_jax_array() && DEFER_TO_JAX.has(name)
        }) {
            return if of_numpy == Some("shape") && args.at(0).and_then(Value::tensor).is_some() {
                self.static_shape(tensor, at)
            } else {
                Value::LOST
            };
        }
        let may_work = of_numpy.is_some_and(|name| {
            self.library.installed().numpy_takes_tensors_as_objects() && !ALWAYS_FAIL.contains(&name)
                || self.may_be_theanos(tensor)
        });
        let holder = args.list.iter().find(|arg| arg.value.same(tensor.value()));
        let fact = ForeignCall {
            function: Some(path.to_owned()),
            is_bare: at.call_form().is_some_and(|call| call.is_bare),
            tensor: self.trail(tensor, at.narrow(holder.map(|arg| arg.range).unwrap_or_default())),
        };
        self.fault(
            at,
            "",
            if may_work { Basis::Likelihood } else { self.basis_for(tensor) },
            FactKind::ForeignCall(fact),
        );
        tensor.is_used.set(true);
        Value::LOST
    }
}
