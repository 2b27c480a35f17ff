//! Replacing the secrets in one host's text with markers.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;
use parking_lot::Mutex;
use ssh_mcp_secrets::{KnownValues, Span, find_in_file, is_distinctive, merged};

use super::escapes::plain;
use super::{MARKER_START, Marker, SHORTEST_MASKED, Vault, hidden, markers};
use crate::support::secret::Secret;
use crate::support::threads::off_thread_if_large;

/// What one call's reader may see of one host's text. A program's mask, the default, changes nothing.
#[derive(Clone, Default)]
pub struct Mask(Option<ForModel>);

#[derive(Clone)]
struct ForModel {
    vault: Arc<Vault>,
    host: Arc<str>,
    /// The profile's own passwords, which nothing reveals.
    credentials: Arc<KnownValues>,
    /// The values of the markers in this call.
    put_back: Arc<KnownValues>,
    /// The secrets of the files that this call's commands name.
    of_named_files: Arc<Mutex<Vec<KnownValues>>>,
    /// False after a `reveal`, and under `maskSecrets: false`.
    detects: bool,
}

impl Mask {
    pub fn new(vault: Arc<Vault>, host: &str, credentials: &[Secret], put_back: &[Secret]) -> Self {
        let known = |secrets: &[Secret]| {
            let values = secrets.iter().map(|secret| secret.expose().to_owned());
            Arc::new(KnownValues::new(values.collect()))
        };
        Self(Some(ForModel {
            vault,
            host: host.into(),
            credentials: known(credentials),
            put_back: known(put_back),
            of_named_files: Arc::default(),
            detects: true,
        }))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub fn detects(&self) -> bool {
        self.0.as_ref().is_some_and(|mask| mask.detects)
    }

    /// The same mask, letting the host's own secrets through.
    pub fn revealing(self) -> Self {
        Self(self.0.map(|mask| ForModel { detects: false, ..mask }))
    }

    /// Masks text as the host sent it. `file` is where it was read from, if that is known.
    pub fn text<'a>(&self, text: &'a str, file: Option<&str>) -> Cow<'a, str> {
        self.part(text, 0..text.len(), file)
    }

    /// Masks a part of the host's text. The rest shows which secrets reach into it.
    pub fn part<'a>(&self, whole: &'a str, part: Range<usize>, file: Option<&str>) -> Cow<'a, str> {
        let Some(mask) = &self.0 else { return whole[part].into() };
        let mut spans = mask.find(whole, file, &[]);
        // Text that looks like a marker gets a marker too, so that it is written back as it was.
        let lookalikes = memmem::find_iter(whole.as_bytes(), MARKER_START);
        spans.extend(lookalikes.map(|start| start..start + MARKER_START.len()));
        mask.replace(whole, part, &spans, file)
    }

    /// The same, for bytes that may not all be UTF-8.
    pub fn part_of_bytes(&self, whole: &[u8], part: Range<usize>, file: Option<&str>) -> String {
        self.middle(&pieces(whole, part), file)
    }

    /// The same, for what a program has printed. A model gets that as plain text.
    pub fn output(&self, whole: &[u8], part: Range<usize>, file: Option<&str>) -> String {
        let pieces = pieces(whole, part);
        if self.is_on() {
            self.middle(&pieces.each_ref().map(|piece| plain(piece)), file)
        } else {
            self.middle(&pieces, file)
        }
    }

    fn middle(&self, pieces: &[Cow<'_, str>; 3], file: Option<&str>) -> String {
        let start = pieces[0].len();
        self.part(&pieces.concat(), start..start + pieces[1].len(), file).into_owned()
    }

    /// Whether a secret would reach from `start` into `rest` if they were one text.
    pub fn has_secret_across(&self, start: &str, rest: &str) -> bool {
        let Some(mask) = &self.0 else { return false };
        let spans = mask.find(&format!("{start}{rest}"), None, &[]);
        spans.iter().any(|span| span.start < start.len() && span.end > start.len())
    }

    /// The secrets in a file's content.
    pub fn secrets_in<'a>(&self, content: &'a str, file: &str) -> Vec<&'a str> {
        let Some(mask) = self.0.clone() else { return Vec::new() };
        // What the call puts back may be a plain word, which any file could have.
        let mask = ForModel { put_back: Arc::default(), of_named_files: Arc::default(), ..mask };
        let spans = mask.find(content, Some(file), &[]);
        spans.into_iter().map(|span| &content[span]).collect()
    }

    /// Masks what is left in the texts of a report, of which parts may be masked already. They are
    /// searched as one, so that a secret which one of them names is found in all.
    pub async fn all(&self, texts: Vec<String>) -> Vec<String> {
        let Some(mask) = self.0.clone() else { return texts };
        off_thread_if_large(texts.iter().map(String::len).sum(), move || {
            let whole = texts.join("\n");
            let is_ours = |(_, marker): &(Span, Marker<'_>)| *marker != Marker::Broken;
            let masked: Vec<Span> = markers(&whole).filter(is_ours).map(|(span, _)| span).collect();
            let spans = mask.find(&whole, None, &masked);
            if spans.is_empty() {
                return texts;
            }
            let mut start = 0;
            let mask_next = |text: &String| {
                let part = start..start + text.len();
                start = part.end + 1;
                mask.replace(&whole, part, &spans, None).into_owned()
            };
            texts.iter().map(mask_next).collect()
        })
        .await
    }

    /// Has the rest of the call mask the secrets of these files, given by path and content, wherever
    /// they stand.
    pub fn learn<'a>(&self, files: impl Iterator<Item = (String, Cow<'a, str>)>) {
        let Some(mask) = &self.0 else { return };
        let mut values: Vec<String> = Vec::new();
        for (path, content) in files {
            for span in find_in_file(&path, &content) {
                let secret = &content[span];
                mask.vault.keep(&mask.host, secret, Some(&path));
                // `cut` and `awk` also divide a value at the sign that they look for.
                let fields = secret.split(['=', ':', ' ']).filter(|field| is_distinctive(field));
                let pieces = secret.lines().chain(fields).map(str::trim);
                values.extend(
                    pieces.filter(|piece| piece.len() >= SHORTEST_MASKED).map(str::to_owned),
                );
            }
        }
        mask.of_named_files.lock().push(KnownValues::new(values));
    }

    /// The window shows what a call really does, apart from passwords that are not on the host yet.
    pub fn for_person(&self, text: &mut String) {
        let Some(mask) = &self.0 else { return };
        let spans = [mask.credentials.find(text), mask.vault.named_values().find(text)].concat();
        *text = hidden(text, &merged(spans));
    }
}

