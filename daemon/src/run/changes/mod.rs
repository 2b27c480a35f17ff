//! Saving what a step changes, and putting it back.
//!
//! The classifier names a command's places. The host lists, copies and compares them itself, so that a job
//! can do so with no daemon, and no listing crosses the network unless somebody undoes. Copies are never hard
//! links, since a login cannot tell whether another user's process still writes to a file.
//!
//! A new kind of asset needs a module in the classifier's `assets/`, and a program in `host/programs/kinds/`.

mod assets;
mod commands;
mod expiry;
mod operating;
mod rollback;
mod saver;
mod store;
mod tally;
mod undoing;

pub use self::commands::{Checkpoints, has_surely_ended};
pub use self::expiry::remove_expired;
pub use self::rollback::roll_back;
pub use self::saver::{CheckpointId, HeldBack, Maker, Saver};
pub use self::store::{forget_lone_reloads, forget_unchanged, note_losses};
pub use self::undoing::run;
