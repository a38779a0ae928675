//! NumPy's arrays.

use std::cell::Cell;

use super::{Numbers, Shape};
use crate::interpret::Place;
use crate::keras::shape::Size;

/// An array, or one of NumPy's scalars.
#[derive(Clone)]
pub struct Array<'a> {
    /// As it was made. See `sizes`.
    pub shape: Shape<'a>,
    pub dtype: Option<&'static str>,
    pub made_at: Place<'a>,
    /// Whether a `numpy_function` at `made_at` passed it to its body.
    pub is_py_func_argument: bool,
    /// Whether it may be a scalar.
    pub may_be_scalar: bool,
    /// Whether it was made of zeros, ones or random numbers, as the initial value of a weight is.
    pub is_filler: bool,
    pub content: Content<'a>,
    /// Its largest item as it was made, if all are whole numbers.
    pub largest: Option<i64>,
    /// As it was made. See the method.
    pub numbers: Option<&'a Numbers<'a>>,
    /// The array whose items it may share.
    pub base: Option<&'a Self>,
    pub is_written: Cell<bool>,
    /// Whether the code itself has written to it. Unlike `is_written`, this takes unknown code to only read.
    pub is_changed: Cell<bool>,
    /// Whether its shape was changed in place.
    pub is_resized: Cell<bool>,
}

/// What is known of an array beyond its shape.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    Plain,
    /// Its last axis has a place for each class, of which there are at least two.
    OneHot,
    /// From a table, whose cells may hold arrays.
    Cells,
    /// A picture of these sizes, and perhaps one more axis for its channels.
    Picture(&'a [Size]),
}

impl<'a> Array<'a> {
    pub fn new(shape: Shape<'a>, dtype: Option<&'static str>, made_at: Place<'a>) -> Self {
        let may_be_scalar = shape.sizes().is_none_or(<[_]>::is_empty);
        let (largest, numbers, base, is_written, is_changed, is_resized) = Default::default();
        Self {
            shape,
            dtype,
            made_at,
            is_py_func_argument: false,
            is_filler: false,
            content: Content::Plain,
            may_be_scalar,
            largest,
            numbers,
            base,
            is_written,
            is_changed,
            is_resized,
        }
    }

    pub fn owner(&self) -> &Self {
        self.base.unwrap_or(self)
    }

    /// Its largest item, if all are whole numbers and nothing may have changed them.
    pub fn largest(&self) -> Option<i64> {
        self.largest.filter(|_| !self.owner().is_written.get())
    }

    pub fn note_written(&self) {
        self.owner().is_written.set(true);
    }

    pub fn numbers(&self) -> Option<&'a Numbers<'a>> {
        self.numbers.filter(|_| !self.owner().is_changed.get())
    }

    pub fn is_surely_array(&self) -> bool {
        !self.may_be_scalar
    }

    pub fn sizes(&self) -> Option<&'a [Size]> {
        self.shape.sizes().filter(|_| !self.is_resized.get())
    }
}
