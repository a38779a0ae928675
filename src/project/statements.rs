//! What a project says of its own Keras: in Dockerfiles, CI files and the README.

use std::path::Path;

use ruff_text_size::{TextLen, TextRange};

use super::clues::{Clue, Mention, Weight, mentions, release_in, running_on};
use super::pins::{matches, names_in, names_with, text};
use super::requirements::Requirements;
use crate::version::{Editions, Grounds, KerasVersion, Release};

/// Returns what a file says, given its text in lower case.
type Reader = fn(&str, &Path) -> Vec<Clue>;

/// Each is a folder, and the names of files in it.
const SOURCES: &[(&str, &str, Reader)] = &[
    ("", "dockerfile* *.dockerfile containerfile", recipe),
    ("docker", "dockerfile* *.dockerfile", recipe),
    (".devcontainer", "dockerfile*", recipe),
    (".github/workflows", "*.y*ml", recipe),
    (".circleci", "config.yml", recipe),
    ("", ".travis.yml .gitlab-ci.yml azure-pipelines.yml tox.ini", recipe),
    ("", "readme readme.md readme.rst readme.txt readme.markdown", prose),
    ("", "runtime.txt env*.y*ml pipfile", |text, path| python(text, path).into_iter().collect()),
    ("", ".python-version", |text, path| python(&format!("python {text}"), path).into_iter().collect()),
];

pub fn read(folder: &Path) -> Vec<Clue> {
    let pieces =
        ["docker", "container", "readme", ".y", "tox", "runtime", "pipfile", ".python", ".github", ".circleci"];
    let (own, mut clues) = (names_with(folder, &pieces), Vec::new());
    for (inner, patterns, reader) in SOURCES {
        let (top, rest) = inner.split_at(inner.find('/').unwrap_or(inner.len()));
        let spelt = own.iter().find(|name| name.eq_ignore_ascii_case(top)).map(|top| format!("{top}{rest}"));
        let Some(inner) = &spelt.or(inner.is_empty().then(String::new)) else { continue };
        let names = if inner.is_empty() { &own } else { &names_in(&folder.join(inner)) };
        for path in names.iter().filter(|name| matches(patterns, name)).map(|name| folder.join(inner).join(name)) {
            clues.extend(text(&path).map(|text| reader(&text.to_ascii_lowercase(), &path)).unwrap_or_default());
        }
    }
    clues
}

/// Each line with its place. A `\` continues one.
fn lines(text: &str) -> Vec<(String, TextRange)> {
    let (mut all, mut start) = (Vec::new(), 0.into());
    for line in text.replace("\\\n", "  ").split_inclusive('\n') {
        all.push((line.trim().to_owned(), TextRange::at(start, line.trim_end().text_len())));
        start += line.text_len();
    }
    all
}

fn release(mention: &Mention) -> Option<Release> {
    Some((*mention.numbers.first()?, *mention.numbers.get(1)?))
}

/// The newest version that some lines install, take as an image, or list in a matrix.
fn recipe(text: &str, path: &Path) -> Vec<Clue> {
    /// Each is weighed with all those before it.
    const MOST_INSTALLS: usize = 50;
    let (mut whole, mut place) = (Requirements::default(), None);
    whole.is_conditional = true;
    let mut images = Vec::new();
    let mut installs = 0;
    for (line, range) in lines(text).into_iter().filter(|(line, _)| !line.starts_with('#')) {
        if line.contains("tf_use_legacy_keras") && (line.contains('1') || line.contains("true")) {
            return vec![Clue::new(
                Editions::near_keras((2, 15)),
                Weight::Stated,
                "`TF_USE_LEGACY_KERAS`",
                path,
                range,
            )];
        }
        let is_install = line.contains(" install ");
        installs += usize::from(is_install && ["keras", "tensorflow"].iter().any(|name| line.contains(name)));
        if installs <= MOST_INSTALLS {
            whole.add_command(&line);
            place = place.or_else(|| is_install.then(|| whole.pins("").version.map(|_| range))?);
        }
        let image = line.split_once("tensorflow/tensorflow:").and_then(|(_, tag)| release_in(tag));
        // As in `tensorflow: [2.9, 2.10]` or `TF_VERSION=1.14`.
        let listed = ["tensorflow", "tf"].into_iter().filter(|name| mentions(&line, name).any(|it| !it.is_floor));
        let listed = listed
            .filter(|_| !line.contains(" install "))
            .flat_map(|_| line.split([' ', ',', '=', '[', '"', '\'', ':']).filter_map(release_in));
        images.extend(
            image
                .or(listed
                    .filter(|release| release.0 <= 2 && *release != (2, 7) || !line.contains("python"))
                    .filter(|it| it.0 <= 2)
                    .max())
                .map(|it| (it, range)),
        );
    }
    let image = images.into_iter().max_by_key(|(release, _)| *release);
    let image = image.map(|(release, range)| (KerasVersion::of(None, Some(release), Grounds::Inferred, ""), range));
    let named = whole.pins("").version.zip(place).or(image);
    named
        .map(|(version, range)| Clue::naming(&version, Weight::Stated, "", path, range))
        .into_iter()
        .chain(python(text, path))
        .collect()
}

