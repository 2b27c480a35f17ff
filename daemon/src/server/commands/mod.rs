//! The tools and commands that the daemon answers by itself. They run nothing of the caller's.

pub mod check;
pub mod history;
pub mod hosts;
pub mod monitor;
pub mod phone;
pub mod plan_jobs;
