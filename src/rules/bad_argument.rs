//! An argument that a function of the library refuses on the version in force.

use ruff_text_size::TextRange;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::library_names::{keyword_advice, written};
use super::prelude::*;
use crate::diagnostic::Fix;
use crate::fix::{arguments, keywords, layers};
use crate::interpret::Arg;
use crate::keras::api;
use crate::keras::api::{Absence, Keyword, Package, Parameter, ParameterKind, Symbol, SymbolKind};
use crate::source::Word;

pub static RULE: Rule = rule!("bad-argument").watches(CHECKS).words(word).explains(&[
    "'int' object is not iterable",
    "Invalid keyword argument(s) in `compile`",
    "Type of `metrics` argument not understood",
    "can only concatenate tuple (not \"str\") to tuple",
    "if this limitation inconveniences you",
    "if this restriction inconveniences you",
    "got an unexpected keyword argument",
    "Unrecognized keyword arguments",
    "Keyword argument not understood",
    "Argument(s) not recognized",
    "Received unknown keyword arguments",
    "Unexpected keyword argument passed to optimizer",
    "is deprecated in the new Keras optimizer",
    "got multiple values for argument",
    "required positional argument",
    "`name` must be passed as a keyword argument",
    "to a shape",
    "Expected `metrics` argument to be a list, tuple, or dict",
    "Invalid value for argument `reduction`",
    "Argument `learning_rate` should be float",
    "`momentum` must be a float",
    "The following argument(s) are not supported",
    "could not be lifted out of a `tf.function`",
]);

const CHECKS: &[On] = &[On::Called(check_arguments), On::InputImplied(check_first_layer)];

/// The calls of `tf.Variable` that have run in a `build` which the user's code called.
#[derive(Default)]
struct BuiltInOwnCall(FxHashSet<(usize, TextRange)>);

/// Whether a callee takes arguments with these keywords, and perhaps more. Most calls are like many before them.
#[derive(Default)]
struct Fitting(FxHashMap<(Symbol, Keywords, bool), bool>);

type Keywords = SmallVec<[Option<Word>; 8]>;

fn word(fact: &Found) -> Option<Diagnostic> {
    let FactKind::BadArgument(bad) = &fact.kind else { return None };
    let callee = written(bad.callee);
    let (message, help) = match &bad.problem {
        ArgumentProblem::UnknownKeywords(names) => {
            let advice: Vec<_> = names.iter().filter_map(|name| keyword_advice(bad.callee, name)).collect();
            let is_ignored = |other| bad.callee.counterparts(other).any(|it| it.keyword(&names[0]) == Keyword::Ignored);
            let is_taken = |other| bad.callee.has_keyword_on(other, &names[0]);
            let history = api::history(bad.callee, is_taken)
                .and_then(|_| api::history(bad.callee, |other| is_taken(other) || is_ignored(other)))
                .filter(|_| names.len() == 1);
            let history = history.map(|history| format!(", which {history}")).unwrap_or_default();
            (
                format!("`{callee}` takes no `{}=`{history}", names.join("=` or `")),
                Some(advice.join("\n")).filter(|it| !it.is_empty()),
            )
        }
        ArgumentProblem::GivenTwice(name) => {
            (format!("`{callee}` is given `{name}` twice"), Some(signature(bad.callee, &callee)))
        }
        ArgumentProblem::Missing(name) => (format!("`{callee}` needs `{name}`"), Some(signature(bad.callee, &callee))),
        ArgumentProblem::TooMany { most } => {
            (format!("`{callee}` takes at most {most} by position"), Some(signature(bad.callee, &callee)))
        }
        ArgumentProblem::NameFirst => {
            ("`add_weight` takes the shape first, not the name".to_owned(), Some(BY_NAME.to_owned()))
        }
        ArgumentProblem::ShapeFirst => {
            ("`add_weight` takes the name first, not the shape".to_owned(), Some(BY_NAME.to_owned()))
        }
        ArgumentProblem::BareSize { parameter, size } => (
            format!("`{parameter}` must be a tuple, and this is a number"),
            Some(format!("it is the comma that makes a tuple: write `({size},)`")),
        ),
        ArgumentProblem::BareMetric => ("`metrics` must be a list".to_owned(), Some("put it in a list".to_owned())),
        ArgumentProblem::NoFloat { parameter, given } => (
            format!("`{parameter}` must be a float"),
            Some(String::from(match given {
                NoFloat::None => "leave it out: `None` stood for the default",
                NoFloat::Integer => "write it with a decimal point",
                NoFloat::Variable => "pass a function that gives the variable",
            })),
        ),
        ArgumentProblem::InputsForBatchSize => (
            "`get_initial_state` takes the size of the batch, and this is the batch".to_owned(),
            Some("pass `keras.ops.shape(inputs)[0]`".to_owned()),
        ),
        ArgumentProblem::OldReduction => (
            "`reduction` cannot be \"auto\"".to_owned(),
            Some("leave it out: the default, \"sum_over_batch_size\", is what \"auto\" stood for".to_owned()),
        ),
        ArgumentProblem::GraphValue { .. } => (
            "this initial value has no value yet: the layer is built while another's `call` is traced".to_owned(),
            Some("pass an array or a function, use `add_weight`, or build the layer in its owner's `build`".to_owned()),
        ),
    };
    let verb = if fact.is_proven { "refuses" } else { "may refuse" };
    let fix = fact.fix(|script| arguments::mend(script, fact.at.range, bad)).or_else(|| for_keras_3(fact, bad));
    Some(Diagnostic { help, fix, ..RULE.report(fact, message).consequence(format!("{verb} the call")) })
}

