//! Rewrites the user's layers, and the calls that make and run layers.

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall};
use ruff_text_size::{Ranged, TextRange};

use super::editing::{draft, has_spread};
use super::names::last_name;
use super::script::{Draft, Script, insert, items, parts, replace};
use super::templates::{replaced, respelled};
use crate::keras::api::{Keyword, Symbol};

/// The weights of built-in layers, in the order in which `weights=` lists them.
const WEIGHTS: &[&[&str]] = &[
    &["kernel", "recurrent", "bias"],
    &["kernel", "bias"],
    &["depthwise", "pointwise", "bias"],
    &["depthwise", "bias"],
    &["gamma", "beta", "moving_mean", "moving_variance"],
];

/// Gives a Sequential the `Input` that some keywords of its first layer stood for.
///
/// `input` is a template of the arguments, whose values are those of the keywords. The first keyword is left out.
pub fn own_input<'a>(script: &'a Script<'a>, layer: &'a ExprCall, keywords: &[&str], input: &str) -> Option<Draft> {
    let value = |name: &&str| Some(script.text(&layer.arguments.find_keyword(name)?.value));
    let values: Vec<_> = keywords.iter().map(value).collect::<Option<_>>()?;
    let mut edits = vec![script.remove_keyword(layer, keywords.first()?)?];
    let input = script.filled(&format!("@keras.Input@({input})"), &values, layer.into(), &mut edits)?;
    let mut around = script.ancestors(layer.into());
    edits.push(match around.next()? {
        AnyNodeRef::ExprList(list) if list.elts.first()?.range() == layer.range() => {
            insert(layer.start(), input + ", ")
        }
        AnyNodeRef::Arguments(_) => {
            let add = around.next()?.expr_call()?;
            let model = &add.func.as_attribute_expr().filter(|method| &method.attr == "add")?.value;
            let statement = script.bare_statement(add)?;
            // On any but the first layer, Keras 2 passed over it.
            let block = script.block(script.statement_at(statement)?);
            let earlier = block[..block.partition_point(|it| it.end() <= statement.start())].last()?;
            let made = earlier.as_assign_stmt()?.value.as_call_expr()?;
            (last_name(&made.func) == Some("Sequential") && made.arguments.args.is_empty()).then_some(())?;
            script.add_before(statement, &format!("{}.add({input})", script.text(&**model)))?
        }
        _ => return None,
    });
    Some(draft("Start the model with an `Input`", edits))
}

/// `weights=`, as initializers that give the same arrays.
pub fn constant_weights<'a>(script: &'a Script<'a>, layer: &'a ExprCall, class: Symbol) -> Option<Draft> {
    let (given, keyword) = (layer.arguments.find_keyword("weights")?, |name: &&str| format!("{name}_initializer"));
    let is_declared = |name: &&str| class.keywords().any(|own| own == keyword(name));
    let is_set = |name: &str| layer.arguments.find_keyword(name).is_some();
    let mut names = WEIGHTS.iter().find(|all| all.iter().all(is_declared))?.to_vec();
    // A GRU has two rows of biases, and an LSTM adds ones to what its initializer gives.
    (!names.contains(&"recurrent") || class.name() == "SimpleRNN").then_some(())?;
    let arrays: Vec<_> = match items(&given.value) {
        Some(listed) if !listed.iter().any(Expr::is_starred_expr) => {
            listed.iter().map(|it| script.text(it).into()).collect()
        }
        _ if is_set("use_bias") => return None,
        _ => (0..names.len()).map(|n| format!("{}[{n}]", script.as_operand(&given.value))).collect::<Vec<String>>(),
    };
    names.truncate(names.len() - usize::from(is_set("use_bias") && arrays.len() < names.len()));
    let is_free = |name| !is_set(&keyword(name)) && class.keyword(&keyword(name)) == Keyword::Taken;
    (arrays.len() == names.len() && names.iter().all(is_free) && !has_spread(layer)).then_some(())?;
    let initializer = |(n, name)| format!("{}=@keras.initializers.Constant@(${n})", keyword(name));
    let template = names.iter().enumerate().map(initializer).collect::<Vec<_>>().join(", ");
    let (arrays, mut edits): (Vec<_>, _) = (arrays.iter().map(String::as_str).collect(), Vec::new());
    let code = script.filled(&template, &arrays, layer.into(), &mut edits)?;
    edits.push(replace(given, code));
    script.comments(given.range).next().is_none().then(|| draft("Start the weights from constants", edits))
}

/// Passes the argument at a place, and those after it, by these names.
pub fn by_name<'a>(script: &'a Script<'a>, at: TextRange, names: &[&str]) -> Option<Draft> {
    let call = script.ancestors(script.expression_at(at)?.into()).nth(1)?.expr_call()?;
    let placed = &call.arguments.args[call.arguments.args.iter().position(|it| it.range() == at)?..];
    (placed.len() <= names.len() && !call.arguments.args.iter().any(Expr::is_starred_expr)).then_some(())?;
    let edits = placed.iter().zip(names).map(|(it, name)| insert(script.parenthesized(it).start(), format!("{name}=")));
    Some(draft("Pass the arguments by name", edits.collect()))
}

