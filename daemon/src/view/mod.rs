//! What the person is told about requests and the last day. The window and the phone's page only lay it out.

pub mod fields;
pub mod steps;
pub mod summary;

use ssh_mcp_classify::Class;

/// How a text is set off. Whatever a tone says is also said in words.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    Plain,
    Faint,
    Strong,
    Quoted,
    Good,
    Accent,
    Caution,
    Danger,
    Root,
}

impl From<Class> for Tone {
    fn from(class: Class) -> Self {
        match class {
            Class::Read => Self::Good,
            Class::Change => Self::Accent,
            Class::Opaque => Self::Caution,
            Class::Destructive | Class::Final => Self::Danger,
        }
    }
}
