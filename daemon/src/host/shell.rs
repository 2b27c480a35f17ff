//! A warm shell: a channel on which bash or sh waits for scripts.

use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::time::timeout;

use super::capture::Capture;
use super::framing::{MarkedStream, Marker, Piece};
use super::master::Channel;
use super::quote::quote;

/// All that the login shell sees. It means the same to sh, fish and tcsh: one pair of single
/// quotes, and no backslash, `!` or newline. dropbear puts all channels in one process session,
/// so the shell takes one of its own, which is what a cancel kills.
pub const LOGIN_LINE: &str = "exec sh -c 'echo ssh-mcp\"\"-posix; s=sh; command -v bash >/dev/null && s=\"bash --norc\"; \
    test -r /proc/$$/stat && read -r a b c d e f g </proc/$$/stat; \
    test ${f:-$$} = $$ || { command -v setsid >/dev/null && exec setsid $s; }; exec $s'";

const GREETING_TIME: Duration = Duration::from_secs(15);

pub struct Shell {
    pub channel: Channel,
    /// The shell's pid, which is also the id of its process session.
    pub session: u32,
}

impl Shell {
    /// Whether the login line ran. Until it has, a script could land in a device's own command line.
    pub async fn is_posix(channel: &mut Channel) -> bool {
        let marker = Marker::fixed("ssh-mcp-posix");
        matches!(timeout(GREETING_TIME, channel.stdout.skip_to_mark(&marker)).await, Ok(Some(_)))
    }

    /// Drops whatever the login printed, and runs `script` for its output.
    pub async fn greet(
        mut channel: Channel,
        extra_path: &[String],
        script: &str,
    ) -> Option<(Self, String)> {
        let marker = Marker::random().ok()?;
        let directory = |path: &String| match path.strip_prefix('~') {
            Some(rest) => format!("\"$HOME\"{}:", quote(rest)),
            None => format!("{}:", quote(path)),
        };
        let path: String = extra_path.iter().map(directory).collect();
        let (start, end) = (marker.print("start"), marker.print("%s"));
        // Without this setting `git status`, a read, rewrites the index.
        let setup = format!("PATH={path}$PATH; export PATH GIT_OPTIONAL_LOCKS=0");
        let greeting =
            format!("{setup}; {start}; {{ :\n{script}\n}} </dev/null; {end} $$; {end} >&2\n");
        let listening = async {
            channel.stdin.write_all(greeting.as_bytes()).await.ok()?;
            let (output, end) = tokio::join!(
                read_greeting(&mut channel.stdout, &marker),
                channel.stderr.skip_to_mark(&marker)
            );
            end.and(output)
        };
        let (session, output) = timeout(GREETING_TIME, listening).await.ok()??;
        Some((Self { channel, session }, output))
    }
}

async fn read_greeting(
    stdout: &mut MarkedStream<UnixStream>,
    marker: &Marker,
) -> Option<(u32, String)> {
    stdout.skip_to_mark(marker).await?;
    let mut output = Capture::default();
    loop {
        match stdout.next(marker).await? {
            Piece::Data(data) => output.push(&data),
            Piece::Mark(pid) => {
                return Some((pid.parse().ok().filter(|&pid| pid > 1)?, output.text()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_login_line_holds_nothing_that_shells_disagree_on() {
        assert!(!LOGIN_LINE.contains(['\\', '!', '\n']));
        assert_eq!(LOGIN_LINE.matches('\'').count(), 2);
    }
}
