//! Names that are stored once, and compared by address.
//!
//! The `ustr` crate does the same, but clears 8 MB as it starts, which takes a third of a short run.

use std::cell::Cell;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub type WordMap<T> = FxHashMap<Word, T>;
pub type WordSet = FxHashSet<Word>;

#[derive(Clone, Copy)]
pub struct Word(&'static Entry);

struct Entry {
    text: &'static str,
    /// Of the text, so that maps keep their order from run to run.
    hash: u64,
}

static EMPTY: Entry = Entry { text: "", hash: 0 };
/// Several, so that threads seldom wait.
static SHELVES: [Mutex<FxHashMap<&str, Word>>; 64] = [const { Mutex::new(FxHashMap::with_hasher(FxBuildHasher)) }; 64];

const RECENT_COUNT: usize = 2048;

thread_local! {
    /// The latest word for each hash, which is found without a lock.
    static RECENT: [Cell<Option<Word>>; RECENT_COUNT] = const { [const { Cell::new(None) }; RECENT_COUNT] };
}

impl Word {
    fn shelved(text: &str, hash: u64) -> Self {
        // The map itself goes by the lowest and the highest bits.
        let mut shelf = SHELVES[(hash >> 32) as usize % SHELVES.len()].lock().unwrap_or_else(PoisonError::into_inner);
        shelf.get(text).copied().unwrap_or_else(|| {
            let word = Self(Box::leak(Box::new(Entry { text: text.to_owned().leak(), hash })));
            shelf.insert(word.as_str(), word);
            word
        })
    }

    pub fn as_str(&self) -> &'static str {
        self.0.text
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        if text.is_empty() {
            return Self::default();
        }
        let hash = FxBuildHasher.hash_one(text);
        RECENT.with(|recent| {
            let recent = &recent[hash as usize % RECENT_COUNT];
            let word = recent.get().filter(|word| *word == text).unwrap_or_else(|| Self::shelved(text, hash));
            recent.set(Some(word));
            word
        })
    }
}

impl Default for Word {
    fn default() -> Self {
        Self(&EMPTY)
    }
}

impl Deref for Word {
    type Target = str;

    fn deref(&self) -> &str {
        self.0.text
    }
}

impl PartialEq for Word {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Word {}

impl PartialEq<str> for Word {
    fn eq(&self, other: &str) -> bool {
        self.0.text == other
    }
}

impl PartialEq<&str> for Word {
    fn eq(&self, other: &&str) -> bool {
        self.0.text == *other
    }
}

impl Hash for Word {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl fmt::Display for Word {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.text.fmt(formatter)
    }
}

impl fmt::Debug for Word {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.text.fmt(formatter)
    }
}
