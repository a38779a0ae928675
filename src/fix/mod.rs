//! Building and applying text edits.

pub mod apply;
pub mod containers;
mod imports;
mod names;
pub mod raw_ops;
pub mod script;
pub mod write;
