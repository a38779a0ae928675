//! From the parser's tree to [`Code`].

mod expressions;
mod patterns;
mod scopes;
mod statements;

use std::sync::Arc;

use ruff_python_ast::{ModModule, Stmt};

use super::code::{Block, Code, Global, Scope, unbound_among};
use crate::source::{SourceFile, Word, WordMap};
use scopes::Scopes;

struct Lowering<'s> {
    scopes: Scopes<'s>,
    /// The innermost class, for its private names.
    class: &'s str,
}

fn resolved(statements: &[Stmt]) -> (Block, (Vec<Scope>, WordMap<Global>)) {
    let mut lowering = Lowering { scopes: Scopes::new(), class: "" };
    (lowering.block(statements), lowering.scopes.resolve())
}

/// The globals that a statement of the top level reads, and does not bind itself.
pub fn free_names(statement: &Stmt) -> Vec<Word> {
    let (_, (_, globals)) = resolved(std::slice::from_ref(statement));
    unbound_among(&globals).collect()
}

pub fn lower(file: Arc<SourceFile>, tree: &ModModule) -> Code {
    let (body, (scopes, globals)) = resolved(&tree.body);
    Code {
        identity: file.path.to_string_lossy().as_ref().into(),
        file,
        body,
        scopes,
        globals,
        forms: super::forms::Forms::of(tree),
    }
}
