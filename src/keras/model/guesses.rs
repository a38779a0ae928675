//! In a migration, takes an unknown object for Keras's where it is used as only those are. That proves nothing.

use crate::interpret::{Doubt, Place};
use crate::keras::api;
use crate::keras::catalog::Names;
use crate::keras::values::{Args, BoundCall, Layer, Machine, Value};
use crate::source::Word;

const OF_MODELS: Names = Names::of(
    "_make_predict_function evaluate_generator fit_generator get_input_at get_input_shape_at get_output_at \
     get_output_shape_at load_weights metrics_names predict_classes predict_generator reset_states save_weights \
     weighted_metrics",
);
const OF_OPTIMIZERS: Names = Names::of("_decayed_lr get_scaled_loss get_unscaled_gradients");
/// Other libraries have these methods too, but not with these keywords.
const SHARED: Names = Names::of("evaluate fit predict save");
const OLD_KEYWORDS: Names = Names::of("max_queue_size save_format use_multiprocessing workers");

/// The starts of the names of other packages that make layers or models.
const ON_KERAS: Names = Names::of("classification_models efficientnet tensorflow_ tf2 transformers");

/// Whether a package is Keras, or by its name is built on it.
pub fn is_on_keras(package: &str) -> bool {
    package.contains("keras") || ON_KERAS.begin(package)
}

impl<'a> Machine<'a> {
    pub(super) fn guessed_model(&mut self, at: Place<'a>) -> Option<Value<'a>> {
        Some(self.unknown_model(api::root(self.library.installed(), "keras")?, at)?.value())
    }

    fn perhaps(&self, value: Value<'a>) -> Value<'a> {
        Value::Either(self.heap.slice(&[value, Value::LOST]), Doubt::Environment)
    }

    pub fn guess_attribute(&mut self, name: Word, at: Place<'a>) -> Option<Value<'a>> {
        self.library.version.is_migration.then_some(())?;
        let owner = match name.as_str() {
            "optimizer" => return self.guessed_optimizer(at).map(|optimizer| self.perhaps(optimizer)),
            _ if OF_OPTIMIZERS.has(&name) => self.guessed_optimizer(at)?,
            _ => OF_MODELS.has(&name).then(|| self.guessed_model(at))??,
        };
        let member = self.doubting(Doubt::Environment, |m| m.attribute(owner, name, at));
        (!member.is_unknown()).then(|| self.perhaps(member))
    }

    fn guessed_optimizer(&self, at: Place<'a>) -> Option<Value<'a>> {
        let class = api::by_id(self.library.installed(), "optimizers.LossScaleOptimizer")?;
        self.library.has_imported_keras.then(|| self.make(BoundCall::new(class, Args::UNKNOWN, at)))
    }

    /// Any one of a model's layers is likelier a plain layer than a model.
    pub fn guess_of_stand_in(&mut self, layer: &'a Layer<'a>, name: Word, at: Place<'a>) {
        if self.library.version.is_migration
            && matches!(name.as_str(), "input_shape" | "output_shape")
            && self.is_stand_in(layer)
            && let Some(class) = api::by_id(self.library.installed(), "layers.Layer")
        {
            self.doubting(Doubt::Environment, |m| m.missing_member(class, None, name, at));
        }
    }

    /// A package that is built on Keras may itself need a newer release, and its code is not read.
    pub fn note_package(&mut self, package: &str) {
        if self.library.version.is_migration && is_on_keras(package) && package != "keras" {
            self.library.record.survey.packages.insert(package.to_owned());
        }
    }

    pub fn guess_call(&mut self, name: Word, args: Args<'a>, at: Place<'a>) {
        let is_old = || match name.as_str() {
            "compile" => args.first().made().is_some() || args.keyword("loss").is_some(),
            _ => SHARED.has(&name) && args.keywords().any(|(keyword, _)| OLD_KEYWORDS.has(&keyword)),
        };
        if self.library.version.is_migration
            && is_old()
            && let Some(model) = self.guessed_model(at)
        {
            self.doubting(Doubt::Environment, |m| m.call_method(model, &name, args, at));
        }
    }
}
