//! The names that the fixes of one file introduce, each with its definition.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::fix::script::Script;

#[derive(Default)]
pub struct Claimed {
    definitions: FxHashMap<String, String>,
    /// By their first name.
    series: FxHashMap<String, Series>,
    /// What the fix at hand has claimed, each with the series and the number that count on it being taken.
    unsettled: FxHashMap<String, Vec<(String, usize)>>,
}

/// What is known of `name`, `name2`, `name3` and so on.
#[derive(Default)]
struct Series {
    /// So many at the start are taken.
    taken: usize,
    /// Their numbers, by the outline of what they define.
    by_outline: FxHashMap<String, BTreeSet<usize>>,
}

/// A definition without what changes with its name: that itself, and the packages that it is registered under.
fn outline(definition: &str, first_name: &str) -> String {
    let lines: String = definition.trim_end().split_inclusive('\n').filter(|line| !line.starts_with('@')).collect();
    lines.split(first_name).map(|piece| piece.trim_start_matches(|it: char| it.is_ascii_digit())).collect()
}

impl Claimed {
    pub fn claim(&mut self, name: &str, definition: String) {
        if self.definitions.insert(name.to_owned(), definition).is_none() {
            self.unsettled.insert(name.to_owned(), Vec::new());
        }
    }

    /// The first of a series that nothing has, for a variable.
    pub fn claim_variable(&mut self, script: &Script, first_name: &str) -> String {
        let is_free = |name: &str, claimed: Option<&String>| claimed.is_none() && script.names.is_unused(name);
        let name = self.first_suitable(script, first_name, None, is_free);
        self.claim(&name, String::new());
        name
    }

    /// The fix at hand is offered, so its names stay.
    pub fn settle(&mut self) {
        self.unsettled = FxHashMap::default();
    }

    /// Frees those of a fix that was not.
    pub fn withdraw(&mut self) {
        for (name, places) in std::mem::take(&mut self.unsettled) {
            self.definitions.remove(&name);
            for (first_name, number) in places {
                self.series.entry(first_name).and_modify(|series| series.taken = series.taken.min(number - 1));
            }
        }
    }

    /// The first of a series that suits a definition. One that is taken can suit only if it has the same outline.
    pub fn first_suitable(
        &mut self,
        script: &Script,
        first_name: &str,
        definition: Option<&str>,
        suits: impl Fn(&str, Option<&String>) -> bool,
    ) -> String {
        let name_of = |number| if number == 1 { first_name.to_owned() } else { format!("{first_name}{number}") };
        let series = self.series.entry(first_name.to_owned()).or_default();
        let alike = definition.and_then(|it| series.by_outline.get(&outline(it, first_name))).into_iter().flatten();
        let mut alike = alike.take_while(|&&number| number <= series.taken).map(|&number| name_of(number));
        if let Some(name) = alike.find(|name| suits(name, self.definitions.get(name))) {
            return name;
        }
        loop {
            let (number, name) = (series.taken + 1, name_of(series.taken + 1));
            let claimed = self.definitions.get(&name);
            if suits(&name, claimed) {
                return name;
            }
            let written = script.names.bindings(&name).first().map(|binding| script.text(binding.node));
            if let Some(other) = written.or(claimed.map(String::as_str)) {
                series.by_outline.entry(outline(other, first_name)).or_default().insert(number);
            }
            self.unsettled.entry(name).and_modify(|places| places.push((first_name.to_owned(), number)));
            series.taken = number;
        }
    }
}
