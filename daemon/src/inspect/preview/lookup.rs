//! Finding out what `kill $(…)` or `docker stop $(…)` would stop.
//!
//! That means running the caller's text before anyone has agreed to it. Being a `read` is not enough
//! for that, since `curl` is one too. So only a short list of local lookups is run, and it is put
//! together again from its quoted words, so that nothing else in the text can take effect.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context as _, ensure};
use regex_lite::Regex;
use ssh_mcp_classify::{Class, Context, classify};
use ssh_mcp_host::reading;

use super::RunsUnasked;
use crate::inspect::{ReadScript, Reader};
use crate::support::quote::quote_all;
use crate::support::wording::headline;

const MAX_TEXT_BYTES: usize = 500;

/// Each program, and what its arguments must look like once they are joined with spaces.
static LOCAL_LOOKUPS: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    let containers =
        r"(ps|container ls)( (-[aq]+|--all|--quiet|--no-trunc|(-f |--filter[ =])\w\S*))*";
    [
        ("cat cut grep head pgrep pidof ps tail tr", r"(?s).*"),
        ("sort uniq", r"(-[nru]+)?"),
        ("awk", r"(/[\w .\[\]-]+/ *)?\{ *print \$\d+ *;? *\}"),
        ("lsof", r"(-t -i ?|-ti ?)(tcp|udp|TCP|UDP)?:\d+( -sTCP:LISTEN)?"),
        ("systemctl", r"(--user )?show( (-p|--property|--property=MainPID|--value|\w[\w@.-]*))+"),
        ("docker podman nerdctl", containers),
    ]
    .into_iter()
    .map(|(programs, arguments)| {
        (programs, Regex::new(&format!("^(?:{arguments})$")).expect("a pattern"))
    })
    .collect()
});

/// The words that `text` prints. It runs as the login, even in a preview as root.
pub async fn words_printed_by(
    text: &str,
    cwd: Option<&str>,
    reader: &Reader,
    runs_unasked: &RunsUnasked,
    time_limit: Duration,
) -> anyhow::Result<Vec<String>> {
    let not_run = || format!("`{}` is not run before you approve", headline(text, 80));
    let pipeline = as_local_lookup(text).with_context(not_run)?;
    ensure!(runs_unasked(text), not_run());
    let script = ReadScript::new(reading::LOOKUP)
        .set_optional("directory", cwd)
        .set("pipeline", pipeline)
        .keeping(64 << 10)
        .within(time_limit);
    let output = reader.as_login().query(&script).await?;
    let printed = output.find("printed").ok_or_else(|| output.failure())?.text();
    ensure!(!printed.is_empty() || output.stderr.is_empty(), headline(&output.stderr, 300));
    Ok(printed.split_whitespace().map(str::to_owned).collect())
}

/// The pipeline with every word quoted, or `None` if it is anything but known local lookups.
fn as_local_lookup(text: &str) -> Option<String> {
    if text.len() > MAX_TEXT_BYTES {
        return None;
    }
    let mut stages = Vec::new();
    // A `|` inside quotes leaves two halves that do not parse, so such a text is not run.
    for stage in text.split('|') {
        let verdict = classify(stage, &Context::default());
        let words = verdict.simple.as_ref()?;
        let (program, arguments) = words.split_first()?;
        let (_, allowed) = LOCAL_LOOKUPS
            .iter()
            .find(|(programs, _)| programs.split(' ').any(|known| known == program))?;
        if verdict.class() != Class::Read || !allowed.is_match(&arguments.join(" ")) {
            return None;
        }
        stages.push(quote_all(words));
    }
    Some(stages.join(" | "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everyday_lookups_are_run() {
        for text in [
            "cat /run/app.pid",
            "pgrep -f 'node server'",
            "pidof nginx",
            "ps aux | grep '[n]ode' | awk '{print $2}' | sort -u",
            "lsof -t -i:3000",
            "lsof -ti tcp:3000",
            "systemctl show -p MainPID --value nginx",
            "docker ps -aq --filter name=web",
        ] {
            assert!(as_local_lookup(text).is_some(), "{text}");
        }
        assert_eq!(as_local_lookup("pgrep x|head -1").unwrap(), "'pgrep' 'x' | 'head' '-1'");
    }

    #[test]
    fn nothing_that_could_reach_the_network_is_run() {
        for text in [
            "curl http://example.com/pid",
            "cat a | xargs curl",
            "cat a; curl example.com",
            "cat a || curl example.com",
            "cat $(curl example.com)",
            "cat </dev/tcp/example.com/80",
            "./cat a",
            "dig +short example.com",
            "ssh db pgrep x",
            "DOCKER_HOST=tcp://example.com docker ps -q",
            "docker -H tcp://example.com ps -q",
            "podman ps --url tcp://example.com",
            "docker search x",
            "systemctl show -H example.com -p MainPID x",
            "lsof -t -i@example.com",
            "awk 'BEGIN { getline < \"/inet/tcp/0/example.com/80\" }'",
            "sort --compress-program=curl a",
        ] {
            assert_eq!(as_local_lookup(text), None, "{text}");
        }
    }
}
