//! Telling what one of ssh's prompts asks for.

#[derive(Debug, PartialEq)]
pub enum PromptKind {
    Password,
    Passphrase,
    /// An answer that is never kept, such as a one-time code or a PIN.
    Other,
    /// Whether to trust a host key.
    HostKey,
    /// Any other question to answer with yes or no.
    Confirmation,
    /// A message that takes no answer, such as "touch your security key".
    Notice,
}

impl PromptKind {
    /// `hint` is the value that ssh gave `SSH_ASKPASS_PROMPT`.
    pub fn of(text: &str, hint: Option<&str>) -> Self {
        // The server's own text is checked first, because it can imitate any other prompt.
        if let Some(server_text) = text_from_server(text) {
            return if asks_for_password(server_text) { Self::Password } else { Self::Other };
        }
        if hint == Some("none") {
            Self::Notice
        } else if hint == Some("confirm") {
            Self::Confirmation
        } else if text.starts_with("Enter passphrase") {
            Self::Passphrase
        } else if text.contains("(yes/no") {
            Self::HostKey
        } else if text.trim_end().ends_with("'s password:") {
            Self::Password
        } else {
            Self::Other
        }
    }
}

/// ssh puts `(user@host) ` before any prompt whose text the server chose.
fn text_from_server(text: &str) -> Option<&str> {
    let (_user_and_host, server_text) = text.strip_prefix('(')?.split_once(") ")?;
    Some(server_text)
}

fn asks_for_password(server_text: &str) -> bool {
    let text = server_text.trim().to_lowercase();
    text == "password:" || (text.starts_with("password for ") && !text.contains('\n'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_are_told_apart() {
        for (text, hint, kind) in [
            ("u@h's password: ", None, PromptKind::Password),
            ("(u@h) Password: ", None, PromptKind::Password),
            ("(u@h) Password for u@h:", None, PromptKind::Password),
            ("(u@h) Verification code: ", None, PromptKind::Other),
            ("(u@h) One-time password (OATH) for `u': ", None, PromptKind::Other),
            ("(u@h) New password: ", None, PromptKind::Other),
            ("(u@h) Enter passphrase for key '/k': ", None, PromptKind::Other),
            ("Enter passphrase for key '/k': ", None, PromptKind::Passphrase),
            ("Enter PIN for ED25519-SK key /k: ", None, PromptKind::Other),
            (
                "The authenticity of host…\nAre you sure (yes/no/[fingerprint])? ",
                None,
                PromptKind::HostKey,
            ),
            ("Confirm user presence for key", Some("none"), PromptKind::Notice),
            ("Allow use of key?", Some("confirm"), PromptKind::Confirmation),
        ] {
            assert_eq!(PromptKind::of(text, hint), kind, "{text}");
        }
    }
}
