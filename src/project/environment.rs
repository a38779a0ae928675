//! The Keras installed in the active virtual environment, by the names of its metadata folders.

use std::path::{Path, PathBuf};

use super::releases::Requirements;
use crate::version::KerasVersion;

pub fn read() -> Option<KerasVersion> {
    let prefix =
        ["VIRTUAL_ENV", "CONDA_PREFIX"].iter().filter_map(std::env::var_os).find(|prefix| !prefix.is_empty())?;
    let prefix = PathBuf::from(prefix);
    let mut found = Requirements::default();
    for library in entries(&prefix.join("lib")).chain([prefix.join("Lib")]) {
        for entry in entries(&library.join("site-packages")) {
            let is_metadata = entry.extension().is_some_and(|kind| kind == "dist-info" || kind == "egg-info");
            if let Some((package, version)) =
                entry.file_stem().and_then(|stem| stem.to_str()?.split_once('-')).filter(|_| is_metadata)
            {
                found.add(package, version);
            }
        }
    }
    found.version("the active environment")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.into_iter()
}
