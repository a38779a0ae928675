//! The library's functions that compute on tensors.

use crate::interpret::{CollectionKind, Doubt};
use crate::keras::api::OnSymbolic;
use crate::keras::catalog::{Gives, Names, has_side_effect, op_row, result_dtype};
use crate::keras::values::{
    BoundCall, Certainty, Gradient, Items, Kind, Machine, Making, Operation, Outputs, Shape, Source, Value, dtype_of,
};
use crate::version::Behaviours;

const KEEP_DTYPE: Names = Names::of("expand_dims flatten reduce_sum reshape squeeze");
const COMBINING: Names = Names::of("add maximum minimum multiply squared_difference subtract");

impl<'a> Machine<'a> {
    /// A function that computes on tensors.
    pub fn operation(&mut self, call: BoundCall<'a>) -> Value<'a> {
        let BoundCall { callee: function, args, at } = call;
        let (id, row) = (function.id(), op_row(function.name()));
        if id == "tf.init_scope" {
            return self.make(call);
        }
        if self.library.context.trace.is_some() && has_side_effect(id) {
            self.note_side_effect();
        }

        // An unknown dtype is no unknown operand.
        let is_cast = function.name() == "cast" && args.at(0).is_some();
        let operands = self.operands(args.values().take(if is_cast { 1 } else { usize::MAX }));
        if let Some(unchanged) = self.unchanged_operand(call) {
            return unchanged;
        }
        let outputs = match self.function_outputs(row, call) {
            Outputs::Unknown if function.returns_one_tensor() || id.starts_with("activations.") => {
                Outputs::One(Shape::Unknown)
            }
            outputs => outputs,
        };
        if matches!(outputs, Outputs::Unknown) && function.on_symbolic() == OnSymbolic::Inspects && id != "tf.Assert" {
            // What is asked about a tensor may tell whether it has a value.
            return if operands.tensors.is_empty() { Value::LOST } else { Value::Unknown(Doubt::Environment) };
        }
        let is_indirect = self.applied_range() != Some(at.range)
            || args.list.iter().any(|arg| arg.range.is_empty() && arg.keyword.is_none());
        let operation = if is_indirect { Operation::Indirect(id) } else { Operation::Function(id) };
        let mut template = self.derive(&operands, self.flavor(function), Shape::Unknown, at);
        template.source = self.apply_raw(operation, Some(function), args, &operands, at);
        template.dtype = result_dtype(row, call, operands.tensors);
        match row.gives {
            Gives::Values
                if function.name() == "cast" && template.dtype.is_some_and(|it| it.contains("int") || it == "bool") =>
            {
                template.making = Making::Stepwise;
            }
            Gives::Values
                if KEEP_DTYPE.has(function.name())
                    && let Some(operand) = args.first().tensor().filter(|it| it.making.is_of_dtype()) =>
            {
                template.making = operand.making;
            }
            Gives::Values
                if COMBINING.has(function.name()) && !id.starts_with("ops.") && args.positional().len() == 2 =>
            {
                self.note_combined([args.first(), args.at(1).unwrap_or(Value::LOST)], at);
            }
            Gives::Values => {}
            Gives::Steps => template.making = Making::Stepwise,
            Gives::NoGradient => template.gradient = Gradient::None,
            Gives::Placeholder => (template.kind, template.source) = (Kind::Unknown, Source::Unknown),
            Gives::OfShape | Gives::Sizes => (template.gradient, template.making) = (Gradient::None, Making::OfShape),
        }
        if row.gives == Gives::Sizes {
            template.sizes_held = Some(operands.tensors.first().map_or(Shape::Unknown, |first| first.shape.get()));
        }
        // Where it fails on a symbolic tensor, it was still meant to give a number.
        if id == "K.ndim" || operands.tensors.is_empty() && matches!(outputs, Outputs::Unknown) {
            return self.call_unknown(Value::LOST, args);
        }
        self.results(template, outputs, at)
    }

    /// The argument of a function that hands it back as it is, so that no operation is made.
    fn unchanged_operand(&self, call: BoundCall<'a>) -> Option<Value<'a>> {
        let BoundCall { callee: function, args, .. } = call;
        let tensor =
            args.at(0)?.tensor().filter(|tensor| tensor.flavor.is_graph_mode() && tensor.kind >= Kind::Unknown)?;
        let wanted = match function.id() {
            "activations.linear" | "tf.convert_to_tensor" => return args.at(0),
            "tf.to_float" => Some("float32"),
            "tf.cast" | "K.cast" => call.raw("dtype").and_then(dtype_of),
            _ => return None,
        };
        // Unless the two are known to differ, the cast may be no operation.
        (wanted.is_none() || tensor.dtype.is_none() || wanted == tensor.dtype).then(|| tensor.value())
    }

    /// The functions that only look at a tensor, or at how tensors are nested.
    pub fn inspect(&mut self, call: BoundCall<'a>) -> Option<Value<'a>> {
        let BoundCall { callee: function, args, at } = call;
        let first = args.values().next()?;
        let tensor = first.tensor().filter(|tensor| tensor.certainty == Certainty::Tensor);
        let unknown =
            if first.tensor().is_some() { Value::Unknown(Doubt::Environment) } else { Value::derived([first]) };
        let answer = |known: Option<bool>| known.map_or(unknown, Value::Bool);
        let is_plain = first.flag().is_some() || first.array().is_some();
        Some(match function.id() {
            "K.int_shape" => tensor.map_or(Value::LOST, |tensor| self.shape_as_tuple(tensor, at)),
            "ops.shape" => match tensor {
                Some(tensor) if tensor.kind == Kind::Symbolic => self.shape_as_tuple(tensor, at),
                _ => tensor.map_or(Value::LOST, |tensor| self.run_time_shape(tensor)),
            },
            "K.ndim" | "ops.ndim" if function.on_symbolic() != OnSymbolic::Fails => tensor
                .and_then(|tensor| tensor.shape.get().sizes())
                .map_or(Value::LOST, |sizes| Value::Int(sizes.len() as i64)),
            "K.is_keras_tensor" => {
                answer(tensor.filter(|t| t.kind == Kind::Symbolic && !t.flavor.raw_ops_cut_graph()).map(|_| true))
            }
            "tf.is_tensor" if is_plain => Value::Bool(false),
            "tf.is_tensor" => {
                answer(tensor.filter(|t| t.kind == Kind::Traced || t.kind == Kind::Constant).map(|_| true))
            }
            "tf.nest.flatten" | "tree.flatten" => {
                let mut leaves = Vec::new();
                let is_whole = first.leaves(&mut |leaf| leaves.push(leaf)) && first.entries().is_none();
                let is_leaf = |leaf: &Value<'a>| leaf.tensor().is_some_and(|t| t.certainty == Certainty::Tensor);
                let mut items = Items::Known(self.heap.slice(&leaves));
                if !is_whole || !leaves.iter().all(is_leaf) {
                    items = Items::Many(self.common_item(items));
                }
                self.heap.collection(CollectionKind::List, items, at)
            }
            "tf.nest.map_structure" | "tree.map_structure" if args.list.len() == 2 => {
                self.map_leaves(args.at(1)?, at, &mut |m, leaf| m.call_with(first, &[leaf], at))
            }
            "utils.custom_object_scope" => self.make(call),
            _ => return None,
        })
    }
}
