//! The page on which a paired phone answers requests. It is a second view of the inbox.
//!
//! `switch` turns it on and off. `listener` and `http` take a request as far as `api`, which asks
//! `passkeys` who is there, and has `pages` draw what `shown` lets a phone see.

mod api;
mod http;
mod listener;
mod pages;
mod paired;
mod pairing;
mod passkeys;
mod shown;
mod switch;

pub use self::paired::PhoneView;
pub use self::switch::Phones;
