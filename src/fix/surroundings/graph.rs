//! Which files of a project may import which.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::neighbours::Neighbours;
use super::traces::Trace;
use super::usage::module_path;

/// For each file, the indices of some others.
pub type Links = Vec<Vec<usize>>;

pub struct ImportGraph {
    pub imports: Links,
    pub importers: Links,
    pub star_importers: Links,
}

impl ImportGraph {
    /// An import is taken to mean every file whose path ends so. One too many only makes a fix more careful.
    pub fn of(all: &Neighbours) -> Self {
        let files = &all.files;
        let paths: Vec<_> = files.iter().map(|file| module_path(file.path())).collect();
        let mut by_name: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        paths.iter().enumerate().for_each(|(index, path)| by_name.entry(path.file_name()).or_default().push(index));
        let mut meanings: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        let mut note = |module, links: &mut Vec<usize>| {
            links.extend(&*meanings.entry(module).or_insert_with(|| {
                let named = by_name.get(&module.rsplit('.').next().map(OsStr::new)).into_iter().flatten().copied();
                named.filter(|&index| paths[index].ends_with(module.replace('.', "/"))).collect()
            }));
        };
        let (mut imports, mut stars) = (vec![Vec::new(); files.len()], vec![Vec::new(); files.len()]);
        for (index, file) in files.iter().enumerate() {
            for dotted in &file.imported.modules {
                let packages = dotted.match_indices('.').map(|(end, _)| &dotted[..end]);
                packages.chain([dotted.as_str()]).for_each(|module| note(module, &mut imports[index]));
            }
            imports[index].sort_unstable();
            imports[index].dedup();
            file.imported.starred.iter().for_each(|module| note(module, &mut stars[index]));
        }
        let importers = reversed(&imports);
        for index in all.all_showing(Trace::ComputedImport, 0..files.len()) {
            let Some(words) = &files[index].usage().computed_imports else { continue };
            // Python looks for a module from the folder of the script that runs.
            let roots = reached(&importers, &[index]).into_iter().filter_map(|it| files[it].path().parent());
            imports[index].extend(within_reach(&paths, roots.collect(), words));
        }
        Self { importers: reversed(&imports), star_importers: reversed(&stars), imports }
    }
}

/// The modules that a computed name with some words may mean.
fn within_reach(modules: &[PathBuf], mut roots: Vec<&Path>, words: &[String]) -> Vec<usize> {
    roots.sort_unstable();
    roots.dedup_by(|inner, outer| inner.starts_with(*outer));
    let may_be_meant = |module: &PathBuf| {
        let nearest = roots[..roots.partition_point(|root| *root <= module)].last();
        nearest.is_some_and(|root| module.starts_with(root))
            || module.iter().rev().take(2).any(|name| words.iter().any(|word| name == word.as_str()))
    };
    (0..modules.len()).filter(|&index| may_be_meant(&modules[index])).collect()
}

fn reversed(links: &Links) -> Links {
    let mut back = vec![Vec::new(); links.len()];
    for (from, targets) in links.iter().enumerate() {
        targets.iter().for_each(|&to| back[to].push(from));
    }
    back
}

/// The starts, and all that they lead to, in order.
pub fn reached(links: &Links, starts: &[usize]) -> Vec<usize> {
    let (mut is_reached, mut waiting) = (vec![false; links.len()], vec![starts]);
    while let Some(next) = waiting.pop() {
        for &index in next {
            if !std::mem::replace(&mut is_reached[index], true) {
                waiting.push(&links[index]);
            }
        }
    }
    (0..links.len()).filter(|&index| is_reached[index]).collect()
}
