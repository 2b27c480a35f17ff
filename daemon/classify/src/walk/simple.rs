//! Walks one simple command: its assignments, its redirections, and the program behind its name.

use super::{Call, Walker, Write};
use crate::{
    Class,
    part::Freedom,
    pattern::matches,
    rules,
    syntax::{Redirect, RedirectKind, Simple},
    word::{Certainty, Stream, Word, texts},
};

/// Programs whose operands are files that they read and print.
const FILTERS: &str = "cat tac sort uniq sed awk gawk grep egrep jq yq cut head tail iconv";

/// What a command's redirections connect it to.
#[derive(Default)]
pub struct Redirected {
    pub input: Option<Stream>,
    /// Each file written, and whether it gets standard output.
    outputs: Vec<(Word, RedirectKind, bool)>,
    /// The files that the command reads. The shell empties an output before that.
    sources: Vec<String>,
}

impl Walker<'_> {
    /// Returns what the command prints.
    pub(super) fn simple(
        &mut self,
        simple: &Simple,
        redirects: &[Redirect],
        input: &Stream,
    ) -> Stream {
        let words = self.expand_all(&simple.words);
        let mut redirected = self.open_redirects(redirects);
        if !redirected.outputs.is_empty()
            && let [program, .., file] = words.as_slice()
            && matches(FILTERS, &program.text)
        {
            redirected.sources.push(file.text.clone());
        }
        let input = redirected.input.as_ref().unwrap_or(input);
        let mut assigned = Vec::new();
        for raw in &simple.assignments {
            let word = self.expand(raw, false);
            // `IFS= read` steers nothing but that `read`.
            if !(word.text.starts_with("IFS=")
                && words.first().is_some_and(|program| program.text == "read"))
            {
                assigned.push(self.assign_word(&word).to_owned());
            }
        }
        let directories = self.state.directories.clone();
        let output = if words.is_empty() {
            Stream::Text(Word::default())
        } else {
            self.command(&words, input, simple.assignments.is_empty())
        };
        if !words.is_empty() {
            assigned.iter().for_each(|name| self.state.set_variable(name, None));
        }
        // The shell opens files before the command runs, and so before a `cd`.
        let directories = std::mem::replace(&mut self.state.directories, directories);
        self.write_redirects(&redirected, &output);
        self.state.directories = directories;
        match redirected.input {
            Some(file) if words.is_empty() => file,
            _ => output,
        }
    }

    /// Judges words as a part of their own.
    pub(super) fn command(
        &mut self,
        words: &[Word],
        input: &Stream,
        may_be_allowed: bool,
    ) -> Stream {
        let index = self.new_part();
        let part = &mut self.verdict.parts[index];
        if self.context.sudo {
            part.words.push("sudo".into());
            part.layers.push(0);
        }
        if may_be_allowed {
            let literal =
                words.iter().take_while(|word| word.certainty == Certainty::Literal && !word.glob);
            part.literal_words = part.words.len() + literal.count();
        }
        part.words.extend(texts(words));
        let function = words
            .first()
            .filter(|name| name.certainty == Certainty::Literal)
            .and_then(|name| Some((name, self.state.function(&name.text)?)));
        if let Some((name, body)) = function {
            self.call_function(&name.text, &body, input);
            return Stream::Pipe(None);
        }
        let elevation = self.elevation;
        let output = self.program(index, words, input);
        self.elevation = elevation;
        output
    }

    /// Judges one layer of a part: its last words, which start with a program.
    pub(super) fn program(&mut self, index: usize, words: &[Word], input: &Stream) -> Stream {
        let Some((program, arguments)) = words.split_first() else { return Stream::Closed };
        let part = &mut self.verdict.parts[index];
        part.layers.extend(part.words.len().checked_sub(words.len()));
        let is_under_home = program.certainty == Certainty::Known && program.text.starts_with("~/");
        if (program.certainty != Certainty::Literal && !is_under_home) || program.glob {
            part.raise(
                Class::Opaque,
                format!("runs a command named by an expansion: {}", program.text),
            );
            return Stream::Pipe(None);
        }
        let mut call = Call {
            walker: self,
            part: index,
            program,
            words: arguments,
            input,
            output: Stream::Pipe(None),
        };
        rules::judge(&mut call);
        call.output
    }

    pub(super) fn open_redirects(&mut self, redirects: &[Redirect]) -> Redirected {
        let mut redirected = Redirected::default();
        for Redirect { descriptor, kind, target } in redirects {
            let target = self.expand(target, *kind != RedirectKind::Document);
            let is_descriptor =
                target.text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
            let input = match kind {
                RedirectKind::Document => Stream::Text(target),
                RedirectKind::Read if is_descriptor || target.text.starts_with("/dev/fd/") => {
                    Stream::Pipe(None)
                }
                RedirectKind::Read => {
                    if matches("/dev/tcp/* /dev/udp/*", &target.text) {
                        self.note(Class::Change, format!("connects to {}", target.text));
                    }
                    self.read_file(None, &target);
                    redirected.sources = vec![target.text.clone()];
                    self.stream_from(&target)
                }
                RedirectKind::Duplicate if is_descriptor => continue,
                _ => {
                    redirected.outputs.push((
                        target,
                        *kind,
                        descriptor.is_none_or(|number| number == 1),
                    ));
                    continue;
                }
            };
            if descriptor.is_none_or(|number| number == 0) {
                redirected.input = Some(input);
            }
        }
        redirected
    }

    pub(super) fn write_redirects(&mut self, redirected: &Redirected, output: &Stream) {
        for (target, kind, gets_output) in &redirected.outputs {
            if target.is_exact() && crate::paths::is_sink(&target.text) {
                continue;
            }
            let part = self.new_part();
            self.verdict.parts[part].freedom = Freedom::Indifferent;
            let how = match kind {
                RedirectKind::Append => Write::Append,
                _ if redirected.sources.contains(&target.text) => Write::Truncate,
                _ => Write::Replace,
            };
            self.write_stream(
                part,
                target,
                how,
                if *gets_output { output } else { &Stream::Pipe(None) },
            );
        }
    }
}
