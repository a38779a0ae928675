//! Lays the table out as src/keras/api/layout.rs says, so that it is read in place, with no work at start-up.

use std::collections::{BTreeMap, HashMap};

use crate::layout::*;
use crate::reading::{Edition, Editions, Entry, Link, Table};

#[derive(Default)]
pub struct Output {
    pub text: String,
    pub words: Vec<u32>,
    spans: HashMap<String, [u32; 2]>,
}

/// What an object is on some editions: its flags and detail, its bases, and its policy.
type Form<'a> = ((u32, &'a str), &'a str, &'a str);

fn id_of(key: &str) -> &str {
    key.split_once('#').map_or(key, |(id, _)| id)
}

fn forms<'a>(entry: &Entry<'a>) -> BTreeMap<Form<'a>, Editions> {
    let mut forms = BTreeMap::new();
    for (editions, head) in &entry.heads {
        for edition in (0..Editions::BITS).map(|place| 1 << place).filter(|edition| editions & edition != 0) {
            let of = |all: &[(Editions, &'a str)]| all.iter().find(|it| it.0 & edition != 0).map_or("", |it| it.1);
            *forms.entry((*head, of(&entry.bases), of(&entry.policies))).or_default() |= edition;
        }
    }
    forms
}

/// From each id to its foremost symbol, and to the foremost one of a `tf.keras` that is part of TensorFlow.
fn ids<'a>(table: &Table<'a>, editions: &[Edition]) -> [Vec<Link<'a>>; 2] {
    // From 2.6 on, tensorflow.python.keras is an abandoned copy, which does not speak for the release.
    let in_use: Editions =
        editions.iter().zip(0..).filter(|(it, _)| it.tensorflow < (2, 6)).map(|(_, at)| 1 << at).sum();
    let (mut foremost, mut separate) = (Vec::new(), Vec::new());
    for (key, entry) in &table.entries {
        let link = |editions| Link { name: id_of(key), key: Some((*key).to_owned()), is_hidden: false, editions };
        let with =
            |flag| entry.heads.iter().filter(|(_, head)| head.0 & TF_KERAS == flag).map(|it| it.0).sum::<Editions>();
        foremost.extend((*key == id_of(key)).then(|| link(with(0) | with(TF_KERAS) & in_use)));
        separate.push(link(with(TF_KERAS) & in_use));
    }
    [foremost, separate]
}

pub fn compile(table: &Table, editions: &[Edition]) -> Output {
    let mut output = Output::default();
    output.reserve(HEADER_SIZE);
    let forms: Vec<_> = table.entries.values().map(forms).collect();
    let places =
        table.entries.keys().zip(&forms).map(|(key, all)| (*key, output.reserve(SYMBOL_SIZE * all.len() as u32)));
    let addresses: HashMap<&str, u32> = places.collect();
    output.set(FORM_COUNT, &[(output.end() - HEADER_SIZE) / SYMBOL_SIZE]);
    for ((key, entry), forms) in table.entries.iter().zip(&forms) {
        let members = output.add_links(&entry.members, &addresses);
        let submodules = output.add_links(&entry.submodules, &addresses);
        for (((head, bases, policy), editions), address) in
            forms.iter().zip((addresses[key]..).step_by(SYMBOL_SIZE as usize))
        {
            output.set_text(address + ID, id_of(key));
            output.set_text(address + DETAIL, head.1);
            output.set_text(address + POLICY, policy);
            output.set(address + MEMBERS, &members);
            output.set(address + SUBMODULES, &submodules);
            let start = output.end();
            output.words.extend(bases.split_whitespace().map(|base| addresses[base]));
            output.set(address + BASES, &[start, output.end()]);
            output.set(address + FLAGS, &[head.0 | entry.on_symbolic]);
            output.set_editions(address + HOLDS_ON, *editions);
        }
    }
    let [foremost, separate] = ids(table, editions);
    for (field, links) in [(ROOTS, &table.roots), (IDS, &foremost), (SEPARATE_IDS, &separate)] {
        let span = output.add_links(links, &addresses);
        output.set(field, &span);
    }
    output
}

impl Output {
    fn end(&self) -> u32 {
        self.words.len() as u32
    }

    fn reserve(&mut self, size: u32) -> u32 {
        let start = self.end();
        self.words.resize((start + size) as usize, 0);
        start
    }

    fn set(&mut self, address: u32, words: &[u32]) {
        self.words[address as usize..][..words.len()].copy_from_slice(words);
    }

    fn set_editions(&mut self, address: u32, editions: Editions) {
        self.set(address, &[editions as u32, (editions >> 32) as u32]);
    }

    fn set_text(&mut self, address: u32, text: &str) {
        let span = *self.spans.entry(text.to_owned()).or_insert_with(|| {
            let start = self.text.len() as u32;
            self.text.push_str(text);
            [start, self.text.len() as u32]
        });
        self.set(address, &span);
    }

    /// Returns their span.
    fn add_links(&mut self, links: &[Link], addresses: &HashMap<&str, u32>) -> [u32; 2] {
        let mut links: Vec<_> = links.iter().filter(|link| link.editions != 0).collect();
        links.sort_by_key(|link| link.name);
        let start = self.end();
        for link in links {
            let address = self.reserve(LINK_SIZE);
            let target = link.key.as_ref().map_or(UNDESCRIBED, |key| addresses[key.as_str()]);
            self.set_text(address, link.name);
            self.set(address + TARGET, &[target | if link.is_hidden { HIDDEN } else { 0 }]);
            self.set_editions(address + LINKED_ON, link.editions);
        }
        [start, self.end()]
    }
}
