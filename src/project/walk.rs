//! From the paths given to the files to lint.

use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use walkdir::WalkDir;

use super::{Project, folder_of, in_real_folder};
use crate::source::is_notebook;

const SKIPPED_FOLDERS: &[&str] = &[
    ".eggs",
    ".git",
    ".hg",
    ".ipynb_checkpoints",
    ".nox",
    ".svn",
    ".tox",
    ".venv",
    "__pycache__",
    "node_modules",
    "site-packages",
];
/// One of these marks a virtual environment, whatever its name.
const ENVIRONMENT_MARKERS: &[&str] = &["pyvenv.cfg", "conda-meta", "bin/activate_this.py"];

/// A file to lint.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    /// Absolute. Only its last part can be a symbolic link.
    pub path: PathBuf,
    /// As the user wrote it.
    pub shown: PathBuf,
}

#[derive(Default)]
pub struct Targets {
    /// Sorted by path, each once.
    pub files: Vec<Target>,
    /// A sentence for each path that could not be read.
    pub failures: Vec<String>,
}

impl Targets {
    pub fn find(&self, path: &Path) -> Option<&Target> {
        self.files.binary_search_by(|target| target.path.as_path().cmp(path)).ok().map(|index| &self.files[index])
    }
}

impl Project {
    /// A file that is named is linted whatever its extension, and even if it is excluded, unless `force_exclude`.
    ///
    /// Fails on bad settings.
    pub fn targets(&self, paths: &[PathBuf], force_exclude: bool) -> Result<Targets, String> {
        let mut targets = Targets::default();
        for shown in paths {
            match shown.metadata().and_then(|metadata| Ok((metadata.is_dir(), shown.canonicalize()?))) {
                Ok((true, folder)) if force_exclude && self.is_excluded(&folder.join("_"))? => {}
                Ok((true, folder)) => self.walk(&folder, shown, &mut targets)?,
                Ok((false, _)) => targets.files.extend(self.named_file(shown, force_exclude)?),
                Err(error) => targets.failures.push(format!("cannot read {}: {error}", shown.display())),
            }
        }
        targets.files.sort();
        targets.files.dedup_by(|a, b| a.path == b.path);
        // A link and the file that it points at are one file.
        let is_second_name = |link: &Target| {
            link.path.is_symlink() && link.path.canonicalize().is_ok_and(|real| targets.find(&real).is_some())
        };
        let mut second_names = targets.files.iter().map(is_second_name).collect::<Vec<_>>().into_iter();
        targets.files.retain(|_| second_names.next() == Some(false));
        targets.failures.sort();
        Ok(targets)
    }

    /// The file need not exist, as with standard input.
    pub fn named_file(&self, shown: &Path, force_exclude: bool) -> Result<Option<Target>, String> {
        let path = in_real_folder(self.working_folder.join(shown));
        let is_excluded = self.is_excluded(&path)?;
        Ok((!(force_exclude && is_excluded)).then(|| Target { path, shown: shown.to_owned() }))
    }

    /// The nearest folder that is marked as a project, or else the working folder, or else the file's own.
    pub fn root_of<'p>(&'p self, file: &'p Path) -> &'p Path {
        let project = folder_of(file).ancestors().find(|above| super::imports::is_project(above));
        let working = Some(self.working_folder.as_path()).filter(|folder| file.starts_with(folder));
        project.or(working).unwrap_or(folder_of(file))
    }

    /// The scripts of the project that a file lies in, whether or not they are linted.
    pub fn files_around(&self, file: &Path) -> std::sync::Arc<[PathBuf]> {
        // The root may be a home folder, so the walk is bounded.
        const MOST_ENTRIES: usize = 20_000;
        const MOST_FILES: usize = 2000;
        let root = self.root_of(file);
        self.files_under.get(root, || {
            let mut walk = ignore::WalkBuilder::new(root);
            // Finding the user's own `.gitignore` would take longer than all the rest.
            walk.sort_by_file_name(Ord::cmp).git_global(false);
            walk.filter_entry(|entry| {
                !(entry.file_type().is_some_and(|it| it.is_dir()) && is_never_linted(entry.path()))
            });
            // Only a link needs a look at the disk.
            let is_file = |it: &ignore::DirEntry| it.file_type().is_some_and(|it| it.is_file()) || it.path().is_file();
            let scripts = walk.build().take(MOST_ENTRIES).flatten().filter(|it| is_python(it.path()) && is_file(it));
            scripts.map(ignore::DirEntry::into_path).take(MOST_FILES).collect()
        })
    }

    fn is_excluded(&self, file: &Path) -> Result<bool, String> {
        let inside = file.strip_prefix(&self.working_folder).unwrap_or(Path::new(""));
        let mut excluded = inside.iter().any(|part| SKIPPED_FOLDERS.iter().any(|name| part == *name));
        // A folder that the project excludes stays excluded, even if it has settings of its own.
        for folder in folder_of(file)
            .ancestors()
            .filter(|&above| above == folder_of(file) || above.starts_with(&self.working_folder))
        {
            excluded |= self.settings(folder)?.excludes(file);
        }
        Ok(excluded)
    }

    /// Links to folders are not followed, so they cannot loop.
    fn walk(&self, root: &Path, shown: &Path, targets: &mut Targets) -> Result<(), String> {
        let shown = if shown == Path::new(".") { Path::new("") } else { shown };
        let mut gitignores = gitignores_above(root);
        let above = gitignores.len();
        let mut entries = WalkDir::new(root).into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    targets.failures.push(format!("cannot read a folder: {error}"));
                    continue;
                }
            };
            let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
            if !is_folder && !(is_python(path) && (entry.file_type().is_file() || path.is_file())) {
                continue;
            }
            gitignores.truncate(above + entry.depth());
            let is_skipped = entry.depth() > 0
                && (is_ignored(&gitignores, path, is_folder)
                    || self.settings(folder_of(path))?.excludes_entry(path, is_folder)
                    || is_folder && is_never_linted(path));
            match (is_folder, is_skipped) {
                (true, true) => entries.skip_current_dir(),
                (true, false) => gitignores.push(gitignore_in(path)),
                (false, true) => {}
                (false, false) => {
                    let shown = shown.join(path.strip_prefix(root).unwrap_or(path));
                    targets.files.push(Target { path: path.to_owned(), shown });
                }
            }
        }
        Ok(())
    }
}

fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("py")) || is_notebook(path)
}

fn is_never_linted(folder: &Path) -> bool {
    SKIPPED_FOLDERS.iter().any(|name| folder.ends_with(name))
        || ENVIRONMENT_MARKERS.iter().any(|marker| folder.join(marker).exists())
}

fn gitignore_in(folder: &Path) -> Gitignore {
    let file = folder.join(".gitignore");
    // Like git, skip a line that is no pattern.
    if file.is_file() { Gitignore::new(file).0 } else { Gitignore::empty() }
}

/// Those between the top of the repository and `root`, outermost first. None apply if `root` itself is ignored.
fn gitignores_above(root: &Path) -> Vec<Gitignore> {
    let depth = root.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let mut gitignores: Vec<_> = root.ancestors().skip(1).take(depth).map(gitignore_in).collect();
    gitignores.reverse();
    if root
        .ancestors()
        .take(depth)
        .zip((1..=depth).rev())
        .any(|(folder, outer)| is_ignored(&gitignores[..outer], folder, true))
    {
        gitignores.clear();
    }
    gitignores
}

fn is_ignored(gitignores: &[Gitignore], path: &Path, is_folder: bool) -> bool {
    let mut verdicts = gitignores.iter().rev().map(|gitignore| gitignore.matched(path, is_folder));
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}
