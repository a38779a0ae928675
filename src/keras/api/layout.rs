//! The layout of the compiled tables, which `build/` writes and this module's neighbours read.
//!
//! There are two files: one text, and one array of little-endian 32-bit words. A span is two words, its start and its
//! end, in the text or in the array. A set of editions is two words, with a bit for each.

/// The array starts with these spans of links: to the top-level packages, from each id to its foremost symbol, and
/// from each id to its symbol in a `tf.keras` that is part of TensorFlow.
pub const ROOTS: u32 = 0;
pub const IDS: u32 = 2;
pub const SEPARATE_IDS: u32 = 4;
/// How many forms of symbols follow the header.
pub const FORM_COUNT: u32 = 6;
pub const HEADER_SIZE: u32 = 7;

/// The fields of a symbol. `DETAIL` is the text of its parameters or its value; `BASES` holds symbols' addresses.
pub const ID: u32 = 0;
pub const DETAIL: u32 = 2;
pub const MEMBERS: u32 = 4;
pub const SUBMODULES: u32 = 6;
pub const BASES: u32 = 8;
/// The text of its line in the table of policies.
pub const POLICY: u32 = 10;
pub const FLAGS: u32 = 12;
/// The editions on which it has this form. Its other forms follow, and an address leads to the first.
pub const HOLDS_ON: u32 = 13;
pub const SYMBOL_SIZE: u32 = 15;

/// A link is the span of a name, a symbol's address, and its editions. The links of a span are sorted by name.
pub const TARGET: u32 = 2;
pub const LINKED_ON: u32 = 3;
pub const LINK_SIZE: u32 = 5;
/// The target of a name that exists and is not described.
pub const UNDESCRIBED: u32 = 0;
/// Added to the target of a name that `import *` leaves out.
pub const HIDDEN: u32 = 1 << 31;

pub const MODULE: u32 = 1;
pub const CLASS: u32 = 1 << 1;
pub const FUNCTION: u32 = 1 << 2;
pub const KERAS: u32 = 1 << 3;
pub const TF_KERAS: u32 = 1 << 4;
/// It may have members that are not listed.
pub const OPEN: u32 = 1 << 5;
pub const HAS_DETAIL: u32 = 1 << 6;
/// These are the first generation's. Each later one has the same, so many bits higher.
pub const INSPECTS: u32 = 1 << 7;
pub const WORKS: u32 = 1 << 8;
pub const FAILS: u32 = 1 << 9;
pub const ONE_TENSOR: u32 = 1 << 10;
pub const SYMBOLIC_BITS: u32 = 4;
