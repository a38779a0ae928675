//! Shows the user's own expression in each form that Keras accepts, the best one first.

use ruff_python_ast::{AnyNodeRef, Stmt};
use ruff_text_size::Ranged;

use super::claims::Claimed;
use super::operation;
use super::sites::Sites;
use super::sizes::SizeUses;
use super::wrapper::Wrapper;
use crate::fix::script::edited;
use crate::version::{Behaviours, Generation};

pub const IN_WORDS: &str = "move the operation into the `call` of a custom layer, or into a `Lambda`, and pass every \
    symbolic tensor that it needs as an input";
const SIZES_IN_WORDS: &str = "for sizes that are fixed, read `x.shape`. Otherwise move this call, and all that uses its \
    result, into the `call` of one custom layer, or into one `Lambda`";

pub fn help<'a>(
    sites: &Sites<'a>,
    node: AnyNodeRef<'a>,
    sizes: &SizeUses<'a>,
    keras: Generation,
    top: &'a Stmt,
) -> String {
    if sizes.carriers.contains(&node.range()) {
        return SIZES_IN_WORDS.to_owned();
    }
    let example = |as_layer: bool| {
        let mut claimed = Claimed::default();
        let mut wrapper = Wrapper::new(sites, keras, top, &mut claimed, true);
        let call = if as_layer { wrapper.as_layer(&[node], sizes) } else { wrapper.as_lambda(node, sizes) }?;
        Some(wrapper.helpers.iter().map(|helper| format!("{helper}\n")).collect::<String>() + &call)
    };
    let (layer, lambda) = (example(true), example(false));
    let forms = match keras {
        _ if keras.has_ops() => vec![
            ("use the Keras operation", as_operation(sites, node)),
            ("use a custom layer", layer),
            ("use a Lambda, though the saved model will not load", lambda),
        ],
        _ if keras.takes_raw_ops_between_layers() => vec![
            ("use a custom layer, which works on Keras 3 too", layer),
            ("use a Lambda, though Keras 3 will not load the saved model", lambda),
        ],
        _ if keras.has_compute_output_shape() => vec![
            ("use a Lambda", lambda),
            ("use a custom layer, with `compute_output_shape` if the shape changes", layer),
        ],
        _ => vec![
            ("use a Lambda", lambda),
            ("use a custom layer, with `get_output_shape_for` if the shape changes", layer),
        ],
    };
    let indentation = format!("\n{}", sites.script.indentation(node.start()));
    let shown = forms.into_iter().filter_map(|(advice, code)| {
        let code = code?;
        let (helpers, call) = code
            .rsplit_once("\n\n")
            .map_or((String::new(), &*code), |(helpers, call)| (format!("{helpers}\n\n"), call));
        let lines = (helpers + &call.replace(&indentation, "\n"))
            .lines()
            .map(|line| format!("\n    {line}").trim_end_matches(' ').to_owned())
            .collect::<String>();
        Some(format!("{advice}:{lines}"))
    });
    Some(shown.collect::<Vec<_>>().join("\nor ")).filter(|help| !help.is_empty()).unwrap_or_else(|| IN_WORDS.to_owned())
}

fn as_operation<'a>(sites: &Sites<'a>, node: AnyNodeRef<'a>) -> Option<String> {
    let rewrite = operation::rewrite(sites, node.expr_call()?)?;
    let code = edited(&sites.script.file.text, node.range(), &rewrite.edits);
    Some(if rewrite.imports.is_empty() { code } else { format!("from keras import {}\n\n{code}", rewrite.module) })
}
