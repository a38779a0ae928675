//! Works out the keys that a run logs, and follows what is read from them.

use std::cell::Cell;

use heck::ToSnakeCase;

use crate::interpret::Place;
use crate::keras::catalog::{Names, metric_row};
use crate::keras::facts::{LogRead, ReportMisused};
use crate::keras::values::{Args, Better, BoundCall, Layer, Logs, Machine, Object, Report, Score, Value};
use crate::source::Word;
use crate::version::Behaviours;

/// A model with one of these of its own may log anything.
const LOGGING_METHODS: &[&str] =
    &["compile", "compute_loss", "compute_metrics", "get_metrics_result", "metrics", "test_step", "train_step"];
const RATE_CALLBACKS: Names = Names::of("LearningRateScheduler ReduceLROnPlateau TensorBoard");
/// Standalone Keras logs these under their functions' names.
const SHORT_NAMES: &[(&str, &str)] = &[
    ("accuracy", "acc"),
    ("mae", "mean_absolute_error"),
    ("mape", "mean_absolute_percentage_error"),
    ("mse", "mean_squared_error"),
];
const READ_ONLY_METHODS: Names = Names::of("copy get items keys values");

fn score(name: &str, is_automatic: bool, better: Better) -> Score<'_> {
    Score { name, is_automatic, better }
}

impl<'a> Machine<'a> {
    pub fn report(&self, report: Report<'a>) -> Value<'a> {
        Value::Native(Object::Report(self.heap.alloc(report)))
    }

    /// The names under which a metric may be logged.
    fn scores_of(&self, model: &Layer<'a>, metric: Value<'a>) -> Option<Vec<Score<'a>>> {
        let of_class = |class: &str| self.concatenated(&[&class.to_snake_case().replace("io_u", "iou")]);
        let name = match metric {
            Value::Str(name) if model.flavor.logs_short_accuracy() => {
                let renamed = SHORT_NAMES.iter().find(|(short, _)| *short == name).map(|(_, logged)| *logged);
                renamed.or(Some(name).filter(|_| name == "acc" || name.contains('_')))?
            }
            // Only the newest Keras 3 is known to keep the name of a class as it was given.
            Value::Str(name) if name.starts_with(char::is_uppercase) => {
                let is_kept = model.flavor.has_ops() && self.library.version.is_founding();
                let of_class = (!is_kept).then(|| self.default_name(model, name).unwrap_or(of_class(name)));
                let better = metric_row(name).0;
                return Some(
                    of_class
                        .map(|it| score(it, true, better))
                        .into_iter()
                        .chain([score(name, false, better)])
                        .collect(),
                );
            }
            Value::Str(name) => Some(name).filter(|_| self.library.custom_objects.entry(name).is_none())?,
            Value::Function(own) if own.def.decorators.is_empty() && !own.name.get().starts_with('<') => {
                return Some(vec![score(own.name.get().as_str(), true, Better::Undeclared)]);
            }
            Value::Native(Object::Api(function)) => {
                let name = Some(function.name()).filter(|name| name.contains('_'))?;
                return Some(vec![score(name, false, Better::Unknown)]);
            }
            Value::Native(_) => {
                let call = metric.construction().filter(|call| call.callee.id().starts_with("metrics."))?;
                let (class, is_renamed) = (call.callee.name(), self.library.object_attributes.contains(&"name".into()));
                let better = metric_row(class).0;
                return Some(vec![match call.get("name") {
                    _ if is_renamed || class == "MeanMetricWrapper" => return None,
                    Some(name) => score(name.str()?, false, better),
                    None => score(self.default_name(model, class).unwrap_or(of_class(class)), true, better),
                }]);
            }
            _ => return None,
        };
        Some(vec![score(name, false, metric_row(name).0)])
    }

