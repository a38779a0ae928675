//! Rewrites what Keras 3 has dropped from its optimizers.

use ruff_python_ast::{Expr, ExprCall, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::editing::{draft, has_spread};
use super::names::{last_name, numbered, root_name};
use super::script::{Draft, Script, Splice, replace};
use crate::keras::api::Symbol;

const MODULE: &str = ".legacy";
const CURRENT: &str = "Use the optimizer of Keras 3";

/// `decay=`, as the schedule that gives the same rates.
pub fn schedule<'a>(script: &'a Script<'a>, call: &'a ExprCall, optimizer: Symbol) -> Option<Draft> {
    (!has_spread(call) && call.arguments.find_keyword("lr").is_none() && !sets_rate(script, call)).then_some(())?;
    let (decay, given) =
        (&call.arguments.find_keyword("decay")?.value, call.arguments.find_argument_value("learning_rate", 0));
    let default = || optimizer.parameters()?.find(|parameter| parameter.name == "learning_rate")?.default;
    let (rate, mut edits) = (given.map(|rate| script.text(rate)).or_else(default)?, Vec::new());
    let class =
        script.spell_keras("optimizers.schedules.InverseTimeDecay", optimizer.generation(), call.into(), &mut edits);
    let schedule = format!("{class}({rate}, 1, {})", script.text(decay));
    match given {
        Some(rate) => edits.extend([replace(rate, schedule), script.remove_keyword(call, "decay")?]),
        None => edits.push(replace(call.arguments.find_keyword("decay")?, format!("learning_rate={schedule}"))),
    }
    Some(draft("Write `decay=` as a schedule, whose rate no callback can set", edits))
}

/// The part of a script that uses the optimizer that a call at the top level makes.
fn lifetime<'a>(script: &Script<'a>, made: &'a ExprCall) -> Option<TextRange> {
    let name = script.parent(made)?.stmt_assign()?.targets.first()?.as_name_expr()?;
    let is_at_top = |it: &&Stmt| script.parent(*it).is_some_and(|parent| parent.is_mod_module());
    let is_rebinding =
        |it: &&Stmt| it.as_assign_stmt().is_some_and(|it| it.targets.iter().any(|it| last_name(it) == Some(&name.id)));
    let own = script.statement_of(made.into()).filter(is_at_top)?;
    let later =
        script.named_from(&name.id, TextRange::empty(own.end())).filter_map(|it| script.statement_of(it.into()));
    let (start, end) = (own.start(), later.filter(is_at_top).find(is_rebinding).or(script.body.last())?.end());
    // A model holds it until the next `compile` after the variable's last use.
    let reads = script.names.reads(&name.id);
    let used = reads[..reads.partition_point(|read| read.end() < end)].last()?.end().max(start);
    let compiles = script.named_from("compile", TextRange::empty(used)).filter_map(|it| script.call_of(it));
    Some(TextRange::new(start, compiles.map(Ranged::start).find(|at| *at > used)?))
}

/// Whether the file may set the rate of the optimizer that a call makes, which raises once that is a schedule.
fn sets_rate<'a>(script: &'a Script<'a>, made: &'a ExprCall) -> bool {
    // With callbacks, any setter of the file may run.
    let has_callbacks =
        |it: &Expr| it.as_call_expr().is_some_and(|it| it.arguments.find_keyword("callbacks").is_some());
    let is_plain = |span: &TextRange| !script.expressions_in(*span).any(has_callbacks);
    let span = lifetime(script, made).filter(is_plain);
    let is_rate =
        |it: &Expr| it.as_attribute_expr().is_some_and(|it| matches!(it.attr.as_str(), "lr" | "learning_rate"));
    let sets = |expression: &'a Expr| match expression {
        Expr::Call(call) => match last_name(&call.func) {
            Some("LearningRateScheduler" | "ReduceLROnPlateau") => true,
            Some("set_value") => call.arguments.args.first().is_some_and(is_rate),
            Some("assign") => call.func.as_attribute_expr().is_some_and(|method| is_rate(&method.value)),
            _ => false,
        },
        Expr::Attribute(stored) => {
            stored.ctx.is_store() && is_rate(expression) && last_name(&stored.value) != Some("self")
        }
        _ => false,
    };
    match span {
        Some(span) => script.expressions_in(span).any(sets),
        None => script.once("sets a rate", || script.expressions().any(sets)),
    }
}

