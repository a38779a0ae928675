//! What the interpreter saw go wrong, as data. Rules word it.

use ruff_text_size::TextRange;

use super::seen::Seen;
use crate::source::Location;

pub struct Fact {
    pub at: Location,
}

/// One run of a call: its arguments in source order, with `*` and `**` spread out.
pub type SeenCall = Vec<SeenArgument>;

#[derive(Clone, Debug, PartialEq)]
pub struct SeenArgument {
    pub keyword: Option<String>,
    /// The argument's expression, unless it came through `*`, `**` or `functools.partial`.
    pub range: Option<TextRange>,
    pub value: Seen,
}

/// An operation that is no layer, applied to a symbolic tensor.
#[derive(Clone, Debug)]
pub struct RawOp {
    pub operation: Operation,
    /// Each distinct way in which this place was run. An operator's or subscript's arguments are its operands.
    pub calls: Vec<SeenCall>,
    /// For every variable and `a.b` attribute chain that the expression reads: its range, and what it held in each run.
    pub reads: Vec<(TextRange, Vec<Seen>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    /// By its canonical name, such as `tf.reshape` or `K.sum`.
    Function(&'static str),
    /// The place calls different functions in different runs, or calls one through `functools.partial`.
    Indirect(&'static str),
    /// `x + y`, `-x`, `x += y`.
    Operator,
    /// `x[:, 0]`.
    Subscript,
    /// The user's function, under a decorator such as `tf.function`.
    Decorated(&'static str),
}
