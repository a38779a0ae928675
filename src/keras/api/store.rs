//! Reads the compiled tables in place.

use std::cmp::Ordering;
use std::ops::Range;

use super::layout::{LINK_SIZE, TARGET};

static WORDS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/api.words"));
static TEXT: &str = include_str!(concat!(env!("OUT_DIR"), "/api.text"));

pub fn word(address: u32) -> u32 {
    u32::from_le_bytes(WORDS.as_chunks().0[address as usize])
}

pub fn span(address: u32) -> Range<u32> {
    word(address)..word(address + 1)
}

pub fn text(address: u32) -> &'static str {
    let span = span(address);
    &TEXT[span.start as usize..span.end as usize]
}

/// The names in a span of links.
pub fn names(address: u32) -> impl Iterator<Item = &'static str> {
    span(address).step_by(LINK_SIZE as usize).map(text)
}

/// The target of a name in a span of links.
pub fn find(address: u32, name: &str) -> Option<u32> {
    let Range { mut start, mut end } = span(address);
    while start < end {
        let link = start + (end - start) / LINK_SIZE / 2 * LINK_SIZE;
        match text(link).cmp(name) {
            Ordering::Less => start = link + LINK_SIZE,
            Ordering::Greater => end = link,
            Ordering::Equal => return Some(word(link + TARGET)),
        }
    }
    None
}
