//! One call of a function on tensors or arrays, whichever library spells it.

use crate::interpret::Place;
use crate::keras::catalog::{OpRow, op_row};
use crate::keras::shape::{Inferred, Mixed, OrUnknown};
use crate::keras::values::{Args, BoundCall, Spread, Value, sizes_of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    TensorFlow,
    Backend,
    Ops,
    NumPy,
}

pub struct OpCall<'n, 'a> {
    pub dialect: Dialect,
    pub name: &'n str,
    /// Whether it is from a module for images, whose functions share only names with the others.
    pub is_on_images: bool,
    pub call: BoundCall<'a, &'static str>,
    row: &'static OpRow,
}

impl<'n, 'a> OpCall<'n, 'a> {
    pub fn of_numpy(name: &'n str, args: Args<'a>, at: Place<'a>) -> Self {
        let row = op_row(name);
        Self { dialect: Dialect::NumPy, name, is_on_images: false, call: BoundCall::new(row.signature, args, at), row }
    }

    /// `None` if the shapes of that module's functions are not known.
    pub fn of_library(row: &'static OpRow, call: BoundCall<'a>) -> Option<Self> {
        let name = call.callee.name();
        let module = call.callee.id().strip_suffix(name)?.strip_suffix('.')?;
        let dialect = match module {
            "tf" | "tf.math" | "tf.nn" | "tf.linalg" | "tf.image" | "tf.random" => Dialect::TensorFlow,
            "K" | "activations" => Dialect::Backend,
            "ops" | "ops.nn" | "ops.numpy" | "ops.image" => Dialect::Ops,
            _ => return None,
        };
        Some(Self { dialect, name, is_on_images: module.ends_with("image"), call: call.read_as(row.signature), row })
    }

    /// `None` if it is not known to give one tensor.
    pub fn single_output(&self) -> Option<Inferred> {
        self.row.shape.filter(|_| (self.row.when)(self)).map(|formula| formula(self))
    }

    pub fn first(&self) -> Option<Value<'a>> {
        let by_name = || self.call.read_as("x|x1|a|input|inputs|tensor|input_tensor|value|values|xs|images").get("x");
        self.call.args.at(0).or_else(by_name).filter(|value| !value.is_none())
    }

    pub fn second(&self) -> Option<Value<'a>> {
        self.call.read_as("x y|x2|b").get("y")
    }

    pub fn input(&self) -> Inferred {
        self.first().and_then(sizes_of).known()
    }

    pub fn axis(&self, default: i64) -> Inferred<i64> {
        self.call.get("axis").map_or(Some(default), Value::int).known()
    }

    /// The operands, as a problem counts them.
    pub fn operands(&self) -> Spread<'a> {
        match self.first().and_then(Value::sequence) {
            Some(listed) if matches!(self.name, "concat" | "concatenate" | "stack") => listed.iter().copied().collect(),
            _ => self.first().into_iter().chain(self.second()).collect(),
        }
    }

    pub fn mixed(&self) -> Mixed {
        if self.dialect == Dialect::Ops { Mixed::Unsure } else { Mixed::TakesNumber }
    }
}
