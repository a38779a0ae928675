//! The layout of the compiled tables, which build.rs writes and this module's neighbours read.
//!
//! There are two files: one text, and one array of little-endian 32-bit words. A span is two words, its start and its
//! end, in the text or in the array. The array starts with a header for each generation.

/// The spans of a header, each of links: to the top-level packages, and from each id to its foremost symbol.
pub const ROOTS: u32 = 0;
pub const IDS: u32 = 2;
pub const HEADER_SIZE: u32 = 4;

/// The fields of a symbol. `DETAIL` is the text of its parameters or its value; `BASES` holds symbols' addresses.
pub const ID: u32 = 0;
pub const DETAIL: u32 = 2;
pub const MEMBERS: u32 = 4;
pub const SUBMODULES: u32 = 6;
pub const BASES: u32 = 8;
/// The text of its line in a table of keywords or identifiers.
pub const POLICY: u32 = 10;
pub const FLAGS: u32 = 12;

/// A link is the span of a name, then a symbol's address. The links of a span are sorted by name.
pub const TARGET: u32 = 2;
pub const LINK_SIZE: u32 = 3;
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
pub const INSPECTS: u32 = 1 << 7;
pub const WORKS: u32 = 1 << 8;
pub const FAILS: u32 = 1 << 9;
pub const ONE_TENSOR: u32 = 1 << 10;
