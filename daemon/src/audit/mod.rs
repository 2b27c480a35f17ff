//! The audit log, and the masking of what goes into it.

pub mod entry;
mod gap;
mod here_documents;
pub mod history;
mod later_line;
pub mod log;
mod record;
mod redact;

pub use self::entry::{DecidedBy, Decision, Ending};
pub use self::later_line::LaterLine;
pub use self::record::CallRecord;
