//! The file programs by themselves: each runs on a scratch directory of the lab host, mostly as an
//! ordinary user, under every shell and set of tools. No daemon and no window take part.

// A test's helpers fail by panicking, like the test itself.
#![allow(clippy::unwrap_used)]

mod guard;
mod harness;
mod reading;
mod records;
mod root;
mod trees;
mod writing;
