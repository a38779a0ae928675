//! What a rule is made of.

use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Fix};
use crate::fix::placement::fitted;
use crate::fix::script::{Draft, Script};
use crate::fix::surroundings::Surroundings;
use crate::fix::templates;
use crate::keras::facts::{Fact, FactKind, On, Said};
use crate::source::{Location, SourceFile};

/// The rule with this name, whose page is `rules/<name>.md`.
macro_rules! rule {
    ($name:literal) => {
        Rule::new($name, include_str!(concat!("../../rules/", $name, ".md")))
    };
}

pub struct Rule {
    pub name: &'static str,
    /// Its first paragraph after the title is the summary.
    pub page: &'static str,
    /// Pieces of the Keras error messages that this rule's faults lead to, for `kerlint explain`.
    pub messages: &'static [&'static str],
    /// Whether its faults mostly come of code for another generation. `--migrate` then reports them on any path.
    is_of_generation: bool,
    /// Its conditions, each with the event that it watches for.
    pub(super) checks: &'static [On],
    /// Words a fact of the model's, if it is this rule's.
    pub(super) word: fn(&Found) -> Option<Diagnostic>,
    /// Adds the fixes that must be planned together, for all that is found in one file.
    pub(super) mend: Option<Mend>,
}

type Mend = fn(&mut [(Found, Diagnostic)]);

pub(super) type Wording = Box<dyn Fn(&Found) -> Option<Diagnostic> + Send + Sync>;

impl Rule {
    pub(super) const fn new(name: &'static str, page: &'static str) -> Self {
        Self { name, page, messages: &[], is_of_generation: false, checks: &[], word: |_| None, mend: None }
    }

    pub(super) const fn explains(self, messages: &'static [&'static str]) -> Self {
        Self { messages, ..self }
    }

    pub(super) const fn of_generation(self) -> Self {
        Self { is_of_generation: true, ..self }
    }

    pub(super) const fn watches(self, checks: &'static [On]) -> Self {
        Self { checks, ..self }
    }

    pub(super) const fn words(self, word: fn(&Found) -> Option<Diagnostic>) -> Self {
        Self { word, ..self }
    }

    pub(super) const fn mends(self, mend: Mend) -> Self {
        Self { mend: Some(mend), ..self }
    }

    /// What a check has found. It is worded only at the end, when it is known how far it is proven.
    pub(super) fn says(&self, word: impl Fn(&Found) -> Diagnostic + Send + Sync + 'static) -> FactKind {
        self.may_say(move |fact| Some(word(fact)))
    }

    /// The same for a warning that also rests on how the code is written.
    pub(super) fn may_say(&self, word: impl Fn(&Found) -> Option<Diagnostic> + Send + Sync + 'static) -> FactKind {
        let wording: Arc<Wording> = Arc::new(Box::new(word));
        FactKind::Said(Said {
            rule: self.name,
            wording,
            fails: true,
            is_of_generation: self.is_of_generation,
            flavor: None,
        })
    }

    /// The first paragraph of its page, on one line.
    pub fn summary(&self) -> String {
        let lines = self.page.lines().skip(1).skip_while(|line| line.is_empty());
        lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

/// A fact, with the syntax of any file, which is parsed only if a fix asks.
pub struct Found<'a> {
    pub(super) fact: &'a Fact,
    pub(super) script_of: &'a dyn Fn(&Arc<SourceFile>) -> Option<&'a Script<'a>>,
    pub(super) surroundings: &'a Surroundings<'a>,
    pub(super) shows_help: bool,
}

impl<'a> Found<'a> {
    pub fn script(&self) -> Option<&'a Script<'a>> {
        (self.script_of)(&self.at.file)
    }

    /// A fault that may be behind a guard is left alone, unless the project is to run on Keras 3 alone.
    pub fn is_fixable(&self) -> bool {
        self.is_proven || self.keras.is_migration
    }

    /// It is safe only if the fault is proven.
    pub fn fix(&self, draft: impl FnOnce(&'a Script<'a>) -> Option<Draft>) -> Option<Fix> {
        let script = self.is_fixable().then(|| self.script())??;
        Some(Fix { is_safe: self.is_proven, ..fitted(script, draft(script)?)? })
    }

    /// A fault that raises nothing needs no proof for a fix that a person reviews.
    fn takes_unsafe_fix(&self) -> bool {
        self.is_fixable() || !self.kind.fails()
    }

    pub fn unsafe_fix(&self, draft: impl FnOnce(&'a Script<'a>) -> Option<Draft>) -> Option<Fix> {
        self.unsafe_fix_at(&self.at, draft)
    }

    /// An unsafe fix that puts the faulty expression in the place of a template's `$`.
    pub fn wrapping(&self, title: &str, template: &str) -> Option<Fix> {
        self.unsafe_fix(|script| templates::wrapped(script, self.at.range, title, template))
    }

    /// An unsafe fix of the file that has another place.
    pub fn unsafe_fix_at(&self, place: &Location, draft: impl FnOnce(&'a Script<'a>) -> Option<Draft>) -> Option<Fix> {
        let script = self.takes_unsafe_fix().then(|| (self.script_of)(&place.file))??;
        Some(Fix { is_safe: false, ..fitted(script, draft(script)?)? })
    }

    /// Gives a new extension to the file that is written to the path at a place, unless it has one of `kept`.
    pub fn renaming(&self, path: &Location, extension: &str, kept: &[&str]) -> Option<Fix> {
        self.is_fixable().then(|| self.surroundings.paths().renamed(path, extension, kept))?
    }
}

impl std::ops::Deref for Found<'_> {
    type Target = Fact;

    fn deref(&self) -> &Fact {
        self.fact
    }
}
