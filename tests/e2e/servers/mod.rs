//! What real servers do that a fresh one does not.

mod downloads;
mod health;
mod logins;
mod logs;
mod processes;
mod sharing;
mod sudo;
mod sudo_rs;
mod writes;
