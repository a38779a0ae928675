//! `tf.data` pipelines: the shapes of their elements, and the user's functions that `map` traces.

use crate::interpret::{CollectionKind, Doubt, Place};
use crate::keras::api::Symbol;
use crate::keras::catalog::Names;
use crate::keras::facts::{Applied, DataMismatch, MemberRead};
use crate::keras::model::{Plan, literal_dtype};
use crate::keras::shape::{Size, Sizes, insert};
use crate::keras::values::{
    Args, Array, BoundCall, Certainty, Content, Cut, Dataset, Effects, Kind, Machine, Making, Meaning, Numbers, Object,
    Run, Shape, Tensor, TraceKind, Value, dtype_of, held_rows, is_generator, sizes_of, user_function,
};
use crate::source::Word;
use crate::version::PLAIN_TENSORFLOW;

const KEEP_ALL: Names = Names::of("prefetch shuffle with_options");
const DROP_SOME: Names = Names::of("filter shard skip");
const GIVE_OTHER_ELEMENTS: Names = Names::of("apply enumerate flat_map interleave padded_batch window");
const OTHER_METHODS: Names = Names::of("batch cache concatenate map repeat take unbatch");
/// How deep the tuples and dicts of an element may lie.
const DEEPEST: u32 = 3;

impl<'a> Machine<'a> {
    pub fn keep_dataset(&self, dataset: Dataset<'a>) -> Value<'a> {
        Value::Native(Object::Dataset(self.heap.alloc(dataset)))
    }

    pub fn join_datasets(&mut self, a: &'a Dataset<'a>, b: &'a Dataset<'a>) -> Option<Value<'a>> {
        let element = self.join(a.element, b.element, Doubt::Lost);
        let element = if matches!(element, Value::Either(..) | Value::Many(_)) { Value::LOST } else { element };
        let (is_pipeline, endless_at) = (a.is_pipeline, a.endless_at.and(b.endless_at));
        let has_open_sizes = a.has_open_sizes || b.has_open_sizes;
        (is_pipeline == b.is_pipeline)
            .then(|| self.keep_dataset(Dataset { is_pipeline, has_open_sizes, endless_at, ..Dataset::of(element) }))
    }

    /// `tf.data.Dataset.from_tensor_slices` and the like.
    pub fn new_dataset(&mut self, class: Symbol, method: &str, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        let dataset = match method {
            "from_generator" => {
                let Some(call) = BoundCall::of_method(class, method, args, at) else { return Value::LOST };
                self.tell(Applied { call });
                let element =
                    call.get("output_signature").map_or(Value::LOST, |specs| self.element_of_specs(specs, at));
                Dataset { shared_generator: shared_generator(call), ..Dataset::of(element) }
            }
            "from_tensors" => Dataset::of(self.element_like(args.first(), DEEPEST, at)),
            "from_tensor_slices" => {
                let (whole, mut length) = (self.element_like(args.first(), DEEPEST, at), Size::Unknown);
                let element = self.reshaped(whole, at, &mut |sizes| {
                    length = *sizes.first()?;
                    Some(Sizes::from_slice(&sizes[1..]))
                });
                self.check_slices(whole, at);
                let labels = if let Value::Tuple([_, labels]) = args.first() { labels.array() } else { None };
                Dataset { length, largest_label: labels.and_then(Array::largest), ..Dataset::of(element) }
            }
            "zip" => {
                let parts =
                    if args.list.len() == 1 { args.first() } else { Value::Tuple(self.heap.collect(args.values())) };
                let element =
                    self.map_leaves(parts, at, &mut |_, part| part.dataset().map_or(Value::LOST, |it| it.element));
                let element = if args.is_open() || args.keywords().next().is_some() { Value::LOST } else { element };
                Dataset { has_open_sizes: true, ..Dataset::of(element) }
            }
            "list_files" if BoundCall::new("file_pattern shuffle", args, at).flag("shuffle", true) == Some(true) => {
                let element = self.element_like(Value::Int(0), 1, at);
                Dataset { shuffle: Some(self.new_shuffle(false, at)), ..Dataset::of(element) }
            }
            "list_files" | "range" => return self.dataset_class(at),
            _ => Dataset::of(Value::LOST),
        };
        self.keep_dataset(dataset)
    }

