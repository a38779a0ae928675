//! A row for each function that TensorFlow, the backend, `keras.ops` and NumPy have in common, under its various names.

mod call;
mod formulas;

pub use call::*;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use formulas::*;
pub use formulas::{MOST_PARTS, joined, listed_inputs, operator, split_lengths};

use super::Names;
use crate::keras::shape::{self, Inferred, Size};
use crate::keras::values::{BoundCall, Tensor, dtype_of};

#[derive(Clone, Copy)]
pub struct OpRow {
    names: &'static str,
    /// The libraries differ in the spelling of parameters, and seldom in their order.
    pub signature: &'static str,
    /// `None` if it is not known to give one tensor.
    pub shape: Option<fn(&OpCall) -> Inferred>,
    /// The calls for which the shape holds.
    pub when: fn(&OpCall) -> bool,
    pub dtype: Dtype,
    pub gives: Gives,
}

#[derive(Clone, Copy)]
pub enum Dtype {
    OfOperands,
    Bool,
    /// The one that it is given.
    Asked,
    /// That of the first operand, if it is a float.
    Fraction,
    /// That of the first operand, if it is `float32`.
    Single,
    Count,
    Position,
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gives {
    Values,
    /// Something that depends only on its operand's shape.
    OfShape,
    /// That shape itself.
    Sizes,
    NoGradient,
    /// Values that change only by jumps, so that TensorFlow gives them no gradient.
    Steps,
    Placeholder,
}

const fn bare(names: &'static str) -> OpRow {
    let when = |op: &OpCall| !op.is_on_images;
    OpRow { names, signature: "", shape: None, when, dtype: Dtype::OfOperands, gives: Gives::Values }
}

const fn op(names: &'static str, signature: &'static str, formula: fn(&OpCall) -> Inferred) -> OpRow {
    OpRow { signature, shape: Some(formula), ..bare(names) }
}

const fn elementwise(names: &'static str) -> OpRow {
    op(names, "", |op| op.input())
}

const fn broadcasting(names: &'static str) -> OpRow {
    op(names, "", |op| broadcast(op, op.operands()))
}

/// It makes a tensor of the given shape. NumPy's namesake takes other arguments.
const fn making(names: &'static str, signature: &'static str, formula: fn(&OpCall) -> Inferred) -> OpRow {
    op(names, signature, formula).when(|op| !op.is_on_images && op.dialect != Dialect::NumPy)
}

impl OpRow {
    const fn when(self, when: fn(&OpCall) -> bool) -> Self {
        Self { when, ..self }
    }

    const fn dtype(self, dtype: Dtype) -> Self {
        Self { dtype, ..self }
    }

