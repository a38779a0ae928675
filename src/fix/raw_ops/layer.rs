//! Writes a body as a custom layer.

use ruff_python_ast::{AnyNodeRef, Expr};
use ruff_text_size::Ranged;

use super::Wrapper;
use super::body::{Body, Lifted};
use super::sites::Role;
use super::sizes::SizeUses;
use crate::fix::script::{Script, integer, items};
use crate::keras::facts::Seen;
use crate::keras::shape::Size;
use crate::version::{Behaviours, Generation};

/// The class, as a function of its name, and indented by tabs.
pub fn class<'a>(
    wrapper: &mut Wrapper<'_, 'a>,
    body: &Body<'a>,
    summary: &str,
    output_shape: Option<String>,
) -> impl Fn(&str) -> String + use<'a> {
    let script = wrapper.sites.script;
    let is_standalone = !wrapper.keras.registers_classes();
    let base = wrapper.spell_keras_at_top("layers.Layer");
    let register = (!is_standalone).then(|| wrapper.spell_keras_at_top("utils.register_keras_serializable"));
    let is_example = wrapper.is_example;
    let docstring = if wrapper.is_example { String::new() } else { format!("\t\"\"\"{summary}\"\"\"\n\n") };

    // Python 2 has no `super()`.
    let parent = if is_standalone { "super(self.__class__, self)" } else { "super()" };
    let mut methods = Vec::new();
    if !body.settings.is_empty() || !wrapper.is_example {
        let parameters = listed(&body.settings, |setting| format!("{}, ", setting.name), "");
        let stores = listed(&body.settings, |Lifted { name, .. }| format!("\n\tself.{name} = {name}"), "");
        // A layer would cast its inputs to its own dtype, which the bare function did not.
        let autocast = if is_standalone { "" } else { "autocast=False, " };
        methods.push(format!(
            "def __init__(self, {parameters}**kwargs):\n\t{parent}.__init__({autocast}**kwargs){stores}"
        ));
    }
    methods.push(call(body, wrapper.keras));
    if let Some(shape) = output_shape {
        let parameters = listed(&body.inputs, |input| format!("{}_shape", input.name), ", ");
        methods.push(format!("def compute_output_shape(self, {parameters}):\n\treturn {shape}"));
    }
    if !body.settings.is_empty() {
        methods.extend(configuration(wrapper, &body.settings, parent).iter().map(|method| script.quoted(method)));
    }

    let methods = methods.iter().map(|method| indented(method)).collect::<Vec<_>>().join("\n\n");
    move |name| {
        let methods = methods.replace("super(self.__class__,", &format!("super({name},"));
        let packages = if is_example { vec![script.module_name().to_owned()] } else { packages(script, name) };
        let decorator = |package| Some(script.quoted(&format!("@{}(package=\"{package}\")\n", register.as_ref()?)));
        let decorators: String = packages.iter().filter_map(decorator).collect();
        format!("{decorators}class {name}({base}):\n{docstring}{methods}\n")
    }
}

/// What a class is registered under. Models are saved with the first, and load with any.
///
/// Where files share a name, the shared one stays for the models that were saved with it, unless another class needs it.
fn packages(script: &Script, class: &str) -> Vec<String> {
    let (habits, shared) = (script.habits(), script.module_name().to_owned());
    match habits.distinct_module_name() {
        Some(own) if habits.namesake_registers(class) => vec![own],
        own => own.into_iter().chain([shared]).collect(),
    }
}

/// The expression that makes the layer and calls it.
pub fn invocation(name: &str, body: &Body, keras: Generation) -> String {
    let settings = listed(&body.settings, |setting| format!("{}={}", setting.name, setting.source), ", ");
    let inputs = if !keras.layers_take_several_inputs() {
        one_argument(body)
    } else {
        listed(&body.inputs, |input| input.source.clone(), ", ")
    };
    format!("{name}({settings})({inputs})")
}

/// The inputs as standalone Keras takes them.
pub fn one_argument(body: &Body) -> String {
    let inputs = listed(&body.inputs, |input| input.source.clone(), ", ");
    if body.inputs.len() == 1 { inputs } else { format!("[{inputs}]") }
}

pub fn listed<'a>(values: &[Lifted<'a>], write: impl Fn(&Lifted<'a>) -> String, separator: &str) -> String {
    values.iter().map(write).collect::<Vec<_>>().join(separator)
}

/// The statements of a function that computes a body, given the name of the list that holds its inputs, if one does.
pub fn statements(body: &Body, packed_in: Option<&str>) -> String {
    let unpacking =
        packed_in.map(|list| format!("{} = {list}", listed(&body.inputs, |input| input.name.clone(), ", ")));
    let result = match body.results.as_slice() {
        [result] if !result.contains('\n') || result.ends_with("\n)") => format!("return {result}"),
        [result] => format!("return ({result})"),
        results => format!("return (\n{},\n)", indented(&results.join(",\n"))),
    };
    indented(
        &unpacking.into_iter().chain(body.statements.iter().cloned()).chain([result]).collect::<Vec<_>>().join("\n"),
    )
}

fn indented(code: &str) -> String {
    code.lines()
        .map(|line| if line.is_empty() { String::new() } else { format!("\t{line}") })
        .collect::<Vec<_>>()
        .join("\n")
}

