//! Refuses input that would exhaust the stack or the memory. `docs/settings.md` states these limits.

use std::io::{self, Read};

use memchr::memmem;
use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal};
use ruff_python_ast::{AnyNodeRef, ModModule};
use ruff_python_parser::Mode;
use ruff_python_parser::lexer::lex;

use super::Refusal;

const MAX_CODE_MB: usize = 10;
/// Most of a notebook is its outputs.
const MAX_NOTEBOOK_MB: usize = 200;
const MAX_DEPTH: usize = 1000;
/// How deep the parser may go before there is a tree to measure.
const MAX_PARSER_DEPTH: usize = 6000;

fn megabytes(notebook: bool) -> usize {
    if notebook { MAX_NOTEBOOK_MB } else { MAX_CODE_MB }
}

/// Reads no more than it takes to see that the input is too large.
pub fn read_bounded(reader: impl Read, expected: u64, notebook: bool) -> io::Result<Vec<u8>> {
    let most = ((megabytes(notebook) as u64) << 20) + 1;
    let mut bytes = Vec::with_capacity(expected.min(most) as usize + 1);
    reader.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn check_size(length: usize, notebook: bool) -> Result<(), Refusal> {
    let limit = megabytes(notebook);
    if length > limit << 20 {
        return Err(Refusal(format!(
            "is larger than the limit of {limit} MB{}",
            if notebook { "" } else { " of code" }
        )));
    }
    Ok(())
}

fn too_deep() -> Refusal {
    Refusal(format!("nests its code deeper than the limit of {MAX_DEPTH} levels"))
}

/// The parser recurses, and so does dropping its tree, so this check comes first.
pub fn check_text_depth(text: &str) -> Result<(), Refusal> {
    if text.len() <= MAX_PARSER_DEPTH || nesting_marks(text) <= MAX_PARSER_DEPTH {
        return Ok(());
    }
    let mut lexer = lex(text, Mode::Module);
    // For each open bracket: its closer, and the depth at which its items start.
    let mut open: Vec<(TokenKind, usize)> = Vec::new();
    let (mut depth, mut floor, mut lambda_headers) = (0, 0, 0_usize);
    loop {
        let token = lexer.next_token();
        match token {
            TokenKind::EndOfFile => return Ok(()),
            TokenKind::Newline => (depth, floor, lambda_headers) = (0, 0, 0),
            TokenKind::Comma if lambda_headers == 0 => depth = floor,
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => {
                let closer = match token {
                    TokenKind::Lpar => TokenKind::Rpar,
                    TokenKind::Lsqb => TokenKind::Rsqb,
                    _ => TokenKind::Rbrace,
                };
                depth += 1;
                open.push((closer, floor));
                floor = depth;
            }
            _ if open.last().is_some_and(|(closer, _)| *closer == token) => {
                depth = floor;
                floor = open.pop().map_or(0, |(_, outer)| outer);
            }
            TokenKind::Lambda => (depth, lambda_headers) = (depth + 1, lambda_headers + 1),
            TokenKind::Colon => (depth, lambda_headers) = (depth + 1, lambda_headers.saturating_sub(1)),
            TokenKind::Yield => (depth, floor) = (depth + 1, depth + 1),
            _ if may_nest(token) => depth += 1,
            _ => {}
        }
        if depth > MAX_PARSER_DEPTH {
            return Err(too_deep());
        }
    }
}

/// Each such token has one of the `nesting_marks`, so a statement gets the same verdict in any text.
fn may_nest(token: TokenKind) -> bool {
    use TokenKind::{And, Async, Await, Comma, EqEqual, Equal, If, In, Is, NotEqual, Or, Rbrace, Rpar, Rsqb, Semi};
    let is_flat =
        matches!(token, And | Or | In | Is | Equal | EqEqual | NotEqual | Comma | Semi | Rpar | Rsqb | Rbrace);
    token.is_operator() && !is_flat || matches!(token, If | Await | Async)
}

/// Each level of nesting takes one of these marks or words, so a text with few of them needs no closer look.
fn nesting_marks(text: &str) -> usize {
    const MARKS: [u8; 256] = {
        let (mut all, mut rest) = ([0; 256], b"%&(*+-./:<>@[^{|~".as_slice());
        while let [mark, others @ ..] = rest {
            (all[*mark as usize], rest) = (1, others);
        }
        all
    };
    let words = ["not", "if", "lambda", "await", "yield", "async"];
    text.bytes().map(|byte| usize::from(MARKS[usize::from(byte)])).sum::<usize>()
        + words.iter().map(|word| memmem::find_iter(text.as_bytes(), word).count()).sum::<usize>()
}

pub fn check_tree_depth(tree: &ModModule, tokens: &Tokens) -> Result<(), Refusal> {
    // No statement is deeper than its tokens and its indentation allow, which spares most files the walk.
    const LEVELS_WITHOUT_A_TOKEN: usize = 8;
    let (mut indentation, mut length) = (0_usize, 0);
    let may_be_deep = tokens.iter().any(|token| {
        match token.kind() {
            TokenKind::Newline => length = 0,
            TokenKind::Indent => indentation += 2,
            TokenKind::Dedent => indentation = indentation.saturating_sub(2),
            _ => length += 1,
        }
        indentation + length + LEVELS_WITHOUT_A_TOKEN > MAX_DEPTH
    });
    let mut gauge = DepthGauge::default();
    if may_be_deep {
        gauge.visit_body(&tree.body);
    }
    if gauge.exceeded { Err(too_deep()) } else { Ok(()) }
}

#[derive(Default)]
struct DepthGauge {
    depth: usize,
    exceeded: bool,
}

impl SourceOrderVisitor<'_> for DepthGauge {
    fn enter_node(&mut self, _: AnyNodeRef) -> TraversalSignal {
        self.depth += 1;
        self.exceeded |= self.depth > MAX_DEPTH;
        if self.exceeded { TraversalSignal::Skip } else { TraversalSignal::Traverse }
    }

    fn leave_node(&mut self, _: AnyNodeRef) {
        self.depth = self.depth.saturating_sub(1);
    }
}
