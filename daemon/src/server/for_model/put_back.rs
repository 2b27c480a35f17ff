//! Turning the markers in a call's arguments back into secrets, before the call is planned.

use anyhow::{Context, bail, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use itertools::Itertools;
use serde_json::Value;

use super::secret_uses::{Origin, PutBack, SecretUses};
use super::texts::{Place, Survey, texts};
use crate::inbox::messages::{Block, Kind, Question, Reply};
use crate::masking::{MARKER_START, Marker, SHORTEST_MASKED, markers, quoted_after};
use crate::report::{NOTE_BEFORE_ID, first_note};
use crate::server::context::CallContext;
use crate::support::digest::{Fingerprint, fingerprint};
use crate::support::secret::Secret;

const MAX_MARKERS: usize = 2000;
const MAX_NAMED: usize = 200;
const PASSWORD_LENGTH: usize = 32;

pub async fn put_back(
    context: &CallContext<'_>,
    arguments: &mut Value,
    survey: &Survey,
) -> anyhow::Result<SecretUses> {
    let call = fingerprint(&arguments.to_string());
    let host = ["profile", "profiles", "host"].iter().find_map(|name| arguments.get(name));
    let host = host.map(|host| host.as_str().map_or_else(|| host.to_string(), str::to_owned));
    let mut texts = texts(arguments);
    let all = || texts.iter().flat_map(|(text, _)| markers(text));
    ensure!(all().count() <= MAX_MARKERS, "a call holds at most {MAX_MARKERS} markers");
    // The person types nothing for a call that is going to be refused.
    for (text, _) in &texts {
        check_text(context, text)?;
    }
    for marker in all().map(|(_, marker)| marker).collect_vec() {
        make_if_named(context, marker, call, &texts, host.clone(), survey.is_dry).await?;
    }

    let mut uses = SecretUses::revealing(survey.reveals);
    let mut values: Vec<Secret> = Vec::new();
    for (text, place) in &mut texts {
        if let Place::File(path) = place {
            uses.notes.extend(first_note(text).map(|note| (path.clone(), note.to_owned())));
        }
        let (mut expanded, mut copied) = (String::new(), 0);
        for (span, marker) in markers(text) {
            let Some((value, origin)) = value_of(context, marker, call) else {
                ensure!(survey.is_dry, "a marker has just expired; nothing ran");
                continue;
            };
            expanded += &text[copied..span.start];
            copied = span.end;
            let written = match place {
                Place::Shell => quoted_after(&expanded, value.expose()).context(
                    "nothing ran: this secret has characters that the shell would read here. \
                     Pass its marker in `env` or `stdin`, or use ssh_file_write",
                )?,
                Place::File(_) | Place::Other(_) => value.expose().to_owned(),
            };
            expanded += &written;
            // It only stood for text that looked like a marker.
            if value.expose() == MARKER_START {
                continue;
            }
            values.extend([Secret::new(written, 0), value.clone()]);
            let place = place.clone();
            uses.put_back.extend(origin.map(|origin| PutBack { value, origin, place }));
        }
        **text = expanded + &text[copied..];
    }
    values.retain(|value| value.expose().len() >= SHORTEST_MASKED);
    let _ = context.call.put_back.set(values.into_iter().unique().collect());
    Ok(uses)
}

fn check_text(context: &CallContext<'_>, text: &str) -> anyhow::Result<()> {
    for (span, marker) in markers(text) {
        let is_known = match marker {
            Marker::New(name) if context.call.session.info.lost_secrets.contains(name) => bail!(
                "nothing ran and nothing was written: sshmcpd has restarted since {} was first \
                 used, and no longer has its value. For the same password, read a file that holds \
                 it and use the marker that you see there. For another one, choose a new name",
                &text[span]
            ),
            Marker::Found(id) => context.daemon.gate.vault.get(id).is_some(),
            Marker::New(_) | Marker::Ask(_) => true,
            Marker::Broken => false,
        };
        ensure!(
            is_known,
            "nothing ran and nothing was written: {} is not a marker that sshmcpd knows. Markers \
             end with the daemon; read the file again, and copy its markers exactly",
            &text[span]
        );
    }
    for after_note in text.split(NOTE_BEFORE_ID).skip(1) {
        let id = after_note.split('"').next().unwrap_or_default();
        ensure!(
            context.call.session.outputs.lock().get(id).is_none(),
            "nothing ran and nothing was written: the text holds the note of a cut, so a part of \
             it is missing. Use ssh_file_edit, or get the rest with ssh_output"
        );
    }
    Ok(())
}

/// Gives a `new` or `ask` marker its value, which then lasts for the session.
async fn make_if_named(
    context: &CallContext<'_>,
    marker: Marker<'_>,
    call: Fingerprint,
    texts: &[(&mut String, Place)],
    host: Option<String>,
    is_dry: bool,
) -> anyhow::Result<()> {
    let named = &context.call.session.named_secrets;
    let Some(key) = key_of(marker) else { return Ok(()) };
    if is_dry || named.lock().contains_key(&key) {
        return Ok(());
    }
    ensure!(named.lock().len() < MAX_NAMED, "a session names at most {MAX_NAMED} secrets");
    let value = match marker {
        Marker::Ask(name) => ask_for(context, name, texts, host).await?,
        _ => random_password()?,
    };
    context.daemon.gate.vault.keep_named(value.clone());
    named.lock().entry(key).or_insert((value, call));
    Ok(())
}

/// The prompt shows every place that gets the secret, so typing it is the person's consent.
async fn ask_for(
    context: &CallContext<'_>,
    name: &str,
    texts: &[(&mut String, Place)],
    host: Option<String>,
) -> anyhow::Result<Secret> {
    let marker = format!("{MARKER_START}ask:{name}]]");
    let mut blocks = vec![Block::plain("Asked by", "the agent, which will not see it")];
    for (text, place) in texts {
        let title = format!("Goes into {}", place.in_words());
        if !text.contains(&marker) {
            blocks.extend((*place == Place::Shell).then(|| Block::code("Command", text.as_str())));
        } else if *place == Place::Shell {
            blocks.push(Block::code(title, text.as_str()));
        } else {
            blocks.push(Block::code(
                title,
                text.lines().filter(|line| line.contains(&marker)).join("\n"),
            ));
        }
    }
    let summary = format!("Type the secret `{name}`");
    let question =
        Question::new(&context.call.session, Vec::from_iter(host), summary, Kind::Secret, blocks);
    match context.daemon.inbox.prompt(question, context.call).await {
        Ok(Reply::Text(text)) if !text.is_empty() => Ok(Secret::typed(text)),
        Ok(_) => bail!("nothing ran: the person typed no secret `{name}`"),
        Err(reason) => bail!("nothing ran, for want of the secret `{name}`: {reason}"),
    }
}

/// The origin is `None` if the value was made for this very call.
fn value_of(
    context: &CallContext<'_>,
    marker: Marker<'_>,
    call: Fingerprint,
) -> Option<(Secret, Option<Origin>)> {
    if let Marker::Found(id) = marker {
        let found = context.daemon.gate.vault.get(id)?;
        return Some((found.value, Some(Origin::Host { login: found.host, files: found.files })));
    }
    let key = key_of(marker)?;
    let (value, made_for) = context.call.session.named_secrets.lock().get(&key).cloned()?;
    Some((value, (made_for != call).then_some(Origin::Named(key))))
}

fn key_of(marker: Marker<'_>) -> Option<String> {
    match marker {
        Marker::New(name) => Some(format!("new:{name}")),
        Marker::Ask(name) => Some(format!("ask:{name}")),
        Marker::Found(_) | Marker::Broken => None,
    }
}

/// Letters and digits alone, so that it needs no quoting in any file, URL or command.
fn random_password() -> anyhow::Result<Secret> {
    let mut bytes = [0; 2 * PASSWORD_LENGTH];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    let letters = BASE64_URL_SAFE_NO_PAD.encode(bytes).replace(['-', '_'], "");
    Ok(Secret::typed(letters.chars().take(PASSWORD_LENGTH).collect()))
}
