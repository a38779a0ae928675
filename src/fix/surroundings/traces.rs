//! What a file's text must hold for it to do something that a fix allows for. A file without it is not parsed.
//!
//! Each test may say yes in vain. It must say yes wherever `Usage` or `Flows` would, but cannot for a word that is split
//! across literals or written with escapes.

use memchr::{memchr_iter, memchr2_iter, memmem};

use crate::fix::paths::{EXTENSIONS, Key};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Trace {
    ComputedImport,
    Position,
    ShapeComparison,
    OldLayerName,
    AskedName,
    Save,
    Load,
    Hdf5Name,
    KerasFileName,
    NameStem(String),
    Member(String),
    Sink,
    Mention,
    Call(String),
    Function(String),
    Store(String),
}

pub fn is_of_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

/// The text on both sides of a piece.
#[derive(Clone, Copy)]
struct Around<'a> {
    before: &'a [u8],
    after: &'a [u8],
}

fn places<'a>(text: &'a [u8], piece: &'a str) -> impl Iterator<Item = Around<'a>> {
    memmem::find_iter(text, piece).map(|start| Around { before: &text[..start], after: &text[start + piece.len()..] })
}

fn words<'a>(text: &'a [u8], word: &'a str) -> impl Iterator<Item = Around<'a>> {
    places(text, word).filter(Around::is_word)
}

impl<'a> Around<'a> {
    fn is_word(&self) -> bool {
        !self.before.last().is_some_and(is_of_word) && !self.after.first().is_some_and(is_of_word)
    }

    /// A string, or a piece of an f-string, less `val_`.
    fn starts_string(&self) -> bool {
        matches!(
            self.before.strip_suffix(b"val_").unwrap_or(self.before),
            [.., b'"' | b'\'' | b'}'] | [.., b'\\', b'\n']
        )
    }

    fn ends_string(&self) -> bool {
        matches!(self.after, [b'"' | b'\'' | b'\\', ..])
    }

    /// What comes earlier on its line, less the blanks.
    fn left(&self) -> &'a [u8] {
        &self.before[..self.before.iter().rposition(|byte| !matches!(byte, b' ' | b'\t')).map_or(0, |last| last + 1)]
    }

    /// What follows, past blanks and closing brackets.
    fn right(&self) -> &'a [u8] {
        &self.after
            [self.after.iter().take_while(|byte| byte.is_ascii_whitespace() || matches!(byte, b')' | b'\\')).count()..]
    }

    /// The dot or the `def` before a name may be on an earlier line, even before a comment.
    fn may_follow(&self, piece: &[u8]) -> bool {
        let (earlier, is_new_line) = (self.before.trim_ascii_end(), self.left().ends_with(b"\n"));
        let may_end = |code: &[u8]| code.ends_with(piece) || code.ends_with(b"\\");
        let mut lines = earlier.rsplit(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        let code = is_new_line.then(|| lines.find(|line| !matches!(line, [] | [b'#', ..]))).flatten();
        may_end(earlier)
            || code.is_some_and(|line| {
                memchr_iter(b'#', line).chain([line.len()]).any(|end| may_end(line[..end].trim_ascii_end()))
            })
    }
}

impl Trace {
    /// The others are of `Usage`.
    pub fn is_of_flows(&self) -> bool {
        matches!(self, Self::Sink | Self::Mention | Self::Call(_) | Self::Function(_) | Self::Store(_))
    }

