//! NumPy arrays.

use ustr::Ustr;

use super::api::Symbol;
use super::object::Object;
use super::tensor::{Shape, dtype_of};
use super::{Args, Items, Machine, Value};
use crate::interpret::{BinaryOp, Place};

/// An array, or one of NumPy's scalars.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    pub shape: Shape<'a>,
    pub dtype: Option<&'static str>,
    pub made_at: Place<'a>,
    /// Whether a `numpy_function` at `made_at` passed it to its body.
    pub is_py_func_argument: bool,
    /// Whether it may be a scalar.
    pub may_be_scalar: bool,
}

impl Array<'_> {
    pub fn is_surely_array(&self) -> bool {
        !self.may_be_scalar
    }
}

impl<'a> Machine<'a> {
    fn array(&self, array: Array<'a>) -> Value<'a> {
        Value::Native(Object::Array(self.heap.alloc(array)))
    }

    pub(super) fn array_of_unknown_shape(&mut self, dtype: Option<&'static str>, at: Place<'a>) -> Value<'a> {
        self.array(Array { shape: Shape::Unknown, dtype, made_at: at, is_py_func_argument: false, may_be_scalar: true })
    }

    pub(super) fn py_func_argument(&mut self, dtype: Option<&'static str>, at: Place<'a>) -> Value<'a> {
        self.array(Array { shape: Shape::Unknown, dtype, made_at: at, is_py_func_argument: true, may_be_scalar: true })
    }

    pub(super) fn join_arrays(&mut self, a: &'a Array<'a>, b: &'a Array<'a>) -> Value<'a> {
        let (shape, dtype) = (self.join_shapes(a.shape, b.shape), a.dtype.filter(|_| a.dtype == b.dtype));
        self.array(Array {
            shape,
            dtype,
            is_py_func_argument: false,
            may_be_scalar: a.may_be_scalar || b.may_be_scalar,
            ..*a
        })
    }

    /// A function of NumPy, scikit-learn or another package, given no tensor that lacks a value.
    pub(super) fn call_array_library(&mut self, path: &str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let first = args.at(0).filter(|first| first.items().is_some() || path != "numpy.array")?;
        matches!(path, "numpy.array" | "numpy.ones" | "numpy.zeros").then_some(first)?;
        let dtype = args.get(1, "dtype").and_then(dtype_of);
        Some(self.array(Array {
            shape: Shape::Unknown,
            dtype,
            made_at: at,
            is_py_func_argument: false,
            may_be_scalar: false,
        }))
    }

    /// A function of Keras that gives arrays.
    pub(super) fn array_function(&mut self, _function: Symbol, _args: Args<'a>, _at: Place<'a>) -> Option<Value<'a>> {
        None
    }

    pub(super) fn array_attribute(&mut self, array: &'a Array<'a>, name: Ustr, at: Place<'a>) -> Value<'a> {
        if name == "numpy" && array.is_py_func_argument {
            self.numpy_of_array(array.made_at, at);
        }
        if name == "astype" { Object::Array(array).method(self, name) } else { Value::LOST }
    }

    pub(super) fn array_method(
        &mut self,
        array: &'a Array<'a>,
        _name: &str,
        args: Args<'a>,
        at: Place<'a>,
    ) -> Value<'a> {
        self.array(Array {
            dtype: args.get(0, "dtype").and_then(dtype_of),
            made_at: at,
            is_py_func_argument: false,
            ..*array
        })
    }

    pub(super) fn builtin_on_array(&mut self, name: &str, _array: &'a Array<'a>, at: Place<'a>) -> Option<Value<'a>> {
        (name == "float").then(|| self.array_of_unknown_shape(Some("float64"), at))
    }

    pub(super) fn array_item(&mut self, _array: &'a Array<'a>, _index: Value<'a>, _at: Place<'a>) -> Value<'a> {
        Value::LOST
    }

    pub(super) fn iterate_array(&mut self, _array: &'a Array<'a>, _at: Place<'a>) -> Items<'a> {
        Items::Many(Value::LOST)
    }

    pub(super) fn array_binary(
        &mut self,
        _op: BinaryOp,
        _operands: [Value<'a>; 2],
        _at: Place<'a>,
    ) -> Option<Value<'a>> {
        None
    }

    pub(super) fn array_comparison(&mut self, _operands: [Value<'a>; 2], _at: Place<'a>) -> Option<Value<'a>> {
        None
    }
}
