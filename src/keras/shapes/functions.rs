//! The shapes that functions and operators on tensors give.

use super::Outputs;
use super::operations::{Dialect, Operation};
use super::sizes::{self, Inferred, Mixed, OrUnknown, Sizes, Stop, numbers, requested, sizes_of};
use crate::interpret::{BinaryOp, Place, index_in};
use crate::keras::api::Symbol;
use crate::keras::facts::ShapeProblem;
use crate::keras::seen::Size;
use crate::keras::tensor::{Kind, Shape};
use crate::keras::{Args, Flavor, Machine, Value};
use crate::version::Generation;

/// A longer list of results is kept as a summary.
const MOST_PARTS: i64 = 64;

impl<'a> Machine<'a> {
    pub(in crate::keras) fn function_outputs(
        &mut self,
        function: Symbol,
        args: Args<'a>,
        at: Place<'a>,
    ) -> Outputs<'a> {
        let Some((module, name)) = function.id().rsplit_once('.') else { return Outputs::Unknown };
        let dialect = match module {
            "tf" | "tf.math" | "tf.nn" | "tf.linalg" | "tf.image" | "tf.random" => Dialect::TensorFlow,
            "K" | "activations" => Dialect::Backend,
            "ops" | "ops.nn" | "ops.numpy" | "ops.image" => Dialect::Ops,
            _ => return Outputs::Unknown,
        };
        let operation = Operation { dialect, name, args };
        // TensorFlow 0.12 takes the axis first.
        let has_axis_first = function.generation() == Generation::V1 && dialect == Dialect::TensorFlow;
        let result = match name {
            "split" if has_axis_first => return Outputs::Any(Shape::Unknown),
            "concat" if has_axis_first => Err(Stop::Unknown),
            "split" | "unstack" => return self.parts(&operation, function, at),
            _ if module == "ops.image" && self.library.data_format.get().str() != Some("channels_last") => {
                Err(Stop::Unknown)
            }
            _ if module.ends_with("image") => match resized(&operation) {
                Some(result) => result,
                None => return Outputs::Unknown,
            },
            _ => match made(&operation).or_else(|| operation.single_output()) {
                Some(result) => result,
                None => return Outputs::Unknown,
            },
        };
        Outputs::One(self.settled(result, function.id(), &operation.operands(), at))
    }

    fn settled(&mut self, result: Inferred, by: &'static str, operands: &[Value<'a>], at: Place<'a>) -> Shape<'a> {
        match result {
            Ok(sizes) => return self.kept_shape(Some(&sizes)),
            Err(Stop::Fault(problem)) => self.shape_fault(by, None, problem, operands, at),
            Err(Stop::Unknown) => {}
        }
        Shape::Unknown
    }

    fn parts(&mut self, operation: &Operation<'_, 'a>, function: Symbol, at: Place<'a>) -> Outputs<'a> {
        let input = operation.input().ok();
        let axis = operation.axis(2, 0).ok().zip(input.as_ref()).and_then(|(axis, input)| index_in(axis, input.len()));
        let whole = input.as_ref().zip(axis).map_or(Size::Unknown, |(input, axis)| input[axis]);
        let lengths = if operation.name == "split" {
            split_lengths(operation, whole, axis)
        } else {
            let count = operation.get(1, &["num"]).map_or(whole.number(), Value::int);
            count.filter(|count| (1..=MOST_PARTS).contains(count)).map(|n| sizes::unknown_sizes(n as usize)).known()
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

    pub(in crate::keras) fn binary_shape(
        &mut self,
        op: BinaryOp,
        operands: [Value<'a>; 2],
        at: Place<'a>,
    ) -> Shape<'a> {
        self.settled(operator(op, operands), "", &operands, at)
    }

    /// `==` answers False where the shapes do not fit, so there is no fault to record.
    pub(in crate::keras) fn comparison_shape(&self, operands: [Value<'a>; 2]) -> Shape<'a> {
        self.kept_shape(operator(BinaryOp::Sub, operands).ok().as_deref())
    }

    pub(in crate::keras) fn subscript_shape(&self, shape: Shape<'a>, index: Value<'a>) -> Shape<'a> {
        self.kept_shape(shape.sizes().and_then(|sizes| sizes::subscript(sizes, index)).as_deref())
    }
}

pub fn operator(op: BinaryOp, operands: [Value<'_>; 2]) -> Inferred {
    let (a, b) = (sizes_of(operands[0]).known()?, sizes_of(operands[1]).known()?);
    let by_formula =
        |side: &Value<'_>| side.tensor().is_some_and(|t| t.kind == Kind::Symbolic && t.flavor == Flavor::Keras3);
    let mixed = if operands.iter().any(by_formula) { Mixed::Unsure } else { Mixed::TakesNumber };
    if op == BinaryOp::MatMult { sizes::matrix_product(&a, &b, mixed) } else { sizes::broadcast(&[&a, &b], mixed) }
}

fn split_lengths(operation: &Operation<'_, '_>, whole: Size, axis: Option<usize>) -> Inferred {
    let how = operation.get(1, &["num_or_size_splits", "indices_or_sections"]).known()?;
    if let Some(parts) = how.int().filter(|parts| (1..=MOST_PARTS).contains(parts)) {
        return match (whole, axis) {
            (Size::Known(size), Some(axis)) if size % parts != 0 => {
                Err(ShapeProblem::Indivisible { axis, parts }.into())
            }
            _ => Ok(Sizes::from_elem(whole.map(|size| Some(size / parts)), parts as usize)),
        };
    }
    let listed = requested(how).filter(|_| how.items().is_some()).known()?;
    if operation.dialect == Dialect::Ops {
        let cuts: Sizes = [Size::Known(0)].into_iter().chain(listed).chain([whole]).collect();
        let is_ordered = cuts.iter().map(|cut| cut.number()).is_sorted();
        let length =
            |pair: &[Size]| if is_ordered { pair[1].combine(pair[0], i64::checked_sub) } else { Size::Unknown };
        return Ok(cuts.windows(2).map(length).collect());
    }
    let given = listed.iter().filter(|size| **size != Size::Known(-1));
    let rest = given.fold(whole, |rest, size| rest.combine(*size, i64::checked_sub));
    Ok(listed.iter().map(|size| if *size == Size::Known(-1) { rest } else { *size }).collect())
}

/// The functions that only tensors have.
fn made(operation: &Operation<'_, '_>) -> Option<Inferred> {
    let asked = |position| {
        let shape = operation.get(position, &["shape", "dims"]).filter(|shape| shape.items().is_some());
        shape.and_then(requested).filter(|sizes| !sizes.contains(&Size::Known(-1))).known()
    };
    Some(match operation.name {
        "zeros" | "ones" | "fill" | "normal" | "uniform" | "random_normal" | "random_uniform" => asked(0),
        "broadcast_to" => asked(1),
        "constant" if operation.get(2, &["shape"]).is_some() => asked(2),
        "constant" => operation.input(),
        "shape" => Ok(Sizes::from_slice(&[Size::of(operation.input().ok().map(|input| input.len() as i64))])),
        "batch_flatten" => operation.input().map(|_| sizes::unknown_sizes(2)),
        _ => return None,
    })
}

fn resized(operation: &Operation<'_, '_>) -> Option<Inferred> {
    if !matches!(operation.name, "resize" | "resize_bilinear" | "resize_nearest_neighbor" | "resize_bicubic") {
        return None;
    }
    let is_plain = operation.args.positional().len() < 4
        && ["preserve_aspect_ratio", "data_format"].iter().all(|name| operation.args.option(name).is_none());
    let sides = operation.get(1, &["size"]).and_then(numbers);
    let side = |n: usize| Size::of(sides.as_ref().and_then(|sides| sides.get(n).copied()));
    Some(operation.input().and_then(|input| match *input {
        [batch, _, _, channels] if is_plain => Ok(Sizes::from_slice(&[batch, side(0), side(1), channels])),
        [_, _, channels] if is_plain => Ok(Sizes::from_slice(&[side(0), side(1), channels])),
        _ => Err(Stop::Unknown),
    }))
}
