//! `kerlint [PATH]...`: checks, fixes if asked, and reports.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::CommandFactory;

use super::Status;
use super::arguments::{Arguments, Lint};
use super::terminal::{self, Progress};
use crate::check::{Checker, Fixed, Outcome, Overlay, Rewrite, baseline};
use crate::fix::write::{check_writable, replace};
use crate::project::{Flags, Project, Targets};
use crate::report::checklist::{self, Checklist};
use crate::report::{Format, Report, diff, printable, tally};
use crate::source::{is_notebook, read_bounded};

type Rewrites = std::collections::BTreeMap<PathBuf, Rewrite>;

pub fn run(mut lint: Lint) -> Result<Status, String> {
    let dash = Path::new("-");
    let reads_stdin =
        lint.paths.iter().any(|path| path == dash) || lint.stdin_filename.is_some() && lint.paths.is_empty();
    if reads_stdin && lint.paths.len() > 1 {
        return Err("standard input cannot be linted together with other paths".to_owned());
    }
    if reads_stdin && lint.update_baseline {
        return Err("`--update-baseline` takes saved files, not standard input".to_owned());
    }
    if !reads_stdin {
        refuse_missing(&lint.paths)?;
    }
    if lint.paths.is_empty() && !reads_stdin {
        lint.paths.push(".".into());
    }
    if lint.migrate && lint.given.is_before_keras_3() {
        return Err("`--migrate` judges as Keras 3, and cannot be given an earlier version".to_owned());
    }
    lint.fix |= lint.migrate;
    let flags = Flags {
        unsafe_fixes: lint.unsafe_fixes,
        migrate: lint.migrate,
        given: lint.given,
        select: lint.select.take(),
        ignore: std::mem::take(&mut lint.ignore),
        exclude: lint.exclude.take(),
        strict: lint.strict,
        baseline: lint.baseline.take(),
        update_baseline: lint.update_baseline,
    };
    if lint.lsp {
        return Ok(if crate::server::run(flags)? { Status::Clean } else { Status::Faulty });
    }
    let project = Project::new(&lint.paths, flags)?;
    let (mut overlay, mut stdin) = (Overlay::new(), None);
    let targets = if reads_stdin {
        let name = lint.stdin_filename.as_deref().unwrap_or(dash);
        let bytes = read_bounded(io::stdin(), 0, is_notebook(name))
            .map_err(|error| format!("cannot read standard input: {error}"))?;
        let files = Vec::from_iter(project.named_file(name, lint.force_exclude)?);
        overlay.extend(files.iter().map(|target| (target.path.clone(), bytes.clone())));
        stdin = Some(bytes);
        Targets { files, failures: Vec::new() }
    } else {
        project.targets(&lint.paths, lint.force_exclude)?
    };

    let progress = Progress::new(targets.files.len());
    let Lint { verbose, inspect, .. } = lint;
    let checker = Checker {
        project: &project,
        targets: &targets,
        verbose,
        shows_help: !lint.diff && !lint.statistics && !matches!(lint.output_format, Format::Concise),
        inspect,
        progress: &|| progress.advance(),
        surveys: Default::default(),
    };
    baseline::verify(&checker).map_err(|refusal| printable(&refusal).into_owned())?;
    let Fixed { mut rewrites, before: mut outcome, after: remaining } = if lint.fix || lint.diff {
        checker.fix(&overlay, !lint.diff && stdin.is_none())
    } else {
        Fixed { rewrites: Rewrites::new(), before: checker.check(&overlay), after: None }
    };
    let mut failures = targets.failures.clone();
    if !lint.diff {
        outcome = remaining.unwrap_or(outcome);
        if stdin.is_none() && !save(&checker, &mut rewrites, &mut failures) {
            // Report on the files as they now are.
            outcome = checker.check(&overlay);
        }
        if lint.fix && stdin.is_none() {
            note_held_back(&checker, &outcome, &mut failures);
        }
    }
    progress.finish();

    failures.append(&mut outcome.failures);
    outcome.notes.iter().for_each(|note| terminal::remark(&printable(note)));
    failures.iter().for_each(|failure| terminal::complain(&printable(failure)));
    if lint.update_baseline {
        if !failures.is_empty() {
            return Err("the baseline is left as it was, since not everything could be read".to_owned());
        }
        update_baselines(&checker, &mut outcome).map_err(|refusal| printable(&refusal).into_owned())?;
    }
    if lint.diff {
        show_diffs(&checker, &rewrites, lint.migrate)?;
    } else {
        show(&lint, &checker, &outcome, &rewrites, stdin.filter(|_| lint.fix))?;
    }
    Ok(match outcome.diagnostics.iter().any(|diagnostic| checker.fails(diagnostic)) {
        _ if !failures.is_empty() => Status::Trouble,
        true => Status::Faulty,
        false => Status::Clean,
    })
}

/// A slip such as `kerlint check . --fix` must not set off a long run, or change files.
fn refuse_missing(paths: &[PathBuf]) -> Result<(), String> {
    let complaint = |(n, path): (usize, &PathBuf)| {
        let error = path.metadata().err().filter(|error| error.kind() != io::ErrorKind::PermissionDenied)?;
        let name = path.to_string_lossy();
        let hint = if n == 0 { command_hint(&name) } else { None };
        Some(format!("cannot read {}: {error}{}", printable(&name), hint.unwrap_or_default()))
    };
    let complaints: Vec<_> = paths.iter().enumerate().filter_map(complaint).collect();
    if complaints.is_empty() { Ok(()) } else { Err(complaints.join("\nkerlint: ")) }
}

