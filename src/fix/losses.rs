//! Moves a symbolic loss or metric of a functional model into a layer.

use ruff_python_ast::{Expr, ExprCall};
use ruff_text_size::{Ranged, TextRange};

use super::editing::{draft, has_spread};
use super::names::root_name;
use super::script::{Draft, Script, replace};

const ADD_LOSS: &str = r#"@keras.utils.register_keras_serializable@(package="kerlint")
class $0(@keras.layers.Layer@):
    """Hands on a model's outputs, and adds a loss to the model."""

    def call(self, outputs, loss):
        self.add_loss(loss)
        return outputs
"#;

const ADD_METRIC: &str = r#"@keras.utils.register_keras_serializable@(package="kerlint")
class $0(@keras.layers.Layer@):
    """Hands on a model's outputs, and logs the mean of a value."""

    def __init__(self, key, **kwargs):
        super().__init__(**kwargs)
        self.mean = @keras.metrics.Mean@(name=key)

    def call(self, outputs, value):
        self.mean.update_state(value)
        return outputs

    def get_config(self):
        return dict(super().get_config(), key=self.mean.name)
"#;

/// `model.add_loss(tensor)` or `model.add_metric(tensor, name=...)`, as a model that ends in one more layer.
pub fn added_by_layer<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Draft> {
    let call = script.call_at(at).filter(|call| !has_spread(call))?;
    let (statement, method) = (script.bare_statement(call)?, call.func.as_attribute_expr()?);
    let (class, definition, key) = match method.attr.as_str() {
        "add_loss" => ("AddLoss", ADD_LOSS, ""),
        _ => ("AddMetric", ADD_METRIC, script.text(call.arguments.find_argument_value("name", 1)?)),
    };
    let (value, model) = (call.arguments.args.first()?, &*method.value);
    (is_only_name(script, model, call) && script.comments(statement).next().is_none()).then_some(())?;
    let mut edits = Vec::new();
    let is_written = script.names.bindings(class).iter().any(|it| it.node.is_stmt_class_def());
    if !is_written {
        script.names.is_unused(class).then_some(())?;
        let room = script.room_for_definitions(call.into())?;
        let code = script.filled(definition, &[class], room.into(), &mut edits)?;
        script.define(&format!("@{}", code.replace("    ", script.indent)), room, &mut edits);
    }
    let template = "$0 = @keras.Model@($0.input, $1($2)($0.output, $3), name=$0.name)";
    let code =
        script.filled(template, &[script.text(model), class, key, script.text(value)], call.into(), &mut edits)?;
    edits.push(replace(statement, code));
    Some(draft("Add it in a last layer, which the outputs are then named after", edits))
}

/// Whether the model was made in this block under this name, so that no other name holds the old one.
fn is_only_name<'a>(script: &Script<'a>, model: &'a Expr, call: &'a ExprCall) -> bool {
    let Some(statement) = script.statement_of(call.into()).filter(|_| root_name(model).is_some()) else { return false };
    let function = script.function_around(call).map(Ranged::range);
    let is_made_here = |target: &Expr| script.text(target) == script.text(model);
    let earlier = function.unwrap_or_default().cover(statement.range());
    script.statements_in(earlier).filter_map(|it| it.as_assign_stmt()).any(|made| {
        made.end() <= statement.start()
            && script.function_around(made).map(Ranged::range) == function
            && made.value.is_call_expr()
            && matches!(&made.targets[..], [only] if is_made_here(only))
    })
}
