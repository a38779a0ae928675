//! The rest of the project, to which a rewritten model must be the same model.
//!
//! It is read from the syntax, and not from the interpreter's runs, so that code which was never reached counts too.

mod files;
mod graph;
mod habits;
mod imported;
mod layer_lists;
mod neighbours;
#[cfg(test)]
mod tests;
mod traces;
mod usage;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::paths::Paths;
use crate::keras::facts::Survey;

pub use habits::Habits;
pub use neighbours::{Neighbour, Neighbours};
pub use traces::Trace;
pub use usage::module_name;

pub struct Surroundings<'a> {
    pub survey: Survey,
    find_files: &'a (dyn Fn() -> Neighbours + Sync),
    /// Read only once a fix asks.
    neighbours: OnceLock<Arc<Neighbours>>,
    paths: OnceLock<Paths>,
}

impl<'a> Surroundings<'a> {
    pub fn new(survey: Survey, find_files: &'a (dyn Fn() -> Neighbours + Sync)) -> Self {
        Self { survey, find_files, neighbours: OnceLock::new(), paths: OnceLock::new() }
    }

    fn neighbours(&self) -> Arc<Neighbours> {
        Arc::clone(self.neighbours.get_or_init(|| Arc::new((self.find_files)())))
    }

    /// Of all the project's files.
    pub fn paths(&self) -> &Paths {
        self.paths.get_or_init(|| Paths::new(self.neighbours()))
    }

    /// `None` for a file outside the project.
    pub(super) fn habits_around(&self, file: &Path) -> Option<Habits> {
        let all = self.neighbours();
        all.position(file).map(|own| Habits::new(all, own))
    }
}
