//! The models that a file builds, layer by layer.

use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::interpret::{self, Code, Loader};
use crate::keras::facts::{EntryEnded, Imported, ModelTraced, On, Watchers};
use crate::keras::model::Counts;
use crate::keras::model::State;
use crate::keras::shape::Size;
use crate::keras::values::{Contents, Graph, Keras, Kind, Layer, Machine, Source, Tensor, Value};
use crate::source::Location;
use crate::version::KerasVersion;

/// `None` if even the rank is unknown.
pub type KnownShape = Option<Vec<Size>>;

pub struct ModelSummary {
    pub name: Option<String>,
    pub class: String,
    pub at: Location,
    /// Each comes after those that it takes.
    pub rows: Vec<Row>,
    pub parameters: Option<i64>,
    /// Whether the rows are surely all, and all are surely part of it.
    pub is_whole: bool,
}

/// An input, one call of a layer, or an operation.
pub struct Row {
    pub name: Option<String>,
    pub class: String,
    pub at: Location,
    /// Where its layer was made.
    pub made_at: Location,
    /// The rows that it takes, with the shape that it takes from each.
    pub inputs: Vec<(usize, KnownShape)>,
    pub outputs: Vec<KnownShape>,
    pub parameters: Option<i64>,
    /// Whether an earlier row calls the same layer.
    pub is_shared: bool,
}

/// A script that imports this name says that the call to summarise comes next.
pub const CALL_MARK: &str = "kerlint_summary_call";

struct Found {
    id: u32,
    summary: ModelSummary,
    /// Otherwise its inputs are unknown.
    is_used: bool,
    is_of_call: bool,
}

#[derive(Default)]
struct Notes {
    found: Vec<Found>,
    last_id_before_call: Option<u32>,
}

/// Runs a file. It needs a stack of 64 MB.
pub fn summarise(code: &Code, loader: &dyn Loader, keras: &Arc<KerasVersion>) -> Vec<ModelSummary> {
    distinct(find(code, loader, keras))
}

/// The same, for the models that its top level makes after `CALL_MARK`.
pub fn summarise_call(code: &Code, loader: &dyn Loader, keras: &Arc<KerasVersion>) -> Vec<ModelSummary> {
    distinct(find(code, loader, keras).into_iter().filter(|model| model.is_of_call).collect())
}

fn find(code: &Code, loader: &dyn Loader, keras: &Arc<KerasVersion>) -> Vec<Found> {
    static WATCHERS: LazyLock<Watchers> =
        LazyLock::new(|| Watchers::of(&[On::Imported(mark), On::EntryEnded(wired), On::ModelTraced(traced)]));
    let mut models = Vec::new();
    interpret::run_file::<Keras>(
        code,
        loader,
        |heap| {
            let mut state = State::new(heap, keras.clone(), &WATCHERS);
            state.shapes.counts = Some(Counts::default());
            state
        },
        |state| {
            let found = &mut state.desk.memory::<Notes>().found;
            found.sort_by_key(|model| model.id);
            models.append(found);
        },
    );
    models
}

fn distinct(mut models: Vec<Found>) -> Vec<ModelSummary> {
    // A model may be made by one entry point and used by another.
    let place = |model: &ModelSummary| (model.at.file.path.clone(), model.at.range);
    let used: FxHashSet<_> = models.iter().filter(|it| it.is_used).map(|it| place(&it.summary)).collect();
    models.retain(|model| model.is_used || !used.contains(&place(&model.summary)));
    // A function may build its model once for a caller, and again as an entry point.
    let mut seen = FxHashSet::default();
    let is_new = |model: &ModelSummary| {
        let rows: Vec<_> = model.rows.iter().map(|row| (row.at.range, row.outputs.clone(), row.parameters)).collect();
        seen.insert((place(model), model.name.clone(), rows))
    };
    models.into_iter().map(|model| model.summary).filter(is_new).collect()
}

fn mark<'a>(m: &Machine<'a>, Imported { package, .. }: Imported<'_, 'a>) {
    if package == CALL_MARK {
        m.library.desk.memory::<Notes>().last_id_before_call = Some(m.library.last_id());
    }
}

fn wired<'a>(m: &Machine<'a>, EntryEnded { models }: EntryEnded<'_, 'a>) {
    models.iter().for_each(|model| keep(m, model, model.graph(), true));
}

fn traced<'a>(m: &Machine<'a>, ModelTraced { model, graph, is_used }: ModelTraced<'_, 'a>) {
    keep(m, model, Some(graph), is_used);
}