    /// The name that a metric's class gives in its signature, or else the one that Keras makes of the class's.
    fn default_name(&self, model: &Layer<'a>, class: &str) -> Option<&'a str> {
        let class = model.class.keras()?.member("metrics").found()?.member(class).found()?;
        let default = class.parameters()?.find(|parameter| parameter.name == "name")?.default?;
        let written = default.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
        written.or(class.name().ends_with("IoU").then(|| self.concatenated(&[&class.name().to_snake_case()])))
    }

    /// `None` if nothing is known of them.
    pub fn logs_of(&mut self, model: &'a Layer<'a>, run: BoundCall<'a>) -> Option<&'a Logs<'a>> {
        let is_plain = model.compiled().is_some() && !model.has_escaped.get() && !model.overrides_any(LOGGING_METHODS);
        if self.library.version.is_migration && !is_plain {
            return Some(self.guessed_logs(run));
        }
        let compiled = model.compiled().filter(|_| !model.has_escaped.get() && !model.has_unknown_base())?.call;
        let is_known =
            !model.flavor.is_graph_mode() || model.flavor.logs_short_accuracy() && model.flavor.adapts_keras_1_calls();
        (is_known && !model.overrides_any(LOGGING_METHODS)).then_some(())?;
        let (mut metrics, mut is_open) = (Vec::new(), self.library.training.has_own_metrics);
        for given in ["metrics", "weighted_metrics"].into_iter().filter_map(|name| compiled.get(name)) {
            is_open |= !given.leaves(&mut |leaf| metrics.extend(Some(leaf).filter(|leaf| !leaf.is_none())));
        }
        let mut scores = vec![score("loss", false, Better::Lower)];
        for metric in metrics {
            self.scores_of(model, metric).map_or_else(|| is_open = true, |own| scores.extend(own));
        }
        let mut has_rate = false;
        is_open |= !run.get("callbacks").unwrap_or(Value::Tuple(&[])).leaves(&mut |callback| match callback.made() {
            Some(made) => has_rate |= RATE_CALLBACKS.has(made.call.callee.name()),
            None => is_open = true,
        });
        let is_on = |name| run.get(name).is_some_and(|given| given.flag() != Some(false));
        let is_one = |outputs: Value<'a>| outputs.tensor().is_some_and(|it| it.is_one());
        Some(self.heap.alloc(Logs {
            scores: self.heap.slice(&scores),
            may_name_outputs:
                !model.graph().map_or(
                    model.is_sequential() || self.library.training.have_one_output.contains(&model.id),
                    |graph| is_one(graph.outputs),
                ) || ["loss", "metrics"].iter().any(|name| compiled.get(name).is_some_and(|it| it.entries().is_some())),
            may_validate: is_on("validation_data") || is_on("validation_split"),
            rate: has_rate.then_some(if model.flavor.logs_rate_in_full() { "learning_rate" } else { "lr" }),
            is_open: Cell::new(is_open),
            compiled_at: compiled.at,
        }))
    }

    /// Any keys, among which is that of the rate.
    fn guessed_logs(&self, run: BoundCall<'a>) -> &'a Logs<'a> {
        let (rate, is_open) = (Some("learning_rate"), Cell::new(true));
        self.heap.alloc(Logs {
            scores: &[],
            may_name_outputs: true,
            may_validate: true,
            rate,
            is_open,
            compiled_at: run.at,
        })
    }

    /// What `evaluate` returns: the loss, and then the metrics if there are any.
    pub fn scores(&mut self, model: &'a Layer<'a>, call: BoundCall<'a>) -> Option<Value<'a>> {
        let logs = self.logs_of(model, call).filter(|logs| !logs.is_open.get() && !logs.may_name_outputs)?;
        let compiled = model.compiled()?.call;
        let is_plain = call.flag("return_dict", false) == Some(false) && compiled.get("weighted_metrics").is_none();
        let metrics = compiled.get("metrics").map_or(Some(&[][..]), Value::sequence).filter(|_| is_plain)?;
        match metrics.len() {
            0 => Some(self.report(Report::Loss { compiled_at: logs.compiled_at })),
            _ if metrics.iter().any(|metric| metric.items().is_some()) => None,
            count => {
                self.library.training.scores_made_at.insert(call.at.key(), logs.compiled_at);
                Some(self.heap.list(vec![Value::LOST; count + 1], call.at))
            }
        }
    }

    pub fn report_attribute(&mut self, report: &'a Report<'a>, name: Word) -> Value<'a> {
        match report {
            Report::History(logs) if name == "history" => self.report(Report::Logs { logs, is_history: true }),
            Report::Logs { .. } if name == "get" => Object::Report(report).method(&self.heap, name),
            Report::Logs { logs, .. } if !READ_ONLY_METHODS.has(&name) => {
                logs.is_open.set(true);
                Value::LOST
            }
            _ => Value::LOST,
        }
    }

    pub fn report_item(&mut self, report: &'a Report<'a>, index: Value<'a>, at: Place<'a>) -> Value<'a> {
        match (report, index.str()) {
            (Report::Logs { logs, .. }, Some(key)) => _ = self.tell(LogRead { logs, key, at }),
            (Report::Logs { .. }, None) => {}
            _ => _ = self.tell(ReportMisused { report, by: "indexed", at }),
        }
        self.may_raise();
        Value::LOST
    }

    /// `logs.get(key)`.
    pub fn logged_or_default(&mut self, report: &'a Report<'a>, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        match (report, args.first().str()) {
            (Report::Logs { logs, .. }, Some(key)) if args.list.len() == 1 && logs.lacks(key) => {
                self.report(Report::Unlogged { logs, key, at })
            }
            _ => Value::LOST,
        }
    }

    /// Arithmetic, or a comparison of order. `None` if no operand is a report.
    pub fn compute_with_report(&mut self, operands: [Value<'a>; 2], at: Place<'a>) -> Option<Value<'a>> {
        let Some(Object::Report(report)) =
            operands.iter().find_map(|it| it.object().filter(|it| matches!(it, Object::Report(_))))
        else {
            return None;
        };
        if matches!(report, Report::Unlogged { .. })
            && operands.iter().all(|it| !matches!(it, Value::Str(_) | Value::Text(_)))
        {
            self.tell(ReportMisused { report, by: "computed with", at });
        }
        Some(Value::LOST)
    }
}