/// The newest Python that a file names.
fn python(text: &str, path: &Path) -> Option<Clue> {
    let mut is_in_list = false;
    let mut named = Vec::new();
    for (line, range) in lines(text) {
        let is_head = line.trim_start_matches(['-', ' ']).starts_with("python") && line.ends_with(':');
        let is_item = is_in_list && (line.starts_with('-') || line.starts_with('#'));
        is_in_list = is_head || is_item;
        if mentions(&line, "python").any(|it| it.is_floor) {
            return None;
        }
        let mut own: Vec<_> = mentions(&line, "python").filter_map(|mention| release(&mention)).collect();
        if is_item || !own.is_empty() && line.contains('[') {
            own.extend(
                line.split([' ', ',', '[', '"', '\'']).filter_map(release_in).filter(|it| it.0 == 3 || *it == (2, 7)),
            );
        }
        named.extend(own.into_iter().map(|release| (release, range)));
    }
    let ((major, minor), range) = named.into_iter().max_by_key(|(release, _)| *release)?;
    // It may run on older ones too.
    let editions = Editions::ALL.filter(|edition| Some(edition) <= running_on((major, minor)).newest());
    Some(Clue::new(editions, Weight::Hinted, &format!("Python {major}.{minor}"), path, range))
}

/// A README counts if all the releases that it names are of one generation.
fn prose(text: &str, path: &Path) -> Vec<Clue> {
    let of = |package: &'static str, is_keras: bool| mentions(text, package).map(move |mention| (mention, is_keras));
    let all: Vec<_> = of("keras", true).chain(of("tensorflow", false)).chain(of("tf", false)).collect();
    let clue = |(mention, is_keras): &(Mention, bool)| {
        let number = release(mention).filter(|it| (*it != (2, 0) || mention.numbers.len() > 2) && !mention.is_floor);
        let floor = release(mention).unwrap_or((mention.numbers[0], 0));
        let (editions, weight) = match (number, is_keras, floor) {
            (_, false, (3, _)) => return None,
            (Some(number), ..) => {
                let (keras, tensorflow) = (is_keras.then_some(number), (!is_keras).then_some(number));
                let version = KerasVersion::of(keras, tensorflow, Grounds::Inferred, "");
                return Some(Clue::naming(&version, Weight::Stated, "", path, mention.range));
            }
            // Whoever writes "TensorFlow 2" or "Keras 2.2 or later" has not seen Keras 3.
            (_, true, (3, _)) | (_, false, (2, 16..)) => (Editions::with_keras((3, 0)..), Weight::Stated),
            (_, true, floor) => (Editions::with_keras(floor..(floor.0 + 1, 0)), Weight::Hinted),
            (_, false, (2, _)) => (Editions::with_tensorflow(floor..(2, 16)), Weight::Hinted),
            (_, false, _) => (Editions::with_tensorflow(..(2, 0)), Weight::Hinted),
        };
        Some(Clue::new(editions, weight, "", path, mention.range))
    };
    let mut clues: Vec<_> = all.iter().filter_map(clue).collect();
    if clues.iter().fold(Editions::ALL, |shared, clue| shared & clue.editions).is_empty() {
        // A history, or a table of what goes with what: the newest is the likeliest.
        clues.iter_mut().for_each(|clue| clue.weight = Weight::Hinted);
    }
    clues.sort_by_key(|clue| std::cmp::Reverse((clue.weight == Weight::Stated, clue.editions.newest())));
    clues.extend(python(text, path));
    clues
}