fn for_keras_3(fact: &Found, bad: &BadArgument) -> Option<Fix> {
    let script = fact.script().filter(|_| fact.is_fixable() && bad.callee.has_ops())?;
    let names = match &bad.problem {
        ArgumentProblem::UnknownKeywords(names) => names,
        ArgumentProblem::NoFloat { given: NoFloat::Variable, .. } => {
            return fact.wrapping("Read the variable at each step", "lambda: $");
        }
        ArgumentProblem::InputsForBatchSize => return fact.wrapping("Pass the size", "@keras.ops.shape@($)[0]"),
        ArgumentProblem::TooMany { most: 0 } if bad.callee.id() == "layers.Layer" => {
            let first = script.call_at(bad.call)?.arguments.args.iter().find(|it| script.text(*it) != "self")?;
            let names = ["trainable", "name", "dtype"];
            return fact.unsafe_fix(|script| layers::by_name(script, ruff_text_size::Ranged::range(first), &names));
        }
        _ => return None,
    };
    let name = names.first()?;
    let Some(call) = script.call_with_keyword(fact.at.range) else {
        // It has come through a `**`.
        let in_caller = |at: &Location| {
            fact.unsafe_fix_at(at, |it| Some(keywords::dropped(it, it.call_at(at.range)?, bad.callee, name)?.0))
        };
        return fact.calls.iter().rev().find_map(in_caller);
    };
    let (draft, is_exact) = keywords::dropped(script, call, bad.callee, name)?;
    if is_exact { fact.fix(|_| Some(draft)) } else { fact.unsafe_fix(|_| Some(draft)) }
}

const BY_NAME: &str = "write `add_weight(name=..., shape=...)`, which every version takes";

fn signature(callee: crate::keras::api::Symbol, name: &str) -> String {
    const SHOWN: usize = 6;
    let parameters = callee.parameters().into_iter().flatten();
    let mut names: Vec<_> = parameters.map(|parameter| parameter.name).filter(|name| *name != "kwargs").collect();
    if names.len() > SHOWN {
        names.splice(SHOWN.., ["..."]);
    }
    format!("on this version it is `{name}({})`", names.join(", "))
}

