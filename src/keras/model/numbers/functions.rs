//! What the functions of NumPy, scikit-learn, TensorFlow and Keras do to numbers.

use crate::interpret::{BinaryOp, Place};
use crate::keras::catalog::{Names, squash_named};
use crate::keras::facts::OutputUsed;
use crate::keras::model::named_dtype;
use crate::keras::values::{
    Args, BoundCall, Head, Items, Machine, Meaning, Numbers, Order, Span, Squash, Value, held_sizes,
};

const COPIES: Names =
    Names::of("array asanyarray asarray ascontiguousarray astype cast constant convert_to_tensor copy");
const MORE_COPIES: Names = Names::of("float16 float32 float64 identity img_to_array numpy stack stop_gradient tolist");
/// They move the numbers within each row, or smooth them.
const MOVES: Names = Names::of(
    "cvtColor expand_dims flatten flip_left_right flip_up_down random_crop random_flip_left_right \
    random_flip_up_down ravel reshape resize resize_with_pad smart_resize squeeze",
);
/// They give something else for each row.
const BY_ROW: Names = Names::of("argmax argmin around rint round where");
const JOINS: Names = Names::of("concat concatenate hstack vstack");
/// The methods of arrays that are followed on data of unknown shape.
pub const DATA_METHODS: Names = Names::of("argmax astype copy flatten numpy ravel reshape round squeeze tolist");

fn curve(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "abs" => f64::abs,
        "cos" => f64::cos,
        "exp" => f64::exp,
        "log" => f64::ln,
        "sin" => f64::sin,
        "sqrt" => f64::sqrt,
        "square" => |number| number * number,
        _ => return None,
    })
}

