//! Whether the `get_config` of a layer, a loss or the like fits its constructor.

use crate::interpret::{Arg, Function, ParameterKind, Place};
use crate::keras::api::{Symbol, SymbolKind};
use crate::keras::catalog::Names;
use crate::keras::facts::{BadConfig, ConfigProblem, FactKind};
use crate::keras::model::Basis;
use crate::keras::values::{Args, Keras, Layer, Machine, Object, Trait, Value};
use crate::source::Word;
use crate::version::Behaviours;

/// What the library's own `__init__` may accept, and its `get_config` may add, on any version.
const BASE_KEYWORDS: Names = Names::of(
    "activity_regularizer autocast batch_input_shape batch_size create_input_layer dtype dynamic implementation \
    input_dim input_dtype input_shape name trainable weights",
);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ConfigStage {
    Save,
    Load,
    /// Both at once, with nothing written.
    Clone,
}

/// Whether the library's part of a user's layer has no settings of its own.
fn has_bare_base(layer: &Layer<'_>) -> bool {
    let is_subclassed_model =
        layer.flavor.configures_subclassed_models() && layer.is(Trait::BareModel) && layer.graph.get().is_none();
    layer.instance.is_some() && !layer.has_unknown_base() && (layer.class.id() == "layers.Layer" || is_subclassed_model)
}

fn base_keys(layer: &Layer<'_>) -> &'static [&'static str] {
    if layer.flavor.config_lacks_dtype() { &["name", "trainable"] } else { &["name", "trainable", "dtype"] }
}

/// Whether a value surely holds something that passes the test.
fn holds<'a>(value: Value<'a>, test: fn(Value<'a>) -> bool) -> bool {
    let mut found = false;
    value.leaves(&mut |leaf| found |= test(leaf)) && found
}

/// Keras works out a config only from strings, numbers and `None`.
fn is_object(value: Value<'_>) -> bool {
    match value {
        Value::Instance(instance) => !instance.class.has_unknown_base(),
        Value::Native(Object::Api(symbol)) => symbol.kind() != SymbolKind::Constant,
        Value::Native(Object::Array(array)) => array.shape.sizes().is_some_and(|sizes| !sizes.is_empty()),
        Value::Native(Object::Layer(_) | Object::Tensor(_)) => true,
        Value::Native(Object::Made(made)) => made.call.callee.kind() == SymbolKind::Class,
        _ => matches!(value, Value::Function(_) | Value::Class(_) | Value::Partial(_)),
    }
}

/// An object that cannot describe itself.
fn is_bare_object(value: Value<'_>) -> bool {
    matches!(value, Value::Instance(own) if own.class.own_lineage().count() == own.class.ancestors.len() + 1
        && !own.is_open.get()
        && !own.class.is_dataclass.get()
        && !["get_config", "__call__", "__getattr__"].iter().any(|method| own.class.defines(method)))
}

/// The parameters that can be given by name, each with its default or `Unbound`.
fn named_parameters<'a>(constructor: &'a Function<'a, Keras>) -> impl Iterator<Item = (Word, Value<'a>)> + use<'a> {
    let all = constructor.def.parameters.iter().zip(constructor.defaults).skip(1);
    all.filter(|(parameter, _)| matches!(parameter.kind, ParameterKind::Positional | ParameterKind::KeywordOnly))
        .map(|(parameter, default)| (parameter.name, *default))
}

/// The call that made an object whose class derives from one of the library's.
fn construction<'a>(object: Value<'a>) -> Option<(Args<'a>, Place<'a>)> {
    object
        .layer()
        .map(|layer| (layer.given, layer.made_at))
        .or(object.made().map(|made| (made.call.args, made.call.at)))
}

/// The keywords that a constructor is called with on loading.
struct Config<'a> {
    entries: Vec<(Word, Value<'a>)>,
    is_whole: bool,
}

