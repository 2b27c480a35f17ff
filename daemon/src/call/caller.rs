//! Whoever waits for a call, and the request that the call may leave behind.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use serde_json::{Map, Value};
use ssh_mcp_protocol::wire::Answer;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct Caller {
    pub waits: Waits,
    /// The client has stopped asking about its task.
    pub has_left: CancellationToken,
    /// The call has become a long wait, which a client with tasks is told.
    pub is_lasting: AtomicBool,
    /// The call has got as far as a question to the person.
    pub has_asked: AtomicBool,
    /// Answers the call while its work goes on.
    pub answer_early: Option<Box<dyn Fn(Answer) + Send + Sync>>,
    /// `None` if it is too large to keep.
    pub order: Option<Arc<Order>>,
    /// The parked request that the person has chosen to run with this call.
    pub revives: Option<Arc<Ticket>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Waits {
    /// Its client gives up after a while.
    #[default]
    Briefly,
    /// A command line, which waits for as long as it takes.
    Patiently,
    AsTask,
}

/// A call as it was sent.
pub struct Order {
    pub tool: String,
    pub arguments: String,
}

/// Names a request through all its repeats. The request may still run for as long as anything holds this.
pub struct Ticket {
    pub id: String,
    pub issued: jiff::Timestamp,
    /// The person has said yes, and the call must now be repeated.
    pub is_approved: AtomicBool,
    /// The sessions that have waited for it.
    pub askers: Mutex<Vec<u64>>,
}

impl Order {
    pub const MAX_BYTES: usize = 1 << 20;

    pub fn of(tool: &str, arguments: &str) -> Option<Arc<Self>> {
        let order = || Self { tool: tool.to_owned(), arguments: arguments.to_owned() };
        (arguments.len() <= Self::MAX_BYTES).then(|| Arc::new(order()))
    }

    /// An agent may word its `description` anew for each repeat.
    pub fn is_same_call(&self, other: &Self) -> bool {
        let gist = |order: &Self| {
            let mut arguments: Map<String, Value> = serde_json::from_str(&order.arguments).ok()?;
            arguments.remove("description");
            Some(arguments)
        };
        self.tool == other.tool && gist(self) == gist(other)
    }
}

impl Default for Ticket {
    fn default() -> Self {
        let id = format!("r{:010x}", RandomState::new().hash_one(()) >> 24);
        Self {
            id,
            issued: jiff::Timestamp::now(),
            is_approved: false.into(),
            askers: Mutex::default(),
        }
    }
}
