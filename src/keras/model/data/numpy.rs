//! NumPy's functions.

use crate::interpret::Place;
use crate::keras::catalog::{OpCall, joined, listed_inputs};
use crate::keras::shape::{Inferred, OrUnknown, Size, Sizes, product};
use crate::keras::values::{
    Args, Array, BoundCall, Content, Foreign, Machine, Value, dtype_of, numbers, requested, sizes_of,
};

/// What stands for a generator of random numbers, whose methods are like the module's functions.
const GENERATOR: &str = "numpy.random.Generator";
/// The functions that only move items about.
const REARRANGING: &[&str] =
    &["reshape", "transpose", "swapaxes", "squeeze", "expand_dims", "flatten", "ravel", "copy"];

/// NumPy also takes Python's own types as dtypes.
pub fn named_dtype(value: Value<'_>) -> Option<&'static str> {
    match value {
        Value::Builtin(name) if name == "int" => Some("int64"),
        Value::Builtin(name) if name == "float" => Some("float64"),
        _ => dtype_of(value),
    }
}

/// The dtype of nested lists of numbers.
pub fn literal_dtype(value: Value<'_>) -> Option<&'static str> {
    let mut rank = Some(0).filter(|_| value.flag() != Some(false) || value.items().is_none());
    let is_whole = value.leaves(&mut |leaf| {
        let own = [matches!(leaf, Value::Bool(_)), matches!(leaf, Value::Int(_)), matches!(leaf, Value::Float(_))];
        rank = rank.zip(own.iter().position(|is| *is)).map(|(rank, own)| own.max(rank));
    });
    Some(["bool", "int64", "float64"][rank.filter(|_| is_whole)?])
}

/// The largest of some whole numbers.
pub fn largest_in(value: Value<'_>) -> Option<i64> {
    if let Some(array) = value.array() {
        return array.largest();
    }
    let mut largest = Some(i64::MIN);
    let is_whole = value.leaves(&mut |leaf| largest = largest.zip(leaf.int()).map(|(a, b)| a.max(b)));
    largest.filter(|largest| is_whole && *largest >= 0)
}

fn asked(shape: Value<'_>) -> Option<Sizes> {
    requested(shape).filter(|sizes| !sizes.contains(&Size::Known(-1)))
}

impl<'a> Machine<'a> {
    /// A function of NumPy, scikit-learn or another package, given no tensor that lacks a value.
    pub fn call_array_library(&mut self, path: &'a str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let name = match path.split_once('.')? {
            ("numpy", name) => name,
            ("sklearn", _) => return self.scikit_learn(path, args, at),
            ("pandas", _) => return self.table_library(path, args, at),
            ("PIL" | "cv2", _) => return self.picture_library(path, args, at),
            _ => return self.tf_keras_package(path, args, at),
        };
        if let Some(converted) = self.converted(name, args, at).or_else(|| self.parts_by_hand(name, args, at)) {
            return Some(converted);
        }
        match name.strip_prefix("random.") {
            Some("default_rng" | "RandomState") => Some(Value::External(GENERATOR)),
            Some(draw) => {
                let drawn = self.random_array(draw.trim_start_matches("Generator."), args, at)?.array()?;
                Some(self.array(Array { is_filler: true, ..drawn.clone() }))
            }
            None => self.new_array(name, args, at).or_else(|| self.numpy_operation(name, args, at)),
        }
    }

    /// The array of a picture or a table.
    fn converted(&mut self, name: &str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let first = args.first();
        let is_copy = matches!(name, "array" | "asarray") && args.option("ndmin").is_none();
        match (first.foreign(), first.array()) {
            (Some(Foreign::Picture { sides, channels, .. }), _) if is_copy => {
                Some(self.pixels(&sides.get(), *channels, at))
            }
            (Some(Foreign::Table { .. }), _) if is_copy => Some(self.table_as_array(first, at)),
            (_, Some(array)) if is_copy && !matches!(array.content, Content::Plain) => {
                Some(self.array_like(array, None, at))
            }
            (_, Some(array))
                if name == "expand_dims" && BoundCall::new("a axis", args, at).get("axis")?.int()? == 0 =>
            {
                self.picture_in_batch(array, at)
            }
            _ => None,
        }
    }

    fn new_array(&mut self, name: &str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let signature = match name {
            "full" => "shape fill_value dtype",
            "eye" => "N M k dtype",
            "identity" => "n dtype",
            "arange" => "start stop step dtype",
            "linspace" => "start stop num endpoint retstep dtype",
            _ => "shape dtype",
        };
        let call = BoundCall::new(signature, args, at);
        let dtype = |default| call.get("dtype").map_or(default, named_dtype);
        let side = |name| call.get(name).map(|side| Size::of(side.int()));
        let mut largest = None;
        let (sizes, dtype) = match name {
            "zeros" | "ones" | "empty" => (asked(call.get("shape")?), dtype(Some("float64"))),
            "full" => (asked(call.get("shape")?), dtype(None)),
            "array" | "asarray" if args.option("ndmin").is_none() => {
                let items = args.at(0).filter(|items| items.items().is_some() || items.array().is_some())?;
                let own = items.array().map_or_else(|| literal_dtype(items), |array| array.dtype);
                largest = largest_in(items);
                match items.sequence().filter(|all| !all.is_empty() && all.iter().all(|item| item.str().is_some())) {
                    Some(texts) => (Some(Sizes::from_slice(&[Size::Known(texts.len() as i64)])), dtype(Some("string"))),
                    None => (sizes_of(items), dtype(own)),
                }
            }
            "eye" => {
                let rows = side("N")?;
                (Some(Sizes::from_slice(&[rows, side("M").unwrap_or(rows)])), dtype(Some("float64")))
            }
            "identity" => (Some(Sizes::from_elem(side("n")?, 2)), dtype(Some("float64"))),
            "arange" if args.keywords().all(|(keyword, _)| keyword == "dtype") && !args.is_open() => {
                let ends = numbers(Value::Tuple(self.heap.collect(args.positional().iter().map(|arg| arg.value))));
                let count = ends.as_deref().and_then(|ends| match *ends {
                    [stop] => Some(stop),
                    [start, stop] => stop.checked_sub(start),
                    [start, stop, step] if step > 0 => Some(stop.checked_sub(start)?.checked_add(step - 1)? / step),
                    _ => None,
                });
                largest = count.filter(|count| *count > 0 && args.list.len() == 1).map(|count| count - 1);
                (Some(Sizes::from_slice(&[Size::of(count)])), dtype(ends.map(|_| "int64")))
            }
            "linspace" if args.at(0)?.number().and(args.at(1)?.number()).is_some() => {
                call.get("retstep").is_none().then_some(())?;
                (Some(Sizes::from_slice(&[side("num").unwrap_or(Size::Known(50))])), dtype(Some("float64")))
            }
            _ => return None,
        };
        // A dtype such as `("f4", 3)` adds axes.
        let has_axes =
            call.read_as("shape dtype").get("dtype").and_then(Value::sequence).is_some_and(|_| name != "full");
        let array = Array::new(self.kept_shape(sizes.as_deref().filter(|_| !has_axes)), dtype, at);
        let is_filler = matches!(name, "zeros" | "ones" | "full");
        Some(self.array(Array { may_be_scalar: false, is_filler, largest, ..array }))
    }

    fn random_array(&mut self, name: &str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let (signature, dtype) = match name {
            "rand" | "randn" if !args.is_open() && !args.list.is_empty() => {
                let sizes: Sizes = args.values().map(|size| Size::of(size.int())).collect();
                return Some(self.array_with(Some(&sizes), Some("float64"), at));
            }
            "permutation" => {
                let items = args.at(0)?;
                return Some(match items.array() {
                    Some(array) => self.array_with(array.sizes(), array.dtype, at),
                    None => self.array_with(Some(&[Size::of(Some(items.int()?))]), Some("int64"), at),
                });
            }
            "random" | "random_sample" | "sample" | "ranf" | "standard_normal" => ("size", Some("float64")),
            "uniform" | "normal" => ("low high size", Some("float64")),
            "randint" | "integers" | "binomial" => ("low high size", Some("int64")),
            "poisson" => ("lam size", Some("int64")),
            "choice" if sizes_of(args.at(0)?)?.len() < 2 => ("a size", literal_dtype(args.at(0)?)),
            _ => return None,
        };
        let sizes = asked(BoundCall::new(signature, args, at).raw("size")?)?;
        let is_default = args.positional().len() <= signature.split(' ').count();
        let dtype = args.option("dtype").map_or(dtype.filter(|_| is_default), named_dtype);
        let largest = (name == "randint").then(|| surely_drawn(BoundCall::new(signature, args, at), &sizes)).flatten();
        Some(self.array(Array { largest, ..Array::new(self.kept_shape(Some(&sizes)), dtype, at) }))
    }

    pub fn numpy_operation(&mut self, name: &str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let operation = OpCall::of_numpy(name, args, at);
        let first = operation.first()?;
        // The result may go into `out=`, which can also be given by position.
        args.values().skip(1).filter_map(Value::array).for_each(Array::note_written);
        if name == "bincount" {
            return Some(self.array_with(Some(&[Size::Unknown]), None, at));
        }
        if matches!(name, "ceil" | "floor") && args.list.len() == 1 && first.array().is_none() {
            return Some(self.array_with(None, Some("float64"), at));
        }
        if name == "prod" && args.list.len() == 1 && first.items().is_some() {
            return numbers(first)?.iter().try_fold(1_i64, |all, next| all.checked_mul(*next)).map(Value::Int);
        }
        let result = match name {
            "vstack" | "hstack" | "column_stack" => side_by_side(&operation),
            _ => operation.single_output()?,
        };
        // What is computed from plain numbers stays out of the arrays.
        let sizes = result.ok().filter(|sizes| !sizes.is_empty() || first.array().is_some())?;
        let source = first.array().filter(|_| REARRANGING.contains(&name));
        let has_cells = first.array().is_some_and(|array| matches!(array.content, Content::Cells));
        (!has_cells || source.is_some()).then_some(())?;
        let dtype = if name.starts_with("arg") { Some("int64") } else { source.and_then(|array| array.dtype) };
        let largest = source.and_then(|array| array.largest());
        Some(self.array(Array {
            largest,
            content: if has_cells { Content::Cells } else { Content::Plain },
            base: source.map(Array::owner),
            ..Array::new(self.kept_shape(Some(&sizes)), dtype, at)
        }))
    }
}

/// The largest number that `randint` may give, if so many are drawn that the chance to miss it is under 1 in 10^13.
fn surely_drawn(call: BoundCall<'_, &'static str>, sizes: &[Size]) -> Option<i64> {
    let first = call.get("low")?.int()?;
    let (low, high) = call.get("high").map_or(Some((0, first)), |high| Some((first, high.int()?)))?;
    (low < high && product(sizes).number()? / 30 >= high.checked_sub(low)?).then(|| high - 1)
}

fn side_by_side(operation: &OpCall<'_, '_>) -> Inferred {
    let mut all = listed_inputs(operation)?;
    for vector in all.iter_mut().filter(|sizes| sizes.len() == 1 && operation.name != "hstack") {
        vector.insert(usize::from(operation.name != "vstack"), Size::Known(1));
    }
    let is_along_rows = operation.name == "vstack" || all.first().known()?.len() == 1;
    joined(operation, &all, Some(i64::from(!is_along_rows)))
}
