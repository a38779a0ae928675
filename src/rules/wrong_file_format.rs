//! A path whose extension, or whose content, is not what Keras needs.

use super::prelude::*;
use crate::diagnostic::Severity;
use crate::fix::paths::Ending;
use crate::fix::{keywords, saving};
use crate::interpret::Doubt;
use crate::keras::api::Keyword;

pub static RULE: Rule = rule!("wrong-file-format")
    .of_generation()
    .watches(&[On::PathGiven(check), On::Called(options)])
    .words(word)
    .explains(&[
        "Invalid keyword arguments: {'by_name'",
        "are not supported with the native Keras format",
        "`by_name` only supports loading legacy",
        "Invalid filepath extension for saving",
        "The filename must end in `.weights.h5`",
        "filepath provided must end in",
        "File format not supported",
        "The `save_format` argument is deprecated in Keras 3",
        "No model config found in the file",
        "No model found in config file",
        "Cannot create group in read only mode",
        "Saving the model to HDF5 format requires the model to be a Functional model",
    ]);

/// The extensions that show a path to be no folder, and no file that Keras 3 reads.
const OTHER_FILES: &[&str] = &[".ckpt", ".index", ".pb", ".pkl", ".tf", ".hd5", ".hdf"];
const RENAME: &str = "change the extension here, and wherever the file is read";

fn check<'a>(m: &Machine<'a>, PathGiven { by, path, call }: PathGiven<'a>) {
    let is_file = ends_with(path, OTHER_FILES) == Some(true);
    let (wanted, help): (&[&str], _) = match by {
        "save" => (MODEL_FILES, "end the path in `.keras`, or write a SavedModel with `model.export(path)`"),
        "save_weights" if call.get("max_shard_size").is_none() => (&[".weights.h5"], RENAME),
        "ModelCheckpoint" if call.flag("save_weights_only", false) == Some(true) => (&[".weights.h5"], RENAME),
        "ModelCheckpoint" if call.callee.checkpoints_only_to_keras() => (&[".keras"], RENAME),
        "ModelCheckpoint" => (&[".keras", ".h5"], RENAME),
        "load_model" => (MODEL_FILES, SAVED_MODEL),
        "load_weights" if is_file => (
            &[".weights.h5", ".keras", ".h5", ".hdf5", ".weights.json"],
            "load a TensorFlow checkpoint in Keras 2, and save it again as `.h5`",
        ),
        _ => return,
    };
    if !m.flavor(call.callee).chooses_format_by_extension() {
        return;
    }
    let is_hdf5 = call.get("save_format").and_then(Value::str) == Some("h5");
    let extension = match by {
        "load_model" | "load_weights" => "",
        "save" if is_hdf5 => ".h5",
        _ => wanted[0],
    };
    let fits = ends_with(path, wanted);
    if fits.is_none() && !extension.is_empty() && !m.would_catch("ValueError") {
        let fault = WrongFormat::Perhaps { by, wanted, extension };
        let basis = if m.library.version.is_migration { Basis::Kinds } else { m.basis_if_probed() };
        m.warn(call.place("filepath"), basis, FactKind::WrongFormat(fault));
    } else if let Value::Str(text) | Value::Text(text) = path
        && fits == Some(false)
        && !text.starts_with("hf://")
    {
        let label = format!("ends in {:?}", text.rsplit('/').next().unwrap_or_default());
        let said = RULE.says(move |fact| Diagnostic {
            help: Some(help.into()),
            ..needs(fact, by, wanted, extension).label(&label)
        });
        // A folder, of any name, may hold a model in a format that Keras 3 reads.
        let is_open = by == "load_model" && !is_file || m.library.version.is_migration && m.doubt >= Doubt::Lost;
        let basis = if is_open { Basis::Likelihood } else { m.basis_if_probed() };
        m.refuse(call.place_of(path), "ValueError", basis, said);
    }
}

/// `extension` is what a fix gives the file. Only the path of a writer gets one.
fn needs(fact: &Found, by: &str, wanted: &[&str], extension: &str) -> Diagnostic {
    let mut fix = (!extension.is_empty()).then(|| fact.renaming(&fact.at, extension, wanted)).flatten();
    // TensorFlow's formats made the folder, and a file of Keras does not.
    let made_folder = |[old, _]: &[String; 2]| by.starts_with("save") && !old.ends_with('5');
    if let Some(fix) = fix.as_mut().filter(|fix| fix.renamed_file.as_ref().is_some_and(made_folder))
        && fact.surroundings.paths().endings_at(&fact.at).iter().any(|ending| ending.folder.is_some())
    {
        fix.edits
            .extend(fact.unsafe_fix(|it| saving::making_folder(it, fact.at.range)).into_iter().flat_map(|it| it.edits));
    }
    RULE.report(fact, format!("`{by}` needs a path that ends in {}", wanted.join(" or ")))
        .consequence("chooses the format by the extension, and raises on any other")
        .help(RENAME)
        .fix(fix)
}

