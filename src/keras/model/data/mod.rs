//! NumPy arrays, and their attributes, methods and operators.

mod datasets;
mod loaders;
mod numeric_libraries;
mod numpy;
mod pictures;
mod readers;
mod scikit_learn;
mod tables;

pub use numpy::*;

use crate::interpret::{Arg, BinaryOp, Place};
use crate::keras::catalog::operator;
use crate::keras::facts::MemberRead;
use crate::keras::shape::{Size, Sizes, product};
use crate::keras::values::{
    Args, Array, BoundCall, Content, Items, Machine, Making, Object, Shape, Value, sizes_of, subscript,
};
use crate::source::Word;

/// The methods that do what NumPy's function of the same name does.
const LIKE_FUNCTIONS: &str = "reshape transpose swapaxes squeeze flatten ravel repeat copy clip round dot sum mean max \
    min std var prod argmax argmin any all";

impl<'a> Machine<'a> {
    pub fn array(&self, array: Array<'a>) -> Value<'a> {
        Value::Native(Object::Array(self.heap.alloc(array)))
    }

    /// Another of the same shape, as a cast or a scaling gives.
    fn array_like(&self, array: &Array<'a>, dtype: Option<&'static str>, at: Place<'a>) -> Value<'a> {
        let content = if array.is_resized.get() { Content::Plain } else { array.content };
        let like = Array::new(self.kept_shape(array.sizes()), dtype, at);
        self.array(Array { content, may_be_scalar: array.may_be_scalar, ..like })
    }

    /// A picture whose channels are open, with an axis for the batch before it.
    fn picture_in_batch(&self, array: &Array<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let Content::Picture(&[height, width]) = array.content else { return None };
        (!array.is_resized.get()).then(|| self.pixels(&[Size::Known(1), height, width], None, at))
    }

    /// The array that stands in for a tensor of a batch. Any other value stays as it is.
    pub fn batch_as_array(&self, value: Value<'a>) -> Value<'a> {
        let Some(tensor) = value.tensor() else { return value };
        let sizes: Option<Sizes> = tensor.sure_sizes().map(|all| all.iter().map(|size| size.loosened()).collect());
        let content = if tensor.making == Making::OneHot { Content::OneHot } else { Content::Plain };
        let array = Array::new(self.kept_shape(sizes.as_deref()), tensor.dtype, tensor.made_at);
        let batch = if tensor.is_one() { self.array(Array { content, ..array }) } else { Value::LOST };
        self.with_numbers(batch, self.numbers_of(value))
    }

    pub fn array_with(&self, sizes: Option<&[Size]>, dtype: Option<&'static str>, at: Place<'a>) -> Value<'a> {
        self.array(Array::new(self.kept_shape(sizes), dtype, at))
    }

    pub fn array_of_unknown_shape(&mut self, dtype: Option<&'static str>, at: Place<'a>) -> Value<'a> {
        self.array_with(None, dtype, at)
    }

    pub fn py_func_argument(&mut self, dtype: Option<&'static str>, at: Place<'a>) -> Value<'a> {
        self.array(Array { is_py_func_argument: true, ..Array::new(Shape::Unknown, dtype, at) })
    }

