//! Keeping secrets from a model. Each one is shown as a marker, which can be turned back into it.

mod escapes;
mod marker;
mod mask;
mod shell_text;
mod vault;

pub use self::marker::{MARKER_START, Marker, hidden, markers};
pub use self::mask::Mask;
pub use self::shell_text::{as_shell_word, quoted_after};
pub use self::vault::Vault;

/// A shorter value is masked only where a name or a format shows it to be a secret.
pub const SHORTEST_MASKED: usize = 4;
