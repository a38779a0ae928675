//! What the project does with the models and the names of one file.

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::graph::reached;
use super::neighbours::{Neighbour, Neighbours};
use super::traces::Trace;
use super::usage::{Usage, module_path};
use crate::source::SourceFile;

/// Pieces of the names that Keras 2.15 gives to the layers of operators.
const OPERATOR_NAMES: &[&str] =
    &["__operators__", "multiply", "subtract", "div", "pow", "mod", "negative", "greater", "less", "matmul", "shape"];

/// Each part is worked out when a fix first asks. Files go by their indices.
pub struct Habits {
    all: Arc<Neighbours>,
    own: usize,
    circle: OnceCell<Circle>,
    star_importers: OnceCell<Vec<usize>>,
    /// Other files with the same module name.
    namesakes: OnceCell<Vec<usize>>,
    /// By the trace, and what else tells the questions apart.
    answers: RefCell<FxHashMap<(Trace, String), Option<usize>>>,
}

struct Circle {
    /// The file, those that import it or load what they save, and all that these import.
    related: Vec<usize>,
    /// The first that may load its models without importing it.
    separate_loader: Option<usize>,
}

impl Circle {
    fn around(all: &Neighbours, own: usize) -> Self {
        let graph = all.graph();
        let mut users = reached(&graph.importers, &[own]);
        let in_process = reached(&graph.imports, &users);
        let files = |index: usize| &all.files[index].usage().files;
        let savers = || all.showing(Trace::Save, in_process.iter().copied()).map(files);
        let apart = (0..all.files.len()).filter(|index| in_process.binary_search(index).is_err());
        let loads_model =
            |&index: &usize| files(index).loads_from_others().any(|name| savers().any(|it| it.may_save(name)));
        let may_save = all.showing(Trace::Save, in_process.iter().copied()).next().is_some();
        let loaders: Vec<_> =
            all.all_showing(Trace::Load, apart.filter(|_| may_save)).into_iter().filter(loads_model).collect();
        users.extend(&loaders);
        let related = if loaders.is_empty() { in_process } else { reached(&graph.imports, &users) };
        Self { related, separate_loader: loaders.first().copied() }
    }
}

impl Habits {
    pub(super) fn new(all: Arc<Neighbours>, own: usize) -> Self {
        let (circle, star_importers, namesakes, answers) = Default::default();
        Self { all, own, circle, star_importers, namesakes, answers }
    }

    pub fn of_one(file: &Arc<SourceFile>) -> Self {
        Self::new(Arc::new(Neighbours::of_one(file, None)), 0)
    }

    fn circle(&self) -> &Circle {
        self.circle.get_or_init(|| Circle::around(&self.all, self.own))
    }

    /// The first related file that passes a test, which none does without the trace.
    fn first_that(&self, trace: Trace, detail: &str, test: impl Fn(&Usage) -> bool) -> Option<usize> {
        *self.answers.borrow_mut().entry((trace, detail.to_owned())).or_insert_with_key(|(trace, _)| {
            let mut files = self.all.showing(trace.clone(), self.circle().related.iter().copied());
            files.find(|&index| test(self.all.files[index].usage()))
        })
    }

    fn path(&self, file: Option<usize>) -> Option<&Path> {
        file.map(|index| self.all.files[index].path())
    }

    /// A file that counts a model's layers, or picks one by its position.
    pub fn position_reader(&self) -> Option<&Path> {
        self.path(self.first_that(Trace::Position, "", |usage| usage.reads_positions))
    }

    /// A file that may write a whole model as HDF5.
    pub fn hdf5_writer(&self) -> Option<&Path> {
        let is_likely = || {
            self.first_that(Trace::Hdf5Name, "", |usage| usage.files.names_hdf5).is_some()
                || self.first_that(Trace::KerasFileName, "", |usage| usage.files.names_keras_file).is_none()
        };
        let possible =
            self.first_that(Trace::Save, "possible", |it| it.files.saves_hdf5 || it.files.saves_unknown_format);
        let sure = || self.first_that(Trace::Save, "sure", |usage| usage.files.saves_hdf5);
        self.path(possible.and_then(|file| if is_likely() { Some(file) } else { sure() }))
    }

