//! Saving, loading and exporting models.

mod configs;
mod custom_objects;
mod elsewhere;
mod exports;
mod files;
mod lambdas;

pub use configs::*;
pub use files::UNCALLED_SEQUENTIAL;
pub use lambdas::*;

use crate::interpret::{Heap, Place};
use crate::keras::catalog::Names;
use crate::keras::facts::Cloned;
use crate::keras::values::{Args, BoundCall, Keras, Layer, Machine, Made, Slot, Value};
use crate::version::Behaviours;

/// By the starts of their dotted names.
const CHANGE_FILES: Names = Names::of(
    "contextlib.chdir h5py.File os.chdir os.link os.rename os.replace os.symlink os.system shutil.copy shutil.move \
    shutil.unpack_archive subprocess. zipfile.",
);

pub struct Saving<'a> {
    /// What has been written so far: a dict from paths to the tuples that `files` makes.
    files: &'a Slot<'a>,
    /// The classes and functions that were given to `register_keras_serializable`.
    registered: Vec<Value<'a>>,
    /// The `custom_object_scope`s that may have been entered in some other way than by a `with` block around the code.
    loose_scopes: Vec<&'a Made<'a>>,
    /// In a migration, the calls of `load_model` whose files have not been written yet.
    early_loads: Vec<BoundCall<'a>>,
    allows_lambdas: bool,
    /// Whether it has copied or renamed files, or changed its folder.
    has_moved_files: bool,
    /// Loaded models that will fail when they run, by their ids.
    doomed: Vec<(u32, LostGlobal<'a>)>,
}

impl<'a> Saving<'a> {
    pub fn new(heap: &Heap<'a, Keras>) -> Self {
        let files = heap.alloc(heap.timeless_slot(Value::Entries(&[], false)));
        let (registered, loose_scopes, early_loads, doomed) = Default::default();
        Self { files, registered, loose_scopes, early_loads, allows_lambdas: false, has_moved_files: false, doomed }
    }
}

/// The short name of a function of TensorFlow 1 that describes the inputs and outputs of a SavedModel.
pub fn exporter(id: &str) -> Option<&str> {
    let name = id.strip_prefix("tf.saved_model.")?;
    matches!(name, "simple_save" | "predict_signature_def" | "build_signature_def" | "build_tensor_info")
        .then_some(name)
}

impl<'a> Machine<'a> {
    pub fn saving_function(&mut self, call: BoundCall<'a>) -> Option<Value<'a>> {
        let BoundCall { callee: function, at, .. } = call;
        match function.id() {
            "models.load_model" | "models.model_from_json" => {
                let loaded = self.unknown_model(function, at)?;
                let offers: Vec<_> = self.offers(call).collect();
                offers.into_iter().for_each(|classes| self.note_own_classes(classes));
                self.load(call, loaded);
                if function.id() == "models.model_from_json" || call.flag("compile", true) == Some(false) {
                    loaded.compiled.initialise(Value::None);
                }
                return Some(loaded.value());
            }
            "models.clone_model" => {
                if let Some(model) = call.get("model")?.layer().filter(|_| call.get("clone_function").is_none()) {
                    let (layers, compiled) =
                        (self.all_layers(model), model.compiled().filter(|_| function.clones_compiled()));
                    let _ = layers.iter().any(|layer| self.check_config(layer.value(), ConfigStage::Clone, at))
                        || self.tell(Cloned { parts: &self.own_parts(&layers, compiled), call });
                }
                return self.unknown_model(function, at).map(Layer::value);
            }
            "models.save_model" => self.save(call.get("model")?.layer()?, call),
            "saving.save_weights" => self.save_weights(call.get("model")?.layer()?, call),
            "tf.saved_model.save" => self.export(call.get("obj")?, call.get("export_dir")?, call),
            id if exporter(id).is_some() => {
                self.operands(call.args.values()).tensors.iter().for_each(|tensor| tensor.escape());
                return Some(self.make(call));
            }
            "utils.register_keras_serializable" => return Some(self.make(call)),
            _ if function.name() == "enable_unsafe_deserialization" => self.library.saving.allows_lambdas = true,
            _ => return None,
        }
        self.may_raise();
        Some(Value::None)
    }

    /// A function from outside is called. It may change what a path leads to.
    pub fn note_file_operation(&mut self, function: &str) {
        if CHANGE_FILES.begin(function) {
            self.library.saving.has_moved_files |= !function.starts_with("subprocess.") && function != "os.system";
            self.forget_files(Value::LOST);
        }
    }

    pub fn saving_method(
        &mut self,
        made: &'a Made<'a>,
        name: &str,
        args: Args<'a>,
        _at: Place<'a>,
    ) -> Option<Value<'a>> {
        let registered =
            args.at(0).filter(|_| made.call.callee.id() == "utils.register_keras_serializable" && name == "__call__");
        self.library.saving.registered.extend(registered);
        registered.inspect(|class| self.note_own_classes(*class));
        registered
    }

    pub fn layer_saving_method(
        &mut self,
        layer: &'a Layer<'a>,
        name: &str,
        args: Args<'a>,
        at: Place<'a>,
    ) -> Option<Value<'a>> {
        let call = BoundCall::of_method(layer.class, name, args, at)?;
        match name {
            "get_config" => return self.inherited_config(layer),
            _ if !layer.is_model() => return None,
            "to_json" => return Some(self.describe_as_json(layer, call)),
            "save" => self.save(layer, call),
            "save_weights" => self.save_weights(layer, call),
            "load_weights" => self.load_weights(call),
            "export" if call.get("format").is_none() => self.export(layer.value(), call.get("filepath")?, call),
            _ => return None,
        }
        self.may_raise();
        Some(Value::LOST)
    }

    /// `fit`, `predict` and the like.
    pub fn check_saving_in_run(&mut self, model: &'a Layer<'a>, fit: BoundCall<'a>) {
        self.check_loaded_runs(model);
        if fit.callee.name().starts_with("fit") {
            self.run_checkpoints(model, fit);
        }
    }
}
