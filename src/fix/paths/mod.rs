//! Renames a model's file where it is written, and wherever the project reads it.

mod endings;
mod flows;
mod shelf;

pub use endings::{EXTENSIONS, Ending};
pub use flows::{Flows, Key};

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ruff_text_size::TextRange;
use rustc_hash::{FxHashMap, FxHashSet};

use super::script::Script;
use super::surroundings::{Neighbours, Trace};
use super::tree::starting_in;
use crate::diagnostic::{Edit, Fix};
use crate::source::Location;
use flows::{Sink, Tail, Use};
use shelf::Shelf;

/// Names are matched without their types, so one may lead nearly anywhere.
const MOST_KEYS: usize = 64;

/// The flows of some files. Each part is worked out when it is first needed.
pub struct Paths {
    all: Arc<Neighbours>,
    /// The files that have an edge for a key.
    givers: Mutex<FxHashMap<Key, Arc<[usize]>>>,
    with_sinks: OnceLock<Vec<usize>>,
    uses: OnceLock<Uses>,
    mentions: OnceLock<Shelf<()>>,
    loads_model: OnceLock<bool>,
    writes_weights_file: OnceLock<bool>,
}

/// What reaches the sinks.
struct Uses {
    /// Each ending, with the file and the position there of a sink that it reaches.
    endings: Shelf<(usize, usize)>,
    /// The places of those that reach a checkpoint of weights.
    weights_only: FxHashSet<(PathBuf, TextRange)>,
}

impl Paths {
    pub fn new(all: Arc<Neighbours>) -> Self {
        let (givers, with_sinks, uses, mentions, loads_model, writes_weights_file) = Default::default();
        Self { all, givers, with_sinks, uses, mentions, loads_model, writes_weights_file }
    }

    pub fn of_one(script: &Script) -> Self {
        Self::new(Arc::new(Neighbours::of_one(script.file, Some(Flows::of(script)))))
    }

    fn flows(&self, file: usize) -> &Flows {
        self.all.files[file].flows()
    }

    fn files_showing(&self, trace: Trace) -> Vec<usize> {
        self.all.all_showing(trace, 0..self.all.files.len())
    }

    /// The file and the call that are given the path at a place.
    fn sink_at(&self, path: &Location) -> Option<(usize, &Sink)> {
        let file = self.all.position(&path.file.path)?;
        Some((file, starting_in(&self.flows(file).sinks, path.range).iter().find(|sink| sink.path == path.range)?))
    }

    /// Each with its file and its position there.
    fn sinks(&self) -> impl Iterator<Item = (usize, usize, &Sink)> {
        let files = self.with_sinks.get_or_init(|| self.files_showing(Trace::Sink));
        files.iter().flat_map(|&file| self.flows(file).sinks.iter().enumerate().map(move |(n, sink)| (file, n, sink)))
    }

    fn givers(&self, key: &Key) -> Arc<[usize]> {
        let known = || self.givers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(files) = known().get(key) {
            return Arc::clone(files);
        }
        let files = self.files_showing(Trace::of_giver(key)).into_iter();
        let files = files.filter(|&file| self.flows(file).edges.contains_key(key)).collect();
        Arc::clone(known().entry(key.clone()).or_insert(files))
    }

    /// A name means what its own file gives it, and only else what another does.
    fn endings(&self, file: usize, sink: &Sink) -> Vec<Ending> {
        let (mut found, mut places, mut seen) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        let mut waiting: Vec<_> = sink.tails.iter().map(|tail| (file, tail)).collect();
        while let Some((file, tail)) = waiting.pop() {
            match tail {
                Tail::Written(ending) if places.insert((file, ending.at.range)) => found.push(ending.clone()),
                Tail::From(key) if seen.len() < MOST_KEYS && seen.insert((file, key)) => {
                    let given =
                        |file| self.flows(file).edges.get(key).into_iter().flatten().map(move |tail| (file, tail));
                    if matches!(key, Key::Member(_)) && given(file).next().is_some() {
                        waiting.extend(given(file));
                    } else {
                        waiting.extend(self.givers(key).iter().copied().flat_map(given));
                    }
                }
                _ => {}
            }
        }
        found.sort_by(Ending::by_place);
        found
    }

    fn uses(&self) -> &Uses {
        self.uses.get_or_init(|| {
            let (mut endings, mut weights_only) = (Vec::new(), FxHashSet::default());
            for (file, position, sink) in self.sinks() {
                let own = self.endings(file, sink);
                // A checkpoint class of the project's own has a `save` too, which these paths never reach.
                if sink.usage == Use::SavesWeights && sink.name_at.text() == "ModelCheckpoint" {
                    weights_only.extend(own.iter().map(Ending::place));
                }
                endings.extend(own.into_iter().map(|ending| (ending, (file, position))));
            }
            Uses { endings: Shelf::from_iter(endings), weights_only }
        })
    }

