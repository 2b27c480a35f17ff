//! Modes and owners of written files.
