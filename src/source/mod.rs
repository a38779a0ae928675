//! Bytes to text to syntax tree, and offsets back to positions.

mod encoding;
mod limits;
mod lines;
mod magics;
mod margin;
mod nbformat;
mod notebook;
mod outline;
mod pieces;
mod python2;
mod recovery;
mod sketch;
mod syntax;
mod unpacking;
mod word;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ruff_source_file::{LineIndex, OneIndexed};
use ruff_text_size::{TextLen, TextRange, TextSize};

pub use limits::read_bounded;
pub use pieces::read_in_pieces;
pub use sketch::Sketch;
pub use syntax::{Syntax, SyntaxError, parse};
pub use word::{Word, WordMap, WordSet};

use encoding::Encoding;
use notebook::Notebook;

/// One script or notebook as Python text. Every range in kerlint is a byte range in `text`.
#[derive(Debug)]
pub struct SourceFile {
    /// Absolute, and the file's identity.
    pub path: PathBuf,
    /// Its lines end in `\n`, however the file was saved. A notebook's text is its Python cells, one after another.
    pub text: String,
    encoding: Encoding,
    form: Form,
    lines: OnceLock<LineIndex>,
}

/// How `text` differs from what was saved.
#[derive(Debug)]
enum Form {
    Same,
    /// In line endings, or in the tabs that indent it.
    Tidied(String, LineIndex),
    Notebook(Notebook),
}

/// Why a file cannot be analysed. Completes "the file ...".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(pub String);

/// A place as an editor shows it. Everything counts from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// Among all of a notebook's cells, whatever their kind. The line then counts within the cell.
    pub cell: Option<usize>,
    pub line: usize,
    pub column: usize,
}

pub fn is_notebook(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ipynb"))
}

impl SourceFile {
    pub fn notebook(&self) -> Option<&Notebook> {
        if let Form::Notebook(notebook) = &self.form { Some(notebook) } else { None }
    }

    /// The number and the code of each of a notebook's cells that is read as Python.
    pub fn cells(&self) -> impl Iterator<Item = (usize, &str)> {
        self.notebook().into_iter().flat_map(Notebook::cells).map(|cell| (cell.number, &self.text[cell.range]))
    }

    pub fn new(path: PathBuf, text: String) -> Self {
        Self { path, text, encoding: Encoding::default(), form: Form::Same, lines: OnceLock::new() }
    }

    pub fn from_bytes(path: PathBuf, bytes: Vec<u8>) -> Result<Self, Refusal> {
        limits::check_size(bytes.len(), is_notebook(&path))?;
        let (saved, encoding) = encoding::decode(bytes)?;
        let (text, form) = if is_notebook(&path) {
            let (text, notebook) = Notebook::read(saved)?;
            limits::check_size(text.len(), false)?;
            (text, Form::Notebook(notebook))
        } else if let Some(text) = lines::tidy(&saved) {
            let index = LineIndex::from_source_text(&saved);
            (text, Form::Tidied(saved, index))
        } else {
            (saved, Form::Same)
        };
        Ok(Self { encoding, form, ..Self::new(path, text) })
    }

    /// The bytes to save after replacing these ranges, which are in order and do not overlap.
    ///
    /// `None` if the file's encoding or its cells cannot hold the result.
    pub fn edited(&self, edits: &[(TextRange, &str)]) -> Option<Vec<u8>> {
        let saved = match &self.form {
            Form::Same => lines::splice(&self.text, &self.text, edits)?,
            Form::Tidied(saved, _) => lines::splice(saved, &self.text, edits)?,
            Form::Notebook(notebook) => notebook.edited(&self.text, edits)?,
        };
        self.encoding.encode(&saved)
    }

    /// Whether the cell of an edit can hold it. A script always can.
    pub fn can_hold(&self, range: TextRange, new: &str) -> bool {
        self.notebook().is_none_or(|notebook| notebook.place(&self.text, range, new).is_some())
    }

    /// Whether the cell at an offset was saved with a traceback.
    pub fn has_traceback(&self, offset: TextSize) -> bool {
        self.notebook().and_then(|notebook| notebook.cell_at(offset)).is_some_and(|cell| cell.has_traceback)
    }

