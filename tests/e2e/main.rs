//! End-to-end tests: a real MCP client, the real binaries, and the lab host.

// A test's helpers fail by panicking, like the test itself.
#![allow(clippy::unwrap_used)]

mod approval;
mod audit;
mod connections;
mod exec;
mod faults;
mod guard;
mod health;
mod jobs;
mod lifecycle;
mod logs;
mod policy;
mod reading;
mod shells;
mod sudo;
mod transfers;
mod writing;
