//! A program on a terminal of a host, as the session that opened it sees it.

use std::any::Any;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::Screen;

pub struct Terminal {
    pub id: String,
    pub command: String,
    pub is_root: bool,
    /// The program only asks questions.
    pub is_dialogue: bool,
    /// It is sent again with each piece of output, so that it also tells of changes to the screen.
    pub state: watch::Sender<TerminalState>,
    /// Cancelling it ends the program.
    pub stop: CancellationToken,
    /// Only `run` knows its type, so no other code can send keys.
    pub keyboard: Box<dyn Any + Send + Sync>,
    pub screen: Mutex<Screen>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TerminalState {
    Running,
    Exited(i32),
    /// It was ended from here, and nothing of it is left.
    Closed,
    /// The connection was lost, or the program could not be ended.
    Unknown,
}
