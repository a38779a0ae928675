//! The usual meanings of the names that a snippet never binds.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::interpret::Place;
use crate::keras::api::{self, Symbol, SymbolKind};
use crate::keras::catalog::Names;
use crate::keras::values::{Args, Machine, Value};
use crate::source::Word;
use crate::version::{Behaviours, Editions, Installed};

/// Where bare names, such as `Dense`, are looked for.
const MODULES: Names = Names::of("layers models optimizers callbacks applications");
const MORE_MODULES: Names = Names::of("ops regularizers initializers activations losses");
const DATA_SETS: Names = Names::of("cifar10 cifar100 fashion_mnist mnist");
/// The rest of the names that may lead to the library.
const OTHERS: Names = Names::of("ImageDataGenerator K hub keras model sess tensorflow tf to_categorical");

/// The bare names that a snippet takes from scikit-learn.
const SCIKIT_LEARN: &[(&str, Names)] = &[
    ("sklearn.metrics", Names::of("accuracy_score classification_report confusion_matrix")),
    ("sklearn.model_selection", Names::of("KFold StratifiedKFold train_test_split")),
    ("sklearn.preprocessing", Names::of("MinMaxScaler StandardScaler")),
];

/// No package can have this name.
const UNBOUND_MODEL: &str = "<model>";

fn modules(keras: Symbol) -> impl Iterator<Item = Symbol> {
    MODULES.iter().filter_map(move |module| keras.member(module).found())
}

fn bare_member(module: Symbol, name: &str) -> Option<Symbol> {
    module.member(name).found().filter(|it| it.kind() != SymbolKind::Module && !it.id().starts_with("K."))
}

/// Whether a name that is never bound stands for something of the library, on any version.
pub fn is_conventional(name: &str) -> bool {
    static ALL: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let mut all: FxHashSet<_> =
            [MODULES, MORE_MODULES, DATA_SETS, OTHERS].iter().flat_map(|it| it.iter()).collect();
        for module in Editions::ALL.iter().filter_map(|edition| api::root(edition, "keras")).flat_map(modules) {
            for name in module.members() {
                if !all.contains(name) && bare_member(module, name).is_some() {
                    all.insert(name);
                }
            }
        }
        all
    });
    ALL.contains(name)
}

fn conventional_symbol(installed: Installed, name: &str) -> Option<Symbol> {
    let keras = api::root(installed, "keras")?;
    match name {
        "tf" | "tensorflow" => api::root(installed, "tensorflow"),
        "keras" => Some(keras),
        // Keras 3 keeps the backend's functions only under `tf.keras`.
        "K" => api::resolve(installed, "tensorflow.keras.backend")
            .filter(|_| installed.keeps_backend_in_tf_keras())
            .or(keras.member("backend").found()),
        "to_categorical" => api::by_id(installed, "utils.to_categorical"),
        "ImageDataGenerator" => api::by_id(installed, "preprocessing.image.ImageDataGenerator"),
        _ if DATA_SETS.has(name) => keras.member("datasets").found()?.member(name).found(),
        _ if MODULES.has(name) || MORE_MODULES.has(name) => keras.member(name).found(),
        _ => modules(keras).find_map(|module| bare_member(module, name)),
    }
}

impl<'a> Machine<'a> {
    /// What a name means in a snippet that never binds it.
    pub fn conventional(&mut self, name: Word, at: Place<'a>) -> Option<Value<'a>> {
        let installed = self.library.installed();
        api::root(installed, "keras")?;
        Some(match name.as_str() {
            "np" | "numpy" => Value::External("numpy"),
            "pd" => Value::External("pandas"),
            "hub" => Value::External("tensorflow_hub"),
            name if let Some(module) = SCIKIT_LEARN.iter().find(|(_, names)| names.has(name)).map(|row| row.0) => {
                Value::External(self.concatenated(&[module, ".", name]))
            }
            name @ ("cv2" | "math" | "os") => Value::External(name),
            "model" => Value::External(UNBOUND_MODEL),
            "sess" => self.session(installed, at)?,
            name => {
                let symbol = conventional_symbol(installed, name)?;
                self.library.wiring.has_guessed_package |= symbol.package() == api::Package::Keras;
                self.symbol_value(symbol)
            }
        })
    }

    /// A snippet's `model` may be of any library, unless it is called as only a Keras model is.
    pub fn call_unbound_model(&mut self, path: &str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let method = path.strip_prefix(UNBOUND_MODEL)?.strip_prefix('.')?;
        let is_named = |names: Names| args.keywords().any(|(name, _)| names.has(&name));
        let is_of_keras = match method {
            "compile" => is_named(Names::of("loss metrics optimizer")),
            "fit" => is_named(Names::of("nb_epoch steps_per_epoch validation_data validation_split")),
            _ => Names::of("evaluate_generator fit_generator predict_classes predict_generator").has(method),
        };
        let model = is_of_keras.then(|| self.guessed_model(at))??;
        self.library.wiring.has_guessed_package = true;
        Some(self.call_method(model, method, args, at))
    }
}
