//! Reads the compiled tables in place.

use std::ops::Range;

use super::layout::{HOLDS_ON, LINK_SIZE, LINKED_ON, SYMBOL_SIZE, TARGET};
use crate::version::Edition;

static WORDS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/api.words"));
static TEXT: &str = include_str!(concat!(env!("OUT_DIR"), "/api.text"));

pub const fn word(address: u32) -> u32 {
    u32::from_le_bytes(WORDS.as_chunks().0[address as usize])
}

pub fn span(address: u32) -> Range<u32> {
    word(address)..word(address + 1)
}

pub fn text(address: u32) -> &'static str {
    let span = span(address);
    &TEXT[span.start as usize..span.end as usize]
}

fn includes(address: u32, edition: Edition) -> bool {
    word(address + edition.place() / 32) >> (edition.place() % 32) & 1 != 0
}

/// The form that a symbol has on an edition that has it.
pub fn form(mut address: u32, edition: Edition) -> u32 {
    while !includes(address + HOLDS_ON, edition) {
        address += SYMBOL_SIZE;
    }
    address
}

/// The names in a span of links.
pub fn names(address: u32, edition: Edition) -> impl Iterator<Item = &'static str> {
    span(address).step_by(LINK_SIZE as usize).filter(move |link| includes(link + LINKED_ON, edition)).map(text)
}

/// The target of a name in a span of links.
pub fn find(address: u32, name: &str, edition: Edition) -> Option<u32> {
    let Range { mut start, end } = span(address);
    let mut limit = end;
    while start < limit {
        let link = start + (limit - start) / LINK_SIZE / 2 * LINK_SIZE;
        if text(link) < name { start = link + LINK_SIZE } else { limit = link }
    }
    let mut named = (start..end).step_by(LINK_SIZE as usize).take_while(|link| text(*link) == name);
    named.find(|link| includes(link + LINKED_ON, edition)).map(|link| word(link + TARGET))
}
