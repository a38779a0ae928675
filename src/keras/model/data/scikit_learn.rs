//! The arrays that scikit-learn makes, loads, scales and encodes.

use crate::interpret::Place;
use crate::keras::catalog::{Names, small_data_set};
use crate::keras::shape::{Size, insert};
use crate::keras::values::{
    Args, Array, BoundCall, Content, Foreign, Machine, Meaning, Numbers, Order, Span, Value, sizes_of,
};

const OTHER_SCALERS: Names = Names::of("MaxAbsScaler MinMaxScaler Normalizer RobustScaler");
/// Those whose rounds hold out rows that other rounds train on.
const FOLDERS: Names = Names::of(
    "GroupKFold KFold LeaveOneGroupOut LeaveOneOut RepeatedKFold RepeatedStratifiedKFold ShuffleSplit \
    StratifiedGroupKFold StratifiedKFold StratifiedShuffleSplit",
);
/// What stands for an object of each kind. Its methods are like functions under that name.
const SCALER: &str = "sklearn.scaler";
/// One that gives numbers around 0, one for 0 to 1, and one for -1 to 1.
const CENTRING: &str = "sklearn.centring scaler";
const UNIT: &str = "sklearn.unit scaler";
const SIGNED: &str = "sklearn.signed scaler";
const BINARIZER: &str = "sklearn.binarizer";
const TAGGER: &str = "sklearn.binarizer of tags";
const FOLDS: &str = "sklearn.folds";
const LABEL_ENCODER: &str = "sklearn.label encoder";
const ONE_HOT_ENCODER: &str = "sklearn.one-hot encoder";

fn scaler<'a>(class: &str, args: Args<'a>, at: Place<'a>) -> &'static str {
    let call = BoundCall::new("feature_range", args, at);
    let range = call.get("feature_range").map(|ends| Span::of(ends.sequence()?.iter().filter_map(|end| end.number())));
    match (class, range) {
        ("StandardScaler", _) if args.list.is_empty() => CENTRING,
        ("MinMaxScaler", None | Some(Some(Span::UNIT))) => UNIT,
        ("MinMaxScaler", Some(Some(Span { low: -1.0, high: 1.0 }))) => SIGNED,
        _ => SCALER,
    }
}

impl<'a> Machine<'a> {
    pub fn scikit_learn(&mut self, path: &'a str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let (owner, name) = path.rsplit_once('.')?;
        let is_off = |option| args.keyword(option).and_then(Value::flag) == Some(false);
        match (owner, name) {
            (_, "train_test_split") => self.train_test_split(args, at),
            ("sklearn.datasets", _) => self.generated(name, args, at).or_else(|| self.loaded(name, args, at)),
            ("sklearn.utils", "shuffle") => self.shuffled(args, at),
            ("sklearn.model_selection", _) if FOLDERS.has(name) => {
                let rounds = BoundCall::new("n_splits", args, at).get("n_splits").and_then(Value::int);
                (rounds != Some(1)).then_some(Value::External(FOLDS))
            }
            ("sklearn.cross_validation", "KFold" | "StratifiedKFold") | (FOLDS, "split") => Some(self.folds(at)),
            ("sklearn.preprocessing", _) if name == "StandardScaler" || OTHER_SCALERS.has(name) => {
                Some(Value::External(scaler(name, args, at)))
            }
            ("sklearn.preprocessing", "LabelBinarizer") if args.list.is_empty() => Some(Value::External(BINARIZER)),
            ("sklearn.preprocessing", "MultiLabelBinarizer") => Some(Value::External(TAGGER)),
            (BINARIZER | TAGGER, "fit") => Some(Value::External(owner)),
            (BINARIZER | TAGGER, "transform" | "fit_transform") => {
                let meaning = if owner == TAGGER { Meaning::Tags } else { Meaning::OneHot };
                let rows = self.numbers_of(args.first()).unwrap_or_else(|| self.new_numbers(meaning, None, at));
                Some(self.data(Numbers { meaning, span: Some(Span::UNIT), ..rows }))
            }
            ("sklearn.preprocessing", "LabelEncoder") => Some(Value::External(LABEL_ENCODER)),
            ("sklearn.preprocessing", "OneHotEncoder") if args.list.len() == 1 => {
                (is_off("sparse") || is_off("sparse_output")).then_some(Value::External(ONE_HOT_ENCODER))
            }
            (SCALER | CENTRING | UNIT | SIGNED | LABEL_ENCODER | ONE_HOT_ENCODER, _) => match name {
                "fit" => Some(Value::External(owner)),
                "transform" | "fit_transform" => Some(self.transformed(owner, args.first(), at)),
                _ => None,
            },
            (_, "compute_class_weight") => Some(self.array_with(Some(&[Size::Unknown]), Some("float64"), at)),
            _ => None,
        }
    }

