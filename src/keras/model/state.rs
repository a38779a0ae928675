//! What the Keras side keeps while a file runs.

use std::cell::Cell;
use std::sync::Arc;

use ruff_text_size::TextRange;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{BareSites, FirstUses, NumberState, Patches, RawSites, Record, Saving, ShapeState, Training, Wiring};
use crate::interpret::{Class, Heap, Place};
use crate::keras::api::Symbol;
use crate::keras::facts::Watchers;
use crate::keras::model::Desk;
use crate::keras::values::{Keras, Layer, LayerClass, Node, Slot, Trace, Value};
use crate::source::{Word, WordSet};
use crate::version::{Installed, KerasVersion};

pub struct State<'a> {
    pub version: Arc<KerasVersion>,
    /// That fixes the backend.
    pub has_imported_keras: bool,
    pub record: Record,
    pub watchers: &'static Watchers,
    pub desk: Desk<'a>,
    pub reuses_results: bool,
    pub context: Context<'a>,
    last_id: u32,
    /// The last id before the current entry point began, or 0 at the top level.
    pub entry_start: u32,
    /// The last id before a wired model may have run eagerly. What its layers stored when they were traced is gone.
    pub last_eager_run: u32,
    pub layers_made: u64,
    /// Whether any layer has run code of the user's, and whether that code reads variables from around it.
    pub has_user_layers: bool,
    pub has_captures: bool,
    /// Whether any layer was made with `dynamic=True`, which makes the models that hold it run eagerly.
    pub has_dynamic_layer: bool,
    /// The user's classes that were made into layers, registered or given to a loader, by their places.
    pub own_classes: FxHashMap<(usize, TextRange), &'a Class<'a, Keras>>,
    /// Whether a fault may depend on `training`, so that each run must trace the layers again.
    pub depends_on_mode: Cell<bool>,

    /// The loose variables that were stored on a layer, which then owns them.
    pub stored_variables: FxHashSet<u32>,
    pub layer_classes: FxHashMap<Symbol, LayerClass>,
    /// The calls of `tf.py_function`, which may pass gradients on after all.
    pub eager_py_funcs: FxHashSet<(usize, TextRange)>,

    pub raw_sites: RawSites,
    pub bare_sites: BareSites,
    pub shapes: ShapeState,
    pub numbers: NumberState<'a>,
    pub patches: Patches<'a>,
    /// The attributes that it has set on any object of the library but layers and tensors.
    pub object_attributes: WordSet,
    /// The way by which each module was last reached, and the dotted path that makes.
    pub module_paths: FxHashMap<Symbol, (Word, Word, Word)>,
    /// Whether it imports a package that may have registered custom objects, or the means to register them.
    pub may_have_registered: bool,
    pub imports_theano: bool,
    /// The expressions that have read an optimizer's learning rate.
    pub rate_reads: FxHashSet<(usize, TextRange)>,
    /// Of the model whose missing member is being reported.
    pub units_in_question: Option<i64>,
    /// The attributes that it has set on any tensor.
    pub tensor_attributes: Vec<Word>,
    /// The `name=` of each `Input` that has one, by the tensor's id.
    pub input_names: FxHashMap<u32, Value<'a>>,
    pub first_uses: FirstUses<'a>,
    pub wiring: Wiring<'a>,
    pub saving: Saving<'a>,
    pub training: Training<'a>,
    /// The last id before the current entry point began.
    pub own_start: u32,
    /// The models that the current entry point has wired.
    pub models: Vec<&'a Layer<'a>>,
    /// Layer calls whose result the code let go of, with the place that overwrote it.
    pub dropped: Vec<(&'a Node<'a>, Option<Place<'a>>)>,

    // The library's global switches. They are slots, so that branches may disagree on them.
    pub eager_disabled: &'a Slot<'a>,
    pub functions_run_eagerly: &'a Slot<'a>,
    pub tensors_act_as_arrays: &'a Slot<'a>,
    pub data_format: &'a Slot<'a>,
    pub floatx: &'a Slot<'a>,
    /// What `get_custom_objects()` gives: a dict.
    pub custom_objects: Value<'a>,
}

/// The part of the state that depends on who is calling.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// The code that the library is running now, such as a layer's `call`.
    pub trace: Option<&'a Trace<'a>>,
    /// The traced code that led to the layer's `build` that is running now.
    pub built_during: Option<&'a Trace<'a>>,
    /// Whether it is only assumed that this code is ever traced.
    pub is_assumed: bool,
    /// Whether a `tf.Graph` was made the default one, so that eager execution is off.
    pub in_graph: bool,
    pub in_py_func: bool,
    /// The `training` that Keras hands on to the layers that are called now.
    pub training: Option<bool>,
    /// Whether this code was handed a `training` or a `mask` that is not known.
    pub has_open_mode: bool,
    /// The `with` blocks of library objects that are open, innermost first.
    pub scopes: Option<&'a Scope<'a>>,
}

pub struct Scope<'a> {
    pub manager: Value<'a>,
    pub outer: Option<&'a Scope<'a>>,
}

impl<'a> State<'a> {
    pub fn new(heap: &Heap<'a, Keras>, version: Arc<KerasVersion>, watchers: &'static Watchers) -> Self {
        let switch = |value| heap.alloc(heap.timeless_slot(value));
        let data_format = if version.is_channels_first { "channels_first" } else { "channels_last" };
        Self {
            version,
            has_imported_keras: false,
            record: Record::default(),
            watchers,
            desk: Desk::default(),
            reuses_results: true,
            context: Context::default(),
            last_id: 0,
            entry_start: 0,
            last_eager_run: 0,
            layers_made: 0,
            has_user_layers: false,
            has_captures: false,
            has_dynamic_layer: false,
            own_classes: FxHashMap::default(),
            depends_on_mode: Cell::new(false),

            stored_variables: FxHashSet::default(),
            layer_classes: FxHashMap::default(),
            eager_py_funcs: FxHashSet::default(),

            raw_sites: RawSites::default(),
            bare_sites: Default::default(),
            shapes: ShapeState::default(),
            numbers: NumberState::default(),
            patches: Patches::default(),
            object_attributes: WordSet::default(),
            module_paths: FxHashMap::default(),
            may_have_registered: false,
            imports_theano: false,
            rate_reads: FxHashSet::default(),
            units_in_question: None,
            tensor_attributes: Vec::new(),
            input_names: FxHashMap::default(),
            first_uses: FirstUses::default(),
            wiring: Wiring::default(),
            saving: Saving::new(heap),
            training: Training::new(heap),
            own_start: 0,
            models: Vec::new(),
            dropped: Vec::new(),
            eager_disabled: switch(Value::Bool(false)),
            functions_run_eagerly: switch(Value::Bool(false)),
            tensors_act_as_arrays: switch(Value::Bool(false)),
            data_format: switch(Value::Str(data_format)),
            floatx: switch(Value::Str("float32")),
            custom_objects: Value::Dict(switch(Value::Entries(&[], false))),
        }
    }

    pub fn installed(&self) -> Installed {
        self.version.installed
    }

    pub fn is_altered(&self) -> bool {
        let switches = [self.eager_disabled, self.functions_run_eagerly, self.tensors_act_as_arrays];
        switches.iter().any(|switch| switch.get().flag() != Some(false))
            || self.data_format.get().str() != Some("channels_last")
            || self.patches.names().next().is_some()
    }

    pub fn next_id(&mut self) -> u32 {
        self.last_id = self.last_id.saturating_add(1);
        self.last_id
    }

    pub fn last_id(&self) -> u32 {
        self.last_id
    }
}
