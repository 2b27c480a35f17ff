//! First contact with a host.