fn command_hint(word: &str) -> Option<String> {
    let meant = match word {
        "check" | "lint" | "run" => "[PATH]...".to_owned(),
        "fix" | "migrate" | "help" | "version" => format!("--{word}"),
        _ => {
            let command = Arguments::command();
            let mut names = command.get_subcommands().map(clap::Command::get_name);
            names.find(|name| strsim::damerau_levenshtein(name, word) <= 2)?.to_owned()
        }
    };
    Some(format!("; did you mean `kerlint {meant}`?"))
}

fn update_baselines(checker: &Checker, outcome: &mut Outcome) -> Result<(), String> {
    for baseline::Update { path, entries, added, removed } in baseline::update(checker, outcome)? {
        let (path, faults) = (checker.shown(&path), tally::counted(entries, "fault"));
        let line = format!("{} holds {faults}: {added} added, {removed} removed.", path.display());
        terminal::remark(&printable(&line));
    }
    Ok(())
}

/// Keeps the rewrites that were written, and returns whether all were.
fn save(checker: &Checker, rewrites: &mut Rewrites, failures: &mut Vec<String>) -> bool {
    let wanted = rewrites.len();
    rewrites.retain(|path, rewrite| {
        let written = replace(path, &rewrite.old, &rewrite.new);
        written.map_err(|error| failures.push(cannot_fix(checker, path, error))).is_ok()
    });
    rewrites.len() == wanted
}

/// A fix of several files is never tried if one of them cannot be written.
fn note_held_back(checker: &Checker, outcome: &Outcome, failures: &mut Vec<String>) {
    let fixes = outcome.diagnostics.iter().filter(|it| checker.can_fix(it)).filter_map(|it| it.fix.as_ref());
    for path in fixes.flat_map(|fix| &fix.edits).map(|edit| &edit.at.file.path) {
        let failure = check_writable(path).err().map(|error| cannot_fix(checker, path, error));
        failures.extend(failure.filter(|it| !failures.contains(it)));
    }
}

fn cannot_fix(checker: &Checker, path: &Path, error: io::Error) -> String {
    format!("cannot fix {}: {error}", checker.shown(path).display())
}

fn fix_count(rewrites: &Rewrites) -> usize {
    rewrites.values().flat_map(|rewrite| &rewrite.changes).filter(|change| change.is_counted).count()
}

fn show_diffs(checker: &Checker, rewrites: &Rewrites, is_migration: bool) -> Result<(), String> {
    let to_terminal = io::stdout().is_terminal();
    terminal::print(|out| {
        rewrites.iter().try_for_each(|(path, Rewrite { old, new, .. })| {
            // `patch` needs the JSON, which a plain `--diff` has always given it.
            let write =
                if is_notebook(path) && (is_migration || to_terminal) { diff::write_cells } else { diff::write };
            write(&checker.shown(path), old, new, to_terminal, out)
        })
    })?;
    let (problems, files) = (tally::counted(fix_count(rewrites), "problem"), tally::counted(rewrites.len(), "file"));
    let flag = if is_migration { "--migrate" } else { "--fix" };
    terminal::remark(&format!("`{flag}` would repair {problems} in {files}."));
    Ok(())
}

/// When standard input is fixed, the code goes to standard output and the report to standard error.
fn show(
    lint: &Lint,
    checker: &Checker,
    outcome: &Outcome,
    rewrites: &Rewrites,
    code: Option<Vec<u8>>,
) -> Result<(), String> {
    let format = lint.output_format;
    // GitHub looks for files from the top of the repository, wherever the job runs.
    let shown = |path: &Path| {
        let is_for_github = matches!(format, Format::Github | Format::Sarif) && !path.ends_with("-");
        let from_top = is_for_github.then(|| checker.project.in_repository(path)).flatten();
        from_top.map_or_else(|| checker.shown(path), Path::to_owned)
    };
    let report = Report {
        diagnostics: &outcome.diagnostics,
        shown: &shown,
        can_fix: &|diagnostic| checker.can_fix(diagnostic),
        may_edit: &|fix| checker.may_edit(fix),
        colour: if code.is_some() { terminal::has_colour(&io::stderr()) } else { terminal::has_colour(&io::stdout()) },
    };
    let write = |out: &mut dyn Write| match format {
        _ if lint.statistics => tally::statistics(&report, format, out),
        Format::Full if lint.migrate => {
            let changes = rewrites.iter().flat_map(|(path, it)| it.changes.iter().map(move |change| (&**path, change)));
            let (packages, cut_short) = (&outcome.packages, &outcome.cut_short);
            let list = Checklist { changes: changes.collect(), old_pins: checker.old_pins(), packages, cut_short };
            checklist::write(&report, &list, out)
        }
        _ => report.write(format, out),
    };
    if let Some(code) = code {
        terminal::print(|out| out.write_all(rewrites.values().next().map_or(&code, |rewrite| &rewrite.new)))?;
        terminal::print_to(io::stderr(), write)?;
    } else {
        terminal::print(write)?;
    }
    let (files, fixed, hidden) = (checker.targets.files.len(), fix_count(rewrites), outcome.hidden.len());
    match format {
        Format::Json | Format::Sarif => {}
        _ if lint.migrate => terminal::remark(&tally::migration_line(&report, files, fixed, hidden)),
        _ => terminal::remark(&tally::closing_line(&report, files, fixed, hidden, &outcome.old_versions)),
    }
    Ok(())
}
