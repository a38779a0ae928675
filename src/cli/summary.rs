//! `kerlint summary FILE`: layers, shapes and parameter counts.

use std::path::{Path, PathBuf};

use super::{Status, terminal};
use crate::check::{Call, Checker, Overlay, baseline};
use crate::project::{Flags, Given, Project};
use crate::report::summary::{Summary, SummaryFormat};
use crate::report::{Report, printable};

#[derive(clap::Args)]
pub struct Arguments {
    /// A script or a notebook, alone or with a call, as in "model.py:build(classes=10)"
    #[arg(value_name = "FILE[:CALL]")]
    file: PathBuf,
    #[command(flatten)]
    given: Given,
    /// How to print the models
    #[arg(long, value_name = "F", default_value = "text")]
    output_format: SummaryFormat,
}

/// Both a file's name and a call may hold colons, so the file is the longest start that exists.
fn split(given: &Path) -> (&Path, Option<&str>) {
    let text = given.to_str().filter(|_| !given.exists()).unwrap_or_default();
    let mut splits = text.rmatch_indices(':').map(|(at, _)| (Path::new(&text[..at]), Some(&text[at + 1..])));
    splits.find(|(file, _)| file.exists()).unwrap_or((given, None))
}

pub fn run(arguments: Arguments) -> Result<Status, String> {
    let (file, asked) = split(&arguments.file);
    let (shown, paths) = (printable(&file.to_string_lossy()).into_owned(), [file.to_owned()]);
    if paths[0].is_dir() {
        return Err(format!("{shown} is a folder: `summary` takes one file"));
    }
    let project = Project::new(&paths, Flags { given: arguments.given, ..Flags::default() })?;
    let targets = project.targets(&paths, false)?;
    let checker = Checker {
        shows_help: true,
        project: &project,
        targets: &targets,
        verbose: false,
        inspect: None,
        progress: &|| {},
        surveys: Default::default(),
    };
    let call = targets.files.first().zip(asked).map(|(target, text)| Call::new(target, text)).transpose();
    let call = call.map_err(|refusal| printable(&refusal).into_owned())?;
    baseline::verify(&checker).map_err(|refusal| printable(&refusal).into_owned())?;
    let mut outcome = checker.check(call.as_ref().map_or(&Overlay::new(), |call| &call.overlay));
    if let Some(call) = &call {
        outcome.diagnostics.iter_mut().for_each(|diagnostic| call.relocate(&mut diagnostic.at));
    }
    let Some(models) = checker.summaries(call.as_ref()) else {
        let refusal = outcome.diagnostics.first().map(|diagnostic| format!("{shown}: {}", diagnostic.message));
        let reason = targets.failures.iter().chain(&outcome.failures).next().cloned().or(refusal);
        return Err(reason.map_or(format!("cannot read {shown}"), |reason| printable(&reason).into_owned()));
    };
    let report = Report {
        diagnostics: &outcome.diagnostics,
        shown: &|path| checker.shown(path),
        can_fix: &|_| false,
        may_edit: &|_| false,
        colour: false,
    };
    terminal::print(|out| Summary { models: &models, report: &report }.write(arguments.output_format, out))?;
    match call.zip(asked.map(printable)) {
        _ if !models.is_empty() => {}
        Some((call, asked)) if call.definition.is_none() => {
            return Err(format!("{shown} defines no function or class for `{asked}` that kerlint can follow"));
        }
        Some((_, asked)) => terminal::remark(&format!("`{asked}` builds no model that kerlint can follow.")),
        None => terminal::remark(&format!("{shown} builds no model that kerlint can follow.")),
    }
    Ok(if outcome.diagnostics.iter().any(|diagnostic| checker.fails(diagnostic)) {
        Status::Faulty
    } else {
        Status::Clean
    })
}
