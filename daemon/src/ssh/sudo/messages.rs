//! Recognising the error messages of sudo, sudo-rs, doas and PAM.

/// Whether sudoers does not allow the command.
pub fn is_not_allowed(message: &str) -> bool {
    let phrases =
        ["is not allowed to", "not in the sudoers", "may not run sudo", "I'm afraid I can't"];
    contains_any(message, &phrases)
}

pub fn is_wrong_password(message: &str) -> bool {
    // Two phrases lack their first letter, so that they match whether or not it is a capital.
    let phrases = [
        "incorrect password",
        "try again",
        "uthentication failed",
        "ncorrect authentication",
        "Authorization failed",
        // sudo-rs, where pam_faillock ends the stack.
        "PAM error: Permission denied",
    ];
    contains_any(message, &phrases)
}

/// Whether the password was right, but it or the account has expired.
pub fn is_expired(message: &str) -> bool {
    contains_any(
        message,
        &["expired", "required to change your password", "ccount validation failure"],
    )
}

/// sudo-rs prints this, our prompt, `]`, and then PAM's own prompt.
pub const PROMPT_OPENING: &str = "[sudo: ";

/// Whether PAM has begun to change a password. sudo-rs lets it do so without a word.
pub fn is_renewal(prompt: &str) -> bool {
    let prompt = prompt.to_lowercase();
    prompt.contains("password") && contains_any(&prompt, &["current", "new ", "old "])
}

pub fn is_locked(message: &str) -> bool {
    contains_any(message, &["ccount is locked", "ccount locked", "temporarily locked"])
}

/// Whether what sudo printed between two prompts is a complaint. Its wording can be configured, so
/// any text counts.
pub fn is_complaint(between_prompts: &str) -> bool {
    between_prompts.replace(PROMPT_OPENING, "").contains(char::is_alphanumeric)
}

/// The prompt that the output of doas ends with. doas has no way to mark its prompts.
pub fn doas_prompt(output: &str) -> Option<&str> {
    let line = output.rsplit(['\n', '\r']).next()?.trim();
    let is_prompt = line.ends_with(':') && !line.starts_with("doas:");
    is_prompt.then_some(line)
}

/// Whether sudo or doas gave up because it had no way to ask for a password. `output` may hold the output
/// of other programs too, so only their own lines count.
pub fn wants_password(output: &str) -> bool {
    let phrases = [
        "a password is required",
        "a terminal is required",
        "authentication is required",
        "A terminal is required",
        "Authentication required",
        "Authorization required",
        "a tty is required",
    ];
    let is_theirs = |line: &&str| line.starts_with("sudo") || line.starts_with("doas:");
    output.lines().filter(is_theirs).any(|line| contains_any(line, &phrases))
}

/// Whether sudoers sets `requiretty`.
pub fn wants_terminal(message: &str) -> bool {
    message.contains("must have a tty")
}

fn contains_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}