fn check_arguments<'a>(m: &Machine<'a>, Called { call }: Called<'a>) {
    let BoundCall { callee, args, .. } = call;
    // A metaclass gives it a signature other than its own.
    if callee.id() == "tf.Variable" {
        return check_initial_value(m, call);
    }
    let form = (callee, args.list.iter().map(|arg| arg.keyword).collect(), args.is_open());
    let fits = *m.library.desk.memory::<Fitting>().0.entry(form).or_insert_with(|| {
        args.keywords().all(|(name, _)| call.fate(&name) == Keyword::Taken) && position_problem(callee, args).is_none()
    });
    if fits {
        check_values(m, call);
    } else if !check_keywords(m, call) && !check_values(m, call) {
        check_positions(m, call);
    }
}

/// Keras 3 reads `input_shape` only when the layer becomes the first of a Sequential.
fn check_first_layer<'a>(m: &Machine<'a>, InputImplied { layer }: InputImplied<'a>) {
    let parameter = "input_shape";
    if let Some(arg) = layer
        .args
        .get()
        .named(parameter)
        .filter(|_| layer.class.reads_input_shape_late() && layer.class.package() == Package::Keras)
        && let Value::Int(size) = arg.value
    {
        let fact = bad_argument(layer.class, layer.made_at, ArgumentProblem::BareSize { parameter, size });
        m.refuse(layer.made_at.narrow(arg.range), "ValueError", Basis::Values, fact);
    }
}

/// Keras 3 does not leave its scratch graph to build a layer that is first used in another's `call`.
fn check_initial_value<'a>(m: &Machine<'a>, call: BoundCall<'a>) {
    let (context, mut memory) = (m.library.context, m.library.desk.memory::<BuiltInOwnCall>());
    let is_scratch = |trace: &&Trace<'a>| {
        trace.kind == TraceKind::Call && trace.flavor.builds_in_scratch_graph() && !trace.is_eager && !trace.in_function
    };
    let is_computed = |tensor: &Tensor<'a>| {
        matches!(tensor.kind, Kind::Constant | Kind::Unknown) && tensor.certainty == Certainty::Tensor
    };
    // Keras counts a layer as built once its owner has called `build` itself.
    let mut calls = m.frames.iter().filter_map(|frame| frame.call_site.call_form()?.name);
    if context.built_during.is_none() && calls.any(|name| name == "build") {
        memory.0.insert(call.at.key());
    }
    let mut scopes = std::iter::successors(context.scopes, |scope| scope.outer);
    let is_lifted =
        scopes.any(|scope| scope.manager.made().is_some_and(|made| made.call.callee.id() == "tf.init_scope"));
    if let Some(trace) = context.built_during.filter(is_scratch).filter(|_| !is_lifted && !context.is_assumed)
        && let Some(arg) = call.written("initial_value")
        && let Some(tensor) = arg.value.tensor().filter(|it| is_computed(it) && it.id > trace.id)
        && !memory.0.contains(&call.at.key())
    {
        let problem = ArgumentProblem::GraphValue { has_operands: tensor.parents().next().is_some() };
        m.refuse(call.at.narrow(arg.range), "ValueError", Basis::Values, bad_argument(call.callee, call.at, problem));
    }
}

/// Returns whether any keyword is refused.
fn check_keywords<'a>(m: &Machine<'a>, call: BoundCall<'a>) -> bool {
    let BoundCall { callee, args, at } = call;
    let mut spread = Vec::new();
    let mut is_any_refused = false;
    for (arg, name) in args.list.iter().filter_map(|arg| Some((arg, arg.keyword?.as_str()))) {
        if matches!(call.fate(name), Keyword::Taken | Keyword::Ignored) {
            continue;
        }
        let absence = m.absence_of_keyword(callee, name);
        is_any_refused = true;
        if arg.range.is_empty() {
            spread.extend((absence == Absence::Sure).then(|| name.to_owned()));
        } else {
            let fact = bad_argument(callee, at, ArgumentProblem::UnknownKeywords(vec![name.to_owned()]));
            m.refuse_absent(absence, at.keyword_of(arg.range), "", basis_of(callee, at), fact);
        }
    }
    if !spread.is_empty() {
        m.refuse(at, "", Basis::Values, bad_argument(callee, at, ArgumentProblem::UnknownKeywords(spread)));
    }
    is_any_refused
}

