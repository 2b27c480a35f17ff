//! Fixtures that drive the real binaries against the lab host. Nothing here is a mock.

mod browser;
mod client;
pub mod lab;
mod place;
mod process;
mod relay;
mod resident;
mod rig;
mod wait;
mod window;

pub use browser::Browser;
pub use client::{Client, Pending, Reply};
pub use lab::Account;
pub use place::{AWKWARD, Place};
pub use process::{is_alive, memory_kib, signal};
pub use relay::Relay;
pub use resident::Resident;
pub use rig::{Rig, program};
pub use rustix::process::Signal;
pub use serde_json::{Value, json};
pub use wait::{PATIENCE, holds_in_time, until};
pub use window::Window;

/// `base` with the members of `extra` laid over it.
pub fn merged(mut base: Value, extra: Value) -> Value {
    base.as_object_mut().expect("an object").extend(extra.as_object().expect("an object").clone());
    base
}

/// A word that nothing else on the host contains.
pub fn unique() -> String {
    format!("t{:012x}", fastrand::u64(..1 << 48))
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
