//! `path:line:column: severity[rule] message`, one line each. The files in `integrations/` match this.

use std::io::{self, Write};

use super::{Report, assumption, printable};

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for diagnostic in report.diagnostics {
        write!(
            out,
            "{}: {} {}",
            report.place(&diagnostic.at),
            report.heading(diagnostic),
            printable(&diagnostic.message)
        )?;
        if let Some(assumption) = assumption(diagnostic) {
            write!(out, " [{}]", printable(&assumption))?;
        }
        writeln!(out, "{}", if (report.can_fix)(diagnostic) { " [fixable]" } else { "" })?;
    }
    Ok(())
}
