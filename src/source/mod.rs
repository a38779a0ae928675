//! Bytes to text to syntax tree, and offsets back to positions.

use std::path::PathBuf;
use std::sync::Arc;

use ruff_text_size::TextRange;

/// One script or notebook as Python text. Every range in kerlint is a byte range in `text`.
#[derive(Debug)]
pub struct SourceFile {
    /// Absolute, and the file's identity.
    pub path: PathBuf,
    pub text: String,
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
}
