//! What the code of a whole project shows of its Keras. It is read only where no pin or environment decides.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::guard::guarded;
use super::idioms::Idioms;
use super::signs::{self, Signs};
use super::spreading::apart;
use super::{Overlay, modules};
use crate::project::{Clue, Weight};
use crate::source::{SourceFile, parse};
use crate::version::{Edition, Editions};

pub struct Survey {
    /// Those that use the library, sorted by path.
    files: Vec<(PathBuf, Signs)>,
    pub idioms: Idioms,
}

fn read_signs(path: &Path) -> Option<Signs> {
    let bytes = modules::read(path, &Overlay::new()).ok()?;
    let mentions = |word: &str| memchr::memmem::find(&bytes, word.as_bytes()).is_some();
    ["keras", "KERAS", "tensorflow", "tf.", "Conv", "Epoch ", "Layer (type)"].into_iter().any(mentions).then_some(())?;
    let file = SourceFile::from_bytes(path.to_owned(), bytes).ok()?;
    guarded(|| Some(signs::find(&file, &parse(&file).ok()?))).ok()?
}

/// A notebook may only run the project's other files, and record what they ran on.
fn has_a_say(signs: &Signs) -> bool {
    signs.uses_library || signs.clues.iter().any(|clue| clue.weight == Weight::Recorded)
}

impl Survey {
    /// `known` has the signs of a file that need not be read again.
    pub fn of(files: &[PathBuf], known: Option<(&Path, &Signs)>) -> Arc<Self> {
        let signs_of = |path: &PathBuf| {
            let signs =
                known.filter(|(own, _)| own == path).map(|(_, signs)| signs.clone()).or_else(|| read_signs(path));
            Some((path.clone(), signs.filter(has_a_say)?))
        };
        let in_pool = apart(files.len(), || files.par_iter().filter_map(signs_of).collect());
        let mut all: Vec<_> = in_pool.unwrap_or_else(|| files.iter().filter_map(signs_of).collect());
        all.sort_by(|(one, _), (other, _)| one.cmp(other));
        let idioms = all.iter().fold(Idioms::default(), |sum, (_, signs)| sum.and(&signs.idioms));
        Arc::new(Self { files: all, idioms })
    }

    fn under(&self, folder: &Path) -> impl Iterator<Item = &Signs> {
        let start = self.files.partition_point(|(path, _)| path.as_path() < folder);
        self.files[start..].iter().take_while(move |(path, _)| path.starts_with(folder)).map(|(_, signs)| signs)
    }

    pub fn legacy_switch(&self) -> Option<&Clue> {
        self.files.iter().find_map(|(_, signs)| signs.legacy_switch.as_ref())
    }

    /// Whether as many files import `keras` itself as use TensorFlow's.
    pub fn prefers_standalone(&self) -> bool {
        let count = |test: fn(&Signs) -> bool| self.files.iter().filter(|(_, signs)| test(signs)).count();
        count(|signs| signs.imports_keras) >= count(|signs| signs.imports_tf_keras)
    }

    /// The editions that suit the most files under a folder. So some dead code of TensorFlow 1 does not make a modern
    /// project old.
    pub fn vote(&self, folder: &Path) -> Option<Clue> {
        let voters: Vec<_> = self
            .under(folder)
            .map(|signs| (signs.editions(), signs))
            .filter(|(own, _)| *own != Editions::ALL)
            .collect();
        let votes = |edition: Edition| voters.iter().filter(|(own, _)| own.has(edition)).count();
        let most = Editions::ALL.iter().map(votes).max().filter(|most| *most > 0)?;
        let editions = Editions::ALL.filter(|edition| votes(edition) == most);
        let clues =
            voters.iter().flat_map(|(_, signs)| &signs.clues).filter(|clue| !(clue.editions & editions).is_empty());
        let narrowest = clues.min_by_key(|clue| (clue.editions.newest(), clue.editions.iter().count()))?;
        Some(Clue { editions, weight: Weight::Needed, ..narrowest.clone() })
    }
}
