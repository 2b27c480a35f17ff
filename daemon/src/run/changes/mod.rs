//! Saving what a step changes, and putting it back.

mod commands;
mod expiry;
mod operating;
mod saver;
mod undoing;

pub use self::commands::{CommandCheckpoint, has_surely_ended};
pub use self::expiry::remove_expired;
pub use self::saver::{CheckpointId, HeldBack, Maker, Saver};
pub use self::undoing::{forget_unchanged, roll_back, run};