/// The values that some generation takes and another refuses. Returns whether there is one.
fn check_values<'a>(m: &Machine<'a>, call: BoundCall<'a>) -> bool {
    let BoundCall { callee, args, at } = call;
    let found = weight_order(callee, args).or_else(|| bare_size(callee, args)).or_else(|| bare_metric(callee, args));
    let found = found.or_else(|| old_reduction(callee, args)).or_else(|| no_float(call)).or_else(|| whole_batch(call));
    let Some((arg, problem)) = found else { return false };
    // A released suppression of this fault may be on any line of the call.
    let is_whole = callee.id() == "metrics.Metric.add_weight" && args.named("shape").is_some();
    let place = if is_whole { at } else { at.narrow(arg.range) };
    // With no `epsilon`, only a step fails.
    let is_late = matches!(problem, ArgumentProblem::NoFloat { given: NoFloat::None, .. });
    m.refuse(place, "", if is_late { Basis::Likelihood } else { Basis::Values }, bad_argument(callee, at, problem));
    true
}

fn check_positions<'a>(m: &Machine<'a>, call: BoundCall<'a>) {
    let BoundCall { callee, args, at } = call;
    let Some(problem) = position_problem(callee, args).filter(|_| !callee.adapts_keras_1_calls()) else { return };
    // What a function passes on from its own `*` or `**` may be more for another caller.
    if matches!(problem, ArgumentProblem::Missing(_)) && at.call_form().is_none_or(|call| call.has_spread) {
        return;
    }
    let absence = m.absence(callee, |other| callee.counterparts(other).any(|it| position_problem(it, args).is_none()));
    let basis = if args.list.iter().any(|arg| arg.range.is_empty()) { Basis::Values } else { basis_of(callee, at) };
    m.refuse_absent(absence, at, "TypeError", basis, bad_argument(callee, at, problem));
}

/// A callee that is not named at the call may be one of several, chosen by a condition that was not followed.
fn basis_of(callee: Symbol, call: Place<'_>) -> Basis {
    let (owner, name) = callee.id().rsplit_once('.').unwrap_or(("", callee.id()));
    let is_method =
        owner.rsplit('.').next().is_some_and(|class| class.len() > 1 && class.starts_with(char::is_uppercase));
    let is_named = call.call_form().is_some_and(|call| call.name.is_some_and(|spelling| spelling == name));
    if is_named && (!is_method || owner == "Model") { Basis::Kinds } else { Basis::Values }
}

fn bad_argument(callee: Symbol, call: Place<'_>, problem: ArgumentProblem) -> FactKind {
    FactKind::BadArgument(BadArgument { callee, call: call.range, problem })
}

fn position_problem(callee: Symbol, args: Args<'_>) -> Option<ArgumentProblem> {
    let given = args.positional().len();
    let is_positional = |parameter: &Parameter| parameter.kind == ParameterKind::Positional;
    let mut most = Some(0);
    for (position, parameter) in callee.parameters()?.enumerate() {
        let is_placed = is_positional(&parameter) && position < given;
        let is_named = (is_placed || parameter.default.is_none()) && args.keyword(parameter.name).is_some();
        match parameter.kind {
            ParameterKind::Rest => most = None,
            ParameterKind::RestKeywords => {}
            _ if is_placed && is_named => return Some(ArgumentProblem::GivenTwice(parameter.name)),
            _ if !is_placed && !is_named && parameter.default.is_none() && !args.is_open() => {
                return Some(ArgumentProblem::Missing(parameter.name));
            }
            _ => most = most.map(|most| most + usize::from(is_positional(&parameter))),
        }
    }
    most.filter(|most| given > *most).map(|most| ArgumentProblem::TooMany { most })
}

type Misfit<'a> = Option<(&'a Arg<'a, Keras>, ArgumentProblem)>;

fn is_text(value: Value<'_>) -> bool {
    matches!(value, Value::Str(_) | Value::Text(_))
}

