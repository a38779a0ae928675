//! Lists of names.

use crate::source::Sketch;

/// Names between spaces.
#[derive(Clone, Copy)]
pub struct Names {
    text: &'static str,
    sketch: Sketch,
    /// A bit for each letter that one starts with.
    initials: u128,
}

impl Names {
    pub const fn of(text: &'static str) -> Self {
        let (mut sketch, mut initials, mut rest, mut length) = (Sketch::EMPTY, 0, text.as_bytes(), 0);
        while !rest.is_empty() {
            length += 1;
            if length == rest.len() || rest[length] == b' ' {
                let (name, after) = rest.split_at(length);
                initials |= 1 << (name[0] & 127);
                (sketch, rest, length) = (sketch.with(name), after.trim_ascii_start(), 0);
            }
        }
        Self { text, sketch, initials }
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.text.split_ascii_whitespace()
    }

    #[inline]
    pub fn has(&self, name: &str) -> bool {
        self.sketch.may_hold(name) && self.iter().any(|own| own == name)
    }

    /// Whether a text starts with one of them.
    pub fn begin(&self, text: &str) -> bool {
        text.bytes().next().is_some_and(|first| self.initials >> (first & 127) & 1 != 0)
            && self.iter().any(|own| text.starts_with(own))
    }
}

#[cfg(test)]
mod tests {
    use super::Names;

    #[test]
    fn each_name_is_found_and_no_part_of_one() {
        let names = Names::of("a  fit fit_generator x");
        assert!(names.iter().all(|name| names.has(name)) && names.iter().count() == 4);
        assert!(!["", " ", "fi", "generator", "a fit"].iter().any(|name| names.has(name)));
    }
}