    pub fn join_arrays(&mut self, a: &'a Array<'a>, b: &'a Array<'a>) -> Value<'a> {
        let shape = self.join_shapes(self.kept_shape(a.sizes()), self.kept_shape(b.sizes()));
        let joined = Array::new(shape, a.dtype.filter(|_| a.dtype == b.dtype), a.made_at);
        self.array(Array { may_be_scalar: a.may_be_scalar || b.may_be_scalar, ..joined })
    }

    pub fn array_attribute(&mut self, array: &'a Array<'a>, name: Word, at: Place<'a>) -> Value<'a> {
        self.tell(MemberRead { object: Object::Array(array), name: name.as_str(), at });
        let number = |size: Size| size.number().map_or(Value::LOST, Value::Int);
        match (name.as_str(), array.sizes()) {
            ("numpy", _) if array.is_py_func_argument => {}
            ("shape", Some(sizes)) => return Value::Tuple(self.heap.collect(sizes.iter().copied().map(number))),
            ("ndim", Some(sizes)) => return Value::Int(sizes.len() as i64),
            ("size", Some(sizes)) => return number(product(sizes)),
            ("T", Some(sizes)) => {
                return self.array_with(Some(&sizes.iter().rev().copied().collect::<Sizes>()), array.dtype, at);
            }
            ("resize", _) => array.is_resized.set(true),
            (name_text, _) if name == "astype" || LIKE_FUNCTIONS.split(' ').any(|known| known == name_text) => {
                return Object::Array(array).method(&self.heap, name);
            }
            ("sort" | "fill" | "put" | "partition" | "flat", _) => {
                array.note_written();
                Value::Native(Object::Array(array)).note_changed();
            }
            _ => array.note_written(),
        }
        Value::LOST
    }

    /// A method of an array, or of data whose shape is unknown.
    pub fn data_method(&mut self, of: Value<'a>, name: &str, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        let numbers = self.function_numbers(name, self.with_first(of, args), at);
        let result = match of.array() {
            Some(array) => self.array_method(array, name, args, at),
            None => (name == "reshape").then(|| self.reshaped_data(args, at)).flatten().unwrap_or(Value::LOST),
        };
        self.with_numbers(result, numbers)
    }

    fn array_method(&mut self, array: &'a Array<'a>, name: &str, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        if name == "astype" {
            let dtype = BoundCall::new("dtype", args, at).raw("dtype").and_then(named_dtype);
            return self.array_like(array, dtype, at);
        }
        let receiver = Value::Native(Object::Array(array));
        let positional = args.positional();
        // These two take a sequence, or its items one by one.
        let args = if matches!(name, "reshape" | "transpose") && (positional.len() > 1 || args.more_positional) {
            let items = Value::Tuple(self.heap.collect(positional.iter().map(|arg| arg.value)));
            Args::new(self.heap.slice(&[Arg::new(if args.more_positional { Value::LOST } else { items })]))
        } else {
            args
        };
        self.numpy_operation(name, self.with_first(receiver, args), at).unwrap_or(Value::LOST)
    }

    /// `data.reshape(...)` on a value that is unknown. Once anything of Keras is made, the value may be a tensor.
    pub fn reshaped_data(&mut self, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let is_plain = self.library.last_id() == 0 && !args.is_open() && args.keywords().next().is_none();
        is_plain.then_some(())?;
        let given: Vec<_> = args.first().sequence().map_or_else(|| args.values().collect(), <[_]>::to_vec);
        let sizes: Sizes = given.iter().map(|size| Size::of(size.int().filter(|size| *size > 0))).collect();
        let is_shape = sizes.len() > 1 && sizes.iter().any(|size| size.number().is_some());
        is_shape.then(|| self.array_with(Some(&sizes), None, at))
    }

    pub fn builtin_on_array(&mut self, name: &str, array: &'a Array<'a>, at: Place<'a>) -> Option<Value<'a>> {
        match name {
            "float" => Some(self.array_of_unknown_shape(Some("float64"), at)),
            "len" => array.sizes()?.first()?.number().map(Value::Int),
            _ => None,
        }
    }

    pub fn array_item(&mut self, array: &'a Array<'a>, index: Value<'a>, at: Place<'a>) -> Value<'a> {
        let is_whole =
            |part: &Value<'a>| matches!(part, Value::Ellipsis | Value::Slice([Value::None, Value::None, Value::None]));
        let parts = if let Value::Tuple(parts) = index { parts } else { std::slice::from_ref(&index) };
        if let [Value::None, rest @ ..] = parts
            && let Some(batch) = self.picture_in_batch(array, at).filter(|_| rest.iter().all(is_whole))
        {
            return batch;
        }
        let picked = array.sizes().and_then(|sizes| subscript(sizes, index).or_else(|| gathered(sizes, index)));
        let Some(sizes) = picked.filter(|sizes| !sizes.is_empty() || !matches!(array.content, Content::Cells)) else {
            array.note_written();
            return Value::LOST;
        };
        let keeps_content = matches!(array.content, Content::Cells) || matches!(index, Value::Slice(_));
        let content = if keeps_content { array.content } else { Content::Plain };
        let part = Array::new(self.kept_shape(Some(&sizes)), array.dtype, at);
        self.array(Array { base: Some(array.owner()), content, ..part })
    }

    pub fn iterate_array(&mut self, array: &'a Array<'a>, at: Place<'a>) -> Items<'a> {
        Items::Many(self.array_item(array, Value::Int(0), at))
    }

    pub fn array_binary(&mut self, op: BinaryOp, operands: [Value<'a>; 2], at: Place<'a>) -> Option<Value<'a>> {
        let is_whole =
            |side: &Value<'a>| matches!(side, Value::Int(_)) || side.array().is_some_and(|a| a.dtype == Some("int64"));
        let stays_whole = operands.iter().all(is_whole) && op != BinaryOp::Div;
        self.array_operator(op, operands, stays_whole.then_some("int64"), at)
    }

    pub fn array_comparison(&mut self, operands: [Value<'a>; 2], at: Place<'a>) -> Option<Value<'a>> {
        self.array_operator(BinaryOp::Sub, operands, Some("bool"), at)
    }

    fn array_operator(
        &mut self,
        op: BinaryOp,
        operands: [Value<'a>; 2],
        dtype: Option<&'static str>,
        at: Place<'a>,
    ) -> Option<Value<'a>> {
        let is_array = |side: &Value<'a>| side.array().is_some_and(Array::is_surely_array);
        operands.iter().any(is_array).then_some(())?;
        // `+=` changes the array for everyone who holds it.
        operands[0].array().inspect(|array| array.note_written());
        if let Some(array) = operands[0].array().filter(|it| matches!(it.content, Content::Picture(_) | Content::Cells))
        {
            return operands[1].number().map(|_| self.array_like(array, None, at));
        }
        Some(self.array_with(Some(&operator(op, operands).ok()?), dtype, at))
    }
}

/// Indexing the first axis by an array or a list.
fn gathered(sizes: &[Size], index: Value<'_>) -> Option<Sizes> {
    let picks = sizes_of(index).filter(|_| !matches!(index, Value::Tuple(_)))?;
    let dtype = index.array().map_or_else(|| literal_dtype(index), |array| array.dtype)?;
    let (first, rest) = match dtype {
        "bool" => (Sizes::from_slice(&[Size::Unknown]), sizes.get(picks.len()..)?),
        _ => (dtype.contains("int").then_some(picks)?, sizes.get(1..)?),
    };
    Some(first.into_iter().chain(rest.iter().copied()).collect())
}