    /// The parts that are cut into slices must be equally long.
    fn check_slices(&mut self, whole: Value<'a>, at: Place<'a>) {
        let mut parts = Vec::new();
        whole.leaves(&mut |part| parts.extend(held_rows(part).map(|rows| (part, rows))));
        let other = parts.iter().find(|(_, rows)| *rows != parts[0].1);
        if let Some((first, other)) =
            other.and_then(|(other, _)| self.shaped(parts[0].0, at).zip(self.shaped(*other, at)))
        {
            self.data_fault(DataMismatch::SampleCounts([first, other]), at);
        }
    }

    pub fn dataset_class(&mut self, at: Place<'a>) -> Value<'a> {
        let element = self.element_like(Value::Int(0), 1, at);
        self.keep_dataset(Dataset::of(element))
    }

    pub fn element_tensor(&mut self, sizes: Option<&[Size]>, dtype: Option<&'static str>, at: Place<'a>) -> Tensor<'a> {
        Tensor { dtype, ..self.fresh(Kind::Constant, PLAIN_TENSORFLOW, self.kept_shape(sizes), at) }
    }

    fn element_of_specs(&mut self, specs: Value<'a>, at: Place<'a>) -> Value<'a> {
        self.map_leaves(specs, at, &mut |m, spec| {
            let Some(spec) = spec.made().filter(|made| made.call.callee.id() == "tf.TensorSpec") else {
                return Value::LOST;
            };
            let spec = spec.call.read_as("shape dtype");
            let shape = spec.get("shape").map_or(Shape::Unknown, |sizes| m.shape_of_value(sizes, None));
            let tensor = m.element_tensor(shape.sizes(), spec.get("dtype").and_then(dtype_of), at);
            m.keep(tensor)
        })
    }

    /// Tuples and dicts stay as they are. Anything else, even a list, becomes one tensor.
    fn element_like(&mut self, source: Value<'a>, depth: u32, at: Place<'a>) -> Value<'a> {
        match (source, source.entries()) {
            _ if depth == 0 || !self.can_follow(at) => Value::LOST,
            (Value::Tuple(parts), _) => {
                let parts: Vec<_> = parts.iter().map(|part| self.element_like(*part, depth - 1, at)).collect();
                self.heap.tuple(&parts)
            }
            (_, Some((pairs, is_open))) => {
                let pairs: Vec<_> =
                    pairs.iter().map(|&[key, part]| [key, self.element_like(part, depth - 1, at)]).collect();
                self.heap.dict(&pairs, is_open)
            }
            _ => {
                let source = self.table_as_array(source, at);
                let (tensor, array) = (source.tensor(), source.array());
                let is_tensor = array.is_some()
                    || source.number().is_some()
                    || source.collection_kind() == Some(CollectionKind::List);
                let certainty =
                    tensor.map_or(if is_tensor { Certainty::Tensor } else { Certainty::Structure }, |t| t.certainty);
                let lost = tensor.map(|t| t.shape.get()).filter(|shape| matches!(shape, Shape::Lost(_)));
                let shape = lost.unwrap_or(self.kept_shape(sizes_of(source).as_deref()));
                let is_one_hot = tensor.is_some_and(|it| it.making == Making::OneHot)
                    || array.is_some_and(|it| matches!(it.content, Content::OneHot));
                // Python's numbers get 32 bits.
                let of_numbers = literal_dtype(source).filter(|dtype| *dtype == "int64").map(|_| "int32");
                let tensor = Tensor {
                    certainty: certainty.min(Certainty::Structure),
                    dtype: array.and_then(|it| it.dtype).or(of_numbers).or(tensor.and_then(sure_dtype)),
                    making: if is_one_hot { Making::OneHot } else { Making::Plain },
                    like: self.likeness(source),
                    ..self.fresh(Kind::Constant, PLAIN_TENSORFLOW, shape, array.map_or(at, |it| it.made_at))
                };
                self.keep(tensor)
            }
        }
    }

    /// An element whose tensors have other shapes.
    fn reshaped(
        &mut self,
        element: Value<'a>,
        at: Place<'a>,
        change: &mut dyn FnMut(&[Size]) -> Option<Sizes>,
    ) -> Value<'a> {
        self.map_leaves(element, at, &mut |m, leaf| {
            let Some(tensor) = leaf.tensor().filter(|it| !matches!(it.shape.get(), Shape::Lost(_))) else {
                return leaf;
            };
            let shape = m.kept_shape(tensor.sure_sizes().and_then(&mut *change).as_deref());
            m.keep(Tensor { shape: m.shape_slot(shape), made_at: at, ..tensor.clone() })
        })
    }

    /// What iterating gives. Its sizes are no longer open.
    pub fn dataset_element(&mut self, dataset: &'a Dataset<'a>, at: Place<'a>) -> Value<'a> {
        if self.library.context.trace.is_some() {
            return Value::LOST;
        }
        self.map_leaves(dataset.element, at, &mut |m, leaf| match leaf.tensor() {
            Some(_) if !dataset.is_pipeline => m.batch_as_array(leaf),
            Some(tensor) => {
                let sizes: Option<Sizes> = tensor.sure_sizes().map(|all| all.iter().map(|it| it.loosened()).collect());
                m.keep(Tensor { shape: m.shape_slot(m.kept_shape(sizes.as_deref())), ..tensor.clone() })
            }
            None => leaf,
        })
    }

    pub fn dataset_attribute(&mut self, dataset: &'a Dataset<'a>, name: Word, at: Place<'a>) -> Value<'a> {
        self.tell(MemberRead { object: Object::Dataset(dataset), name: name.as_str(), at });
        if !dataset.is_pipeline && matches!(name.as_str(), "classes" | "labels") {
            return self.data(self.new_numbers(Meaning::Unknown, None, at));
        }
        let is_followed = [KEEP_ALL, DROP_SOME, GIVE_OTHER_ELEMENTS, OTHER_METHODS].iter().any(|all| all.has(&name));
        if is_followed && dataset.is_pipeline { Object::Dataset(dataset).method(&self.heap, name) } else { Value::LOST }
    }

    pub fn dataset_method(&mut self, dataset: &'a Dataset<'a>, name: &str, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        let shortened = Dataset { length: Size::Unknown, rows: Size::Unknown, largest_label: None, ..*dataset };
        let changed = match name {
            "map" => {
                let function = BoundCall::new("map_func", args, at).raw("map_func");
                let result =
                    self.trace_on_elements(self.with_marked_labels(dataset), function.unwrap_or(Value::LOST), at);
                // A list that the function returns becomes a tuple.
                let result = result.sequence().map_or(result, Value::Tuple);
                let keeps_labels = matches!(result, Value::Tuple([_, labels])
                    if labels.tensor().is_some_and(|it| it.making == Making::MappedLabels));
                let (length, largest_label) = (dataset.length, dataset.largest_label.filter(|_| keeps_labels));
                Dataset { element: self.element_like(result, DEEPEST, at), length, largest_label, ..shortened }
            }
            "batch" => {
                let call = BoundCall::new("batch_size drop_remainder", args, at);
                let size = Size::of(call.get("batch_size").and_then(Value::int));
                let axis = match call.flag("drop_remainder", false) {
                    Some(true) => size,
                    _ => Size::Unknown,
                };
                let rows = Size::of(size.number().zip(dataset.length.number()).map(|(size, length)| size.min(length)));
                let element = self.reshaped(dataset.element, at, &mut |sizes| insert(sizes, 0, axis).ok());
                let largest_label = dataset.largest_label.filter(|_| call.flag("drop_remainder", false) == Some(false));
                Dataset { element, rows, largest_label, ..shortened }
            }
            "unbatch" => {
                let element = self.reshaped(dataset.element, at, &mut |sizes| sizes.get(1..).map(Sizes::from_slice));
                Dataset { element, ..shortened }
            }
            "repeat" => match BoundCall::new("count", args, at).get("count").map(Value::int) {
                None | Some(Some(-1)) => Dataset { endless_at: Some(at), length: Size::Unknown, ..*dataset },
                _ => shortened,
            },
            "take" | "skip" => {
                let skips = name == "skip" || dataset.cut.is_some_and(|cut| cut.skips);
                // A cut of a part that was shuffled anew is a cut of that part alone.
                let cut = dataset.shuffle.map(|after| self.heap.alloc(Cut { after, skips, at }));
                Dataset { endless_at: None, cut: cut.or(dataset.cut), ..shortened }
            }
            "shuffle" => {
                let call = BoundCall::new("buffer_size seed reshuffle_each_iteration", args, at);
                let is_anew = call.flag("reshuffle_each_iteration", true) == Some(true)
                    && call.get("buffer_size").and_then(Value::int) != Some(1);
                Dataset { shuffle: is_anew.then(|| self.new_shuffle(false, at)).or(dataset.shuffle), ..*dataset }
            }
            // It keeps what the first pass gave.
            "cache" => Dataset { shared_generator: None, shuffle: None, ..*dataset },
            "concatenate" => {
                let element = self.reshaped(dataset.element, at, &mut |_| None);
                Dataset { element, endless_at: None, ..shortened }
            }
            _ if KEEP_ALL.has(name) => return Value::Native(Object::Dataset(dataset)),
            "filter" => {
                let element = self.map_leaves(dataset.element, at, &mut |m, leaf| {
                    let picked = m.numbers_of(leaf).filter(|numbers| numbers.pixels().is_none());
                    m.with_numbers(leaf, picked.map(|numbers| Numbers { span: None, ..numbers }))
                });
                Dataset { element, endless_at: None, ..shortened }
            }
            // TensorFlow no longer knows that a filtered one is endless.
            _ if DROP_SOME.has(name) => Dataset { endless_at: None, ..shortened },
            _ => Dataset { element: Value::LOST, endless_at: None, ..shortened },
        };
        self.keep_dataset(changed)
    }

    /// Its element. The mark shows whether a function hands the labels back as they were.
    fn with_marked_labels(&self, dataset: &Dataset<'a>) -> Value<'a> {
        let Value::Tuple([samples, labels]) = dataset.element else { return dataset.element };
        let Some(labels) = labels.tensor().filter(|_| dataset.largest_label.is_some()) else { return dataset.element };
        self.heap.tuple(&[*samples, self.heap.alloc(Tensor { making: Making::MappedLabels, ..labels.clone() }).value()])
    }

    fn trace_on_elements(&mut self, element: Value<'a>, function: Value<'a>, at: Place<'a>) -> Value<'a> {
        let is_opaque = element.tensor().map_or(element.is_unknown(), |tensor| tensor.certainty != Certainty::Tensor);
        let values = match (element, user_function(function)) {
            (Value::Tuple(parts), _) => parts.to_vec(),
            (_, Some((own, taken))) if is_opaque => {
                let bound = if let Value::Partial((_, bound)) = function { *bound } else { Args::NONE };
                let required = self.open_arguments(own, taken).positional().len();
                let count = own
                    .parameter_names()
                    .skip(taken)
                    .take(required)
                    .filter(|name| bound.keyword(name).is_none())
                    .count();
                (0..count).map(|_| self.element_like(Value::LOST, 1, at)).collect()
            }
            (element, _) => vec![element],
        };
        let run = if self.library.functions_run_eagerly.get().flag().is_some() { Run::Traced } else { Run::Eager };
        let effects = self.heap.alloc(Effects::default());
        let plan = Plan {
            kind: TraceKind::Map,
            run,
            flavor: PLAIN_TENSORFLOW,
            autograph: true,
            in_function: false,
            effects,
            at,
        };
        self.run_planned(plan, function, self.positional(&values), at)
    }
}

/// The place of the function that `from_generator` is given, if that returns the same generator each time.
fn shared_generator(call: BoundCall<'_>) -> Option<Place<'_>> {
    let Value::Function(function) = call.written("generator")?.value else { return None };
    let returned = function.returned_variable()?;
    function.captures().any(|it| it.name == returned && is_generator(it.slot.get())).then(|| call.place("generator"))
}

/// The dtype of an operation's result is often a guess from its operands'.
fn sure_dtype(tensor: &Tensor<'_>) -> Option<&'static str> {
    tensor.dtype.filter(|_| tensor.root.is_none() && tensor.parents().next().is_none())
}