fn call(body: &Body, keras: Generation) -> String {
    let packed_in = (!keras.layers_take_several_inputs() && body.inputs.len() > 1).then_some("tensors");
    let parameters = packed_in.map_or_else(|| listed(&body.inputs, |input| input.name.clone(), ", "), str::to_owned);
    let mask = if keras.always_passes_mask() { ", mask=None" } else { "" };
    format!("def call(self, {parameters}{mask}):\n{}", statements(body, packed_in))
}

fn configuration(wrapper: &mut Wrapper, settings: &[Lifted], parent: &str) -> Vec<String> {
    // Keras would save an array or a tensor by itself, but not restore it.
    let is_restored = |setting: &&Lifted| setting.role == Role::Constant && wrapper.keras.saves_tensors_in_configs();
    let restored: Vec<_> = settings.iter().filter(is_restored).map(|setting| setting.name.as_str()).collect();
    let mut spell = |member| if restored.is_empty() { String::new() } else { wrapper.spell_keras_at_top(member) };
    let (serialize, deserialize) = (spell("utils.serialize_keras_object"), spell("utils.deserialize_keras_object"));
    // From a `.h5` file, Keras 3 drops whatever is under the key "axis", unless it is one number.
    let renames_axis = wrapper.has_other_axes() && settings.iter().any(|setting| setting.name == "axis");
    let entry = |Lifted { name, .. }: &Lifted| {
        let key = if renames_axis && name == "axis" { "saved_axis" } else { name };
        match restored.contains(&name.as_str()) {
            true => format!("{key}={serialize}(self.{name})"),
            false => format!("{key}=self.{name}"),
        }
    };
    let mut methods =
        vec![format!("def get_config(self):\n\treturn dict({parent}.get_config(), {})", listed(settings, entry, ", "))];
    if !restored.is_empty() || renames_axis {
        let entries: Vec<_> = restored.iter().map(|name| format!("{name}={deserialize}(config[\"{name}\"])")).collect();
        let config =
            if entries.is_empty() { "config".to_owned() } else { format!("dict(config, {})", entries.join(", ")) };
        let renaming = match renames_axis {
            true => {
                "\t# Keras keeps only a single number under the key \"axis\" of a .h5 file.\n\
                \tconfig = {\"axis\" if key == \"saved_axis\" else key: value for key, value in config.items()}\n"
            }
            false => "",
        };
        methods.push(format!(
            "@classmethod\ndef from_config(cls, config):\n{renaming}\treturn super().from_config({config})"
        ));
    }
    methods
}

/// The shape that `tf.slice` returns. TensorFlow infers none of it once the offsets are computed.
pub fn slice_shape<'a>(
    wrapper: &Wrapper<'_, 'a>,
    operation: AnyNodeRef<'a>,
    sizes: &SizeUses<'a>,
    body: &Body<'a>,
) -> Option<String> {
    let sites = wrapper.sites;
    let call = operation
        .expr_call()
        .filter(|call| sites.function(call).is_some_and(|function| function.id() == "tf.slice"))?;
    let arguments = sites.arguments(call)?;
    let argument =
        |position| arguments.iter().find(|argument| argument.position == position).map(|argument| argument.value);
    let (tensor, offsets, lengths) =
        (argument(0)?, items(sizes.resolve(argument(1)?))?, items(sizes.resolve(argument(2)?))?);
    // With `compute_output_shape`, Keras takes the output to be a float.
    let is_float =
        |value: &&Seen| !matches!(value, Seen::Tensor(tensor) if tensor.dtype.is_some_and(|dtype| dtype != "float32"));
    let is_computed = |offset: &Expr| sizes.carriers.contains(&offset.range());
    if !sites.values(tensor).iter().all(is_float) || !offsets.iter().chain(lengths).any(is_computed) {
        return None;
    }

    let lifted = |values: &[Lifted<'a>], expression: &Expr| {
        values
            .iter()
            .find(|value| value.places.iter().any(|place| place.range() == expression.range()))
            .map(|value| value.name.clone())
    };
    let size_of = |tensor: &Expr, axis: i64| Some(format!("{}_shape[{axis}]", lifted(&body.inputs, tensor)?));
    let axis = |(axis, (offset, length)): (i64, (&'a Expr, &'a Expr))| match (
        integer(offset),
        integer(length),
        sizes.resolve(length),
    ) {
        (Some(0), Some(-1), _) => size_of(tensor, axis),
        (_, Some(length), _) => (length >= 0).then(|| length.to_string()),
        (_, _, Expr::Subscript(size)) => size_of(sizes.measured(&size.value)?, integer(&size.slice)?),
        _ => None,
    };
    let shape: Vec<_> = (0..).zip(offsets.iter().zip(lengths)).map(axis).collect();
    let is_plain = !offsets.iter().chain(lengths).any(Expr::is_starred_expr);
    // Where a size is beyond this, inference may know it.
    let is_better =
        shape.iter().all(Option::is_some) || !sites.values(tensor).iter().all(|value| has_fixed_extent(value));
    let sizes: Vec<_> = shape.into_iter().map(|size| size.unwrap_or_else(|| "None".to_owned())).collect();
    (is_plain && is_better && sizes.len() > 1).then(|| format!("({})", sizes.join(", ")))
}

fn has_fixed_extent(value: &Seen) -> bool {
    let Seen::Tensor(tensor) = value else { return false };
    tensor.shape.as_ref().is_some_and(|shape| !shape.iter().skip(1).any(|size| *size == Size::Dynamic))
}
