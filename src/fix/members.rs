//! Replaces the methods and attributes that models, layers and metrics have lost.

use ruff_python_ast::{Expr, ExprAttribute, ExprCall, ExprName};
use ruff_text_size::{Ranged, TextRange};

use super::editing::{draft, has_spread};
use super::names::{last_name, root_name};
use super::script::{Draft, Script, insert, integer, items, parts, replace};
use super::templates::replaced;
use crate::keras::api::{Keyword, SymbolKind};
use crate::keras::catalog::{self, Names, Renamed};
use crate::keras::facts::{Access, MissingApi};

/// The parameters of the methods for generators, which `fit` and its like have in other places.
const OLD_PARAMETERS: &[(&str, Names)] = &[
    ("fit_generator", Names::of("x steps_per_epoch epochs verbose callbacks validation_data validation_steps")),
    ("evaluate_generator", Names::of("x steps")),
    ("predict_generator", Names::of("x steps")),
];
/// The next pass takes these out, where the new method lacks them.
const WORKERS: Names = Names::of("max_queue_size use_multiprocessing workers");

/// The class that has lost a method, the method, and what to write for its call: `$0` is the object, and `$1` the
/// first argument. Each row is exact for a layer with one input, and for a gradient that is scaled once.
const REWRITES: &[(&str, &str, &str)] = &[
    ("layers.Layer", "get_input_at", "$0._inbound_nodes[$1].input_tensors[0]"),
    ("layers.Layer", "get_input_shape_at", "$0._inbound_nodes[$1].input_tensors[0].shape"),
    ("layers.Layer", "get_output_at", "$0._inbound_nodes[$1].output_tensors[0]"),
    ("layers.Layer", "get_output_shape_at", "$0._inbound_nodes[$1].output_tensors[0].shape"),
    ("optimizers.Optimizer", "get_scaled_loss", "$0.scale_loss($1)"),
    ("optimizers.Optimizer", "get_unscaled_gradients", "$1"),
    ("optimizers.Optimizer", "get_weights", "[state.numpy() for state in $0.variables]"),
];

/// For a member that `renamed` has nothing exact for.
pub fn approximated<'a>(script: &'a Script<'a>, at: TextRange, missing: &MissingApi) -> Option<Draft> {
    let (expression, name) = (script.expression_at(at)?, missing.name.as_str());
    let owner = script.as_operand(&expression.as_attribute_expr().filter(|it| it.ctx.is_load())?.value);
    (!script.habits().defines_member(name)).then_some(())?;
    if name.ends_with("bound_nodes") {
        return replaced(script, expression, "Read the private list", &format!("$0._{name}"), &[&owner]);
    }
    let call = script.call_of(expression).filter(|call| !has_spread(call))?;
    if name == "minimize" {
        return super::optimizers::own_step(script, call);
    }
    let (.., template) = REWRITES.iter().find(|(class, method, _)| *method == name && missing.owner.inherits(class))?;
    let first = call.arguments.iter_source_order().next().map(|argument| argument.value());
    let template = match (template.split_once("._inbound_nodes[$1]."), first.and_then(integer)) {
        (Some((_, end)), Some(0)) => format!("$0.{}", end.replace("_tensors[0]", "")),
        _ => (*template).to_owned(),
    };
    let values: Vec<_> = [owner.as_str()].into_iter().chain(first.map(|it| script.text(it))).collect();
    replaced(script, script.expression_at(call.range())?, format!("Write `{name}` as on Keras 3"), &template, &values)
}