/// The analysis does not know the path, but the syntax may show how it ends.
fn of_unknown_path(fact: &Found, by: &str, wanted: &[&str], extension: &str) -> Option<Diagnostic> {
    let is_wrong = |ending: &Ending| !wanted.iter().any(|wanted| ending.name.ends_with(wanted));
    let (ending, is_sure) = match fact.script()?.own_paths().endings_at(&fact.at).as_slice() {
        [only] if only.is_default => (Some(only.clone()).filter(is_wrong)?, true),
        _ if fact.keras.is_migration => {
            let endings = fact.surroundings.paths().endings_at(&fact.at);
            // Hardly any name that was chosen for Keras 2 has this ending.
            if endings.is_empty() && by == "save_weights" {
                let told = needs(fact, by, wanted, "")
                    .help("give it that ending where the path comes from, and where it is read");
                return Some(Diagnostic { severity: Severity::Warning, ..told });
            }
            (endings.into_iter().find(is_wrong)?, false)
        }
        _ => return None,
    };
    let told = needs(fact, by, wanted, extension);
    let what = if ending.is_default { "the default ends here" } else { "the path may end here" };
    Some(Diagnostic {
        severity: if is_sure { told.severity } else { Severity::Warning },
        ..told.related(&ending.at, what)
    })
}

/// The options that go with another format than the one that the path chooses.
fn options<'a>(m: &Machine<'a>, Called { call }: Called<'a>) {
    let is_saved_as = |endings: &[&str]| call.get("filepath").and_then(|path| ends_with(path, endings)) == Some(true);
    let (keyword, help) = match call.callee.id() {
        "Model.load_weights"
            if call.callee.chooses_format_by_extension() && is_saved_as(&[".weights.h5", ".keras"]) =>
        {
            let keyword = call
                .args
                .keyword("by_name")
                .or(call.get("by_name"))
                .filter(|it| matches!(it, Value::Bool(_)))
                .map(|_| "by_name");
            (keyword, "these formats go by the model's structure; `skip_mismatch=True` passes over what does not fit")
        }
        "Model.load_weights" if m.library.version.is_migration && call.args.keyword("by_name").is_some() => {
            let range = call.at.range;
            let said = RULE.may_say(move |fact| {
                let fix = fact.unsafe_fix(|script| saving::by_name_if_old(script, script.call_at(range)?))?;
                fact.surroundings.paths().writes_weights_file().then_some(())?;
                let told =
                    RULE.report(fact, "`by_name=True` cannot read the `.weights.h5` files that this project writes");
                Some(told.consequence("refuses such a path").help("pass it only for a file of Keras 2").fix(Some(fix)))
            });
            return m.warn(call.place("by_name"), Basis::Kinds, said);
        }
        "Model.save" | "models.save_model" if call.callee.chooses_format_by_extension() => {
            return ["options", "signatures"].into_iter().for_each(|keyword| of_saved_model(m, call, keyword));
        }
        "Model.save"
            if call.callee.keras_format_refuses_options()
                && is_saved_as(&[".keras"])
                && call.get("save_format").is_none() =>
        {
            let mut keywords = call.args.keywords().map(|(keyword, _)| keyword.as_str());
            (
                keywords.find(|keyword| !matches!(*keyword, "filepath" | "overwrite" | "save_format")),
                "leave it out, or save as `.h5`",
            )
        }
        _ => return,
    };
    if let Some(keyword) = keyword {
        let (is_idle, range) = (keyword == "by_name" && call.flag(keyword, false) == Some(false), call.at.range);
        let said = RULE.says(move |fact| {
            let told = RULE.report(fact, format!("`{keyword}=` does not go with the format of this path"));
            let fix = is_idle.then(|| fact.unsafe_fix(|script| keywords::left_out(script, range, keyword)));
            told.consequence("refuses the call").help(help).fix(fix.flatten())
        });
        m.refuse(call.place(keyword), "ValueError", m.basis_if_probed(), said);
    }
}

fn of_saved_model<'a>(m: &Machine<'a>, call: BoundCall<'a>, keyword: &'static str) {
    if let Some(given) = call.args.keyword(keyword).filter(|_| call.fate(keyword) == Keyword::Taken) {
        let (is_idle, range) = (given.is_none(), call.at.range);
        let said = RULE.says(move |fact| {
            let fix = is_idle.then(|| fact.unsafe_fix(|script| keywords::left_out(script, range, keyword)));
            let told = RULE.report(fact, format!("`{keyword}=` is for a SavedModel, which this cannot write"));
            told.raises("The following argument(s) are not supported").help("use `model.export`").fix(fix.flatten())
        });
        m.refuse(call.place(keyword), "ValueError", m.basis_if_probed(), said);
    }
}

fn word(fact: &Found) -> Option<Diagnostic> {
    let FactKind::WrongFormat(fault) = &fact.kind else { return None };
    Some(match fault {
        WrongFormat::Perhaps { by, wanted, extension } => of_unknown_path(fact, by, wanted, extension)?,
        WrongFormat::Content { is_weights: true, saved_at } => RULE
            .report(fact, "`load_model` reads a file that holds only weights")
            .related(saved_at, "written here")
            .consequence("raises, since it finds no model in the file")
            .help("build the model and call its `load_weights`, or save the whole model"),
        WrongFormat::Content { saved_at, .. } => RULE
            .report(fact, "`load_model` cannot read a SavedModel")
            .related(saved_at, "written here")
            .raises("File format not supported")
            .help(SAVED_MODEL),
        WrongFormat::SubclassInHdf5 { class_at } => RULE
            .report(fact, "a subclassed model cannot be written as HDF5 or JSON")
            .related(class_at, "it has a `call` of its own, and no graph of layers")
            .raises("NotImplementedError")
            .help("use `save_weights`, or another format"),
    })
}

const SAVED_MODEL: &str = "read a SavedModel with `keras.layers.TFSMLayer` or `tf.saved_model.load`";
