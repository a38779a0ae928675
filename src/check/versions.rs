//! Chooses each file's Keras: the flag or setting, pins, the environment, what the project says, what its code needs,
//! or else Keras 3.

use std::path::Path;
use std::sync::Arc;

use super::Checker;
use super::idioms::before_keras_3;
use super::modules::Module;
use super::signs::Signs;
use super::survey::Survey;
use crate::project::{Clue, Memo, Pins, Weight, folder_of, pins_of_script};
use crate::version::{Backend, Behaviours, Edition, Editions, Grounds, KerasVersion, LATEST};

/// What is worked out once for each project, and for each folder.
#[derive(Default)]
pub struct Surveys {
    projects: Memo<Arc<Survey>>,
    votes: Memo<Option<Clue>>,
}

#[derive(Clone)]
pub struct Choice {
    pub version: Arc<KerasVersion>,
    /// What an inferred version rests on.
    pub evidence: Option<Clue>,
}

impl Choice {
    pub fn by_default() -> Self {
        Self { version: Arc::new(default_version()), evidence: None }
    }
}

fn default_version() -> KerasVersion {
    KerasVersion::assumed(LATEST, Grounds::Default, "by default")
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl Checker<'_> {
    /// `module` is `None` if the file cannot be read.
    pub(super) fn choose_version(&self, path: &Path, module: Option<&Module>) -> Choice {
        let settings = self.project.settings(folder_of(path)).ok();
        let (given, backend) = settings.map_or((None, None), |it| (it.keras_version.clone(), it.backend));
        let no_signs = Signs::default();
        let signs = module.map_or(&no_signs, Module::signs);
        let own = module.map(|module| pins_of_script(&module.file)).unwrap_or_default();
        let pins = if own.version.is_some() { own } else { own.or(self.project.pins(folder_of(path))) };
        let (version, evidence, installed) = match given {
            Some(given) => (given, None, None),
            None => self.detect(path, signs, &pins),
        };
        let exported = || variable("KERAS_BACKEND").map(|name| Backend::named(&name));
        let mut version = version.on(backend
            .or(signs.backend)
            .or_else(exported)
            .or(pins.backend)
            .or(installed)
            .unwrap_or(Backend::TensorFlow));
        version.has_fixed_backend = backend.is_some();
        Choice { version: Arc::new(version), evidence }
    }

    /// The version, the evidence for it, and the only backend in its environment.
    fn detect(&self, path: &Path, signs: &Signs, pins: &Pins) -> (KerasVersion, Option<Clue>, Option<Backend>) {
        // A notebook that asks for a TensorFlow overrules what does not fit it.
        let fits = |version: &KerasVersion| {
            signs.asked.as_ref().is_none_or(|it| it.editions.has(version.installed.tensorflow))
        };
        let is_deciding = |pins: &Pins| pins.version.as_ref().is_some_and(fits);
        let found = Some(pins.clone())
            .filter(is_deciding)
            .or_else(|| Some(self.project.environment(folder_of(path))).filter(is_deciding));
        let (mut version, evidence) = match found.as_ref().and_then(|found| for_code(found, signs)) {
            Some(version) => (beside_code(version, signs), None),
            None => self.infer(path, signs),
        };
        // `TF_USE_LEGACY_KERAS` exists to overrule the Keras 3 that is installed.
        if version.generation() == LATEST {
            let may_be_set = found.as_ref().is_none_or(|found| found.has_tf_keras);
            let elsewhere = || may_be_set.then(|| self.survey(path, signs).legacy_switch().cloned()).flatten();
            if let Some(switch) = signs.legacy_switch.clone().or_else(elsewhere) {
                version = version.legacy(&switch.reason);
            } else if variable("TF_USE_LEGACY_KERAS").is_some_and(|value| super::signs::is_switched_on(&value)) {
                version = version.legacy("from `TF_USE_LEGACY_KERAS` in the environment");
            }
        }
        (version, evidence, found.and_then(|found| found.backend))
    }

    fn survey(&self, path: &Path, signs: &Signs) -> Arc<Survey> {
        let known = Some((path, signs)).filter(|_| signs.imports_keras || signs.imports_tf_keras);
        self.surveys.projects.get(self.project.root_of(path), || Survey::of(&self.project.files_around(path), known))
    }

    /// Each clue narrows what the weightier ones have left, unless it contradicts them.
    fn infer(&self, path: &Path, signs: &Signs) -> (KerasVersion, Option<Clue>) {
        let (root, survey) = (self.project.root_of(path), self.survey(path, signs));
        let folders: Vec<_> = folder_of(path).ancestors().take_while(|folder| folder.starts_with(root)).collect();
        let mut clues = signs.clues.clone();
        let top = root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(root);
        let speaking = folder_of(path).ancestors().take_while(|folder| folder.starts_with(top));
        clues.extend(speaking.flat_map(|folder| self.project.statements(folder).to_vec()));
        clues.extend(folders.iter().filter_map(|folder| self.surveys.votes.get(folder, || survey.vote(folder))));
        let idioms = survey.idioms.clone().and(&signs.idioms);
        // "TensorFlow 2" in a README does not rule out Keras 3 for a project that writes its files.
        let is_vague =
            |clue: &Clue| clue.weight == Weight::Hinted && clue.editions.newest() == before_keras_3().newest();
        clues.retain(|clue| !(idioms.knows_keras_3 && is_vague(clue)));
        clues.extend(idioms.clue());
        // The release that a notebook ran on stands, whatever its neighbours need.
        if let Some(record) = signs.clues.iter().find(|clue| clue.weight == Weight::Recorded) {
            clues.retain(|clue| clue.file == record.file || !(clue.editions & record.likeliest).is_empty());
        }
        clues.sort_by_key(|clue| clue.weight);
        // Words go stale, so code that needs something newer than they say overrules them.
        let floor = signs.needs().oldest();
        clues.retain(|clue| clue.weight == Weight::Needed || clue.editions.newest() >= floor);

        let (mut editions, mut evidence) = (Editions::ALL, None);
        clues.retain(|clue| {
            let (before, left) = (editions, editions & clue.editions);
            editions = editions.narrowed(left);
            let is_first_to_decide = before.has(Edition::NEWEST) && !left.has(Edition::NEWEST);
            let is_for_latest = clue.editions.oldest().is_some_and(|oldest| oldest.keras().0 == 3);
            if !left.is_empty() && (is_first_to_decide || is_for_latest && evidence.is_none()) {
                evidence = Some(clue.clone());
            }
            !left.is_empty()
        });
        let Some(evidence) = evidence else {
            return (default_version(), None);
        };
        let mut likeliest = clues.iter().fold(editions, |left, clue| left.narrowed(clue.likeliest));
        // Until 2021, `import keras` mostly meant Keras 2.3 or earlier, on TensorFlow 1.
        if survey.prefers_standalone()
            && !signs.imports_tf_keras
            && likeliest.newest().is_some_and(|it| it.keras() <= (2, 6))
        {
            likeliest = likeliest.narrowed(Editions::with_tensorflow((1, 0)..(2, 0)));
        }
        let chosen = likeliest.newest().unwrap_or(Edition::NEWEST);
        if chosen.keras().0 == 3 {
            editions = editions & Editions::with_keras((3, 0)..);
        } else {
            // A collection grows over years, so this file may be older or newer than the rest.
            editions = editions | signs.possible() & Editions::with_keras((2, 0)..(3, 0));
        }
        let mut version = KerasVersion::among(editions, chosen, Grounds::Inferred, &evidence.reason);
        let is_standalone = survey.prefers_standalone() && chosen.keras() < (2, 4);
        version.release =
            Some(chosen.keras()).filter(|_| is_standalone || chosen.keras().0 == 3 && chosen != Edition::NEWEST);
        (version, Some(evidence))
    }
}

