//! Building and applying text edits.

pub mod apply;
pub mod write;
