//! The shapes that functions and operators on tensors give.

use crate::interpret::{BinaryOp, Place, index_in};
use crate::keras::api::Symbol;
use crate::keras::catalog::{Dialect, MOST_PARTS, OpCall, OpRow, operator, split_lengths};
use crate::keras::shape::{self, Inferred, OrUnknown, Size, Stop};
use crate::keras::values::{BoundCall, Machine, Outputs, Shape, Value, subscript};
use crate::version::Behaviours;

impl<'a> Machine<'a> {
    pub fn function_outputs(&mut self, row: &'static OpRow, call: BoundCall<'a>) -> Outputs<'a> {
        let BoundCall { callee: function, at, .. } = call;
        let Some(operation @ OpCall { dialect, name, is_on_images, .. }) = &OpCall::of_library(row, call) else {
            return Outputs::Unknown;
        };
        // TensorFlow 0.12 takes the axis first.
        let has_axis_first = function.takes_axis_first() && *dialect == Dialect::TensorFlow;
        let is_channels_last = self.library.data_format.get().str() == Some("channels_last");
        let result = match *name {
            "split" if has_axis_first => return Outputs::Any(Shape::Unknown),
            "concat" if has_axis_first => Err(Stop::Unknown),
            "split" | "unstack" => return self.parts(operation, function, at),
            _ if *is_on_images && *dialect == Dialect::Ops && !is_channels_last => Err(Stop::Unknown),
            _ => match operation.single_output() {
                Some(result) => result,
                None => return Outputs::Unknown,
            },
        };
        let operands = if matches!(result, Err(Stop::Fault(_))) { operation.operands() } else { Default::default() };
        Outputs::One(self.settled(result, function.id(), &operands, at))
    }

    fn settled(&mut self, result: Inferred, by: &'static str, operands: &[Value<'a>], at: Place<'a>) -> Shape<'a> {
        match result {
            Ok(sizes) => return self.kept_shape(Some(&sizes)),
            Err(Stop::Fault(problem)) => self.shape_fault(by, None, problem, operands, at),
            Err(Stop::Unknown) => {}
        }
        Shape::Unknown
    }

    fn parts(&mut self, operation: &OpCall<'_, 'a>, function: Symbol, at: Place<'a>) -> Outputs<'a> {
        let input = operation.input().ok();
        let axis = operation.axis(0).ok().zip(input.as_ref()).and_then(|(axis, input)| index_in(axis, input.len()));
        let whole = input.as_ref().zip(axis).map_or(Size::Unknown, |(input, axis)| input[axis]);
        let lengths = if operation.name == "split" {
            split_lengths(operation, whole, axis)
        } else {
            let count = operation.call.get("num").map_or(whole.number(), Value::int);
            count.filter(|count| (1..=MOST_PARTS).contains(count)).map(|n| shape::unknown_sizes(n as usize)).known()
        };
        let part = |m: &Self, length: Size| {
            let sizes = input.clone().zip(axis).map(|(mut sizes, axis)| {
                sizes[axis] = length;
                if operation.name == "unstack" {
                    sizes.remove(axis);
                }
                sizes
            });
            m.kept_shape(sizes.as_deref())
        };
        match lengths {
            Ok(lengths) => Outputs::Several(lengths.into_iter().map(|length| part(self, length)).collect()),
            Err(stop) => {
                self.settled(Err(stop), function.id(), &operation.operands(), at);
                Outputs::Any(part(self, Size::Unknown))
            }
        }
    }

    pub fn binary_shape(&mut self, op: BinaryOp, operands: [Value<'a>; 2], at: Place<'a>) -> Shape<'a> {
        self.settled(operator(op, operands), "", &operands, at)
    }

    /// `==` answers False where the shapes do not fit, so there is no fault to record.
    pub fn comparison_shape(&self, operands: [Value<'a>; 2]) -> Shape<'a> {
        self.kept_shape(operator(BinaryOp::Sub, operands).ok().as_deref())
    }

    pub fn subscript_shape(&self, shape: Shape<'a>, index: Value<'a>) -> Shape<'a> {
        self.kept_shape(shape.sizes().and_then(|sizes| subscript(sizes, index)).as_deref())
    }
}