fn pieces(whole: &[u8], part: Range<usize>) -> [Cow<'_, str>; 3] {
    [&whole[..part.start], &whole[part.clone()], &whole[part.end..]].map(String::from_utf8_lossy)
}

impl ForModel {
    /// Leaves out whatever touches one of the `masked` spans, which are in order.
    fn find(&self, text: &str, file: Option<&str>, masked: &[Span]) -> Vec<Span> {
        let is_clear = |span: &Span| {
            let next = masked.partition_point(|marker| marker.end <= span.start);
            masked.get(next).is_none_or(|marker| marker.start >= span.end)
        };
        let mut spans: Vec<Span> = Vec::new();
        if self.detects {
            spans = find_in_file(file.unwrap_or_default(), text);
            spans.retain(is_clear);
            // Keeping them first lets the same text's other mentions of them be recognised.
            for span in &spans {
                self.vault.keep(&self.host, &text[span.clone()], file);
            }
            spans.extend(self.vault.recognised().find(text));
            spans.extend(self.put_back.find(text));
            for values in self.of_named_files.lock().iter() {
                spans.extend(values.find_picked_out(text));
            }
        }
        spans.extend(self.credentials.find(text));
        spans.extend(self.vault.named_values().find(text));
        spans.retain(is_clear);
        spans
    }

    fn replace<'a>(
        &self,
        whole: &'a str,
        part: Range<usize>,
        spans: &[Span],
        file: Option<&str>,
    ) -> Cow<'a, str> {
        let inside = |span: &Span| span.start.max(part.start)..span.end.min(part.end);
        let spans = merged(spans.iter().map(inside).collect());
        if spans.is_empty() {
            return whole[part].into();
        }
        let mut masked = String::with_capacity(part.len());
        let mut copied = part.start;
        for span in spans {
            let id = self.vault.keep(&self.host, &whole[span.clone()], file);
            masked.extend([&whole[copied..span.start], MARKER_START, &id, "]]"]);
            copied = span.end;
        }
        (masked + &whole[copied..part.end]).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn any_text_and_any_part_of_it_comes_back_as_it_was() {
        let vault = Arc::new(Vault::new().unwrap());
        let mask = Mask::new(vault.clone(), "web", &[Secret::new("sudo pw".into(), 0)], &[]);
        let own_marker = mask.text("password=Xy7abc9Qz", None).into_owned();
        let pieces = [
            "password",
            "API_KEY",
            "=",
            ": ",
            " ",
            "\n",
            "\r\n",
            "\"",
            "'",
            "\\",
            "Xy7abc9Qz",
            "é",
            "[[secret:",
            "new:a",
            "]]",
            "[",
            "…",
            "://u:",
            "@h/",
            "sudo pw",
            "ghp_",
            "$6$",
            "<",
            ">",
            "-----BEGIN PRIVATE KEY-----",
            "-----END PRIVATE KEY-----",
            &own_marker,
            "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7",
        ];
        let mut random = fastrand::Rng::with_seed(18);
        for _ in 0..1000 {
            let text: String = (0..20).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let start =
                if random.bool() { 0 } else { text.floor_char_boundary(random.usize(..40)) };
            let shown = mask.part(&text, start..text.len(), None).into_owned();
            let shown = mask.all(vec![shown]).await.concat();
            let mut restored = shown.clone();
            for (span, marker) in Vec::from_iter(markers(&shown)).into_iter().rev() {
                let Marker::Found(id) = marker else { panic!("{marker:?} in {shown:?}") };
                restored.replace_range(span, vault.get(id).expect(&shown).value.expose());
            }
            assert_eq!(restored, text[start..], "{shown:?}");
            assert!(!shown.contains("Xy7abc9Qz"), "{shown:?}");
        }
    }
}
