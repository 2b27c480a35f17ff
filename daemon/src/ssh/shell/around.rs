//! Running one of our scripts before and after a command of the caller's, in the same round trip.

use super::frame;
use super::framing::Marker;
use super::state_report::Mark;
use crate::ssh::connection::facts::Facts;

/// A shorter script runs in less time than dash takes to start.
const WORTH_DASH_BYTES: usize = 2048;

/// A script's inputs and body. It is told its `$moment`, `before` or `after`. If it fails before, the
/// command does not run.
#[derive(Clone, Debug)]
pub struct Around {
    pub(super) script: String,
    /// The command must not run in a way that leaves the script out.
    pub(super) is_required: bool,
}

impl Around {
    pub(super) fn wrap(&self, work: &str, marker: &Marker, facts: &Facts) -> String {
        format!("( {} )", self.wrap_in_place(work, marker, facts))
    }

    /// For work that must stay in the process of its shell, which this ends.
    pub(super) fn wrap_in_place(&self, work: &str, marker: &Marker, facts: &Facts) -> String {
        let inputs = format!("marker={marker} moment=$1");
        let uses_dash = facts.has_dash && self.script.len() >= WORTH_DASH_BYTES;
        let function = match frame::under_dash(frame::DASH, &self.script).filter(|_| uses_dash) {
            Some(dash) => format!("{{ {inputs} {dash}; }}"),
            None => format!("( {inputs}\n{})", self.script),
        };
        let held_back = marker.print(Mark::HeldBack.as_ref());
        // The status is kept in `$1`, because the command would inherit a variable.
        format!(
            "ssh_mcp_around() {function} </dev/null 2>/dev/null\n\
             ssh_mcp_around before || {{ {held_back}; exit 1; }}; {work}; set -- $?; \
             ssh_mcp_around after; exit \"$1\""
        )
    }
}
