//! `ssh_terminal`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Drive one interactive program, such as an installer or psql, and see its screen. Sending keys
/// waits for the person.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Terminal {
    pub action: TerminalAction,
    pub id: Option<String>,
    /// For open: one program with plain arguments.
    pub command: Option<String>,
    /// For send: \n is Enter, \u0003 Ctrl-C, \u001b[A up.
    pub text: Option<String>,
    /// A regex to wait for on the screen; by default, until output goes quiet.
    pub until: Option<String>,
    /// Milliseconds, default 10000.
    pub timeout: Option<u64>,
    #[serde(default)]
    pub sudo: bool,
    pub user: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TerminalAction {
    Open,
    Send,
    Read,
    Close,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TerminalResult {
    pub id: String,
    pub screen: String,
    pub running: bool,
    pub exit_code: Option<i32>,
    /// Null without `until`.
    pub matched: Option<bool>,
}
