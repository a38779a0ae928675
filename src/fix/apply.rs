//! Applies as many of a file's fixes as fit together.

use std::collections::BTreeMap;

use ruff_text_size::{TextRange, TextSize};
use rustc_hash::FxHashSet;

use crate::diagnostic::{Edit, Fix};
use crate::source::{SourceFile, parse};

/// The file's new bytes, and the positions of the fixes that they hold. `None` if no fix can be applied.
///
/// A fix that would add a syntax error, or that the file's encoding cannot hold, is left out.
pub fn apply(file: &SourceFile, fixes: &[&Fix]) -> Option<(Vec<u8>, Vec<usize>)> {
    let errors_before = parse(file).ok()?.error_count;
    let attempt = |chosen: &[usize]| {
        let (edits, applied) = compatible(fixes, chosen);
        let bytes = file.edited(&edits).filter(|_| !applied.is_empty())?;
        let result = SourceFile::from_bytes(file.path.clone(), bytes.clone()).ok()?;
        (result.text != file.text && parse(&result).ok()?.error_count <= errors_before).then_some((bytes, applied))
    };
    let all: Vec<_> = (0..fixes.len()).collect();
    attempt(&all).or_else(|| {
        let sound = sound_ones(all, |chosen| Some(attempt(chosen)?.1));
        attempt(&sound).or_else(|| attempt(sound.get(..1)?))
    })
}

/// Of fixes that fail together, those that can be applied. Each attempt parses the file, so they are tried by halves.
fn sound_ones(all: Vec<usize>, attempt: impl Fn(&[usize]) -> Option<Vec<usize>>) -> Vec<usize> {
    let (mut sound, mut doubtful) = (Vec::new(), vec![all]);
    while let Some(mut chosen) = doubtful.pop() {
        if let Some(applied) = attempt(&chosen) {
            chosen.retain(|fix| applied.binary_search(fix).is_err());
            sound.extend(applied);
            doubtful.extend(Some(chosen).filter(|overlapping| !overlapping.is_empty()));
        } else if chosen.len() > 1 {
            doubtful.extend([chosen.split_off(chosen.len() / 2), chosen]);
        }
    }
    sound.sort_unstable();
    sound
}

/// A fix's edits in each of its files.
pub fn by_file(fix: &Fix) -> Vec<Fix> {
    let mut edits = fix.edits.clone();
    edits.sort_by(|a, b| a.at.file.path.cmp(&b.at.file.path));
    let parts = edits.chunk_by(|a, b| a.at.file.path == b.at.file.path);
    parts.map(|edits| Fix { edits: edits.to_vec(), ..fix.clone() }).collect()
}

/// The edits, in order, of each chosen fix that overlaps no earlier one, and the positions of those fixes.
fn compatible<'a>(fixes: &[&'a Fix], chosen: &[usize]) -> (Vec<(TextRange, &'a str)>, Vec<usize>) {
    // Several insertions may share an offset; they keep the order in which they came.
    let mut taken: BTreeMap<(TextSize, TextSize), Vec<&str>> = BTreeMap::new();
    let key = |edit: &Edit| (edit.at.range.start(), edit.at.range.end());
    let (mut applied, mut shared) = (Vec::new(), FxHashSet::default());
    for &position in chosen {
        let fix = fixes[position];
        let is_taken = |edit: &Edit| shared.contains(&(edit.at.range, edit.text.as_str()));
        let new: Vec<_> = fix.edits.iter().filter(|edit| !is_taken(edit)).collect();
        let overlaps = |edit: &&Edit| {
            let (start, end) = key(edit);
            taken.range(..(end, end)).next_back().is_some_and(|((_, taken_end), _)| *taken_end > start)
        };
        if !new.iter().any(overlaps) {
            shared.extend(new.iter().map(|edit| (edit.at.range, edit.text.as_str())));
            new.into_iter().for_each(|edit| taken.entry(key(edit)).or_default().push(&edit.text));
            applied.push(position);
        }
    }
    let edits = taken
        .into_iter()
        .flat_map(|((start, end), texts)| texts.into_iter().map(move |text| (TextRange::new(start, end), text)));
    (edits.collect(), applied)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applied(name: &str, saved: &[u8], fixes: &[&[(u32, u32, &str)]]) -> Option<Vec<u8>> {
        let file = std::sync::Arc::new(SourceFile::from_bytes(name.into(), saved.to_vec()).unwrap());
        let edit = |&(start, end, text): &(u32, u32, &str)| Edit {
            at: crate::source::Location { file: file.clone(), range: TextRange::new(start.into(), end.into()) },
            text: text.to_owned(),
        };
        let fix = |edits| Fix { title: String::new(), edits, is_safe: true, renamed_file: None };
        let fixes: Vec<_> = fixes.iter().map(|edits| fix(edits.iter().map(edit).collect())).collect();
        apply(&file, &fixes.iter().collect::<Vec<_>>()).map(|(bytes, _)| bytes)
    }

    #[test]
    fn a_shared_edit_is_applied_once_and_insertions_do_not_conflict() {
        let fixes: &[&[_]] =
            &[&[(0, 0, "import k\n"), (0, 1, "x")], &[(0, 0, "import k\n"), (0, 0, "import j\n"), (2, 3, "y")]];
        assert_eq!(applied("a.py", b"a\nb\n", fixes).unwrap(), b"import k\nimport j\nx\ny\n");
    }

    #[test]
    fn an_overlapping_fix_waits_with_all_its_edits() {
        let fixes: &[&[_]] = &[&[(0, 4, "g(b)")], &[(0, 0, "import k\n"), (2, 3, "c")], &[(1, 1, "h")]];
        assert_eq!(applied("a.py", b"f(a)\n", fixes).unwrap(), b"g(b)\n");
    }

    #[test]
    fn a_fix_that_breaks_the_syntax_or_the_encoding_is_left_out() {
        assert_eq!(applied("a.py", b"a\nb\n", &[&[(0, 1, "(")], &[(2, 3, "y")]]).unwrap(), b"a\ny\n");
        assert_eq!(applied("a.py", b"# coding: latin-1\na\n", &[&[(18, 19, "模")]]), None);
    }

    #[test]
    fn each_line_keeps_its_ending_and_its_tabs() {
        assert_eq!(
            applied("a.py", b"\xEF\xBB\xBFa\r\nb\nc\r\n", &[&[(4, 5, "x\ny")]]).unwrap(),
            b"\xEF\xBB\xBFa\r\nb\nx\r\ny\r\n"
        );
        assert_eq!(
            applied("a.py", b"if a:\n        b\n\tc\n", &[&[(24, 25, "x")]]).unwrap(),
            b"if a:\n        b\n\tx\n"
        );
    }

    #[test]
    fn an_import_between_cells_joins_the_first_and_a_cell_magic_stays_on_top() {
        let notebook = |first: &str, second: &str| {
            format!(
                r#"{{"cells": [{{"cell_type": "code", "source": [{first}]}}, {{"cell_type": "code", "source": "{second}"}}]}}"#
            )
        };
        let saved = notebook(r#""import a""#, r"%%time\nb");
        let fixed = applied("a.ipynb", saved.as_bytes(), &[&[(9, 9, "import k\n"), (9, 9, "c = 1\n"), (9, 10, "c")]]);
        assert_eq!(
            String::from_utf8(fixed.unwrap()).unwrap(),
            notebook(r#""import a\n","import k""#, r"%%time\nc = 1\nc")
        );
    }
}