    /// `text` with this file's own line ending.
    pub fn with_line_ending(&self, text: &str) -> String {
        match &self.form {
            Form::Tidied(saved, _) => text.replace('\n', lines::line_ending(saved)),
            _ => text.to_owned(),
        }
    }

    pub fn position(&self, offset: TextSize) -> Position {
        let offset = offset.min(self.text.text_len());
        let lines = self.lines();
        let place = lines.line_column(offset, &self.text);
        let (line, column) = (place.line.get(), place.column.get());
        match &self.form {
            Form::Same => Position { cell: None, line, column },
            Form::Tidied(saved, saved_lines) => {
                let length = |index: &LineIndex, text| lines::content(index, text, place.line).len();
                let widened = length(lines, &self.text).saturating_sub(length(saved_lines, saved));
                Position { cell: None, line, column: column.saturating_sub(widened).max(1) }
            }
            Form::Notebook(notebook) => match notebook.cell_at(offset) {
                Some(cell) => {
                    let line = line - lines.line_index(cell.range.start()).to_zero_indexed() + cell.skipped_lines();
                    Position { cell: Some(cell.number), line, column }
                }
                None => Position { cell: None, line, column },
            },
        }
    }

    /// Where a range starts and ends. In a notebook both are in one cell.
    pub fn span(&self, range: TextRange) -> (Position, Position) {
        let end = match &self.form {
            Form::Notebook(notebook) => {
                notebook.cell_at(range.start()).map_or(range.end(), |cell| range.end().min(cell.range.end()))
            }
            _ => range.end(),
        };
        (self.position(range.start()), self.position(end.max(range.start())))
    }

    /// The whole lines that a range touches, without the last line ending.
    pub fn whole_lines(&self, range: TextRange) -> TextRange {
        let line = |offset: TextSize| -> OneIndexed { self.lines().line_index(offset.min(self.text.text_len())) };
        let start = |line| self.lines().line_start(line, &self.text);
        let last = line(range.end());
        TextRange::new(
            start(line(range.start())),
            start(last) + lines::content(self.lines(), &self.text, last).text_len(),
        )
    }

    /// The line of the saved file that holds an offset. For a notebook, that is a line of its JSON.
    pub fn saved_line(&self, offset: TextSize) -> usize {
        let line = self.position(offset).line;
        match &self.form {
            Form::Notebook(notebook) => notebook.json_line(offset, line),
            _ => line,
        }
    }

    /// The cell at an offset, if the names that it binds do not outlive it.
    pub fn forgetful_cell(&self, offset: TextSize) -> Option<TextRange> {
        let Form::Notebook(notebook) = &self.form else { return None };
        notebook.cell_at(offset).filter(|cell| cell.forgets_names()).map(|cell| cell.range)
    }

    /// The stretches that Python compiles one at a time: a notebook's cells, or a whole script.
    fn units(&self) -> Vec<TextRange> {
        match &self.form {
            Form::Notebook(notebook) => notebook.cells.iter().map(|cell| cell.range).collect(),
            _ => vec![TextRange::up_to(self.text.text_len())],
        }
    }

    fn lines(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::from_source_text(&self.text))
    }
}

/// A stretch of a file.
#[derive(Clone, Debug)]
pub struct Location {
    pub file: Arc<SourceFile>,
    pub range: TextRange,
}

impl Location {
    pub fn text(&self) -> &str {
        &self.file.text[self.range]
    }

    pub fn is(&self, other: &Self) -> bool {
        self.range == other.range && self.file.path == other.file.path
    }

    /// For use in a sentence: `model.py:7`, or `train.ipynb:cell 4:2`.
    pub fn brief(&self) -> String {
        let name = self.file.path.file_name().unwrap_or_default().to_string_lossy();
        match self.file.position(self.range.start()) {
            Position { cell: Some(cell), line, .. } => format!("{name}:cell {cell}:{line}"),
            Position { line, .. } => format!("{name}:{line}"),
        }
    }
}
