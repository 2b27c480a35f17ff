//! End-to-end tests: a real MCP client, the real binaries, and the lab host.

// A test's helpers fail by panicking, like the test itself.
#![allow(clippy::unwrap_used)]

mod adding;
mod approval;
mod asking;
mod assets;
mod audit;
mod clients;
mod connections;
mod consent;
mod containers;
mod defaults;
mod demo;
mod doctor;
mod everyday;
mod exec;
mod execute;
mod faults;
mod first_contact;
mod fleet;
mod for_model;
mod guard;
mod health;
mod jobs;
mod lifecycle;
mod logs;
mod night;
mod notes;
mod opening;
mod packaging;
mod phone;
mod picture;
mod policy;
mod powershell;
mod prompts;
mod reading;
mod release;
mod reuse;
mod sdk;
mod servers;
mod setting;
mod setup;
mod shells;
mod sockets;
mod sudo;
mod systemd;
mod transfers;
mod tunnels;
mod undoing;
mod writing;
