//! The gate: every step passes here, and leaves as a [`Permit`] or a [`Refusal`].
//!
//! A step passes in three moves. [`Gate::propose`] applies the policy, [`Gate::admit`] gets the
//! person's consent where that is needed, and [`Gate::permit`] checks the one against the other.

mod admission;
mod agreeing;
mod answers;
mod confirmed;
mod deciding;
mod dry_run;
mod first_use;
mod ignored_keys;
mod late_runs;
mod pause;
mod permit;
mod policy;
mod previewing;
mod proposal;
mod question;
mod refusal;
mod request;
mod requests;
mod shared_blocks;
mod state;
mod subjects;
mod waiting;

pub use self::admission::{Admission, Consent};
pub use self::pause::wait_out_pause;
pub use self::permit::{Confinement, NotPermitted, Permit};
pub use self::policy::ApprovalNeeded;
pub use self::proposal::Proposal;
pub use self::refusal::{Refusal, failure};
pub use self::request::Request;
pub use self::state::Gate;
pub use self::waiting::RunOnce;
