//! What `--fix` would change, as a unified diff.

use std::io::{self, Write};
use std::path::Path;

use similar::TextDiff;

use super::{printable, printable_lines};
use crate::source::SourceFile;

/// Always of bytes: each further type of text adds seconds to the build.
fn unified(name: &str, old: &[u8], new: &[u8]) -> io::Result<Vec<u8>> {
    let mut diff = Vec::new();
    TextDiff::from_lines(old, new).unified_diff().header(name, name).to_writer(&mut diff)?;
    Ok(diff)
}

/// The code of each cell that changes, for people to read.
pub fn write_cells(path: &Path, old: &[u8], new: &[u8], to_terminal: bool, out: &mut dyn Write) -> io::Result<()> {
    let [before, after] = [old, new].map(|bytes| SourceFile::from_bytes(path.to_owned(), bytes.to_vec()).ok());
    let Some((before, after)) = before.zip(after) else { return write(path, old, new, to_terminal, out) };
    for ((number, old), (_, new)) in before.cells().zip(after.cells()).filter(|(old, new)| old.1 != new.1) {
        let name = format!("{}:cell {number}", printable(&path.to_string_lossy()));
        let diff = unified(&name, format!("{old}\n").as_bytes(), format!("{new}\n").as_bytes())?;
        writeln!(out, "{}", printable_lines(&String::from_utf8_lossy(&diff)))?;
    }
    Ok(())
}

/// Off a terminal, the diff holds the file's own bytes, so that `patch -p0` can apply it.
pub fn write(path: &Path, old: &[u8], new: &[u8], to_terminal: bool, out: &mut dyn Write) -> io::Result<()> {
    let path = path.to_string_lossy();
    // A tab tells `patch` that a name with spaces has ended.
    let name = printable(&path) + if path.contains(' ') { "\t" } else { "" };
    let diff = unified(&name, old, new)?;
    if to_terminal {
        writeln!(out, "{}", printable_lines(&String::from_utf8_lossy(&diff)))
    } else {
        out.write_all(&diff)
    }
}
