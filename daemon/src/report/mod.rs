//! What a call has to say. It stays in parts, and only [`render`] makes an answer of it.

mod cutting;
mod parts;
mod render;
mod rest;
mod room;

pub use self::cutting::{NOTE_BEFORE_ID, first_note};
pub use self::parts::{Body, Part, Report, State};
pub use self::render::{Limits, render};
pub use self::rest::rest_of_answer;
pub use self::room::Room;
