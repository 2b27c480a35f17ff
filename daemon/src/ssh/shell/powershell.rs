//! Running a command under PowerShell. It travels encoded, so no shell on the way reads its quotes.

use std::time::Duration;

use base64::prelude::*;

use super::commands::Ran;
use super::framing::Marker;
use super::raw::send;
use crate::ssh::connection::CallConnection;
use crate::ssh::error::{Halt, HostError};
use crate::ssh::login::messages::last_words;

const RUN: &str = include_str!("../../../host/powershell/run.ps1");
const KILL: &str = include_str!("../../../host/powershell/kill.ps1");
/// For our own scripts. PowerShell starts slowly, and twice if it is the login's shell too.
const OWN_TIME: Duration = Duration::from_secs(20);
/// PowerShell ends a quoted string at any of these.
const QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

/// How the login's shell is made to start PowerShell.
pub struct Launch {
    program: &'static str,
    ending: &'static str,
    max_line_bytes: usize,
}

impl Launch {
    /// PowerShell answers with its edition, cmd.exe with the text as it is, and sh with its end.
    const QUESTION: &str = "echo $PSVersionTable.PSEdition";

    fn from_answer(answer: &str) -> Self {
        // A PowerShell turns any exit code but 0 into 1, unless it is told otherwise.
        const PASS_ON: &str = "; exit $LASTEXITCODE";
        let (program, ending, max_line_bytes) =
            match answer.lines().last().unwrap_or_default().trim() {
                "Core" => ("pwsh", PASS_ON, 32_000),
                "Desktop" => ("powershell", PASS_ON, 32_000),
                "$PSVersionTable.PSEdition" => ("powershell", "", 8_000),
                _ => ("pwsh", "", 32_000),
            };
        Self { program, ending, max_line_bytes }
    }

    fn line(&self, inputs: &str, script: &str) -> Result<String, HostError> {
        let mut text = inputs.to_owned();
        for code in script.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
            text.extend(["\n", code]);
        }
        let encoded =
            BASE64_STANDARD.encode(Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
        let Self { program, ending, max_line_bytes } = self;
        let line = format!(
            "{program} -NoProfile -NonInteractive -OutputFormat Text -EncodedCommand {encoded}{ending}"
        );
        if line.len() > *max_line_bytes {
            // Each character takes two bytes, and base64 makes four of three.
            let excess = (line.len() - max_line_bytes) * 3 / 8 + 1;
            return Err(HostError::Other(format!(
                "this command is {excess} characters too long for PowerShell's command line, and nothing ran; split it"
            )));
        }
        Ok(line)
    }
}

pub async fn run(
    connection: &CallConnection,
    text: &str,
    time_limit: Duration,
) -> Result<Ran, HostError> {
    let marker = Marker::random()?;
    let ask = async || {
        let (ran, _) = send(connection, Launch::QUESTION, OWN_TIME, &marker).await?;
        match ran.end {
            Ok(_) => Ok(Launch::from_answer(&ran.stdout.text())),
            Err(Halt::LinkLost) => Err(HostError::LinkLost),
            Err(Halt::Cancelled { .. }) => Err(HostError::Cancelled),
            Err(_) => {
                Err(HostError::Other("the login's shell does not answer, and nothing ran".into()))
            }
        }
    };
    let launch = connection.shared.powershell.get_or_try_init(ask).await?;
    let line = launch.line(&format!("$_marker='{marker}';$_text={}", quote(text)), RUN)?;
    let (mut ran, label) = send(connection, &line, time_limit, &marker).await?;
    let pid: Option<u32> = label.and_then(|label| label.trim().parse().ok());
    match (&mut ran.end, pid) {
        (Ok(_), None) => {
            let words = ran.stderr.text() + &ran.stdout.text();
            let words = last_words(words.lines());
            return Err(HostError::Other(format!(
                "{} did not start, so nothing ran: {words}",
                launch.program
            )));
        }
        (Err(Halt::TimedOut { killed } | Halt::Cancelled { killed }), Some(pid)) => {
            let lasting =
                CallConnection { call: connection.call.uncancellable(), ..connection.clone() };
            let line = launch.line(&format!("$target={pid}"), KILL)?;
            let outcome = send(&lasting, &line, OWN_TIME, &marker).await;
            *killed = outcome.is_ok_and(|(kill, _)| kill.end == Ok(0));
        }
        _ => {}
    }
    Ok(ran)
}

fn quote(text: &str) -> String {
    let doubled = QUOTES
        .iter()
        .fold(text.to_owned(), |text, quote| text.replace(*quote, &format!("{quote}{quote}")));
    format!("'{doubled}'")
}
