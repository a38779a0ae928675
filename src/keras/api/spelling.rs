//! The nearest spelling of a name that is not there.

use super::Symbol;

/// The candidate that differs only in case and separators, or else by a few slips of the hand.
pub fn nearest(name: &str, candidates: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let wanted = plain(name);
    let allowed = (wanted.len() / 4).min(2);
    let is_close = |candidate: &&str| !candidate.starts_with('_') && candidate.len().abs_diff(name.len()) <= 4;
    let scored = candidates
        .filter(is_close)
        .map(|it| (strsim::osa_distance(&wanted, &plain(it)), strsim::osa_distance(name, it), it));
    scored.filter(|(slips, ..)| *slips <= allowed).min().map(|(.., candidate)| candidate)
}

impl Symbol {
    pub fn nearest_member(self, name: &str) -> Option<&'static str> {
        nearest(name, self.members().filter(|member| self.member(member).found().is_some()))
    }
}
