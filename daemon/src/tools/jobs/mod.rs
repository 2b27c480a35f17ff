//! The tools that follow and stop jobs. `ssh_exec` starts them.

mod follow;
mod kill;
mod page;
pub mod wording;