    /// A file that would not find a new class when it loads a model.
    pub fn separate_loader(&self) -> Option<&Path> {
        self.path(self.circle().separate_loader)
    }

    /// A file that relies on a `TensorShape` being equal to a list, which the tuple of Keras 3 is not.
    pub fn shape_comparer(&self) -> Option<&Path> {
        self.path(self.first_that(Trace::ShapeComparison, "", |usage| usage.compares_shape_with_list))
    }

    /// A file that may use the name that Keras 2 gave to this function's layer, or the `name=` of its call.
    pub fn old_name_reader(&self, function: &str, given: Option<&str>) -> Option<&Path> {
        let letters = |name: &str| name.replace('_', "").to_lowercase();
        let own = letters(function.rsplit('.').next().unwrap_or_default());
        let may_be_meant = |name: &String| {
            // Such as "tf.", "tf.math." and the names of TensorFlow's own operations, which are not worked out.
            let is_general = name.ends_with('.') || !name.starts_with("tf.") || function.starts_with("K.");
            is_general || letters(name).contains(&own) || OPERATOR_NAMES.iter().any(|piece| name.contains(piece))
        };
        let reader = self.first_that(Trace::OldLayerName, function, |it| it.old_layer_names.iter().any(may_be_meant));
        let asker = given.and_then(|name| self.first_that(Trace::AskedName, name, |it| it.asked_names.contains(name)));
        self.path(reader.into_iter().chain(asker).min())
    }

    /// Whether a string may be this automatic name, with or without a number, or a key that is made of it.
    pub fn mentions(&self, automatic_name: &str) -> bool {
        let trace = Trace::NameStem(automatic_name.to_owned());
        self.first_that(trace, "", |usage| usage.name_stems.contains(automatic_name)).is_some()
    }

    pub fn defines_member(&self, name: &str) -> bool {
        self.first_that(Trace::Member(name.to_owned()), "", |usage| usage.members.contains(name)).is_some()
    }

    /// Whether binding a name at the top level would, through `import *`, take it from another file.
    pub fn is_reserved(&self, name: &str, meanings: &[String]) -> bool {
        let is_package = matches!(name, "keras" | "tensorflow");
        let importers = self.star_importers.get_or_init(|| {
            let links = &self.all.graph().star_importers;
            reached(links, &links[self.own])
        });
        importers.iter().filter_map(|&index| self.all.files[index].usage().exposed_names.get(name)).any(|meant| {
            match meant {
                Some(paths) if paths.is_empty() => !is_package,
                Some(paths) => !paths.iter().all(|path| meanings.contains(path)),
                None => true,
            }
        })
    }

    fn namesakes(&self) -> impl Iterator<Item = &Neighbour> {
        let (files, own) = (&self.all.files, &self.all.files[self.own]);
        let stem = own.path().file_stem();
        let is_namesake = |other: &Neighbour| {
            other.imported.has_library
                && other.path().file_stem() == stem
                && other.path() != own.path()
                && other.module_name() == own.module_name()
        };
        let found =
            self.namesakes.get_or_init(|| (0..files.len()).filter(|&index| is_namesake(&files[index])).collect());
        found.iter().map(|&index| &*files[index])
    }

    /// The module's name with as many of its folders as tell it from its namesakes. `None` if it has none.
    pub fn distinct_module_name(&self) -> Option<String> {
        let own = &self.all.files[self.own];
        let path = module_path(own.path());
        let shared = |other: &Neighbour| {
            path.iter().rev().zip(module_path(other.path()).iter().rev()).take_while(|(a, b)| a == b).count()
        };
        let kept = self.namesakes().map(shared).max()? + 1;
        let parts: Vec<_> = path.iter().skip(path.iter().count().saturating_sub(kept)).collect();
        let name =
            parts.join(".".as_ref()).to_string_lossy().replace(|it: char| !it.is_alphanumeric() && it != '.', "_");
        Some(name).filter(|name| name != own.module_name())
    }

    /// Whether a namesake saves a class of this name under the name that the two modules share.
    pub fn namesake_registers(&self, class: &str) -> bool {
        self.namesakes().any(|file| file.usage().once_decorated.contains(class))
    }
}