/// Lets a parameter of the function at a place, and those after it, be left out.
pub fn optional<'a>(script: &'a Script<'a>, function: TextRange, name: &str) -> Option<Draft> {
    let own = script.function_at(function)?;
    let from_it = own.parameters.args.iter().skip_while(|parameter| parameter.name() != name);
    let default = |is_annotated| if is_annotated { " = None" } else { "=None" };
    let edits: Vec<_> = from_it
        .filter(|it| it.default.is_none())
        .map(|it| insert(it.end(), default(it.annotation().is_some())))
        .collect();
    (!edits.is_empty()).then(|| draft(format!("Let `{name}` be left out"), edits))
}

/// `model.build(shape)`, as a call on a symbolic input.
pub fn built_by_call<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Draft> {
    let call = script.call_at(at).filter(|call| call.arguments.len() == 1 && script.bare_statement(call).is_some())?;
    let (model, shape) = (&call.func.as_attribute_expr()?.value, call.arguments.find_argument_value("input_shape", 0)?);
    let values = [script.text(&**model), script.text(shape)];
    replaced(script, script.expression_at(at)?, "Build it by a call", "$0(@keras.Input@(batch_shape=$1))", &values)
}

/// `tf.Variable(...)`, as a variable that a layer keeps track of.
pub fn keras_variable<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Draft> {
    let call = script.call_at(at).filter(|call| call.arguments.args.len() <= 1 && !has_spread(call))?;
    let first =
        call.arguments.find_argument_value("initial_value", 0).or(call.arguments.find_argument_value("value", 0));
    first.filter(|value| !value.is_lambda_expr())?;
    let mut change = replaced(script, &call.func, "Use `keras.Variable`", "@keras.Variable@", &[])?;
    for keyword in call.arguments.keywords.iter().filter_map(|keyword| keyword.arg.as_ref()) {
        match keyword.as_str() {
            "initial_value" | "value" => change.edits.push(replace(keyword, "initializer")),
            other => matches!(other, "dtype" | "name" | "trainable").then_some(())?,
        }
    }
    Some(change)
}

/// Puts `_` for each `/` in the name at a place, and wherever the file writes that name out.
pub fn without_slashes<'a>(script: &'a Script<'a>, at: TextRange, name: &str) -> Option<Draft> {
    let given = script.expression_at(at).filter(|given| !given.is_call_expr() || has_slash(script, given))?;
    let mut edits = respelled(script, name, &name.replace('/', "_"));
    let is_text = |part: &&Expr| part.is_string_literal_expr() && script.text(*part).contains('/');
    let pieces = parts(given).into_iter().filter(is_text).filter(|it| edits.iter().all(|own| own.range != it.range()));
    let pieces: Vec<_> = pieces.map(|piece| replace(piece, script.text(piece).replace('/', "_"))).collect();
    edits.extend(if has_slash(script, given) { pieces } else { script.wrap(given, "$.replace(\"/\", \"_\")")? });
    Some(draft("Put `_` for `/` in the name, by which old weights no longer load", edits))
}

fn has_slash(script: &Script, name: &Expr) -> bool {
    parts(name).into_iter().any(|part| part.is_string_literal_expr() && script.text(part).contains('/'))
}

/// Gives another name to the attribute that the statement at a place assigns to.
pub fn stored_as<'a>(script: &'a Script<'a>, at: TextRange, old: &str, new: &str) -> Option<Draft> {
    let around = script.statements_around(at).next().map_or(at, Ranged::range);
    let stores = script.expressions_in(around).filter_map(Expr::as_attribute_expr).filter(|it| it.ctx.is_store());
    let store = stores.filter(|it| &it.attr == old && it.range.intersect(at).is_some()).min_by_key(|it| it.start())?;
    Some(draft(format!("Set `{new}`"), vec![replace(&store.attr, new)]))
}

/// Lets the method at a place also answer to the name by which Keras now calls it.
pub fn method_aliased<'a>(script: &'a Script<'a>, at: TextRange, old: &str, new: &str) -> Option<Draft> {
    let own = super::editing::method(script.class_at(at)?, old)?;
    let calls_base = |it: &'a Expr| it.as_attribute_expr().filter(|it| &it.attr == old && it.value.is_call_expr());
    let of_base = script.expressions_in(own.range).filter_map(calls_base);
    let mut edits: Vec<_> = of_base.map(|it| replace(&it.attr, new)).collect();
    edits.push(script.add_after(own.range, &format!("\n{new} = {old}"))?);
    Some(draft(format!("Also call it `{new}`"), edits))
}
