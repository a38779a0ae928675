//! Tensors where Python wants a plain value: a truth, a length, a number, items.

use crate::interpret::{Doubt, Iteration, Place};
use crate::keras::facts::{ExternalCalled, FactKind, PythonUse, Use};
use crate::keras::shape::Size;
use crate::keras::values::{Args, Certainty, Items, Kind, Machine, Making, Shape, Tensor, Value};
use crate::version::Behaviours;

impl<'a> Machine<'a> {
    /// Whether AutoGraph rewrites the Python that is running, so that it takes tensors.
    fn is_converted(&self) -> bool {
        // `tf.keras` wraps these two methods of a metric, and converts them whoever calls them.
        let in_metric =
            || self.frames.iter().any(|frame| matches!(frame.function.def.name.as_str(), "update_state" | "result"));
        self.library
            .context
            .trace
            .is_some_and(|trace| trace.autograph || trace.flavor.converts_metrics() && in_metric())
    }

    fn misuse(&mut self, tensor: &'a Tensor<'a>, how: Use, at: Place<'a>) {
        // JAX knows every size, unless it is working out a layer's shape.
        let has_rows = tensor.is_jax_array() && matches!(how, Use::Length | Use::Iteration | Use::Unpacking);
        if tensor.is_placeholder() && !has_rows {
            let fact = PythonUse { how, tensor: self.trail(tensor, at) };
            self.fault(at, "", self.basis_for(tensor), FactKind::PythonUse(fact));
        }
    }

    pub fn tensor_truth(&mut self, tensor: &'a Tensor<'a>, at: Place<'a>) -> Option<bool> {
        if tensor.kind == Kind::Variable {
            return self.variable_truth(tensor, at);
        }
        if !self.is_converted() {
            let is_none_test = tensor.making == Making::NoneTest;
            self.misuse(tensor, if is_none_test { Use::NotEqualNone } else { Use::Truth }, at);
            // What the author meant: that there is a tensor.
            if tensor.is_placeholder()
                && (is_none_test || tensor.dtype != Some("bool"))
                && tensor.kind == Kind::Symbolic
            {
                return Some(true);
            }
        }
        None
    }

    /// TensorFlow 1's variables are always true. Later ones are tested by value, which needs one of a single number.
    fn variable_truth(&mut self, variable: &'a Tensor<'a>, at: Place<'a>) -> Option<bool> {
        let has_several =
            variable.shape.get().sizes().is_some_and(|all| all.iter().any(|s| matches!(s, Size::Known(2..))));
        if has_several && !variable.flavor.is_graph_mode() && variable.certainty == Certainty::Tensor {
            let fact = PythonUse { how: Use::Truth, tensor: self.trail(variable, at) };
            self.fault(at, "", self.basis_for(variable), FactKind::PythonUse(fact));
            return Some(true);
        }
        None
    }

    pub fn iterate_tensor(&mut self, tensor: &'a Tensor<'a>, how: Iteration, at: Place<'a>) -> Items<'a> {
        let sizes = tensor.shape.get().sizes();
        // The symbolic tensors of `tf.keras` 2 can be iterated over if their first size is fixed.
        let may_have_rows = tensor.kind == Kind::Symbolic
            && tensor.flavor.iterates_fixed_first_axis()
            && sizes.and_then(<[_]>::first) != Some(&Size::Dynamic);
        let is_allowed = may_have_rows || how == Iteration::Loop && self.is_converted();
        if !is_allowed {
            self.misuse(tensor, if how == Iteration::Unpack { Use::Unpacking } else { Use::Iteration }, at);
        }
        let is_row = is_allowed || tensor.kind < Kind::Traced;
        let shape = sizes.and_then(|sizes| sizes.get(1..)).filter(|_| is_row).map_or(Shape::Unknown, Shape::Known);
        let mut item = self.derive_from(tensor, shape, at);
        item.sizes_held = tensor.sizes_held.map(|_| Shape::Unknown);
        if tensor.certainty == Certainty::Structure || !is_row {
            (item.certainty, item.dtype) = (tensor.certainty.max(Certainty::Structure), None);
        }
        Items::Many(self.keep(item))
    }

    pub fn assign_tensor_item(&mut self, tensor: &'a Tensor<'a>, at: Place<'a>) {
        self.misuse(tensor, Use::ItemAssignment, at);
    }

    pub fn builtin_on_tensor(
        &mut self,
        name: &str,
        tensor: &'a Tensor<'a>,
        args: Args<'a>,
        at: Place<'a>,
    ) -> Option<Value<'a>> {
        self.tell(ExternalCalled { path: name, args, at });
        let how = match name {
            "abs" => return Some(self.tensor_unary(tensor, at)),
            // Its text names its class, which is a way to test its kind.
            "str" | "repr" => return Some(Value::Unknown(Doubt::Environment)),
            "len" => Use::Length,
            "int" => Use::Number("int"),
            "float" => Use::Number("float"),
            "range" | "xrange" => Use::Number("range"),
            "min" | "max" | "any" | "all" | "sorted" if self.is_converted() => Use::Iteration,
            "min" | "max" if args.positional().len() > 1 => Use::Truth,
            _ => return None,
        };
        if !self.is_converted() {
            self.misuse(tensor, how, at);
        } else if tensor.is_placeholder() && name == "float" {
            let converted = Tensor { dtype: Some("float32"), ..self.derive_from(tensor, tensor.shape.get(), at) };
            return Some(self.keep(converted));
        }
        tensor.is_used.set(true);
        Some(Value::LOST)
    }
}
