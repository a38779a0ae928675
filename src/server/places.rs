//! kerlint's places as the protocol's, whose columns count UTF-16 units.

use ls_types::{Position, Range, Uri};
use ruff_text_size::{TextRange, TextSize};

use super::documents::Documents;
use crate::source::{self, Location, SourceFile};

fn position(file: &SourceFile, offset: TextSize, place: source::Position) -> Position {
    let line = file.whole_lines(TextRange::empty(offset));
    let before = &file.text[TextRange::new(line.start(), offset.min(line.end()))];
    // One line may have thousands of findings, so it is not decoded. Two units in UTF-16 are four bytes in UTF-8.
    const FIRST_OF_FOUR_BYTES: u8 = 0xF0;
    let wide = if before.is_ascii() { 0 } else { before.bytes().filter(|byte| *byte >= FIRST_OF_FOUR_BYTES).count() };
    Position::new(place.line as u32 - 1, (place.column - 1 + wide) as u32)
}

/// The position of its script or cell among the file's texts, and its range in that.
pub fn range_of(file: &SourceFile, range: TextRange) -> (usize, Range) {
    let (start, end) = file.span(range);
    let range = Range::new(position(file, range.start(), start), position(file, range.end(), end));
    (start.cell.map_or(0, |cell| cell - 1), range)
}

pub fn touches(range: Range, other: Range) -> bool {
    range.start <= other.end && other.start <= range.end
}

impl Documents {
    pub fn location_of(&self, at: &Location) -> Option<ls_types::Location> {
        let (position, range) = range_of(&at.file, at.range);
        Some(match self.open.get(&at.file.path) {
            Some(document) => ls_types::Location::new(document.texts.get(position)?.uri.clone(), range),
            // The cells of a notebook that is not open have no names.
            None if at.file.notebook().is_some() => {
                ls_types::Location::new(Uri::from_file_path(&at.file.path)?, Range::default())
            }
            None => ls_types::Location::new(Uri::from_file_path(&at.file.path)?, range),
        })
    }
}