fn keep<'a>(m: &Machine<'a>, model: &'a Layer<'a>, graph: Option<&Graph<'a>>, is_used: bool) {
    let summary = model_summary(m, model, graph);
    let mut notes = m.library.desk.memory::<Notes>();
    let is_of_call = m.library.record.entry.is_none() && notes.last_id_before_call.is_some_and(|last| model.id > last);
    notes.found.push(Found { id: model.id, summary, is_used, is_of_call });
}

fn shape_of(tensor: &Tensor<'_>) -> KnownShape {
    tensor.sure_sizes().map(<[_]>::to_vec)
}

fn name_of(layer: &Layer<'_>) -> Option<String> {
    layer.args.get().keyword("name").and_then(Value::str).map(str::to_owned)
}

fn class_of(layer: &Layer<'_>) -> String {
    layer.instance.map_or(layer.kind(), |instance| instance.class.def.name.as_str()).to_owned()
}

/// The function that an expression calls, or else what kind of expression it is.
fn operation_name(expression: &str) -> &str {
    let mut depth = 0;
    let closed = expression.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ')' && depth == 0
    });
    // `f(x) + g(x)` is no call of `f`.
    let callee = expression.split('(').next().filter(|_| closed.is_some_and(|at| at + 1 == expression.len()));
    let is_name = |text: &&str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'));
    callee.filter(is_name).unwrap_or(if expression.ends_with(']') { "subscript" } else { "operation" })
}

fn model_summary<'a>(m: &Machine<'a>, model: &'a Layer<'a>, graph: Option<&Graph<'a>>) -> ModelSummary {
    let contents = graph.map(|graph| (graph, m.contents(graph)));
    ModelSummary {
        name: name_of(model).or_else(|| m.application_name(model).map(str::to_owned)),
        class: class_name(m, model),
        at: model.made_at.location(),
        parameters: m.parameters_of(model),
        is_whole: contents.as_ref().is_some_and(|(graph, contents)| m.is_whole(model, graph, contents)),
        rows: contents.map(|(_, contents)| rows(m, contents)).unwrap_or_default(),
    }
}

fn class_name<'a>(m: &Machine<'a>, layer: &'a Layer<'a>) -> String {
    m.application_of(layer).map_or_else(|| class_of(layer), |application| application.function().to_owned())
}

fn rows<'a>(m: &Machine<'a>, mut contents: Contents<'a>) -> Vec<Row> {
    contents.tensors.retain(|tensor| tensor.kind >= Kind::Unknown);
    contents.tensors.sort_by_key(|tensor| tensor.id);
    let (mut rows, mut row_of, mut layers) = (Vec::new(), FxHashMap::default(), FxHashSet::default());
    for tensor in contents.tensors {
        if row_of.contains_key(&tensor.id) {
            continue;
        }
        let inputs = tensor.parents().filter_map(|input| Some((*row_of.get(&input.id)?, shape_of(input)))).collect();
        let mut row = Row { inputs, ..bare_row(m, tensor) };
        row_of.insert(tensor.id, rows.len());
        if let Source::Layer(node) = tensor.source {
            let outputs = m.operands([node.output.get()]).tensors;
            row_of.extend(outputs.iter().map(|output| (output.id, rows.len())));
            row.outputs = outputs.iter().map(|output| shape_of(output)).collect();
            (row.name, row.class) = (name_of(node.layer), class_name(m, node.layer));
            (row.at, row.made_at) = (node.at.location(), node.layer.made_at.location());
            (row.parameters, row.is_shared) = (m.parameters_of(node.layer), !layers.insert(node.layer.id));
        }
        rows.push(row);
    }
    rows
}

fn bare_row<'a>(m: &Machine<'a>, tensor: &'a Tensor<'a>) -> Row {
    let (class, parameters) = match (tensor.source, m.application_behind(tensor)) {
        (_, Some(application)) => (application.function(), application.parameters()),
        (Source::Input, _) => ("Input", Some(0)),
        (Source::Op { .. }, _) => (operation_name(tensor.made_at.text()), Some(0)),
        (Source::Either(_), _) => ("one of", Some(0)),
        _ => ("?", None),
    };
    Row {
        name: m.library.input_names.get(&tensor.id).and_then(|name| name.str()).map(str::to_owned),
        class: class.to_owned(),
        at: tensor.made_at.location(),
        made_at: tensor.made_at.location(),
        inputs: Vec::new(),
        outputs: vec![shape_of(tensor)],
        parameters,
        is_shared: false,
    }
}
