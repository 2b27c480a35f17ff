//! Which commands wait.
