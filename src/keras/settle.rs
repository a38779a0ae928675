//! Puts the analyses of several files together.

use std::collections::hash_map::Entry as MapEntry;
use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Analysis;
use super::facts::{Fact, FactKind};

/// The facts of the files that may import each other, each once. The analyses must be sorted by path.
///
/// A function's run with made-up arguments counts only if no code of the project calls it.
pub fn settle(mut analyses: Vec<Analysis>) -> Vec<Fact> {
    let entries = analyses.iter().flat_map(|analysis| &analysis.entries);
    let reached: FxHashSet<_> = entries
        .flat_map(|(entry, reached)| reached.iter().filter(move |other| *entry != Some(**other)))
        .copied()
        .collect();
    let other_uses: Vec<_> =
        analyses.iter_mut().flat_map(|analysis| std::mem::take(&mut analysis.other_uses)).collect();
    let mut facts: Vec<Fact> = Vec::new();
    let mut index_of = FxHashMap::default();
    for finding in analyses.into_iter().flat_map(|analysis| analysis.findings) {
        let counted = finding.entries.iter().filter(|(entry, _)| entry.is_none_or(|entry| !reached.contains(&entry)));
        let Some(is_proven) = counted.map(|(_, is_proven)| *is_proven).max() else { continue };
        let mut fact = Fact { is_proven, ..finding.fact };
        match index_of.entry((fact.at.file.path.clone(), fact.at.range, discriminant(&fact.kind))) {
            MapEntry::Vacant(vacant) => {
                vacant.insert(facts.len());
                facts.push(fact);
            }
            MapEntry::Occupied(known) => {
                let known = &mut facts[*known.get()];
                if fact.rank() > known.rank() {
                    std::mem::swap(known, &mut fact);
                }
                if let (FactKind::RawOp(known), FactKind::RawOp(other)) = (&mut known.kind, fact.kind) {
                    known.op.absorb(other.op);
                }
            }
        }
    }
    let raw_ops = facts.iter_mut().filter_map(|fact| match &mut fact.kind {
        FactKind::RawOp(raw) => Some(((&fact.at.file.path, fact.at.range), &mut raw.op)),
        _ => None,
    });
    let mut raw_ops: FxHashMap<_, _> = raw_ops.collect();
    for (at, value) in &other_uses {
        if let Some(op) = raw_ops.get_mut(&(&at.file.path, at.range)).filter(|op| !op.other_uses.contains(value)) {
            op.other_uses.push(value.clone());
        }
    }
    facts
}
