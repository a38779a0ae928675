//! Replaces what Keras has taken over from TensorFlow Addons.

use ruff_python_ast::{Expr, ExprCall};
use ruff_text_size::{Ranged, TextRange};

use super::editing::{draft, has_spread};
use super::names::bound_name;
use super::script::{Draft, Script, Splice, replace};

const PACKAGE: &str = "tensorflow_addons";

/// A name in the package, its like in Keras, and the keyword that makes that compute the same.
type Successor = (&'static str, &'static str, Option<(&'static str, &'static str)>);

const SUCCESSORS: &[Successor] = &[
    ("activations.gelu", "activations.gelu", Some(("approximate", "True"))),
    ("activations.mish", "activations.mish", None),
    ("layers.GroupNormalization", "layers.GroupNormalization", None),
    ("layers.InstanceNormalization", "layers.GroupNormalization", Some(("groups", "-1"))),
    ("layers.SpectralNormalization", "layers.SpectralNormalization", None),
    ("metrics.F1Score", "metrics.F1Score", None),
    ("metrics.RSquare", "metrics.R2Score", None),
    ("optimizers.AdamW", "optimizers.AdamW", None),
    ("optimizers.LAMB", "optimizers.Lamb", None),
];

fn row(path: &str) -> Option<&'static Successor> {
    let name = path.strip_prefix(PACKAGE)?.strip_prefix('.')?;
    SUCCESSORS.iter().find(|row| row.0 == name)
}

/// The name in Keras for a dotted path in the package.
pub fn successor(path: &str) -> Option<&'static str> {
    row(path).map(|row| row.1)
}

/// For the import at a place: replaces the uses that have a successor, or takes it out once there are none.
pub fn without_addons<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Draft> {
    let import = script.import_at(at)?;
    let aliases = import.as_import_stmt().map(|it| &it.names).or(import.as_import_from_stmt().map(|it| &it.names))?;
    let is_own = import.is_import_from_stmt() || aliases.len() == 1;
    let reads: Vec<_> = aliases.iter().flat_map(|alias| script.names.reads(bound_name(alias))).collect();
    if reads.is_empty() {
        let is_named = aliases.iter().all(|alias| &alias.name != "*");
        let lines =
            script.own_lines(import.range()).filter(|_| is_own && is_named && script.block(import).len() > 1)?;
        return Some(draft("Leave out the import", vec![replace(lines, "")]));
    }
    let outer = |inner: &&'a Expr| script.expression_at(script.parent(*inner)?.expr_attribute()?.range);
    let uses = reads.iter().filter_map(|read| std::iter::successors(script.expression_at(read.range), outer).last());
    let edits: Vec<_> = uses.filter_map(|name| replacement(script, name)).flatten().collect();
    (!edits.is_empty()).then(|| draft("Use what Keras has taken over from TensorFlow Addons", edits))
}

fn replacement<'a>(script: &'a Script<'a>, name: &'a Expr) -> Option<Vec<Splice>> {
    let (_, new, keyword) = row(script.meanings(name)?.first()?)?;
    let (call, mut edits) = (script.call_of(name), Vec::new());
    let template = match (call, keyword) {
        (Some(call), _) if has_spread(call) => return None,
        (Some(call), _) => {
            edits.extend(other_arguments(script, call, new)?);
            let added = keyword.filter(|(keyword, _)| call.arguments.find_keyword(keyword).is_none());
            edits.extend(added.map(|(keyword, value)| script.add_argument(call, &format!("{keyword}={value}"))));
            format!("@keras.{new}@")
        }
        (None, Some((keyword, value))) if new.starts_with("activations.") => {
            format!("(lambda x: @keras.{new}@(x, {keyword}={value}))")
        }
        // A base class must stay a class, and the arguments of the others differ.
        (None, _) if !new.starts_with(['a', 'l']) || script.parent(name)?.is_arguments() && new.starts_with('l') => {
            return None;
        }
        (None, Some((keyword, value))) => format!("@functools.partial@(@keras.{new}@, {keyword}={value})"),
        (None, None) => format!("@keras.{new}@"),
    };
    let code = script.filled(&template, &[], name.into(), &mut edits)?;
    edits.push(replace(name, code));
    Some(edits)
}

/// The edits that make the arguments mean to Keras what they meant.
fn other_arguments<'a>(script: &'a Script<'a>, call: &'a ExprCall, new: &str) -> Option<Vec<Splice>> {
    let keyword = |name| call.arguments.find_keyword(name).map(|keyword| &keyword.value);
    (call.arguments.args.len() <= usize::from(!new.starts_with(['m', 'o']))).then_some(())?;
    Some(match new {
        "metrics.F1Score" => vec![script.remove_keyword(call, "num_classes")?],
        // Keras multiplies the decay by the rate, and the package did not.
        "optimizers.AdamW" => {
            let (decay, rate) = (keyword("weight_decay")?, keyword("learning_rate").filter(|it| !it.is_call_expr()));
            let rate = rate
                .map_or(keyword("learning_rate").is_none().then(|| "0.001".into()), |it| Some(script.as_operand(it)))?;
            vec![replace(decay, format!("{} / {rate}", script.as_operand(decay)))]
        }
        _ => Vec::new(),
    })
}
