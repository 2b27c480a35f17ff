//! The tools that work on a host. Each turns its arguments into a step, and the step's outcome into
//! a report. None of them can change a host or get round the gate by itself.

mod calls;
mod exec;
pub mod execute;
mod files;
mod health;
pub mod jobs;
mod logs;
mod terminal;
mod tunnel;
mod undo;
pub mod wait;

use async_trait::async_trait;

pub use self::calls::Calls;
pub use self::files::{CopyFrom, CopyTo};
use crate::gate::Refusal;
use crate::inspect::Reader;
use crate::plan::Step;
use crate::report::Report;
use crate::run::outcome::Outcome;

/// It is implemented on each tool's argument type.
#[async_trait]
pub trait Tool: Send + Sync {
    /// Checks the arguments, and describes the work. It may look at the host, as the login.
    ///
    /// It runs again after the call has waited, and must then give the same step unless something
    /// that matters has changed.
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step>;

    /// A reading tool runs its queries here, with the reader in the outcome.
    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report>;

    fn refused(&self, refusal: &Refusal) -> Report {
        refusal.report()
    }

    /// The reads on other hosts that must pass their gates before this is planned.
    fn sources(&self) -> Vec<CopyFrom> {
        Vec::new()
    }

    /// The agent's own account of the call, for the person who approves it.
    fn agent_note(&self) -> Option<&str> {
        None
    }
}