/// Of pins that contradict each other, the one that the code is for.
fn for_code(pins: &Pins, signs: &Signs) -> Option<KerasVersion> {
    let (first, needs) = (pins.version.as_ref()?, signs.needs());
    let fits = |version: &&KerasVersion| needs.has(version.installed.tensorflow);
    let alone = pins.keras_alone.iter();
    let preferred = alone.clone().filter(|_| signs.imports_keras && !signs.imports_tf_keras);
    Some(preferred.chain([first]).chain(alone).chain(&pins.others).find(fits).unwrap_or(first).clone())
}

/// Keras 2.3 runs on TensorFlow 1 and 2. Where only Keras is pinned, the code shows which.
fn beside_code(version: KerasVersion, signs: &Signs) -> KerasVersion {
    let is_modern = !signs.needs().has(version.installed.tensorflow)
        || signs.imports_tf_keras && signs.needs().has(Edition::NEWEST);
    if version.release != Some((2, 3))
        || version.tensorflow.is_some()
        || !is_modern
        || version.installed.starts_eagerly()
    {
        return version;
    }
    let on_2 = KerasVersion::of(version.release, Some((2, 2)), version.grounds, &version.reason);
    KerasVersion { tensorflow: None, plausible_tensorflow: version.plausible_tensorflow, ..on_2 }
}
