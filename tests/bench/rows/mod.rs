//! One module for each group of rows.

pub mod assets;
pub mod checkpoints;
pub mod defaults;
pub mod distance;
pub mod everyday;
pub mod fleet;
pub mod footprint;
pub mod growth;
pub mod history;
pub mod jobs;
pub mod loopback;
pub mod masking;
pub mod operations;
pub mod saving;
pub mod startup;
pub mod tools;
pub mod transfers;
