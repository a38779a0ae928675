//! Text to syntax tree. Valid Python 3 is parsed once; anything else is rewritten in place and parsed again.

use std::ops::Range;

use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_python_ast::visitor::transformer::Transformer;
use ruff_python_ast::{AtomicNodeIndex, ModModule, PySourceType, Suite};
use ruff_python_parser::{
    LexicalErrorType, ParseError, ParseErrorType, Parsed, UnsupportedSyntaxErrorKind, parse_unchecked_source,
};
use ruff_text_size::{Ranged, TextLen, TextRange, TextSize};

use super::margin::has_prompts;
use super::outline::Outline;
use super::recovery::{Muter, cut_unclosed};
use super::unpacking::Unpacker;
use super::{Refusal, SourceFile, limits, python2};

pub struct Syntax {
    reading: Reading,
    /// The first of a script, or of each cell, as Python itself would report. Later ones are often its echoes.
    pub errors: Vec<SyntaxError>,
    /// All that the parser found.
    pub error_count: usize,
    pub is_python2: bool,
}

enum Reading {
    Plain(Parsed<ModModule>),
    Mended(ModModule, Tokens),
}

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub range: TextRange,
    pub message: String,
}

impl Syntax {
    pub fn tree(&self) -> &ModModule {
        match &self.reading {
            Reading::Plain(parsed) => parsed.syntax(),
            Reading::Mended(tree, _) => tree,
        }
    }

    pub fn tokens(&self) -> &Tokens {
        match &self.reading {
            Reading::Plain(parsed) => parsed.tokens(),
            Reading::Mended(_, tokens) => tokens,
        }
    }
}

/// The tree and the tokens of a file, with ranges in `file.text`.
pub fn parse(file: &SourceFile) -> Result<Syntax, Refusal> {
    // Cells may be valid only together, and `In [1]: x` is an annotation to Python.
    if file.cells().any(|(_, cell)| has_prompts(cell) || !stands_alone(cell)) {
        return parse_rewritten(file);
    }
    parse_plain(&file.text)?.map_or_else(|| parse_rewritten(file), Ok)
}

/// `None` unless it is valid Python 3 as it stands.
pub(super) fn parse_plain(text: &str) -> Result<Option<Syntax>, Refusal> {
    let parsed = parse_within_limits(text)?;
    let may_be_python2 = (parsed.unsupported_syntax_errors().iter())
        .any(|error| matches!(error.kind, UnsupportedSyntaxErrorKind::UnparenthesizedExceptionTypes));
    let is_plain = parsed.has_valid_syntax() && !may_be_python2;
    Ok(is_plain.then(|| Syntax {
        reading: Reading::Plain(parsed),
        errors: Vec::new(),
        error_count: 0,
        is_python2: false,
    }))
}

fn parse_within_limits(text: &str) -> Result<Parsed<ModModule>, Refusal> {
    parse_from(text, 0)
}

/// What comes before `start` is only there to give the rest its offsets.
fn parse_from(text: &str, start: usize) -> Result<Parsed<ModModule>, Refusal> {
    limits::check_text_depth(&text[start..])?;
    let parsed = parse_unchecked_source(text, PySourceType::Python);
    limits::check_tree_depth(parsed.syntax(), parsed.tokens())?;
    Ok(parsed)
}

fn stands_alone(cell: &str) -> bool {
    parse_within_limits(&format!("\n{cell}\n")).is_ok_and(|parsed| parsed.has_valid_syntax())
}

/// The stretches to parse at once: each broken cell by itself, so that it cannot reach another, and the runs between.
fn pieces(outline: &Outline, cells: &[TextRange]) -> Vec<TextRange> {
    let is_sound = |cell: TextRange| {
        cells.len() == 1 || stands_alone(&String::from_utf8_lossy(&outline.code[Range::<usize>::from(cell)]))
    };
    let cells: Vec<_> = cells.iter().map(|&cell| (cell, is_sound(cell))).collect();
    cells.chunk_by(|a, b| a.1 && b.1).filter_map(|run| Some(run.first()?.0.cover(run.last()?.0))).collect()
}

