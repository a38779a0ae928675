//! kerlint finds the faults in Keras model scripts without running them. See `docs/architecture.md`.
#![allow(dead_code)]

mod diagnostic;
mod interpret;
mod keras;
mod rules;
mod source;
mod version;