    /// That of a file which gives a path to a key.
    pub fn of_giver(key: &Key) -> Self {
        match key.clone() {
            Key::Argument(function, _) => Self::Call(function),
            Key::Result(function) => Self::Function(function),
            Key::Member(name) => Self::Store(name),
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        let text = text.as_bytes();
        let has = |piece| places(text, piece).next().is_some();
        let has_word = |word| words(text, word).next().is_some();
        match self {
            Self::ComputedImport => {
                ["import_module", "__import__", "run_path", "spec_from_file_location"].into_iter().any(has)
            }
            Self::Position => {
                words(text, "get_layer").any(|it| !has_one_plain_argument(it))
                    || has("output_names") && has("get_layer")
                    || has("_keras_history")
                    || places(text, "layers").any(may_be_list)
            }
            Self::ShapeComparison => words(text, "shape").any(may_be_whole_shape) && compares_values(text),
            Self::OldLayerName => {
                let is_old = |it: Around| it.starts_string() && !it.after.starts_with(b"keras");
                places(text, "tf.").any(is_old) || has("tf_op_layer") || has("OpLambda")
            }
            Self::AskedName => has_word("get_layer"),
            Self::Save => saves(text, &[b"_model"]) || has("ModelCheckpoint") || has_word("to_json"),
            Self::Load => has_word("load_model") || has_word("model_from_json"),
            Self::Hdf5Name => places(text, "h5").chain(places(text, "hdf5")).any(|it| it.ends_string()),
            Self::KerasFileName => places(text, ".keras").any(|it| it.ends_string()),
            Self::NameStem(stem) => places(text, stem).any(|it| it.starts_string()),
            Self::Member(name) => words(text, name).any(|it| it.may_follow(b".") || it.may_follow(b"def")),
            Self::Sink => {
                let loads = |it: Around| it.after.starts_with(b"_model") || it.after.starts_with(b"_weights");
                saves(text, &[b"_model", b"_weights"])
                    || places(text, "load").any(loads)
                    || has("ModelCheckpoint")
                    || has("from_saved_model")
                    || has_word("load") && has("saved_model")
            }
            Self::Mention => memchr2_iter(b'"', b'\'', text)
                .any(|end| EXTENSIONS.iter().any(|it| text[..end].ends_with(it.as_bytes()))),
            Self::Call(function) => {
                words(text, function).any(|it| matches!(it.right(), [b'(' | b'#', ..]) && !it.left().ends_with(b" def"))
            }
            Self::Function(function) => words(text, function).any(|it| it.may_follow(b"def")),
            Self::Store(name) => may_give_member(text, name),
        }
    }
}

/// A method `save`, or a longer name with one of some endings.
fn saves(text: &[u8], endings: &[&[u8]]) -> bool {
    places(text, "save")
        .any(|it| it.is_word() && it.may_follow(b".") || endings.iter().any(|end| it.after.starts_with(end)))
}

fn has_one_plain_argument(function: Around) -> bool {
    let [b'(', rest @ ..] = function.after else { return false };
    let length = rest.iter().take_while(|byte| is_of_word(byte) || b"\"'./-".contains(byte)).count();
    rest.get(length) == Some(&b')') && memchr2_iter(b'"', b'\'', &rest[..length]).count().is_multiple_of(2)
}

/// Whether `layers` may be a model's list, and no module.
fn may_be_list(place: Around) -> bool {
    let place = Around { before: place.before.strip_suffix(b"_").unwrap_or(place.before), ..place };
    let is_module = place.before.ends_with(b".keras.")
        || matches!(place.after, [b'.', member @ ..] if member.first().is_some_and(is_of_word)
            && ![&b"copy"[..], b"index", b"pop"].iter().any(|method| member.starts_with(method)));
    let is_key = matches!(place.after, [_, b':' | b']', ..]);
    place.is_word() && !is_module && (place.may_follow(b".") || place.starts_string() && place.ends_string() && !is_key)
}

/// Whether `shape` may be an attribute that is taken whole or sliced.
fn may_be_whole_shape(place: Around) -> bool {
    let is_part = match place.after {
        [b'[', index @ ..] => index.iter().find(|byte| !is_of_word(byte) && **byte != b'-') == Some(&b']'),
        after => matches!(after, [b'.' | b'(', ..]),
    };
    place.may_follow(b".") && !is_part
}

/// Whether some `==` or `!=` has more on its right than a number or a string.
fn compares_values(text: &[u8]) -> bool {
    let is_literal = |it: Around| matches!(it.after.trim_ascii_start(), [b'0'..=b'9' | b'"' | b'\'' | b'-' | b'=', ..]);
    !places(text, "==").chain(places(text, "!=")).all(is_literal)
}

/// Whether a name may be assigned to, be a key, or be an option, which has dashes for any of its underscores.
fn may_give_member(text: &[u8], name: &str) -> bool {
    let longest = name.split('_').max_by_key(|piece| piece.len()).unwrap_or_default();
    if longest.is_empty() || !name.bytes().all(|byte| byte.is_ascii() && is_of_word(&byte)) {
        return true;
    }
    let offset = name.find(longest).unwrap_or_default();
    let whole = |found: usize| {
        let (before, rest) = text.split_at(found.checked_sub(offset)?);
        let (spelled, after) = rest.split_at_checked(name.len())?;
        let is_same =
            spelled.iter().zip(name.bytes()).all(|(&one, other)| one == other || (one, other) == (b'-', b'_'));
        Some(Around { before, after }).filter(|it| is_same && it.is_word())
    };
    memmem::find_iter(text, longest).filter_map(whole).any(|it| match it.after.trim_ascii_start() {
        _ if it.ends_string() => true,
        [b'=', b'=', ..] => false,
        [b'=' | b':', ..] => !matches!(it.left(), [.., b'(' | b',']),
        _ => matches!(it.right(), [b'=', ..]),
    })
}