/// The class of the same name, for a call of one from `optimizers.legacy`.
pub fn current_optimizer<'a>(script: &'a Script<'a>, call: &'a ExprCall) -> Option<Draft> {
    let (title, meanings) = (CURRENT, script.meanings(&call.func)?);
    let mut edits = Vec::new();
    // With no momentum it added `epsilon` to the root, and now adds it under the root.
    let is_plain = call.arguments.find_argument_value("momentum", 2).is_none() && !has_spread(call);
    if meanings.iter().all(|path| path.ends_with(".RMSprop")) && is_plain {
        edits.push(match call.arguments.find_keyword("epsilon").map(|it| &it.value) {
            Some(none) if none.is_none_literal_expr() => replace(none, "1e-14"),
            Some(epsilon) => replace(epsilon, format!("{} ** 2", script.as_operand(epsilon))),
            None => script.add_argument(call, "epsilon=1e-14"),
        });
    }
    if let Some(Expr::Attribute(module)) = call.func.as_attribute_expr().map(|class| &*class.value) {
        let range = TextRange::new(module.value.end(), module.end());
        edits.push(replace(range, ""));
        return (script.text(range) == MODULE).then(|| draft(title, edits));
    }
    let [path] = meanings.as_slice() else { return None };
    let import = call.func.as_name_expr().and_then(|name| match script.lookup(&name.id, name.into())[..] {
        [only] => script.statement_of(only.node)?.as_import_from_stmt()?.module.as_ref(),
        _ => None,
    });
    let edit = match import.and_then(|module| without_legacy(script, module.range)) {
        Some(edit) => edit,
        None => replace(&*call.func, script.spell(&[path.replace(MODULE, "")], call.into(), &mut edits)),
    };
    edits.push(edit);
    Some(draft(title, edits))
}

/// For the import at a place, of classes from `optimizers.legacy`.
pub fn current_import<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Draft> {
    let import = script.import_at(at)?;
    Some(draft(CURRENT, vec![without_legacy(script, import.as_import_from_stmt()?.module.as_ref()?.range)?]))
}

/// Cuts `.legacy` off the name of a module in an import.
fn without_legacy(script: &Script, module: TextRange) -> Option<Splice> {
    let ending = || TextRange::new(module.end() - TextSize::of(MODULE), module.end());
    script.text(module).ends_with(MODULE).then(|| replace(ending(), ""))
}

/// A copy with no state, in place of an optimizer that `compile` is given a second time.
pub fn fresh_optimizer(script: &Script, at: TextRange) -> Option<Draft> {
    let given = script.expression_at(at).filter(|it| it.is_name_expr() || it.is_attribute_expr())?;
    let name = script.text(given);
    let copy = format!("type({name}).from_config({name}.get_config())");
    Some(draft("Compile with a new optimizer, whose steps and moments start at 0", vec![replace(given, copy)]))
}

/// Builds the optimizer of the model that runs at a place, for its frozen weights too.
pub fn built_for_all<'a>(script: &'a Script<'a>, run: TextRange) -> Option<Draft> {
    let call = script.call_at(run)?;
    let model = &*call.func.as_attribute_expr()?.value;
    let (model, statement) = (root_name(model).map(|_| script.text(model))?, script.statement_of(call.into())?);
    let edit = script.add_before(statement.range(), &format!("{model}.optimizer.build({model}.weights)"))?;
    Some(draft("Build the optimizer for the frozen weights too", vec![edit]))
}

/// A statement that calls `minimize`.
pub fn own_step<'a>(script: &'a Script<'a>, call: &'a ExprCall) -> Option<Draft> {
    let (statement, optimizer) = (script.bare_statement(call)?, &call.func.as_attribute_expr()?.value);
    let argument = |name, position| call.arguments.find_argument_value(name, position);
    let (loss, variables, tape) = (argument("loss", 0)?, argument("var_list", 1)?, call.arguments.find_keyword("tape"));
    (call.arguments.len() == 2 + usize::from(tape.is_some()) && script.own_lines(statement).is_some()).then_some(())?;
    let is_free = |name: &str| script.names.is_unused(name);
    let (own_tape, own_loss) = (numbered("tape", is_free), numbered("loss", is_free));
    let (template, tape) = match tape {
        Some(tape) => ("$0.apply_gradients(@zip@($3.gradient($1, $2), $2))", script.text(&tape.value)),
        None => (
            "with @tensorflow.GradientTape@() as $3:\n    $4 = $1()\n$0.apply_gradients(@zip@($3.gradient($4, $2), $2))",
            own_tape.as_str(),
        ),
    };
    let (loss, mut edits) = (script.as_operand(loss), Vec::new());
    let values = [script.text(&**optimizer), &loss, script.text(variables), tape, &own_loss];
    let code = script.filled(script.lines_like(statement, template).trim(), &values, call.into(), &mut edits)?;
    edits.push(replace(statement, code));
    script.comments(statement).next().is_none().then(|| draft("Take the gradients from a tape", edits))
}