impl<'a> Machine<'a> {
    /// `super().get_config()`.
    pub fn inherited_config(&mut self, layer: &'a Layer<'a>) -> Option<Value<'a>> {
        let is_whole = has_bare_base(layer) && layer.overrides("get_config");
        let keys = base_keys(layer).iter().map(|key| [Value::Str(key), Value::LOST]);
        (is_whole || layer.instance.is_some() && !layer.is_model())
            .then(|| self.heap.dict(&keys.collect::<Vec<_>>(), !is_whole))
    }

    /// Whether it found a fault.
    pub fn check_config(&mut self, object: Value<'a>, stage: ConfigStage, at: Place<'a>) -> bool {
        let (Value::Instance(instance), Some((given, made_at))) = (object, construction(object)) else { return false };
        let class = instance.class;
        // A decorator or unknown code may have added or wrapped any method.
        let is_registered = self.is_registered(Value::Class(class));
        let is_decorated = class.own_lineage().any(|own| own.def.decorators.len() > usize::from(is_registered));
        if is_decorated
            || class.has_unknown_base()
            || class.is_dataclass.get()
            || instance.attributes.get_by_text("get_config").is_some()
        {
            return false;
        }
        let constructor = match class.member("__init__") {
            Some(Value::Function(function)) if function.def.decorators.is_empty() => Some(function),
            Some(_) => return false,
            None => None,
        };
        let is_own = class.defines("get_config");
        let config = match object.layer() {
            _ if is_own => self.own_config(object, stage, at),
            Some(layer) => automatic_config(layer, constructor),
            None => object.made().map_or(Ok(None), |made| setting_config(made.call.callee)),
        };
        let problem = match config {
            Err(problem) => Some(problem).filter(|_| stage != ConfigStage::Load),
            Ok(Some(config)) if stage != ConfigStage::Save && !class.defines("from_config") => {
                self.misfit(object, given, constructor, &config, at)
            }
            Ok(_) => None,
        };
        let Some(problem) = problem else { return false };
        let raises = !matches!(problem, ConfigProblem::Drops(_));
        let (class_at, made_at) = (class.place.location(), made_at.location());
        let (class, is_layer) = (class.def.name.to_string(), object.layer().is_some());
        let has_base_config = is_layer || !matches!(problem, ConfigProblem::Missing);
        let fact = FactKind::BadConfig(BadConfig { class, class_at, made_at, problem, is_own, has_base_config });
        if raises {
            self.fault(at, "", if is_own { Basis::Values } else { self.basis_if_probed() }, fact);
        } else {
            self.note(at, Basis::Likelihood, fact);
        }
        raises
    }

    pub(super) fn layers_in_own_config(&mut self, layer: &'a Layer<'a>, at: Place<'a>) -> Vec<&'a Layer<'a>> {
        if !layer.overrides("get_config") || !layer.overrides("from_config") {
            return Vec::new();
        }
        let entries = self.speculate(|m| m.call_method(layer.value(), "get_config", Args::NONE, at).entries());
        let held = entries.into_iter().flat_map(|(entries, _)| entries).filter_map(|[_, value]| value.layer());
        held.flat_map(|held| self.all_layers(held)).collect()
    }

    fn own_config(
        &mut self,
        object: Value<'a>,
        stage: ConfigStage,
        at: Place<'a>,
    ) -> Result<Option<Config<'a>>, ConfigProblem> {
        let (result, entries) = self.speculate(|m| {
            let result = m.call_method(object, "get_config", Args::NONE, at);
            (if m.is_raising() { Value::LOST } else { result }, result.entries())
        });
        if result.is_none() {
            return Err(ConfigProblem::NotADict);
        }
        let Some((pairs, is_open)) = entries else { return Ok(None) };
        let entries: Vec<_> = pairs.iter().filter_map(|[key, value]| Some((Word::from(key.str()?), *value))).collect();
        match entries.iter().find(|(_, value)| holds(*value, is_bare_object)) {
            Some((key, _)) if stage == ConfigStage::Save => Err(ConfigProblem::Unserialisable(key.to_string())),
            _ => Ok(Some(Config { is_whole: !is_open && entries.len() == pairs.len(), entries })),
        }
    }

    /// What goes wrong in `cls(**config)`.
    fn misfit(
        &mut self,
        object: Value<'a>,
        given: Args<'a>,
        constructor: Option<&'a Function<'a, Keras>>,
        config: &Config<'a>,
        at: Place<'a>,
    ) -> Option<ConfigProblem> {
        let is_saved = |name: Word| {
            !config.is_whole || BASE_KEYWORDS.has(name.as_str()) || config.entries.iter().any(|(key, _)| *key == name)
        };
        let mut dropped = None;
        if let Some(constructor) = constructor {
            let is_taken = |key: &Word| named_parameters(constructor).any(|(name, _)| name == *key);
            if !constructor.has_parameter_of_kind(ParameterKind::RestKeywords)
                && let Some((key, _)) = config.entries.iter().find(|(key, _)| !is_taken(key))
            {
                return Some(ConfigProblem::Refused(key.to_string()));
            }
            for (position, (name, default)) in named_parameters(constructor).enumerate().filter(|(_, p)| !is_saved(p.0))
            {
                if matches!(default, Value::Unbound) {
                    return Some(ConfigProblem::Lacks(name.to_string()));
                }
                let differs = given.find(position, &name).and_then(|arg| arg.value.equals(default)) == Some(false);
                dropped = dropped.or(differs.then(|| ConfigProblem::Drops(name.to_string())));
            }
        }
        object.layer().and_then(|layer| self.refused_by_base(layer, config, at)).or(dropped)
    }

    /// Runs the constructor, to see what it passes on to the library's.
    fn refused_by_base(&mut self, layer: &'a Layer<'a>, config: &Config<'a>, at: Place<'a>) -> Option<ConfigProblem> {
        let class = Value::Class(layer.instance.filter(|_| config.is_whole && has_bare_base(layer))?.class);
        let keywords = self.heap.collect(config.entries.iter().map(|(key, _)| Arg::named(*key, Value::LOST)));
        let passed = self.speculate(|m| m.call_with_args(class, Args::new(keywords), at)).layer()?.args.get();
        let names = || passed.keywords().map(|(name, _)| name);
        let is_from_config = |name: &Word| config.entries.iter().any(|(key, _)| key == name);
        let repeated = names().filter(is_from_config).find(|name| names().filter(|other| other == name).count() > 1);
        let refused = names().filter(is_from_config).find(|name| !BASE_KEYWORDS.has(name.as_str()));
        let refused = refused.map(|key| ConfigProblem::Refused(key.to_string()));
        refused.or(repeated.map(|key| ConfigProblem::Repeated(key.to_string())))
    }
}

