//! Which file an import means, and so which files can import each other.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Memo, Project, Target, folder_of};
use crate::interpret::ModulePath;

/// The tables speak for these, even where their source is at hand.
const DESCRIBED: &[&str] = &["cv2", "keras", "numpy", "tensorflow", "tf_keras"];
/// Inside a package, `import math` means the library even if a `math.py` lies beside the importer.
const OFTEN_SHADOWED: &[&str] = &[
    "abc",
    "collections",
    "copy",
    "functools",
    "io",
    "itertools",
    "jax",
    "json",
    "logging",
    "math",
    "operator",
    "os",
    "random",
    "scipy",
    "sklearn",
    "string",
    "sys",
    "time",
    "torch",
    "types",
    "typing",
    "warnings",
];
const PROJECT_MARKERS: &[&str] =
    &["pyproject.toml", "kerlint.toml", "setup.py", "setup.cfg", "requirements.txt", ".git"];

/// The packages that a file lies in, from the inside out.
pub fn packages_around(file: &Path) -> impl Iterator<Item = &Path> {
    file.ancestors().skip(1).take_while(|folder| is_package(folder))
}

fn is_package(folder: &Path) -> bool {
    folder.join("__init__.py").is_file()
}

pub(super) fn is_project(folder: &Path) -> bool {
    PROJECT_MARKERS.iter().any(|marker| folder.join(marker).exists())
}

impl Project {
    /// Where the files of a folder look for a top-level module. The first is the folder itself, or the one above its
    /// outermost package; the rest are the `src` setting, the project, and the given folders that it lies in.
    fn import_roots(&self, folder: &Path) -> Arc<[PathBuf]> {
        self.import_roots.get(folder, || {
            // A folder without `__init__.py` may still lie inside a package.
            let outermost = folder
                .ancestors()
                .take_while(|above| !is_project(above) || is_package(above))
                .filter(|above| is_package(above))
                .last();
            let own = if is_package(folder) { outermost.and_then(Path::parent).unwrap_or(folder) } else { folder };
            let mut roots = vec![own.to_owned()];
            roots.extend(self.settings(folder).iter().flat_map(|settings| settings.src.clone()));
            roots.extend(outermost.and_then(Path::parent).map(Path::to_owned));
            let project = folder.ancestors().find(|above| is_project(above));
            let around =
                self.given.iter().rev().chain([&self.working_folder]).filter(|given| folder.starts_with(given));
            for root in project.into_iter().chain(around.map(PathBuf::as_path).filter(|root| !is_package(root))) {
                roots.push(root.to_owned());
                roots.extend(Some(root.join("src")).filter(|src| src.is_dir()));
            }
            let mut seen = Vec::new();
            roots.retain(|root| {
                !seen.contains(root) && {
                    seen.push(root.clone());
                    true
                }
            });
            roots.into()
        })
    }

    /// Splits the files into groups that do not import each other, as far as their places tell. Each stays sorted.
    pub fn groups<'a>(&self, targets: &'a [Target]) -> Vec<Vec<&'a Target>> {
        let roots: Vec<_> = targets.iter().map(|target| self.import_roots(folder_of(&target.path))).collect();
        // Each root that holds files points at the root that it is grouped with.
        let mut leaders: BTreeMap<&Path, &Path> = roots.iter().map(|roots| (&*roots[0], &*roots[0])).collect();
        let mut links = Vec::new();
        for (target, roots) in targets.iter().zip(&roots) {
            links.extend(
                roots.iter().filter(|root| leaders.contains_key(root.as_path())).map(|root| (&*roots[0], &**root)),
            );
            // `models/unet.py` is `models.unet` to its neighbours even without an `__init__.py`.
            let parent = roots[0]
                .parent()
                .filter(|parent| folder_of(&target.path) == roots[0] && roots.iter().any(|root| root == parent));
            links.extend(parent.filter(|_| !is_project(&roots[0])).map(|parent| (&*roots[0], parent)));
        }
        links.dedup();
        for (one, other) in links {
            let (one, other) = (leader(&leaders, one), leader(&leaders, other));
            leaders.insert(one.max(other), one.min(other));
        }
        let mut groups: BTreeMap<&Path, Vec<&Target>> = BTreeMap::new();
        for (target, roots) in targets.iter().zip(&roots) {
            groups.entry(leader(&leaders, &roots[0])).or_default().push(target);
        }
        groups.into_values().collect()
    }
}

fn leader<'a>(leaders: &BTreeMap<&'a Path, &'a Path>, mut root: &'a Path) -> &'a Path {
    while let Some(&next) = leaders.get(root).filter(|&&next| next != root) {
        root = next;
    }
    root
}

/// Resolves imports, and remembers the answers.
pub struct Resolver<'a> {
    project: &'a Project,
    top_levels: Memo<Option<ModulePath>>,
    children: Memo<Option<ModulePath>>,
}

impl<'a> Resolver<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, top_levels: Memo::default(), children: Memo::default() }
    }

    pub fn top_level(&self, importer: &Path, name: &str) -> Option<ModulePath> {
        if DESCRIBED.contains(&name) {
            return None;
        }
        let folder = folder_of(importer);
        let found = self.top_levels.get(&folder.join(name), || {
            let roots = self.project.import_roots(folder);
            // Python 2, and a script run from inside a package, also see their neighbours.
            let neighbours = Some(folder).filter(|_| !OFTEN_SHADOWED.contains(&name));
            let elsewhere = self.project.given.iter().map(PathBuf::as_path).filter(|given| !is_package(given));
            let places = roots.iter().map(PathBuf::as_path).chain(neighbours).chain(elsewhere);
            let candidates: Vec<_> = places.filter_map(|root| self.child(root, name)).collect();
            // As in Python, a bare folder counts only if no root has a real module of that name.
            let bare_folder = candidates.first().filter(|_| neighbours.is_some());
            candidates.iter().find(|module| module.file.is_some()).or(bare_folder).cloned()
        });
        found.filter(|module| module.folder.is_some() || module.file.as_deref() != Some(importer))
    }

    pub fn child(&self, folder: &Path, name: &str) -> Option<ModulePath> {
        let path = folder.join(name);
        self.children.get(&path, || {
            let (package, module) = (path.join("__init__.py"), folder.join(format!("{name}.py")));
            if package.is_file() {
                Some(ModulePath { file: Some(package), folder: Some(path.clone()) })
            } else if module.is_file() {
                Some(ModulePath { file: Some(module), folder: None })
            } else {
                path.is_dir().then(|| ModulePath { file: None, folder: Some(path.clone()) })
            }
        })
    }

    pub fn clear(&self) {
        self.top_levels.clear();
        self.children.clear();
    }
}
