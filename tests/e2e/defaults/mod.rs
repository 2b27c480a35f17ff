//! What a new user gets: a profile of a host and a user, and no setting or variable.

mod arguments;
mod audit;
mod downloads;
mod host_keys;
mod judging;
mod kept_modes;
mod modes;
mod profile_keys;
mod programs;
mod safeguards;
mod tunnels;
mod whole_results;
