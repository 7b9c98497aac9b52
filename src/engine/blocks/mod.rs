//! What blocks are made of: their compiled form, keys, sorting, and the assembly of their output.
//!
//! All blocks are one general operation, which makes an output tree of [`Shape`]s from passes over the input.
//! `check::blocks` compiles that, and `run::blocks` runs it.

mod assembly;
mod bits;
mod key;
mod plan;
mod sorter;
mod spool;
mod table;

pub(super) use assembly::{Assembly, Delivery};
pub(super) use bits::Bits;
pub(super) use key::Key;
pub(super) use plan::*;
pub(super) use sorter::Sorter;
pub(super) use spool::Spool;
pub(super) use table::Table;
