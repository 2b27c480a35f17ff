//! Saving what a step changes, and putting it back.

mod restore;
mod saver;

pub use self::restore::{roll_back, run};
pub use self::saver::{Saver, broken_promise};