/// `at` is the attribute. The result is exact.
pub fn renamed<'a>(script: &'a Script<'a>, at: TextRange, missing: &MissingApi) -> Option<Draft> {
    let (expression, Access::Member { is_subclassed }) = (script.expression_at(at)?, missing.access) else {
        return None;
    };
    let attribute = expression.as_attribute_expr()?;
    // Another caller may pass an object of the project's own, which has the old member alone.
    let is_given = |root: &ruff_python_ast::ExprName| {
        script.lookup(&root.id, root.into()).iter().any(|it| script.assigned(it).is_none())
    };
    let is_passed_in = attribute.value.is_name_expr() && root_name(&attribute.value).is_some_and(is_given);
    if (is_passed_in || is_subclassed) && script.habits().defines_member(&missing.name) {
        return None;
    }
    let Some(name) = catalog::successor(Renamed::Member, &missing.name) else {
        return rewritten(script, attribute, script.call_of(expression), missing);
    };
    let Some(member) = missing.owner.member(name).found() else {
        return rewritten(script, attribute, script.call_of(expression), missing);
    };
    let mut edits = vec![replace(&attribute.attr, name)];
    if member.kind() == SymbolKind::Function {
        let call = script.call_of(expression).filter(|call| !has_spread(call))?;
        let old = OLD_PARAMETERS.iter().find(|(method, _)| *method == missing.name).map_or(Names::of("x"), |row| row.1);
        (call.arguments.args.len() <= old.iter().count()).then_some(())?;
        // Only the first position means the same in both methods.
        for (value, name) in call.arguments.args.iter().zip(old.iter()).skip(1) {
            edits.push(insert(script.parenthesized(value).start(), format!("{name}=")));
        }
        for keyword in call.arguments.keywords.iter().filter_map(|keyword| keyword.arg.as_ref()) {
            match keyword.as_str() {
                "generator" => edits.push(replace(keyword, "x")),
                other => (member.keyword(other) == Keyword::Taken || WORKERS.has(other)).then_some(())?,
            }
        }
    }
    Some(draft(format!("Use `{name}`"), edits))
}

fn rewritten<'a>(
    script: &'a Script<'a>,
    attribute: &'a ExprAttribute,
    call: Option<&'a ExprCall>,
    missing: &MissingApi,
) -> Option<Draft> {
    let (owner, is_model) = (script.as_operand(&attribute.value), missing.owner.inherits("Model"));
    let call = call.filter(|call| script.comments(call.range()).next().is_none());
    let (title, edit) = match (missing.name.as_str(), call) {
        (name @ ("input_shape" | "output_shape"), None) if attribute.ctx.is_load() && !is_model => {
            ("Read the shape from the tensor", replace(&attribute.attr, name.replace('_', ".")))
        }
        ("get_weights", Some(call)) if missing.owner.inherits("metrics.Metric") && call.arguments.is_empty() => {
            ("Read the metric's variables", replace(call, format!("[state.numpy() for state in {owner}.variables]")))
        }
        ("predict_classes", Some(call)) => {
            let chances = format!("{owner}.predict{}", script.text(&call.arguments));
            let classes = match missing.units {
                Some(1) => format!("({chances} > 0.5).astype({})", script.quoted("\"int32\"")),
                Some(_) => format!("{chances}.argmax(axis=-1)"),
                None => {
                    let choice = "(lambda p: p.argmax(axis=-1) if p.shape[-1] > 1 else (p > 0.5).astype(\"int32\"))";
                    format!("{}({chances})", script.quoted(choice))
                }
            };
            ("Pick the classes from `predict`", replace(call, classes))
        }
        ("reset_states", Some(call)) if is_model && call.arguments.is_empty() => {
            let statement = script.bare_statement(call).filter(|it| script.own_lines(*it).is_some())?;
            let name = super::names::numbered("stateful", |name| !is_taken(script, name));
            let test = script.quoted(&format!("getattr({name}, \"stateful\", False)"));
            let code = format!("for {name} in {owner}.layers:\n    if {test}:\n        {name}.reset_state()");
            ("Reset each stateful layer", replace(statement, script.lines_like(statement, &code).trim()))
        }
        _ => return None,
    };
    Some(draft(title, vec![edit]))
}

/// `reset_states()`, for a model, a layer and a metric alike.
pub fn any_reset<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Draft> {
    let method = script.expression_at(at).filter(|_| !script.habits().defines_member("reset_states"))?;
    let statement = script.bare_statement(script.call_of(method)?).filter(|it| script.own_lines(*it).is_some())?;
    let name = super::names::numbered("stateful", |name| !is_taken(script, name));
    let template =
        "for $1 in @getattr@($0, \"layers\", [$0]):\n    if @hasattr@($1, \"reset_state\"):\n        $1.reset_state()";
    let values = [script.text(&*method.as_attribute_expr()?.value), &name];
    let code = script.filled(script.lines_like(statement, template).trim(), &values, method.into(), &mut Vec::new())?;
    Some(draft("Reset it, or each of its layers", vec![replace(statement, code)]))
}

/// The loops that an earlier pass wrote may share their variable.
fn is_taken(script: &Script, name: &str) -> bool {
    let is_of_loop = |binding: &super::names::Binding| script.parent(binding.node).is_some_and(|it| it.is_stmt_for());
    !script.names.bindings(name).iter().all(is_of_loop)
}

