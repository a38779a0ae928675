//! Fixes in memory, and checks again what has changed, until nothing changes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::guard::guarded;
use super::runs::Memory;
use super::{Checker, Outcome, Overlay, modules};
use crate::diagnostic::{Diagnostic, Fix};
use crate::fix::apply::{apply, by_file};
use crate::fix::write::check_writable;
use crate::source::SourceFile;

/// Fixes that overlap take a pass each, and calls are seldom nested deeper than this.
const MAX_PASSES: usize = 25;

pub struct Rewrite {
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    pub changes: Vec<Change>,
}

/// A fix that was applied to a file.
pub struct Change {
    pub rule: &'static str,
    pub title: String,
    pub is_safe: bool,
    pub renamed_file: Option<[String; 2]>,
    /// A fix of several files is counted in one of them.
    pub is_counted: bool,
}

type Rewrites = BTreeMap<PathBuf, Rewrite>;

pub struct Fixed {
    /// The files that change.
    pub rewrites: Rewrites,
    pub before: Outcome,
    /// What is left to say, if any do.
    pub after: Option<Outcome>,
}

fn change(rule: &'static str, fix: &Fix, is_counted: bool) -> Change {
    Change { rule, title: fix.title.clone(), is_safe: fix.is_safe, renamed_file: fix.renamed_file.clone(), is_counted }
}

/// A file's bytes before and after, and the positions of the fixes that were applied.
fn attempt(file: &SourceFile, fixes: &[&Fix], overlay: &Overlay) -> Option<(Vec<u8>, Vec<u8>, Vec<usize>)> {
    let tried = guarded(|| {
        let old = modules::read(&file.path, overlay).ok()?;
        // The file may have been saved again since it was analysed.
        let now = SourceFile::from_bytes(file.path.clone(), old.clone()).ok().filter(|now| now.text == file.text)?;
        let (new, applied) = apply(&now, fixes)?;
        Some((old, new, applied))
    });
    tried.ok().flatten()
}

/// What one pass changes. Each file is changed once, since the other fixes are for its old text.
fn pass(diagnostics: &[&Diagnostic], overlay: &Overlay, may_write: bool) -> Rewrites {
    let mut changed = Rewrites::new();
    let mut single: BTreeMap<&PathBuf, (&Arc<SourceFile>, Vec<_>)> = BTreeMap::new();
    let mut spanning = Vec::new();
    for (rule, fix) in diagnostics.iter().filter_map(|it| Some((it.rule, it.fix.as_ref()?))) {
        match fix.edits.first().map(|edit| &edit.at.file) {
            Some(file) if fix.edits.iter().all(|edit| edit.at.file.path == file.path) => {
                single.entry(&file.path).or_insert((file, Vec::new())).1.push((rule, fix));
            }
            _ => spanning.push((rule, by_file(fix))),
        }
    }
    for (rule, parts) in spanning {
        let of_file = |(n, part): (usize, &Fix)| {
            let file = &part.edits.first()?.at.file;
            let is_free = !changed.contains_key(&file.path) && (!may_write || check_writable(&file.path).is_ok());
            let (old, new, _) = is_free.then(|| attempt(file, &[part], overlay))??;
            Some((file.path.clone(), Rewrite { old, new, changes: vec![change(rule, part, n == 0)] }))
        };
        let whole: Option<Vec<_>> = parts.iter().enumerate().map(of_file).collect();
        changed.extend(whole.into_iter().flatten());
    }
    for (path, (file, fixes)) in single {
        let bare: Vec<_> = fixes.iter().map(|(_, fix)| *fix).collect();
        if let Some((old, new, applied)) =
            (!changed.contains_key(path)).then(|| attempt(file, &bare, overlay)).flatten()
        {
            let changes = applied.into_iter().map(|n| change(fixes[n].0, fixes[n].1, true)).collect();
            changed.insert(path.clone(), Rewrite { old, new, changes });
        }
    }
    changed
}

impl Checker<'_> {
    pub fn fix(&self, overlay: &Overlay, may_write: bool) -> Fixed {
        let mut memory = Memory::default();
        let before = self.check_with(overlay, Some(&memory));
        let (mut overlay, mut rewrites, mut latest) = (overlay.clone(), Rewrites::new(), None);
        for _ in 0..MAX_PASSES {
            let diagnostics = &latest.as_ref().unwrap_or(&before).diagnostics;
            let changed =
                pass(&diagnostics.iter().filter(|it| self.can_fix(it)).collect::<Vec<_>>(), &overlay, may_write);
            if changed.is_empty() {
                break;
            }
            memory.forget_readers(&changed.keys().cloned().collect());
            for (path, Rewrite { old, new, changes }) in changed {
                overlay.insert(path.clone(), new.clone());
                let rewrite = rewrites.entry(path).or_insert(Rewrite { old, new: Vec::new(), changes: Vec::new() });
                rewrite.new = new;
                rewrite.changes.extend(changes);
            }
            latest = Some(self.check_with(&overlay, Some(&memory)));
        }
        Fixed { rewrites, before, after: latest }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::project::{Flags, Project};

    #[test]
    fn only_a_changed_file_and_its_readers_are_analysed_again() {
        let folder = tempfile::tempdir().unwrap();
        let files = [
            ("kerlint.toml", "keras-version = \"3\"\n"),
            (
                "faulty.py",
                "import keras\nimport tensorflow as tf\ndef build():\n    return tf.abs(keras.Input((4,)))\n",
            ),
            ("reader.py", "import keras\nimport faulty\ny = keras.layers.Dense(2)(faulty.build())\n"),
            ("apart.py", "import keras\nx = keras.Input((4,))\n"),
        ];
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        let paths = [folder.path().to_owned()];
        let project = Project::new(&paths, Flags::default()).unwrap();
        let (targets, analyses) = (project.targets(&paths, false).unwrap(), AtomicUsize::new(0));
        let progress = &|| _ = analyses.fetch_add(1, Ordering::Relaxed);
        let surveys = Arc::default();
        let checker = Checker {
            project: &project,
            targets: &targets,
            verbose: false,
            shows_help: false,
            inspect: None,
            progress,
            surveys,
        };
        let fixed = checker.fix(&Overlay::new(), false);
        assert_eq!((fixed.rewrites.len(), fixed.after.unwrap().diagnostics.len()), (1, 0));
        assert_eq!(analyses.into_inner(), 3 + 2);
    }
}
