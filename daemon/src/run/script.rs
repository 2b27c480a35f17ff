//! The type of the scripts that change a host.

use crate::ssh::{Script, ScriptKind};

/// Only this folder can name it, so no other code can build such a script.
#[derive(Clone)]
pub struct Changing;

impl ScriptKind for Changing {
    const IS_READ: bool = false;
}

pub type ChangeScript = Script<Changing>;