    const fn gives(self, gives: Gives) -> Self {
        Self { gives, ..self }
    }
}

const ALONG: &str = "x axis|dim|dimension";
const REDUCED: &str = "x axis|dim|dimension|reduction_indices keepdims|keep_dims";

static OPERATIONS: &[OpRow] = &[
    elementwise("abs absolute negative sign square sqrt rsqrt exp expm1 log log1p log2 log10 reciprocal erf"),
    elementwise("sin cos tan tanh sinh cosh nan_to_num reverse flip identity copy"),
    elementwise("floor ceil round rint").gives(Gives::Steps),
    elementwise("sigmoid hard_sigmoid relu relu6 leaky_relu elu selu gelu silu swish mish softplus softsign"),
    elementwise("softmax log_softmax linear l2_normalize dropout isnan isfinite to_float saturate_cast"),
    elementwise("logical_not is_nan is_finite").dtype(Dtype::Bool),
    elementwise("cast convert_to_tensor").dtype(Dtype::Asked),
    elementwise("stop_gradient").gives(Gives::NoGradient),
    elementwise("zeros_like ones_like").when(|op| op.call.args.option("shape").is_none()).gives(Gives::OfShape),
    broadcasting("add subtract multiply true_divide div floordiv floor_divide mod pow power maximum minimum"),
    broadcasting("squared_difference divide_no_nan"),
    broadcasting("divide truediv").dtype(Dtype::Fraction),
    broadcasting("equal not_equal less less_equal greater greater_equal logical_and logical_or")
        .dtype(Dtype::Bool)
        .gives(Gives::Steps),
    op("clip clip_by_value", "", |op| broadcast(op, op.call.args.values().take(3))),
    op("where", "", |op| broadcast(op, op.call.args.values())).when(chooses_as_numpy).dtype(Dtype::Fraction),
    op("sum mean max min amax amin prod std var logsumexp reduce_sum reduce_mean reduce_max", REDUCED, reduce),
    op("reduce_min reduce_prod reduce_std reduce_variance reduce_any reduce_all reduce_logsumexp", REDUCED, reduce),
    op("any all", REDUCED, reduce).dtype(Dtype::Bool),
    op("argmax argmin", REDUCED, position_of_extreme).dtype(Dtype::Position).gives(Gives::Steps),
    op("reshape", "x shape|newshape", reshape),
    op("ravel flatten", "", ravel),
    op("transpose permute_dimensions", "x perm|axes|pattern", transpose),
    op("swapaxes", "x axis1 axis2", swap_axes),
    op("concat concatenate", ALONG, concatenate),
    op("stack", ALONG, stack),
    op("expand_dims", ALONG, |op| shape::insert(&op.input()?, op.axis(-1)?, Size::Known(1))),
    op("squeeze", "x axis|squeeze_dims", squeeze),
    op("matmul", "x y transpose_a transpose_b adjoint_a adjoint_b", matmul),
    op("dot", "", dot).when(|op| op.dialect != Dialect::TensorFlow),
    op("pad", "x paddings|pad_width", pad),
    op("tile", "x multiples|repeats|reps|n", tile),
    op("repeat repeat_elements", "x repeats|rep|n axis", repeat),
    op("one_hot", "indices|x depth|num_classes on_value off_value axis", one_hot),
    op("resize", "x size", resize).when(|op| op.is_on_images).dtype(Dtype::Single),
    op("resize_bilinear resize_nearest_neighbor resize_bicubic", "x size", resize).when(|op| op.is_on_images),
    making("zeros ones fill", "shape|dims", asked_shape).dtype(Dtype::Unknown),
    making("normal uniform random_normal random_uniform", "shape", asked_shape),
    making("broadcast_to", "x shape", asked_shape),
    making("constant", "x dtype shape", constant).dtype(Dtype::Asked),
    making("shape", "", rank_long).dtype(Dtype::Count).gives(Gives::Sizes),
    making("batch_flatten", "", |op| op.input().map(|_| shape::unknown_sizes(2))),
    OpRow { signature: "x num_or_size_splits|indices_or_sections axis|dim", ..bare("split") },
    OpRow { signature: "x num axis|dim", ..bare("unstack") },
    bare("size rank").dtype(Dtype::Count).gives(Gives::OfShape),
    bare("is_inf").dtype(Dtype::Bool),
    bare("eye sequence_mask linspace truncated_normal").dtype(Dtype::Unknown),
    bare("placeholder").gives(Gives::Placeholder),
];

static ROWS: LazyLock<FxHashMap<&str, &OpRow>> =
    LazyLock::new(|| OPERATIONS.iter().flat_map(|row| row.names.split(' ').map(move |name| (name, row))).collect());

pub fn op_row(name: &str) -> &'static OpRow {
    static OTHER: OpRow = bare("");
    ROWS.get(name).copied().unwrap_or(&OTHER)
}

/// Whether a function may do something else than give a result.
pub fn has_side_effect(id: &str) -> bool {
    id == "tf.print"
        || id.starts_with("tf.summary")
        || ["ssert", "assign", "check_numerics"].iter().any(|it| id.contains(it))
}

pub fn result_dtype(row: &OpRow, call: BoundCall<'_>, operands: &[&Tensor<'_>]) -> Option<&'static str> {
    const OTHER_DTYPES: Names = Names::of("arg is_ less greater equal not_equal logical count one_hot to_");
    let (id, count, first) = (call.callee.id(), call.args.list.len(), operands.first().and_then(|first| first.dtype));
    match row.dtype {
        Dtype::Bool => Some("bool"),
        Dtype::Asked => call.raw("dtype").and_then(dtype_of),
        Dtype::Fraction => first.filter(|dtype| dtype.starts_with("float")),
        Dtype::Single => first.filter(|dtype| *dtype == "float32"),
        Dtype::Count => (count == 1).then_some("int32"),
        Dtype::Position => (id.starts_with("K.") || id.starts_with("tf.") && count < 3).then_some("int64"),
        Dtype::Unknown => None,
        // Most of the thousands of functions have no row, so their names must tell.
        _ if id.contains("random") || OTHER_DTYPES.begin(call.callee.name()) => None,
        _ if call.args.keyword("dtype").is_some() => None,
        Dtype::OfOperands => first.filter(|_| operands.iter().all(|operand| operand.dtype == first)),
    }
}

#[cfg(test)]
mod tests {
    use super::{OPERATIONS, ROWS};
    use crate::keras::api;

    #[test]
    fn each_name_has_one_row_and_is_a_function_of_some_real_keras() {
        assert_eq!(ROWS.len(), OPERATIONS.iter().map(|row| row.names.split(' ').count()).sum::<usize>());
        let real: Vec<_> = api::all_symbols().map(|symbol| symbol.name()).collect();
        let unreal: Vec<_> = ROWS.keys().filter(|name| !real.contains(name)).collect();
        assert!(unreal.is_empty(), "{unreal:?}");
    }
}
