//! Rewrites the keywords that Keras 3 has dropped.

use ruff_python_ast::helpers::{is_const_false, is_const_true};
use ruff_python_ast::{Expr, ExprCall};
use ruff_text_size::{Ranged, TextRange};

use super::editing::{draft, has_spread};
use super::layers::{constant_weights, own_input};
use super::script::{Draft, Script, insert, integer, replace};
use crate::keras::api::Symbol;
use crate::keras::catalog::{self, Names, Renamed};

/// They never changed what is computed, or did nothing.
const IDLE: Names = Names::of(
    "count_mode experimental_run_tf_function fused implementation max_queue_size sample_weight_mode save_traces \
     write_grads",
);
/// The separable convolutions took these, and made no use of them.
const OF_KERNELS: Names = Names::of("kernel_constraint kernel_initializer kernel_regularizer");
/// An application was handed the modules of Keras under these names.
const MODULES: Names = Names::of("backend layers models utils");

/// Takes out a keyword that the callee lacks. Also returns whether nothing changes by that.
pub fn dropped<'a>(script: &'a Script<'a>, call: &'a ExprCall, callee: Symbol, name: &str) -> Option<(Draft, bool)> {
    let (value, is_layer) = (&call.arguments.find_keyword(name)?.value, callee.inherits("layers.Layer"));
    let is_separable = callee.name().starts_with("Depthwise") || callee.name().starts_with("Separable");
    let effect = match (name, callee.name()) {
        ("batch_input_shape", _) if is_layer => {
            return Some((own_input(script, call, &[name], "batch_shape=$0")?, true));
        }
        ("batch_size", _) if is_layer => {
            return Some((own_input(script, call, &[name, "input_shape"], "shape=$1, batch_size=$0")?, true));
        }
        ("weights", _) if is_layer && !value.is_none_literal_expr() => {
            return Some((constant_weights(script, call, callee)?, false));
        }
        ("dtype", "to_categorical") => {
            let cast = insert(call.range().end(), format!(".astype({})", script.text(value)));
            return Some((draft("Cast the result", vec![script.remove_keyword(call, name)?, cast]), true));
        }
        _ if IDLE.has(name) || is_old_default(callee, name, script.text(value)) => None,
        _ if OF_KERNELS.has(name) && is_separable || MODULES.has(name) && callee.id().starts_with("applications.") => {
            None
        }
        ("batch_size", "TensorBoard") => None,
        ("time_major" | "use_multiprocessing", _) if is_const_false(value) => None,
        ("workers" | "groups", _) | ("period", "ModelCheckpoint") if integer(value) == Some(1) => None,
        ("save_format", _) => Some("the extension chooses the format"),
        ("workers" | "use_multiprocessing", _) => Some("one worker reads the data"),
        ("period", "ModelCheckpoint") => Some("it saves after each epoch"),
        ("dynamic", _) if let Some(eager) = compiled_eagerly(script, call, value) => return Some((eager, false)),
        ("dynamic", _) if is_layer => Some("the layer is traced, unless `compile` has `run_eagerly=True`"),
        _ => return None,
    };
    let title = format!("Leave out `{name}=`{}", effect.map(|it| format!(", so that {it}")).unwrap_or_default());
    Some((draft(title, vec![script.remove_keyword(call, name)?]), effect.is_none()))
}

/// Moves a model's `dynamic=` to each call of its `compile`.
fn compiled_eagerly<'a>(script: &'a Script<'a>, made: &'a ExprCall, value: &Expr) -> Option<Draft> {
    let name = script.parent(made)?.stmt_assign()?.targets.first()?.as_name_expr()?;
    let own_reads =
        script.reads_of(name).filter(|read| script.definition(read).is_some_and(|it| it.range() == name.range));
    let methods = own_reads.filter_map(|read| script.parent(read)?.expr_attribute()).filter(|it| &it.attr == "compile");
    let compiles = methods.filter_map(|method| script.parent(method)?.expr_call());
    let mut edits: Vec<_> = compiles
        .filter(|call| !has_spread(call) && call.arguments.find_keyword("run_eagerly").is_none())
        .map(|call| script.add_argument(call, "run_eagerly=True"))
        .collect();
    (is_const_true(value) && !edits.is_empty()).then_some(())?;
    edits.push(script.remove_keyword(made, "dynamic")?);
    Some(draft("Compile with `run_eagerly=True`", edits))
}

/// Whether a constant is the default that a keyword had on the last release with it.
fn is_old_default(callee: Symbol, keyword: &str, written: &str) -> bool {
    let on = |edition| callee.counterparts(edition).find_map(|it| it.parameters()?.find(|it| it.name == keyword));
    let is_same = |old: &str| match (old.parse::<f64>(), written.parse::<f64>()) {
        (Ok(old), Ok(written)) => old == written,
        _ => old == written && matches!(old, "None" | "True" | "False"),
    };
    catalog::successor(Renamed::Keyword, keyword).is_none()
        && callee.edition().others().find_map(on).and_then(|parameter| parameter.default).is_some_and(is_same)
}

/// Takes a keyword out of the call at a place.
pub fn left_out<'a>(script: &'a Script<'a>, at: TextRange, keyword: &str) -> Option<Draft> {
    Some(draft(format!("Leave out `{keyword}=`"), vec![script.remove_keyword(script.call_at(at)?, keyword)?]))
}

/// Writes out a string that Keras 2 chose by itself, in the call at a place.
pub fn given<'a>(script: &'a Script<'a>, at: TextRange, keyword: &str, text: &str) -> Option<Draft> {
    let (call, value) = (script.call_at(at).filter(|call| !has_spread(call))?, script.quoted(&format!("\"{text}\"")));
    let edit = match call.arguments.find_keyword(keyword) {
        Some(written) => replace(written.value.as_string_literal_expr()?, value),
        None => script.add_argument(call, &format!("{keyword}={value}")),
    };
    Some(draft(format!("Pass `{keyword}=\"{text}\"`, as Keras 2 guessed"), vec![edit]))
}

/// One loss, or one list of metrics, once for each output.
pub fn for_each_output<'a>(script: &'a Script<'a>, at: TextRange, outputs: usize) -> Option<Draft> {
    let given = script.expression_at(at)?;
    // A metric has a state, so each output needs its own.
    let has_calls = super::script::parts(given).into_iter().any(Expr::is_call_expr);
    let text = script.text(given);
    let repeated =
        if has_calls { format!("[{text} for _ in range({outputs})]") } else { format!("[{text}] * {outputs}") };
    Some(draft("Give it once for each output", vec![replace(given, repeated)]))
}
