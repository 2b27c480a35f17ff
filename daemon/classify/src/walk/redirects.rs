//! Judges a command's redirections: what it reads before it runs, and where its output goes.

use super::{Walker, WriteMode, expand::Splitting};
use crate::{
    Class,
    part::ConfinementNeed,
    paths,
    pattern::matches,
    stream::Stream,
    syntax::{Redirect, RedirectKind},
    word::Word,
};

/// Programs whose last operand is a file that they read and print.
const FILTERS: &str = "cat tac sort uniq sed awk gawk grep egrep jq yq cut head tail iconv";

/// What a command's redirections connect it to.
#[derive(Default)]
pub struct Redirections {
    /// The standard input, if it is redirected.
    pub input: Option<Stream>,
    outputs: Vec<Output>,
    /// The files that the command reads. In `sort a > a`, the shell empties `a` before it is read.
    files_read: Vec<String>,
}

struct Output {
    file: Word,
    kind: RedirectKind,
    is_standard_output: bool,
}

impl Redirections {
    /// If the command is a filter, notes the file that it reads.
    pub fn note_filtered_file(&mut self, words: &[Word]) {
        if !self.outputs.is_empty()
            && let [program, .., file] = words
            && matches(FILTERS, &program.text)
        {
            self.files_read.push(file.text.clone());
        }
    }
}

impl Walker<'_> {
    /// Expands the redirections and judges those that read. [`Self::write_redirects`] judges the
    /// others, once the command's output is known.
    pub(super) fn open_redirects(&mut self, redirects: &[Redirect]) -> Redirections {
        let mut redirections = Redirections::default();
        for redirect in redirects {
            let kind = redirect.kind;
            let splitting =
                if kind == RedirectKind::Document { Splitting::Off } else { Splitting::On };
            let target = self.expand(&redirect.target, splitting);
            let is_descriptor =
                target.text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
            let input = match kind {
                RedirectKind::Document => Stream::Text(target),
                RedirectKind::Read if is_descriptor || target.text.starts_with("/dev/fd/") => {
                    self.input_paths = std::mem::take(&mut self.output_paths).into();
                    Stream::Pipe(None)
                }
                RedirectKind::Read => {
                    redirections.files_read = vec![target.text.clone()];
                    self.open_input_file(&target)
                }
                RedirectKind::Duplicate if is_descriptor => continue,
                RedirectKind::Write | RedirectKind::Append | RedirectKind::Duplicate => {
                    let is_standard_output = matches!(redirect.descriptor, None | Some(1));
                    redirections.outputs.push(Output { file: target, kind, is_standard_output });
                    continue;
                }
            };
            if matches!(redirect.descriptor, None | Some(0)) {
                redirections.input = Some(input);
            }
        }
        redirections
    }

    fn open_input_file(&mut self, file: &Word) -> Stream {
        if matches("/dev/tcp/* /dev/udp/*", &file.text) {
            self.add_finding(Class::Change, format!("connects to {}", file.text));
        }
        self.judge_read(None, file);
        self.note_shown(file);
        if self.privilege_reason.is_some() && !paths::discards_writes(&file.text) {
            self.note_opened_as_root(file);
        }
        self.stream_from(file)
    }

    /// Judges each file that is written as a part of its own.
    pub(super) fn write_redirects(&mut self, redirections: &Redirections, printed: &Stream) {
        for Output { file, kind, is_standard_output } in &redirections.outputs {
            if file.is_exact() && paths::discards_writes(&file.text) {
                continue;
            }
            let part = self.new_part();
            self.verdict.parts[part].confinement = ConfinementNeed::Optional;
            self.verdict.parts[part].changes_only_files = true;
            self.verdict.parts[part].names_its_places = true;
            let mode = if *kind == RedirectKind::Append {
                WriteMode::Append
            } else if redirections.files_read.contains(&file.text) {
                WriteMode::Truncate
            } else {
                WriteMode::Replace
            };
            let stream = if *is_standard_output { printed } else { &Stream::Pipe(None) };
            self.write_stream(part, file, mode, stream);
        }
    }
}
