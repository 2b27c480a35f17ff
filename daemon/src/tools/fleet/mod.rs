//! `ssh_fleet`: what to run where, and the folding of the answers.

mod order;
mod tally;

pub use self::order::Order;
pub use self::tally::Tally;
