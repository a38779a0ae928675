//! Rewrites the calls that save and load, beyond the names of their files.

use ruff_python_ast::helpers::is_const_true;
use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, ExprFString, ExprStringLiteral};
use ruff_text_size::{Ranged, TextRange};

use super::editing::{draft, has_spread};
use super::names::{last_name, numbered};
use super::script::{Draft, Script, parts, replace};
use super::tree::starting_in;

/// They give the same path each time.
const PURE: &[&str] = &["format", "join", "str"];

/// Makes the folder of the path at a place, as saving in TensorFlow's formats did.
pub fn making_folder<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Draft> {
    let (path, mut edits) = (script.expression_at(at)?, Vec::new());
    let code = match path {
        Expr::StringLiteral(text) => {
            let (folder, _) = text.value.to_str().trim_end_matches('/').rsplit_once('/')?;
            (folder != "." && !folder.contains(['\\', '"', '\''])).then_some(())?;
            let statement = script.statement_of(path.into())?;
            let first = script.block(statement).first()?;
            let is_given_earlier = |string: &'a ExprStringLiteral| {
                let call = script.parent(string).filter(AnyNodeRef::is_arguments).and_then(|it| script.parent(it));
                let user = call.and_then(|call| script.statement_at(script.bare_statement(call.expr_call()?)?));
                user.is_some_and(|user| {
                    user.end() <= statement.start()
                        && script.block(user).first().is_some_and(|it| std::ptr::eq(it, first))
                })
            };
            (!script.strings_starting(folder).any(is_given_earlier)).then_some(())?;
            script.filled("@os.makedirs@(\"$0\", exist_ok=True)", &[folder], path.into(), &mut edits)?
        }
        Expr::FString(text) if let Some(folder) = written_folder(text) => {
            script.filled("@os.makedirs@(\"$0\", exist_ok=True)", &[folder], path.into(), &mut edits)?
        }
        _ => {
            let is_pure = |call: &ExprCall| last_name(&call.func).is_some_and(|name| PURE.contains(&name));
            parts(path).into_iter().filter_map(Expr::as_call_expr).all(is_pure).then_some(())?;
            let template = "@os.makedirs@(@os.path.dirname@($0) or \".\", exist_ok=True)";
            script.filled(template, &[script.text(path)], path.into(), &mut edits)?
        }
    };
    let statement = script.statement_of(path.into()).filter(|it| it.is_expr_stmt() && !code.contains('\n'))?;
    edits.push(script.add_before(statement.range(), &code)?);
    Some(draft("Make its folder", edits))
}

/// The folder of an f-string whose fields are all in the file's own name.
fn written_folder(path: &ExprFString) -> Option<&str> {
    let mut pieces = path.value.elements().map(|piece| piece.as_literal().map_or("", |literal| &literal.value));
    let (folder, _) = pieces.next()?.rsplit_once('/')?;
    (pieces.all(|piece| !piece.contains('/')) && !folder.contains(['\\', '"', '\''])).then_some(folder)
}

/// Lets the loader that is called at a place run the functions of Lambdas.
pub fn trusting<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Draft> {
    let load = script.call_at(at).filter(|call| !has_spread(call) && last_name(&call.func) == Some("load_model"))?;
    let edit =
        load.arguments.find_keyword("safe_mode").is_none().then(|| script.add_argument(load, "safe_mode=False"))?;
    Some(draft("Trust the file, and run the code in it", vec![edit]))
}

/// Gives the `lambda` at a place a name, and registers that. It may read only its parameters and globals.
pub fn registered_function<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Draft> {
    let lambda = script.expression_at(at)?.as_lambda_expr()?;
    let is_shared = |name: &ruff_python_ast::ExprName| {
        script.scope_of(&name.id, name.into()).is_none_or(|scope| at.contains_range(scope))
    };
    let parameters = lambda.parameters.as_deref().filter(|all| all.iter().all(|it| it.default().is_none()))?;
    parts(&lambda.body).into_iter().filter_map(Expr::as_name_expr).all(is_shared).then_some(())?;
    // The place tells apart the functions that one pass writes.
    let line = memchr::memchr_iter(b'\n', &script.file.text.as_bytes()[..at.start().to_usize()]).count() + 1;
    let name = numbered(&format!("lambda_{line}"), |name| script.names.is_unused(name));
    let on_line = starting_in(&script.tree.expressions, TextRange::new(script.line_start(at.start()), at.start()));
    on_line.iter().find(|it| it.is_lambda_expr()).filter(|first| first.start() == at.start())?;
    let (room, mut edits) = (script.room_for_definitions(lambda.into())?, vec![replace(at, name.as_str())]);
    let template = "@keras.utils.register_keras_serializable@(package=\"$0\")\ndef $1($2):\n$3return $4\n";
    let package = script.file.path.file_stem()?.to_str().filter(|stem| !stem.contains(['"', '\'', '\\']))?;
    let body = script.text(&*lambda.body);
    let body = if body.contains('\n') { format!("({body})") } else { body.to_owned() };
    let code = script.filled(
        template,
        &[package, &name, script.text(parameters), script.indent, &body],
        room.into(),
        &mut edits,
    )?;
    script.define(&format!("@{code}"), room, &mut edits);
    Some(draft("Save the function by its name", edits))
}

/// Reads by name only the files that allow it.
pub fn by_name_if_old<'a>(script: &'a Script<'a>, call: &'a ExprCall) -> Option<Draft> {
    let path = call.arguments.find_argument_value("filepath", 0).filter(|it| super::names::root_name(it).is_some())?;
    let flag = call.arguments.find_keyword("by_name").map(|it| &it.value).filter(|it| is_const_true(it))?;
    let template = "None if @str@($0).endswith(\".weights.h5\") else True";
    super::templates::replaced(script, flag, "Read by name only an old file", template, &[script.text(path)])
}