/// What Keras makes of a layer that has no `get_config`. `None` if that is unknown, or sure to fit.
fn automatic_config<'a>(
    layer: &'a Layer<'a>,
    constructor: Option<&'a Function<'a, Keras>>,
) -> Result<Option<Config<'a>>, ConfigProblem> {
    let Some(constructor) = constructor.filter(|_| has_bare_base(layer)) else { return Ok(None) };
    let base = base_keys(layer).iter().map(|key| (Word::from(*key), Value::LOST));
    let has_object = layer.given.values().any(|value| holds(value, is_object));
    match layer.flavor {
        flavor if flavor.config_lacks_arguments() => Ok(Some(Config { entries: base.collect(), is_whole: true })),
        flavor if flavor.config_needs_method() => {
            let mut positional =
                constructor.def.parameters.iter().skip(1).filter(|p| p.kind == ParameterKind::Positional);
            if positional.any(|parameter| !BASE_KEYWORDS.has(parameter.name.as_str())) {
                return Err(ConfigProblem::Missing);
            }
            Ok(Some(Config { entries: base.collect(), is_whole: true }))
        }
        _ if has_object => Err(ConfigProblem::Missing),
        flavor if flavor.config_mirrors_constructor() => Ok(None),
        // `Model.__new__` does not hand on the arguments from which a layer's config is made.
        _ if layer.is_model()
            && named_parameters(constructor).any(|(_, default)| matches!(default, Value::Unbound)) =>
        {
            Err(ConfigProblem::Missing)
        }
        // It leaves out the name if the constructor does not take one, but not the other two.
        _ => Ok(Some(Config { entries: base.filter(|(key, _)| key != "name").collect(), is_whole: layer.is_model() })),
    }
}

/// What the library's base classes of losses, initializers and the like give as their config.
fn setting_config<'a>(base: Symbol) -> Result<Option<Config<'a>>, ConfigProblem> {
    let keys: &[&str] = match base.id() {
        "regularizers.Regularizer" | "optimizers.schedules.LearningRateSchedule" if base.settings_have_configs() => {
            return Err(ConfigProblem::Missing);
        }
        "initializers.Initializer" | "constraints.Constraint" if base.settings_have_configs() => &[],
        "losses.Loss" => &["name", "reduction"],
        "metrics.Metric" => &["name", "dtype"],
        _ => return Ok(None),
    };
    Ok(Some(Config { entries: keys.iter().map(|key| (Word::from(*key), Value::LOST)).collect(), is_whole: true }))
}