    fn transformed(&mut self, by: &str, data: Value<'a>, at: Place<'a>) -> Value<'a> {
        let sizes = sizes_of(self.table_as_array(data, at));
        let size = |axis: usize| sizes.as_ref().and_then(|sizes| sizes.get(axis).copied()).unwrap_or(Size::Unknown);
        let given = self.numbers_of(data).unwrap_or_else(|| self.new_numbers(Meaning::Unknown, None, at));
        let (result, numbers) = match by {
            LABEL_ENCODER => (
                self.array_with(Some(&[size(0)]), Some("int64"), at),
                Numbers { meaning: Meaning::Whole, ..given.only_order() },
            ),
            ONE_HOT_ENCODER => {
                let shape = self.kept_shape(Some(&[size(0), Size::Unknown]));
                let array = Array { content: Content::OneHot, ..Array::new(shape, Some("float64"), at) };
                (self.array(array), Numbers { meaning: Meaning::OneHot, span: Some(Span::UNIT), ..given })
            }
            _ => {
                let ends = [(CENTRING, [-1.5, 1.5]), (UNIT, [0.0, 1.0]), (SIGNED, [-1.0, 1.0])];
                let span = ends.iter().find(|(scaler, _)| *scaler == by).and_then(|(_, ends)| Span::of(*ends));
                (self.array_with(Some(&[size(0), size(1)]), None, at), given.fitted(span, at))
            }
        };
        self.with_numbers(result, Some(numbers))
    }

    fn shuffled(&mut self, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let numbers = self.shuffled_together(args, at);
        let all: Vec<_> = numbers.into_iter().map(|numbers| self.data(numbers)).collect();
        (!args.more_positional).then(|| if let [only] = *all { only } else { self.heap.list(all, at) })
    }

    /// Samples, and class numbers or amounts.
    fn samples_and_targets(
        &self,
        sizes: [Size; 2],
        classes: Option<Option<i64>>,
        numbers: Option<Numbers<'a>>,
        at: Place<'a>,
    ) -> [Value<'a>; 2] {
        let dtype = if classes.is_some() { "int64" } else { "float64" };
        let targets = Array::new(self.kept_shape(Some(&sizes[..1])), Some(dtype), at);
        let samples = self.array_with(Some(&sizes), Some("float64"), at);
        [
            self.with_numbers(samples, Some(self.new_numbers(Meaning::Unknown, None, at))),
            self.with_numbers(self.array(Array { largest: classes.flatten(), ..targets }), numbers),
        ]
    }

    fn generated(&mut self, name: &str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let call = BoundCall::new("n_samples n_features", args, at);
        let number = |name, default| call.get(name).map_or(Some(default), Value::int);
        let (features, classes) = match name {
            "make_classification" => {
                (number("n_features", 20), Some(number("n_classes", 2).filter(|_| call.get("weights").is_none())))
            }
            "make_regression" if call.get("coef").is_none() => (number("n_features", 100), None),
            "make_blobs" if call.get("return_centers").is_none() => {
                let centres = number("centers", 3)?;
                (number("n_features", 2), Some(number("n_samples", 100).map(|_| centres)))
            }
            "make_moons" | "make_circles" => (Some(2), Some(Some(2))),
            _ => return None,
        };
        let largest = classes.map(|count| count?.checked_sub(1));
        let amounts = (classes.is_none() && call.get("bias").is_none()).then_some(Span { low: -100.0, high: 100.0 });
        let numbers = self.target_numbers(largest.flatten(), amounts, at);
        let mut pair =
            self.samples_and_targets([number("n_samples", 100), features].map(Size::of), largest, numbers, at);
        if classes.is_none() && number("n_targets", 1) != Some(1) {
            pair[1] = self.with_numbers(Value::LOST, numbers);
        }
        (args.positional().len() <= 2).then(|| self.heap.tuple(&pair))
    }

    fn loaded(&mut self, name: &str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let set = small_data_set(name)?;
        let is_plain = !args.is_open() && args.list.iter().all(|arg| arg.keyword.is_some_and(|it| it == "return_X_y"));
        let order = if set.is_sorted { Order::Sorted(self.heap.alloc(at)) } else { Order::AsMade };
        let numbers = self.target_numbers(set.largest_label, set.amounts, at).map(|it| Numbers { order, ..it });
        let [data, target] =
            self.samples_and_targets(set.sizes.map(Size::Known), set.largest_label.map(Some), numbers, at);
        Some(match args.keyword("return_X_y").map_or(Some(false), Value::flag).filter(|_| is_plain)? {
            true => self.heap.tuple(&[data, target]),
            false => self.keep_foreign(Foreign::Bunch { data, target }),
        })
    }

    fn train_test_split(&mut self, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let given = |name| args.option(name).filter(|value| !value.is_none());
        let counts = |rows: i64| {
            let share = |size: Value<'a>, round: fn(f64) -> f64| match size {
                Value::Float(share) => Some(round(share * rows as f64) as i64),
                _ => size.int(),
            };
            let (train, test) = match (given("train_size"), given("test_size")) {
                (Some(train), Some(test)) => (share(train, f64::floor)?, share(test, f64::ceil)?),
                (Some(train), None) => {
                    share(train, f64::floor).and_then(|train| Some((train, rows.checked_sub(train)?)))?
                }
                (None, test) => share(test.unwrap_or(Value::Float(0.25)), f64::ceil)
                    .and_then(|test| Some((rows.checked_sub(test)?, test)))?,
            };
            Some([train, test])
        };
        let mut parts = Vec::new();
        for (arg, numbers) in args.positional().iter().zip(self.shuffled_together(args, at)) {
            let whole = arg.value.array().and_then(|array| Some((array, array.sizes()?.split_first()?)));
            parts.extend([0, 1].map(|part| {
                let part = whole.map_or(self.table_like(arg.value).unwrap_or(Value::LOST), |(array, (rows, rest))| {
                    let rows = Size::of(rows.number().and_then(counts).map(|counts| counts[part]));
                    let shape = self.kept_shape(insert(rest, 0, rows).ok().as_deref());
                    self.array(Array { content: array.content, ..Array::new(shape, array.dtype, at) })
                });
                self.with_numbers(part, Some(numbers))
            }));
        }
        (!args.more_positional).then(|| self.heap.list(parts, at))
    }
}
