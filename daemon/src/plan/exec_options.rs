//! Where, how and as whom the caller's shell text runs.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum RunAs {
    #[default]
    Login,
    Root,
}

impl RunAs {
    /// From a tool's `sudo` argument.
    pub fn from_sudo(sudo: bool) -> Self {
        if sudo { Self::Root } else { Self::Login }
    }

    pub fn is_root(self) -> bool {
        self == Self::Root
    }
}

/// What the commands of one call share.
#[derive(Clone, Debug, Default, Hash)]
pub struct ExecOptions {
    /// An absolute path.
    pub cwd: Option<String>,
    pub run_as: RunAs,
    /// The login runs each command as this user, through sudo.
    pub user: Option<String>,
    /// Each name passes [`is_variable_name`].
    pub env: Vec<(String, String)>,
    pub stdin: Option<String>,
    pub tty: bool,
    /// The named shell that keeps the directory and the exported variables for later calls.
    pub shell: Option<String>,
    /// Each command shows the lockout guard's timer when it starts and ends. This is set only as it runs.
    pub signals_guard: bool,
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
