//! What the rest of kerlint asks about the rules.

use super::{Rule, internal_error, syntax_error, unreadable_file};

impl Rule {
    /// The first paragraph of its page, on one line.
    pub fn summary(&self) -> String {
        self.page
            .lines()
            .skip(1)
            .skip_while(|line| line.is_empty())
            .take_while(|line| !line.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// Whether a rule says that some code went unchecked, which is so on any version and under any `select`.
pub fn means_unchecked(rule: &str) -> bool {
    [&internal_error::RULE, &syntax_error::RULE, &unreadable_file::RULE].iter().any(|known| known.name == rule)
}
