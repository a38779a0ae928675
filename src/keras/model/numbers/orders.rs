//! Shuffles and splits.

use crate::interpret::{CollectionKind, Place};
use crate::keras::catalog::Names;
use crate::keras::values::{Args, Items, Machine, Meaning, Numbers, Order, Shuffle, Value};

const SEEDING: Names = Names::of("Random RandomState default_rng seed set_random_seed set_seed set_state setstate");
const MOST_SHUFFLED: usize = 64;

impl<'a> Machine<'a> {
    pub fn new_shuffle(&self, is_readable: bool, at: Place<'a>) -> &'a Shuffle<'a> {
        self.heap.alloc(Shuffle { id: self.next_origin(), seedings: self.library.numbers.seedings, is_readable, at })
    }

    /// A function is called that may seed random numbers, or shuffle its argument in place.
    pub fn note_randomness(&mut self, module: &str, name: &str, args: Args<'a>, at: Place<'a>) {
        if SEEDING.has(name) {
            self.library.numbers.seedings = self.library.numbers.seedings.wrapping_add(1);
        }
        let is_random = matches!(module, "random" | "numpy.random" | "numpy.random.Generator");
        if is_random && name == "shuffle" && !args.first().is_unknown() && self.muted == 0 {
            let shuffle = self.new_shuffle(false, at);
            let known = &mut self.library.numbers.shuffled;
            known.drain(..known.len().saturating_sub(MOST_SHUFFLED));
            known.push((args.first(), shuffle));
            self.note_drawn_from(module);
        }
    }

    /// Two generators may have the same seed, and are not told apart.
    pub(super) fn note_drawn_from(&mut self, module: &str) {
        let seedings = &mut self.library.numbers.seedings;
        *seedings += u32::from(module.ends_with("Generator") && *seedings > 1);
    }

    pub(super) fn permutation(&self, of: Value<'a>, at: Place<'a>) -> Option<Numbers<'a>> {
        let given = self.numbers_of(of).unwrap_or_else(|| self.new_numbers(Meaning::Unknown, None, at));
        Some(Numbers { order: Order::Shuffled(self.new_shuffle(false, at)), ..given })
    }

    /// The numbers of each argument of `train_test_split` or `shuffle` of scikit-learn, which give all one order.
    pub fn shuffled_together(&mut self, args: Args<'a>, at: Place<'a>) -> Vec<Numbers<'a>> {
        let shuffles = args.option("shuffle").map_or(Some(true), Value::flag);
        let is_seeded = args.option("random_state").is_some_and(|seed| !seed.is_none());
        // A seed of its own may repeat an earlier order, or be repeated.
        self.library.numbers.seedings += u32::from(is_seeded);
        let shuffle = self.new_shuffle(false, at);
        self.library.numbers.seedings += u32::from(is_seeded);
        let reordered = |value| {
            let given = self.numbers_of(value).unwrap_or_else(|| self.new_numbers(Meaning::Unknown, None, at));
            let order = match shuffles {
                Some(true) => Order::Shuffled(shuffle),
                Some(false) => given.order,
                None => Order::Unknown,
            };
            Numbers { order, ..given }
        };
        args.positional().iter().map(|arg| reordered(arg.value)).collect()
    }

    /// What `KFold.split` gives.
    pub fn folds(&self, at: Place<'a>) -> Value<'a> {
        let rows = self.data(Numbers { order: Order::Unknown, ..self.new_numbers(Meaning::Fold, None, at) });
        self.heap.collection(CollectionKind::Generator, Items::Many(self.heap.tuple(&[rows; 2])), at)
    }

    /// `array_split`, and the functions that leave one of its parts out, which is a cross-validation by hand.
    pub fn parts_by_hand(&mut self, name: &str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let is_part = |it: &Numbers<'a>| matches!(it.meaning, Meaning::Part);
        let result = match name {
            "array_split" => {
                let part = self.data(Numbers { order: Order::Unknown, ..self.new_numbers(Meaning::Part, None, at) });
                self.heap.collection(CollectionKind::List, Items::Many(part), at)
            }
            "setdiff1d" | "delete" => {
                let part = self.numbers_of(args.at(1)?).filter(is_part)?;
                self.note_held_out(self.data(Numbers { meaning: Meaning::Fold, ..part }));
                Value::LOST
            }
            _ => return None,
        };
        self.call_unknown(Value::LOST, args);
        Some(result)
    }
}