/// `K.set_value(variable, value)`. `function` is the range of `K.set_value`.
pub fn assignment<'a>(script: &'a Script<'a>, function: TextRange) -> Option<Draft> {
    let call = script.call_of(script.expression_at(function)?).filter(|call| !has_spread(call))?;
    let [variable, value] = [("x", 0), ("value", 1)].map(|(name, at)| call.arguments.find_argument_value(name, at));
    let code = format!("{}.assign({})", script.as_operand(variable?), script.text(value?));
    script.comments(call.range()).next().is_none().then(|| draft("Use `assign`", vec![replace(call, code)]))
}

/// Puts a template in the place of the attribute at a place. `$0` is the object.
pub fn read_replaced<'a>(script: &'a Script<'a>, at: TextRange, title: &str, template: &str) -> Option<Draft> {
    let read = script.expression_at(at)?;
    replaced(script, read, title, template, &[&script.as_operand(&read.as_attribute_expr()?.value)])
}

/// Puts a template in the place of a call of the method at a place. `$0` is the object.
pub fn call_replaced<'a>(script: &'a Script<'a>, at: TextRange, title: &str, template: &str) -> Option<Draft> {
    let method = script.expression_at(at)?;
    let (call, owner) = (script.call_of(method)?, script.as_operand(&method.as_attribute_expr()?.value));
    replaced(script, script.expression_at(call.range())?, title, template, &[&owner])
}

/// `K.function` of a model's tensors, or `K.in_train_phase` that is told the phase.
pub fn backend_call<'a>(script: &'a Script<'a>, function: TextRange) -> Option<Draft> {
    let function = script.expression_at(function)?;
    let call = script.call_of(function).filter(|call| !has_spread(call))?;
    let all = |names: &[&str]| {
        let given = names.iter().enumerate().map(|(n, name)| call.arguments.find_argument_value(name, n));
        given.collect::<Option<Vec<_>>>().filter(|all| all.len() == call.arguments.len())
    };
    let (template, values) = if last_name(function) == Some("function") {
        let ends = all(&["inputs", "outputs"])?;
        let is_phase = |part: &&Expr| last_name(part) == Some("learning_phase");
        (!parts(ends[0]).iter().any(is_phase)).then_some(())?;
        // A model gives one output bare.
        match items(ends[1]) {
            Some([_]) => ("(lambda run: lambda batch: [run(batch)])(@keras.Model@($0, $1).predict_on_batch)", ends),
            _ => ("@keras.Model@($0, $1).predict_on_batch", ends),
        }
    } else {
        // Either choice may be a function that gives the tensor.
        let is_function = |choice: &Expr| match choice {
            Expr::Name(name) => script.lookup(&name.id, name.into()).iter().any(|it| it.node.is_stmt_function_def()),
            other => other.is_lambda_expr(),
        };
        let given = all(&["x", "alt", "training"])?;
        match (is_function(given[0]), is_function(given[1])) {
            (false, false) => ("($0 if $2 else $1)", given),
            (true, false) => ("($0() if $2 else $1)", given),
            (false, true) => ("($0 if $2 else $1())", given),
            (true, true) => ("($0() if $2 else $1())", given),
        }
    };
    let values: Vec<_> = values.into_iter().map(|value| script.as_operand(value)).collect();
    let values: Vec<_> = values.iter().map(String::as_str).collect();
    replaced(script, script.expression_at(call.range())?, "Write it without the backend", template, &values)
}

/// Whether a module goes anywhere but into a variable whose attributes alone are read.
pub fn is_handed_on<'a>(script: &Script<'a>, module: &'a Expr) -> bool {
    let alias = script.parent(module).and_then(|it| it.stmt_assign()?.targets.first()?.as_name_expr());
    let is_owner = |read: &&'a ExprName| script.parent(*read).is_some_and(|it| it.is_expr_attribute());
    alias.is_none_or(|alias| !script.names.reads(&alias.id).iter().all(is_owner))
}

/// Takes out the statement that calls what is at a place.
pub fn call_left_out<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Draft> {
    let statement = script.statement_at(script.bare_statement(script.call_of(script.expression_at(at)?)?)?)?;
    let lines = script.own_lines(statement.range()).filter(|_| script.block(statement).len() > 1);
    Some(draft("Leave out the call", vec![lines.map_or(replace(statement, "pass"), |lines| replace(lines, ""))]))
}

/// `.input` or `.output` of a Sequential that was never called.
pub fn first_end(script: &Script, at: TextRange) -> Option<Draft> {
    let name = &script.expression_at(at).and_then(Expr::as_attribute_expr)?.attr;
    Some(draft(format!("Use `.{name}s[0]`"), vec![replace(name, format!("{name}s[0]"))]))
}
