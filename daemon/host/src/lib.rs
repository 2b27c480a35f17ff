//! The shell programs that run on a host.
//!
//! Each file of `programs/FOLDER/` is the constant of its name in the module `FOLDER`:
//!
//! - `reading` programs change nothing, and leave nothing running.
//! - `changing` programs are named only by the daemon's `run/`.
//! - `shell` programs set up and clear the warm shell itself, and print no marks.
//! - `kinds` are the functions for one kind of asset, which `lib/assets.sh` calls. `KINDS` has them by name.
//!
//! A program names its libraries in `. lib/NAME.sh` lines, and may use `lib/changing/` only if it
//! changes things itself. `. lib/NAME.awk` sets the variable `NAME_awk` to that awk program. A program
//! declares each variable that the daemon sets in a comment,
//! `# input NAME: meaning`, or `# record NAME: meaning` for one that `for_each_record` sets.
//!
//! `SOURCES` has every program with its libraries and comments, for the tests.
//!
//! A program gathers facts, or carries out operations and checks their preconditions. It leaves decisions to
//! Rust. `mark KIND` starts a section of its output. Libraries take arguments, and return results in named
//! variables. `tests/file_programs/` runs the programs that write under dash, bash, BusyBox and uutils with no
//! daemon, so add a case there first.

#[derive(Clone, Copy)]
pub struct Program {
    /// As it is sent.
    pub text: &'static str,
    pub inputs: &'static [&'static str],
}

include!(concat!(env!("OUT_DIR"), "/programs.rs"));
