//! Finds the slot that each name means.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::interpret::code::{Global, Home, Name, Scope, Variable};
use crate::interpret::is_builtin;
use crate::source::{Word, WordMap};

/// A spelling, and the comprehension that owns it, or 0. Comprehensions borrow slots from the scope around them.
type Key<'s> = (&'s str, u32);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Read,
    Bound,
    Nonlocal,
    Global,
}

#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub is_generator: bool,
    pub has_while: bool,
}

#[derive(Default)]
struct Draft<'s> {
    parent: usize,
    is_class: bool,
    traits: Traits,
    names: FxHashMap<Key<'s>, Name>,
    /// Each name's strongest use, and whether it is read.
    uses: Vec<(Key<'s>, Use, bool)>,
    changed: FxHashSet<Name>,
}

pub struct Scopes<'s> {
    drafts: Vec<Draft<'s>>,
    current: usize,
    /// The variables of the comprehensions that are being lowered.
    pub hidden: Vec<Key<'s>>,
    pub comprehensions: u32,
}

impl<'s> Scopes<'s> {
    pub fn new() -> Self {
        Self { drafts: vec![Draft::default()], current: 0, hidden: Vec::new(), comprehensions: 0 }
    }

    pub fn enter(&mut self, is_class: bool) -> u32 {
        self.drafts.push(Draft { parent: self.current, is_class, ..Draft::default() });
        self.current = self.drafts.len() - 1;
        self.current as u32
    }

    pub fn leave(&mut self) -> Traits {
        let draft = &self.drafts[self.current];
        self.current = draft.parent;
        draft.traits
    }

    pub fn traits(&mut self) -> &mut Traits {
        &mut self.drafts[self.current].traits
    }

    pub fn name(&mut self, spelling: &'s str, how: Use) -> Name {
        let key = self.hidden.iter().rev().find(|key| key.0 == spelling).copied().unwrap_or((spelling, 0));
        let Draft { names, uses, .. } = &mut self.drafts[self.current];
        let name = *names.entry(key).or_insert_with(|| {
            uses.push((key, how, false));
            uses.len() as Name - 1
        });
        let (_, strongest, is_read) = &mut uses[name as usize];
        (*strongest, *is_read) = (how.max(*strongest), *is_read || how != Use::Bound);
        name
    }

    /// Like `name`, for one that is assigned to or whose object is changed.
    pub fn changed_name(&mut self, spelling: &'s str, how: Use) -> Name {
        let name = self.name(spelling, how);
        self.drafts[self.current].changed.insert(name);
        name
    }

    pub fn resolve(self) -> (Vec<Scope>, WordMap<Global>) {
        let mut globals = WordMap::<Global>::default();
        let mut scopes: Vec<Scope> = Vec::with_capacity(self.drafts.len());
        for (index, draft) in self.drafts.iter().enumerate() {
            let mut slots = 0;
            let mut variables = Vec::with_capacity(draft.uses.len());
            for &(key, how, is_read) in &draft.uses {
                let name = Word::from(key.0);
                let home = match how {
                    Use::Bound if index > 0 => {
                        slots += 1;
                        Some(Home::Local(slots - 1))
                    }
                    Use::Global => None,
                    _ => self.enclosing(draft, key, &scopes),
                };
                let home = home.unwrap_or_else(|| {
                    let unique = if key.1 == 0 { name } else { format!("_{} {}", key.0, key.1).as_str().into() };
                    let slot = globals.len() as u32;
                    let global = globals.entry(unique).or_insert(Global { slot, is_bound: false });
                    global.is_bound |= how != Use::Read;
                    Home::Global(global.slot)
                });
                let is_changed = draft.changed.contains(&(variables.len() as Name));
                let is_builtin = matches!(home, Home::Global(_)) && is_builtin(&name);
                variables.push(Variable { name, home, is_read, is_changed, is_builtin });
            }
            scopes.push(Scope { variables, slots, is_class: draft.is_class });
        }
        for index in (1..scopes.len()).rev() {
            let parent = self.drafts[index].parent;
            for (key, ..) in &self.drafts[index].uses {
                let name = self.drafts[index].names[key] as usize;
                if matches!(scopes[index].variables[name].home, Home::Local(_)) {
                    continue;
                }
                for outer in
                    std::iter::successors(Some(parent), |outer| (*outer > 0).then(|| self.drafts[*outer].parent))
                {
                    if let Some(&name) = self.drafts[outer].names.get(key) {
                        scopes[outer].variables[name as usize].is_read = true;
                    }
                }
            }
        }
        (scopes, globals)
    }

    fn enclosing(&self, from: &Draft<'s>, key: Key<'s>, resolved: &[Scope]) -> Option<Home> {
        let (mut index, mut hops) = (from.parent, 1);
        while index > 0 {
            let draft = &self.drafts[index];
            if let Some(&name) = draft.names.get(&key)
                && (!draft.is_class || key.1 > 0)
                && let Home::Local(slot) = resolved[index].variables[name as usize].home
            {
                return Some(Home::Enclosing { hops, slot });
            }
            (index, hops) = (draft.parent, hops + 1);
        }
        None
    }
}
