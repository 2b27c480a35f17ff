//! Decides what an undo puts back. Nothing here does I/O.
//!
//! A [`Loader`] reads what a host has stored of one command into a [`Checkpoint`]: each path that
//! differed, as it was before and after. The caller adds what is there now, [`Checkpoint::judge`]
//! gives a verdict for each path, and [`Checkpoint::operations`] turns those that are due into a flat
//! list for the host. The caller repeats that until nothing is due. So a path counts as back only once
//! it has been seen so, and an undo that was cut off simply starts again.

mod checkpoint;
mod databases;
mod entry;
mod judge;
mod links;
mod load;
mod looking;
mod moves;
mod operations;
pub mod path;
mod permission;
mod records;
mod trees;
mod verdict;

pub use checkpoint::{Checkpoint, Difference};
pub use entry::{Entry, FileId, Kind};
pub use load::{LoadError, Loader};
pub use looking::{OpenFiles, Subject};
pub use operations::{Attributes, Operation};
pub use path::PathSet;
pub use permission::{Agreed, Permission};
pub use records::Records;
pub use verdict::{Action, Reason, Verdict};
