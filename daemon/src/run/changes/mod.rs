//! Saving what a step changes, and putting it back.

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
