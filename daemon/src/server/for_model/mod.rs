//! Turning the markers in a model's call back into the secrets that they stand for.

mod put_back;
mod secret_uses;
mod texts;

pub use self::put_back::put_back;
pub use self::secret_uses::SecretUses;
pub use self::texts::Survey;