impl<'a> Machine<'a> {
    /// A function of another package than Keras and TensorFlow.
    pub fn external_numbers(&mut self, path: &str, args: Args<'a>, at: Place<'a>) -> Option<Numbers<'a>> {
        let (module, name) = path.rsplit_once('.')?;
        self.note_randomness(module, name, args, at);
        let target = if path == "cv2.normalize" { args.at(1).or(args.keyword("dst")) } else { args.keyword("out") };
        target.into_iter().for_each(Value::note_changed);
        match module {
            "numpy" if matches!(name, "array" | "asarray") => {
                let copied = self.function_numbers(name, args, at);
                copied.or_else(|| Some(self.new_numbers(Meaning::Unknown, None, at)))
            }
            "numpy" => self.made_numbers(name, args, at).or_else(|| self.function_numbers(name, args, at)),
            "numpy.random" | "numpy.random.Generator" if name == "permutation" => {
                let permuted = self.permutation(args.first(), at);
                self.note_drawn_from(module);
                permuted
            }
            "numpy.random" | "numpy.random.Generator" => self.drawn_numbers(name, args, at),
            "cv2" if name == "imread" => {
                let has_bytes = |flags: Value<'a>| {
                    matches!(flags, Value::Int(0 | 1) | Value::External("cv2.IMREAD_COLOR" | "cv2.IMREAD_GRAYSCALE"))
                };
                BoundCall::new("filename flags", args, at)
                    .get("flags")
                    .is_none_or(has_bytes)
                    .then(|| self.new_pixels(at))
            }
            "scipy.special" if name == "expit" => self.function_numbers("sigmoid", args, at),
            // Its softmax runs over all the axes by default.
            "scipy.special" if args.list.len() < 2 => None,
            "cv2" | "scipy.special" => self.function_numbers(name, args, at),
            "sklearn.metrics" => {
                let call = BoundCall::new("y_true y_pred|y_score", args, at);
                self.note_paired([call.get("y_true")?, call.get("y_pred")?], false, at);
                None
            }
            _ => None,
        }
    }

    /// A function of Keras or TensorFlow.
    pub fn library_numbers(&mut self, call: BoundCall<'a>) -> Option<Numbers<'a>> {
        let BoundCall { callee, args, at } = call;
        match callee.name() {
            "preprocess_input" => self.prepared_pixels(call),
            "decode_bmp" | "decode_image" | "decode_jpeg" | "decode_png" => {
                call.get("dtype").is_none().then(|| self.new_pixels(at))
            }
            "shuffle" if callee.id() == "tf.random.shuffle" && call.get("seed").is_none() => {
                self.permutation(args.first(), at)
            }
            "normalize" if callee.id() == "utils.normalize" => Some(self.numbers_of(args.first())?.fitted(None, at)),
            "to_categorical" | "one_hot" => {
                let labels = self.numbers_of(args.first());
                let rows = labels.unwrap_or_else(|| self.new_numbers(Meaning::Unknown, None, at));
                let one_hot = Numbers { meaning: Meaning::OneHot, span: Some(Span::UNIT), at, ..rows };
                let is_plain = ["on_value", "off_value"].iter().all(|name| call.get(name).is_none());
                is_plain.then_some(if matches!(rows.meaning, Meaning::ShrunkLabels) { rows } else { one_hot })
            }
            "confusion_matrix" => {
                self.note_paired([args.values().next()?, args.values().nth(1)?], false, at);
                None
            }
            "divide" | "truediv" => self.binary_numbers(BinaryOp::Div, [args.at(0)?, args.at(1)?], at),
            "subtract" | "squared_difference" => self.binary_numbers(BinaryOp::Sub, [args.at(0)?, args.at(1)?], at),
            name => self.function_numbers(name, args, at),
        }
    }

    /// What the packages have in common. A method has its array first among the arguments.
    pub fn function_numbers(&mut self, name: &str, args: Args<'a>, at: Place<'a>) -> Option<Numbers<'a>> {
        let first = args.values().next()?;
        if let Some(squash) = squash_named(name).filter(|it| matches!(it, Squash::Sigmoid | Squash::Softmax)) {
            return Some(self.activated_numbers(squash, BoundCall::new("x axis|dim", args, at)));
        }
        // The rest, on the tensors of a model, is the work of its layers.
        let is_of_data = first.tensor().is_none();
        if JOINS.has(name) {
            let is_along_rows = BoundCall::new("x axis", args, at).get("axis").is_none_or(|it| it.int() == Some(0));
            if let Some(Items::Many(part)) = first.items().filter(|_| is_along_rows) {
                return Some(Numbers {
                    order: Order::Unknown,
                    ..self.numbers_of(part).filter(|it| it.head().is_none())?
                });
            }
            let parts = first.sequence().filter(|all| is_along_rows && all.iter().all(|it| it.tensor().is_none()));
            return self.joined_numbers(parts?, at);
        }
        if let Some(span) = args
            .at(1)
            .zip(args.at(2))
            .filter(|_| name == "where" && is_of_data)
            .and_then(|(a, b)| Span::of([a.number()?, b.number()?]))
        {
            let rows = self.numbers_of(first).unwrap_or_else(|| self.new_numbers(Meaning::Unknown, None, at));
            let meaning =
                if span.low.fract() == 0.0 && span.high.fract() == 0.0 { Meaning::Whole } else { Meaning::Unknown };
            return Some(Numbers { meaning, span: Some(span), at, ..rows.only_order() });
        }
        let curve = is_of_data.then(|| curve(name)).flatten();
        let is_copy = COPIES.has(name) || MORE_COPIES.has(name);
        (is_copy || curve.is_some() || MOVES.has(name) || BY_ROW.has(name) || name == "repeat").then_some(())?;
        let given = self.numbers_of(first)?;
        // A condition since then may be a test of the shape.
        let is_unguarded = given.forks >= self.forks || held_sizes(first).is_some();
        if let Some(head) = given.head().filter(|_| BY_ROW.has(name) && is_unguarded) {
            let head = Self::with_axes(*head, held_sizes(first));
            self.tell(OutputUsed { by: name, head: &head, call: BoundCall::new("x axis", args, at) });
        }
        let dtype = || BoundCall::new("x dtype", args, at).get("dtype").and_then(named_dtype);
        let has_fractions = matches!(given.meaning, Meaning::Amounts) || given.are_scaled_pixels();
        Some(match (curve, given.head()) {
            (Some(curve), _) => self.through_function(given, curve, at),
            _ if is_copy && has_fractions && dtype().is_some_and(|it| !it.contains("float")) => given.only_order(),
            _ if is_copy => given,
            // A rounded output still has its axes.
            (_, Some(head)) if matches!(name, "around" | "rint" | "round") => {
                Numbers { meaning: Meaning::Output(self.heap.alloc(Head { is_last: false, ..*head })), ..given }
            }
            _ if BY_ROW.has(name) => given.only_order(),
            _ if name == "repeat" => {
                let are_classes = matches!(given.meaning, Meaning::Whole | Meaning::OneHot) && !given.is_constant();
                let is_listed = matches!(given.order, Order::AsMade)
                    && (!given.is_even || matches!(given.meaning, Meaning::OneHot));
                let is_along_rows =
                    BoundCall::new("a repeats axis", args, at).get("axis").is_none_or(|it| it.int() == Some(0));
                let is_sorted = are_classes && is_listed && is_along_rows;
                Numbers { order: if is_sorted { Order::Sorted(self.heap.alloc(at)) } else { Order::Unknown }, ..given }
            }
            (_, Some(head)) => Numbers { meaning: Meaning::Output(self.heap.alloc(head.reshaped())), ..given },
            _ => given,
        })
    }
}