fn weight_order<'a>(callee: Symbol, args: Args<'a>) -> Misfit<'a> {
    let first = args.positional().first().filter(|_| {
        matches!(callee.id(), "layers.Layer.add_weight" | "metrics.Metric.add_weight")
            || callee.id() == "layers.Layer.add_variable" && callee.has_ops()
    })?;
    let is_name_first = callee.parameters()?.next()?.name == "name";
    let is_reordered = callee.adapts_keras_1_calls() && args.option("name").is_some();
    match first.value {
        name if is_text(name) && !is_name_first => Some((first, ArgumentProblem::NameFirst)),
        Value::Tuple([_, ..]) if is_name_first && !is_reordered => Some((first, ArgumentProblem::ShapeFirst)),
        _ => None,
    }
}

fn bare_size<'a>(callee: Symbol, args: Args<'a>) -> Misfit<'a> {
    let is_late = callee.reads_input_shape_late();
    let parameter = match callee.id() {
        "Input" if callee.input_needs_tuple() => "shape",
        "layers.InputLayer" if is_late => "shape",
        "layers.Reshape" => "target_shape",
        // The InputLayer of `tf.keras` takes a number.
        id if id.starts_with("layers.") && id != "layers.InputLayer" && !is_late => "input_shape",
        _ => return None,
    };
    let arg = callee.bind(parameter, args)?;
    let Value::Int(size) = arg.value else { return None };
    Some((arg, ArgumentProblem::BareSize { parameter, size }))
}

fn old_reduction<'a>(callee: Symbol, args: Args<'a>) -> Misfit<'a> {
    let is_refused =
        callee.kind() == SymbolKind::Class && !callee.has_auto_reduction() && callee.inherits("losses.Loss");
    let arg = is_refused.then(|| callee.bind("reduction", args))??;
    (arg.value.str() == Some("auto")).then_some((arg, ArgumentProblem::OldReduction))
}

fn whole_batch(call: BoundCall<'_>) -> Misfit<'_> {
    let arg =
        (call.callee.name() == "get_initial_state" && call.callee.has_ops()).then(|| call.written("batch_size"))??;
    let is_batch =
        |it: &Tensor<'_>| matches!(it.source, Source::Layer(_)) || it.sure_sizes().is_some_and(|all| all.len() > 1);
    (arg.value.tensor().is_some_and(is_batch)
        || arg.value.array().and_then(Array::sizes).is_some_and(|all| all.len() > 1))
    .then_some((arg, ArgumentProblem::InputsForBatchSize))
}

fn no_float(call: BoundCall<'_>) -> Misfit<'_> {
    let class = call.callee;
    let is_optimizer = class.has_ops() && class.kind() == SymbolKind::Class && class.inherits("optimizers.Optimizer");
    ["learning_rate", "momentum", "epsilon"].into_iter().filter(|_| is_optimizer).find_map(|parameter| {
        let arg = call.written(parameter)?;
        let given = match (parameter, arg.value) {
            ("learning_rate", Value::Int(_)) => NoFloat::Integer,
            ("learning_rate", rate)
                if rate.tensor().is_some_and(|it| matches!(it.making, Making::TfVariable { .. })) =>
            {
                NoFloat::Variable
            }
            ("momentum", Value::Int(_)) if class.name() == "SGD" => NoFloat::Integer,
            ("epsilon", Value::None) => NoFloat::None,
            _ => return None,
        };
        Some((arg, ArgumentProblem::NoFloat { parameter, given }))
    })
}

fn bare_metric<'a>(callee: Symbol, args: Args<'a>) -> Misfit<'a> {
    let is_refused =
        callee.id() == "Model.compile" && !callee.takes_bare_metric() && callee.package() == Package::Keras;
    let is_one = |metric: Value<'a>| match metric {
        Value::Str(name) => !name.is_empty(),
        _ => callee.has_ops() && (matches!(metric, Value::Function(_)) || metric.made().is_some()),
    };
    let arg = args.named("metrics").filter(|arg| is_refused && is_one(arg.value))?;
    Some((arg, ArgumentProblem::BareMetric))
}
