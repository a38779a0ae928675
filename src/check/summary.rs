//! Takes one file through reading and analysis, for `kerlint summary`.

use super::guard::guarded;
use super::modules::Modules;
use super::{Call, Checker, Overlay};
use crate::keras::summary::{ModelSummary, summarise, summarise_call};

impl Checker<'_> {
    /// The models of the first file, or of a call. `None` if it cannot be analysed, for which `check` gives the reason.
    pub fn summaries(&self, call: Option<&Call>) -> Option<Vec<ModelSummary>> {
        let (saved, target) = (Overlay::new(), self.targets.files.first()?);
        let modules = Modules::new(self.project, call.map_or(&saved, |call| &call.overlay));
        let module = modules.get(&target.path).ok()?;
        let keras = self.choose_version(&target.path, Some(&module)).version;
        let Some(call) = call else { return guarded(|| summarise(module.code(), &modules, &keras)).ok() };
        let mut models = guarded(|| summarise_call(module.code(), &modules, &keras)).ok()?;
        for model in &mut models {
            let rows = model.rows.iter_mut().flat_map(|row| [&mut row.at, &mut row.made_at]);
            rows.chain([&mut model.at]).for_each(|at| call.relocate(at));
        }
        Some(models)
    }
}