fn parse_rewritten(file: &SourceFile) -> Result<Syntax, Refusal> {
    let (text, units) = (&file.text, file.units());
    let mut outline = Outline::new(text, units.iter().map(|&unit| unit.into()), file.notebook().is_some());
    let python2 = python2::rewrite(&mut outline);
    let mut tree =
        ModModule { node_index: AtomicNodeIndex::NONE, range: TextRange::up_to(text.text_len()), body: Suite::new() };
    let (mut tokens, mut errors, mut padded) = (Vec::new(), Vec::new(), String::new());
    for piece in pieces(&outline, &units) {
        let Piece { parsed, errors: found, broken_lines } = parse_piece(file, &mut outline, piece, &mut padded)?;
        tokens.extend(parsed.tokens().iter().filter(|token| token.start() >= piece.start()));
        errors.extend(found);
        let mut body = parsed.into_suite();
        Unpacker { text, found: &python2 }.visit_body(&mut body);
        Muter { broken_lines }.visit_body(&mut body);
        tree.body.extend(body);
    }
    let error_count = errors.len();
    // An unclosed bracket comes first on its line, as it is the cause of the rest.
    errors.sort_by_key(|error: &SyntaxError| file.whole_lines(error.range).start());
    errors.dedup_by_key(|error| units.partition_point(|unit| unit.start() <= error.range.start()));
    Ok(Syntax { reading: Reading::Mended(tree, Tokens::new(tokens)), errors, error_count, is_python2: python2.certain })
}

struct Piece {
    parsed: Parsed<ModModule>,
    errors: Vec<SyntaxError>,
    /// Their statements are not to be trusted.
    broken_lines: Vec<TextRange>,
}

/// The parser cannot start at an offset, so `padded` holds one long comment in place of the pieces before.
fn parse_piece(
    file: &SourceFile,
    outline: &mut Outline,
    piece: TextRange,
    padded: &mut String,
) -> Result<Piece, Refusal> {
    let (text, Range { start, end }) = (&file.text, Range::<usize>::from(piece));
    if start > 0 {
        padded.pop();
        padded.push_str(&"#".repeat(start - 1 - padded.len()));
        padded.push('\n');
    }
    let mut rewritten = |outline: &Outline| {
        // A cell's line break follows it.
        padded.push_str(&String::from_utf8_lossy(&outline.code[start..text.len().min(end + 1)]));
        let parsed = parse_from(padded, start);
        padded.truncate(start);
        parsed
    };
    let mut parsed = rewritten(outline)?;
    let mut errors = Vec::new();
    // The outline can misjudge the brackets of a nested f-string, so it counts only once the parser objects too.
    if parsed.has_invalid_syntax() {
        errors.extend(cut_unclosed(text, outline, start..end).into_iter().map(|at| SyntaxError {
            range: TextRange::new(TextSize::new(at.start as u32), TextSize::new(at.end as u32)),
            message: format!("`{}` is never closed", &text[at]),
        }));
    }
    if !errors.is_empty() {
        parsed = rewritten(outline)?;
    }
    // Statements that are only indented too far are sound.
    let (misindented, broken): (Vec<_>, Vec<_>) =
        parsed.errors().iter().partition(|error| is_about_indent(error, &parsed));
    errors.extend(broken.into_iter().map(|error| worded(error, &text[..end])));
    // A missing block is noticed on the line after it, which is sound.
    let spoiling =
        errors.iter().filter(|error| !error.message.to_lowercase().starts_with("expected an indented block"));
    let mut broken_lines: Vec<_> =
        spoiling.map(|error| file.whole_lines(TextRange::empty(error.range.start()))).collect();
    broken_lines.sort_by_key(Ranged::start);
    broken_lines.dedup();

    let indents = misindented.into_iter().filter(|error| error.error == ParseErrorType::UnexpectedIndentation);
    errors.extend(indents.map(|error| worded(error, &text[..end])));
    Ok(Piece { parsed, errors, broken_lines })
}

/// An unexpected indent, or the complaint about the dedent that ends it.
fn is_about_indent(error: &ParseError, parsed: &Parsed<ModModule>) -> bool {
    let tokens = parsed.tokens();
    let next = tokens.get(tokens.partition_point(|token| token.start() < error.start()));
    match &error.error {
        ParseErrorType::UnexpectedIndentation | ParseErrorType::ExpectedToken { expected: TokenKind::Dedent, .. } => {
            true
        }
        ParseErrorType::OtherError(message) => {
            message == "Expected a statement" && next.is_some_and(|token| token.kind() == TokenKind::Dedent)
        }
        _ => false,
    }
}

fn worded(error: &ParseError, text: &str) -> SyntaxError {
    // The parser saw a blanked character as several spaces, and a cell's line break, which `text` ends before.
    let on_boundary = |offset: TextSize| TextSize::new(text.floor_char_boundary(offset.to_usize()) as u32);
    let mut message = match error.error {
        // Code pasted from a page brings no-break spaces and curly quotes, which look right on the screen.
        ParseErrorType::Lexical(LexicalErrorType::UnrecognizedToken { tok }) => {
            format!(
                "invalid {} `{tok}` (U+{:04X})",
                if tok.is_whitespace() { "space" } else { "character" },
                u32::from(tok)
            )
        }
        ref other => other.to_string(),
    };
    if let Some(first) = message.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    SyntaxError { range: TextRange::new(on_boundary(error.start()), on_boundary(error.end())), message }
}