    fn mentions(&self) -> &Shelf<()> {
        self.mentions.get_or_init(|| {
            let mentions = self.files_showing(Trace::Mention).into_iter().flat_map(|file| &self.flows(file).mentions);
            mentions.map(|ending| (ending.clone(), ())).collect()
        })
    }

    /// The ends that the path at a place may have.
    pub fn endings_at(&self, path: &Location) -> Vec<Ending> {
        self.sink_at(path).map(|(file, sink)| self.endings(file, sink)).unwrap_or_default()
    }

    pub fn loads_model(&self) -> bool {
        let mut sinks = self.all.showing(Trace::Sink, 0..self.all.files.len()).flat_map(|file| &self.flows(file).sinks);
        *self.loads_model.get_or_init(|| sinks.any(|sink| sink.usage == Use::LoadsModel))
    }

    pub fn writes_weights_file(&self) -> bool {
        *self.writes_weights_file.get_or_init(|| {
            let writers = self.sinks().filter(|(.., sink)| sink.usage == Use::SavesWeights);
            writers.flat_map(|(file, _, sink)| self.endings(file, sink)).any(|it| it.name.ends_with(".weights.h5"))
        })
    }

    /// Gives a new extension to the file that is written at a place, unless it has one of those that are `kept`.
    pub fn renamed(&self, path: &Location, extension: &str, kept: &[&str]) -> Option<Fix> {
        let (file, writer) = self.sink_at(path)?;
        let mut written = self.endings(file, writer);
        written.retain(|ending| !kept.iter().any(|kept| ending.name.ends_with(kept)));
        let first = written.first()?;
        let mut renamed = written.clone();
        let mut left = FxHashSet::default();
        let Uses { endings, weights_only } = self.uses();
        let alike = endings.alike(&written).into_iter();
        let alike: Vec<_> =
            alike.map(|(ending, (file, position))| (ending, &self.flows(*file).sinks[*position])).collect();
        for &(ending, sink) in &alike {
            match (writer.usage, sink.usage) {
                // The project's own method of that name, which hands the path on.
                _ if writer.function.as_deref() == Some(sink.name_at.text()) && sink.function != writer.function => {}
                (_, Use::LoadsForTensorFlow) => return exported(writer, alike.iter().map(|(_, sink)| sink.usage)),
                (Use::SavesWeights, Use::SavesModel) if weights_only.contains(&ending.place()) => {}
                // Only a whole model's `.h5` can still be read by name.
                (Use::SavesWeights, Use::LoadsWeights { by_name: true }) => return whole_instead(writer, &written),
                (_, Use::LoadsWeights { by_name: true }) => return None,
                (Use::SavesModel, Use::SavesWeights) | (Use::SavesWeights, Use::SavesModel | Use::LoadsModel) => {
                    left.insert(ending.place());
                }
                _ => renamed.push(ending.clone()),
            }
        }
        let is_indexed = self.flows(file).seeks_checkpoints && !first.name.ends_with('5');
        if is_indexed || renamed.iter().any(|own| left.contains(&own.place())) {
            return None;
        }
        if left.is_empty() {
            renamed.extend(self.mentions().alike(&written).into_iter().map(|(ending, ())| ending.clone()));
        }
        renamed.sort_by(Ending::by_place);
        renamed.dedup_by(|a, b| a.is_at(b));
        let new = format!("{}{extension}", first.name.strip_suffix(first.at.text()).unwrap_or(&first.name));
        Some(Fix {
            title: format!("Rename the file to end in `{extension}`"),
            edits: renamed.into_iter().map(|ending| ending.changed_to(extension)).collect(),
            is_safe: false,
            renamed_file: Some([first.name.clone(), new]),
        })
    }
}

/// `export` in place of a `save` that only TensorFlow reads, given all the uses of its file.
fn exported(writer: &Sink, mut uses: impl Iterator<Item = Use>) -> Option<Fix> {
    let is_loaded = uses.any(|usage| matches!(usage, Use::LoadsModel | Use::LoadsWeights { .. }));
    (!is_loaded && writer.name_at.text() == "save" && writer.is_bare).then(|| Fix {
        title: "Export the SavedModel that TensorFlow reads".to_owned(),
        edits: vec![Edit { at: writer.name_at.clone(), text: "export".to_owned() }],
        is_safe: false,
        renamed_file: None,
    })
}

fn whole_instead(writer: &Sink, written: &[Ending]) -> Option<Fix> {
    let is_hdf5 = written.iter().all(|it| matches!(it.at.text(), ".h5" | ".hdf5"));
    (is_hdf5 && writer.name_at.text() == "save_weights").then(|| Fix {
        title: "Save the whole model, as only that file can be read by name".to_owned(),
        edits: vec![Edit { at: writer.name_at.clone(), text: "save".to_owned() }],
        is_safe: false,
        renamed_file: None,
    })
}
