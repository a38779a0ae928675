//! The keywords and the strings that a callable really accepts, whatever its signature says.

use super::{Package, ParameterKind, Symbol, layout, resolve};
use crate::version::Edition;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    /// Also if that is not known.
    Taken,
    /// The object that is made shows no trace of it.
    Ignored,
    Refused,
}

/// The strings that name a loss, an activation or the like.
#[derive(Clone, Copy)]
pub struct Identifiers(Symbol);

impl Symbol {
    pub fn keyword(self, name: &str) -> Keyword {
        let Some(parameters) = self.parameters().filter(|_| !name.starts_with('_')) else { return Keyword::Taken };
        let mut others = Keyword::Refused;
        for parameter in parameters {
            match parameter.kind {
                ParameterKind::RestKeywords => others = Keyword::Taken,
                ParameterKind::Positional | ParameterKind::KeywordOnly if parameter.name == name => {
                    return Keyword::Taken;
                }
                _ => {}
            }
        }
        let outcome_of = |wanted: &str| self.policy().find(|(word, _)| *word == wanted).map(|(_, outcome)| outcome);
        match outcome_of(name).or_else(|| outcome_of("*")) {
            Some("refused") => Keyword::Refused,
            Some("ignored") => Keyword::Ignored,
            Some(_) => Keyword::Taken,
            None => others,
        }
    }

    /// The keywords that are known to have an effect.
    pub fn keywords(self) -> impl Iterator<Item = &'static str> {
        let named = |kind| matches!(kind, ParameterKind::Positional | ParameterKind::KeywordOnly);
        let declared = self.parameters().into_iter().flatten().filter(move |parameter| named(parameter.kind));
        let hidden = self.policy().filter(|(_, outcome)| outcome.is_empty()).map(|(word, _)| word);
        declared.map(|parameter| parameter.name).chain(hidden)
    }

    /// Whether its like on an edition has a use for a keyword.
    pub fn has_keyword_on(self, edition: Edition, name: &str) -> bool {
        self.counterparts(edition).any(|other| other.keywords().any(|known| known == name))
    }

    /// What this symbol's package accepts for a module such as `losses`.
    pub fn identifiers(self, section: &str) -> Option<Identifiers> {
        let package = match self.package() {
            Package::TfKeras if self.edition.has_own_tf_keras() => "tensorflow.keras",
            _ if self.flags() & layout::KERAS != 0 => "keras",
            _ => return None,
        };
        let old_name = match section {
            "losses" => "objectives",
            "initializers" => "initializations",
            _ => section,
        };
        let module = resolve(self.installed, package)?;
        let get = [section, old_name].iter().find_map(|name| module.member(name).found()?.member("get").found())?;
        get.policy().next().map(|_| Identifiers(get))
    }

    fn policy(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.form.policy().iter().copied()
    }
}

impl Identifiers {
    pub fn accepts(self, name: &str) -> bool {
        self.0.policy().any(|(word, how)| word == name || how == "any-case" && word.eq_ignore_ascii_case(name))
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.0.policy().map(|(word, _)| word).filter(|word| *word != "*")
    }

    /// Whether a wrong name goes unnoticed until the model is trained or evaluated.
    pub fn fails_late(self) -> bool {
        self.0.policy().any(|word| word == ("*", "late"))
    }

    /// Whether the names in `get_custom_objects()` are accepted too.
    pub fn takes_registered(self) -> bool {
        self.0.policy().any(|word| word == ("*", "registers"))
    }
}
