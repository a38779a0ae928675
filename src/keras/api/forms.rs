//! What the tables say of a symbol, read once. Every call of the library asks for it many times.

use std::sync::OnceLock;

use super::{Parameter, ParameterKind, layout, store};

/// What an object is on some editions.
pub struct Form {
    pub address: u32,
    pub flags: u32,
    pub id: &'static str,
    pub name: &'static str,
    /// Its own id, then those of its base classes.
    pub lineage: Box<[&'static str]>,
    parameters: OnceLock<Option<Box<[Parameter]>>>,
    policy: OnceLock<Box<[(&'static str, &'static str)]>>,
}

const COUNT: usize = store::word(layout::FORM_COUNT) as usize;
static FORMS: [OnceLock<Box<Form>>; COUNT] = [const { OnceLock::new() }; COUNT];

impl Form {
    pub fn at(address: u32) -> &'static Self {
        FORMS[((address - layout::HEADER_SIZE) / layout::SYMBOL_SIZE) as usize].get_or_init(|| {
            let id = store::text(address + layout::ID);
            let bases = store::span(address + layout::BASES).map(|base| store::text(store::word(base) + layout::ID));
            Box::new(Self {
                address,
                flags: store::word(address + layout::FLAGS),
                id,
                name: id.rsplit('.').next().unwrap_or_default(),
                lineage: [id].into_iter().chain(bases).collect(),
                parameters: OnceLock::new(),
                policy: OnceLock::new(),
            })
        })
    }

    /// The text of its parameters, or of its value.
    pub fn detail(&self) -> Option<&'static str> {
        (self.flags & layout::HAS_DETAIL != 0).then(|| store::text(self.address + layout::DETAIL))
    }

    pub fn parameters(&self) -> Option<&[Parameter]> {
        let is_constant = self.flags & (layout::MODULE | layout::CLASS | layout::FUNCTION) == 0;
        self.parameters.get_or_init(|| self.detail().filter(|_| !is_constant).map(parse_parameters)).as_deref()
    }

    /// The words of its line in the table of policies, each with what follows its `=`.
    pub fn policy(&self) -> &[(&'static str, &'static str)] {
        self.policy.get_or_init(|| {
            let words = store::text(self.address + layout::POLICY).split_ascii_whitespace();
            words.map(|word| word.split_once('=').unwrap_or((word, ""))).collect()
        })
    }
}

fn parse_parameters(detail: &'static str) -> Box<[Parameter]> {
    let mut plain = ParameterKind::Positional;
    let parse = |word: &'static str| {
        let (starred, default) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let name = starred.trim_start_matches('*');
        let kind = match starred.len() - name.len() {
            0 => plain,
            1 => {
                plain = ParameterKind::KeywordOnly;
                ParameterKind::Rest
            }
            _ => ParameterKind::RestKeywords,
        };
        (!name.is_empty()).then_some(Parameter { name, kind, default })
    };
    detail.split('\t').filter_map(parse).collect()
}

impl PartialEq for Form {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Form {}

impl std::hash::Hash for Form {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.address.hash(state);
    }
}
