//! Writes what a saved model needs in order to load: configs, and the names of the user's classes.

use ruff_python_ast::{Expr, Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange};

use super::editing::{draft, has_spread, method, receiver};
use super::names::last_name;
use super::script::{Draft, Script, Splice, insert, parts, replace};
use super::tree::starting_in;
use crate::version::Generation;

/// Tells the loader that is called at `at` of a class or function, if that has its name there.
pub fn offered<'a>(script: &'a Script<'a>, at: TextRange, name: &str) -> Option<Draft> {
    let load = script.call_at(at).filter(|call| !has_spread(call))?;
    let is_definition = |binding: &super::names::Binding| {
        binding.node.is_stmt_class_def() || binding.node.is_stmt_function_def() || binding.node.is_alias()
    };
    script.lookup(name, load.into()).last().filter(|binding| is_definition(binding))?;
    let entry = format!("{}: {name}", script.quoted(&format!("\"{name}\"")));
    let edit = match load.arguments.find_argument_value("custom_objects", 1) {
        None => script.add_argument(load, &format!("custom_objects={{{entry}}}")),
        Some(Expr::Dict(given)) => match given.items.last() {
            Some(last) => insert(script.parenthesized(&last.value).end(), format!(", {entry}")),
            None => replace(given, format!("{{{entry}}}")),
        },
        Some(given) if given.is_none_literal_expr() => replace(given, format!("{{{entry}}}")),
        Some(given) => replace(given, format!("{{**{}, {entry}}}", script.as_operand(given))),
    };
    Some(draft("Name it in `custom_objects`", vec![edit]))
}

/// Registers the class or the function that is defined at a place.
pub fn registered<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Draft> {
    let definition = script.statements_around(at).find(|it| it.is_class_def_stmt() || it.is_function_def_stmt())?;
    let mut edits = Vec::new();
    let decorator = script.filled("@keras.utils.register_keras_serializable@()", &[], definition.into(), &mut edits)?;
    edits.push(script.add_before(definition.range(), &format!("@{decorator}"))?);
    Some(draft("Register it, so that it is found by its name", edits))
}

/// Makes the constructor of the class at `at` take the keywords that Keras saves, and pass them on.
pub fn passing_keywords<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Draft> {
    let edits = taking_keywords(script, method(script.class_at(at)?, "__init__")?)?;
    (!edits.is_empty()).then(|| draft("Take `**kwargs`, and pass them on", edits))
}

fn taking_keywords<'a>(script: &'a Script<'a>, constructor: &'a StmtFunctionDef) -> Option<Vec<Splice>> {
    if constructor.parameters.kwarg.is_some() {
        return Some(Vec::new());
    }
    let statements = constructor.body.iter().filter_map(Stmt::as_expr_stmt);
    let base =
        statements.filter_map(|it| it.value.as_call_expr()).find(|it| last_name(&it.func) == Some("__init__"))?;
    // A fixed name would come twice.
    let is_fixed = |keyword: &ruff_python_ast::Keyword| {
        keyword.arg.as_ref().is_some_and(|name| !constructor.parameters.includes(name))
    };
    let fixed = base.arguments.keywords.iter().filter(|it| is_fixed(it));
    let mut edits = vec![insert(constructor.parameters.iter().next_back()?.end(), ", **kwargs")];
    let mut defaults = String::new();
    for keyword in fixed {
        let name = keyword.arg.as_ref()?;
        defaults +=
            &format!("kwargs.setdefault({}, {})\n", script.quoted(&format!("\"{name}\"")), script.text(&keyword.value));
    }
    let kept = base.arguments.args.iter().map(|it| script.text(it));
    let kept = kept.chain(base.arguments.keywords.iter().filter(|it| !is_fixed(it)).map(|it| script.text(it)));
    edits.push(replace(base.arguments.inner_range(), kept.chain(["**kwargs"]).collect::<Vec<_>>().join(", ")));
    if !defaults.is_empty() {
        edits.push(script.add_before(script.bare_statement(base)?, &defaults)?);
    }
    Some(edits)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Config {
    /// The base class has none to start from, as with a schedule.
    Bare,
    Plain,
    /// It needs a `from_config` that rebuilds them.
    OfObjects,
}

/// A `get_config` that saves each argument of the class at `at`.
pub fn written_config<'a>(script: &'a Script<'a>, at: TextRange, kind: Config, keras: Generation) -> Option<Draft> {
    let class = script.class_at(at).filter(|class| method(class, "get_config").is_none())?;
    let constructor = method(class, "__init__").filter(|it| it.parameters.vararg.is_none())?;
    let (own, is_bare) = (receiver(constructor)?, kind == Config::Bare);
    let mut edits = if is_bare { Vec::new() } else { taking_keywords(script, constructor)? };
    let mut entries = String::from(if is_bare { "" } else { "        **super().get_config(),\n" });
    let mut stores = String::new();
    for parameter in constructor.parameters.iter_non_variadic_params().skip(1) {
        let name = parameter.name().as_str();
        // The base class saves these.
        if !is_bare && matches!(name, "name" | "dtype" | "trainable") {
            continue;
        }
        // A parameter that is assigned to no longer holds the argument.
        let rebinds = starting_in(script.names.bindings(name), constructor.range)
            .iter()
            .filter(|it| it.scope == Some(constructor.range))
            .count()
            > 1;
        (!rebinds).then_some(())?;
        let attribute = stored_as(script, class, constructor, name).map(str::to_owned).unwrap_or_else(|| {
            stores += &format!("{own}._{name} = {name}\n");
            format!("_{name}")
        });
        entries += &format!("        {}: self.{attribute},\n", script.quoted(&format!("\"{name}\"")));
    }
    if !stores.is_empty() {
        edits.push(script.add_after(constructor.body.last()?.range(), &stores)?);
    }
    let mut methods = format!("\ndef get_config(self):\n    return {{\n{entries}    }}\n");
    if kind == Config::OfObjects && method(class, "from_config").is_none() {
        let read = script.spell_keras("utils.deserialize_keras_object", keras, class.into(), &mut edits);
        methods += &format!("\n@classmethod\ndef from_config(cls, config):\n    return cls(**{read}(config))\n");
    }
    edits.push(script.add_after(class.body.last()?.range(), &methods)?);
    Some(draft("Write `get_config`", edits))
}

/// The attribute that holds a parameter as it was given, and that nothing else assigns to.
fn stored_as<'a>(
    script: &Script<'a>,
    class: &StmtClassDef,
    constructor: &'a StmtFunctionDef,
    name: &str,
) -> Option<&'a str> {
    let assignments = constructor.body.iter().filter_map(Stmt::as_assign_stmt);
    let mut copies = assignments.filter(|it| it.value.as_name_expr().is_some_and(|value| value.id == name));
    let attribute = copies.find_map(|it| parts(it.targets.first()?).first()?.as_attribute_expr())?;
    let is_store = |it: &&ruff_python_ast::ExprAttribute| it.ctx.is_store() && it.attr.id == attribute.attr.id;
    (script.expressions_in(class.range).filter_map(Expr::as_attribute_expr).filter(is_store).count() == 1)
        .then_some(&attribute.attr)
}
