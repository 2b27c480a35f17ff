//! The value that follows a secret's name, in the syntaxes of configuration files and commands.

use crate::Span;
use crate::line::{Line, is_listed, last_run_of, run_of};
use crate::names::{self, Certainty, is_name_character};
use crate::shapes::{Shape, is_prose, shape_of};
use crate::values::{is_code, is_distinctive, is_placeholder, looks_made_up};

const QUOTES: [char; 2] = ['"', '\''];
/// Words that may stand before a name that is still the subject of its line.
const LEADING_WORDS: &str =
    "- export set env declare -x readonly local setenv passenv arg seta option";
/// Functions that take a setting's name, and then its value or its default.
const SETTERS: &str = "define env getenv get fetch config set setdefault put setproperty modparam";

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
enum Separator {
    /// `a=b`, as in a shell, an environment or a URL.
    Tight,
    /// `a = b` or `a => b`, which source code has too.
    Loose,
    /// `a: b`, which prose has too.
    Colon,
    Space,
    /// The name is itself a value, as in `define('a', 'b')`, so only a quoted value counts.
    Comma,
}

/// Where on its line a name stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    First,
    FirstInComment,
    Inside,
}

struct Assignment<'a> {
    line: &'a Line<'a>,
    name: &'a str,
    before: &'a str,
    certainty: Certainty,
    place: Place,
}

pub fn value_of(line: &Line<'_>, name: Span, certainty: Certainty) -> Option<Span> {
    let (before, after) = (line.before(name.start), line.after(name.end));
    let name = &line.whole[name];
    // The word ends a sentence.
    if name.ends_with('.') {
        return None;
    }
    let assignment = Assignment { line, name, before, certainty, place: place_after(before) };
    let mut value = assignment.value_in(after)?;
    if let Some(variable) = value.strip_prefix("${") {
        let inner = run_of(variable, |letter| letter != '-' && is_name_character(letter));
        // In `${env:NAME}` the first word says where to look.
        let is_source = is_listed("env file vault ssm secret secrets sys self", inner);
        value = shell_default(&variable[inner.len()..]).filter(|_| !is_source)?;
    }
    let is_made_up = || value.len() >= 12 && looks_made_up(value) && !value.starts_with("ssh-");
    let is_secret = match certainty {
        Certainty::Certain => true,
        Certainty::Vague => {
            let takes_word = value.len() >= 10 && names::is_nearly_certain(name);
            // A user's name or an encoding may come first, as in `neo4j/X` or `s:X`.
            let last = value.rsplit([':', '/']).next().unwrap_or(value);
            is_made_up()
                || shape_of(value).max(shape_of(last))
                    >= if takes_word { Shape::Word } else { Shape::Chosen }
        }
        Certainty::Reference => is_made_up() || shape_of(value) == Shape::Generated,
    };
    (is_secret && !is_placeholder(value)).then(|| line.span_of_value(value))
}

fn place_after(before: &str) -> Place {
    let mut words = before.split_whitespace().peekable();
    // grep puts a file's name or a line's number first, and `cat -n` and diff do the like.
    words.next_if(|word| word.ends_with([':', '-']) || word.parse::<u32>().is_ok() || *word == "+");
    let mut place = Place::First;
    for word in words {
        let word = word.rsplit(':').next().unwrap_or(word);
        let bare = word.trim_start_matches(['#', ';', '/', '*', '!', '%']);
        if bare.len() < word.len() || word == "--" {
            place = Place::FirstInComment;
        }
        let is_only_signs = bare.is_empty() && !word.is_empty();
        if !is_only_signs && !is_listed(LEADING_WORDS, bare) && !is_listed("+ --", bare) {
            return Place::Inside;
        }
    }
    place
}

impl<'a> Assignment<'a> {
    fn value_in(&self, after: &'a str) -> Option<&'a str> {
        if self.before.ends_with('<')
            && let Some(value) = element_value(after)
        {
            return Some(value);
        }
        if let Some(value) = self.fallback(after).or_else(|| self.value_before_name()) {
            return Some(value);
        }
        if let Some(argument) = after.strip_prefix('(') {
            // A function whose result is assigned looks a secret up by its name.
            let least = if self.before.ends_with("= ") { Shape::Chosen } else { Shape::Word };
            return quoted(argument).filter(|value| shape_of(value) >= least);
        }
        let rest = after.trim_start_matches(['"', '\'', '\\', ']']);
        // Perl closes a name with a brace, and LDIF doubles the colon before base64.
        let rest =
            if rest.starts_with("} =") || rest.starts_with(":: ") { &rest[1..] } else { rest };
        let was_quoted = rest.len() < after.len();
        let spaced = rest.trim_start();
        let has_space = spaced.len() < rest.len();
        if let Some(value) = self.value_beside_name(spaced) {
            return Some(value);
        }
        let sign = ["=>", ":=", "=", ":", ","].into_iter().find(|sign| spaced.starts_with(sign));
        let rest = &spaced[sign.map_or(0, str::len)..];
        let value = rest.trim_start();
        let separator = match sign {
            _ if rest.starts_with(['=', ':']) => return None,
            Some("=") if !has_space && !was_quoted && value.len() == rest.len() => Separator::Tight,
            // The value is empty, and the next assignment follows.
            Some("=")
                if !has_space
                    && run_of(value, |letter| letter != ' ').ends_with('=')
                    && !looks_made_up(value) =>
            {
                return None;
            }
            Some(",") if value.is_empty() && self.name.starts_with("--") => {
                let next = quoted(self.line.next()?.text().trim_start());
                return next.filter(|next| !next.starts_with('-'));
            }
            Some(",")
                if was_quoted || self.before.ends_with('{') || self.before.ends_with("($") =>
            {
                Separator::Comma
            }
            Some(",") => return None,
            Some(":") => Separator::Colon,
            Some(_) => Separator::Loose,
            None if has_space && !was_quoted => Separator::Space,
            None => return None,
        };
        // Where it is no shell's command, a backtick is a quote like the others.
        if has_space
            && let Some(inner) =
                value.trim_end().strip_prefix('`').and_then(|inner| inner.strip_suffix('`'))
        {
            return Some(inner);
        }
        match quoted(value.trim_start_matches("<<")) {
            Some(inner) => self.accepts_quoted(inner, separator).then_some(inner),
            None => self.bare_value(value, separator),
        }
    }

    /// What is used if a variable is not set: `${NAME:-x}`, `env.NAME || "x"` or `get("NAME") or "x"`.
    fn fallback(&self, after: &'a str) -> Option<&'a str> {
        if self.before.ends_with("${") {
            return shell_default(after);
        }
        let rest = after.trim_start_matches(['"', '\'', ']', ')', ',', ' ']);
        let signs = ["||", "??", "?:", "or ", "default=", "| default(", "|default("];
        let value = signs.iter().find_map(|sign| rest.strip_prefix(sign))?;
        quoted(value.trim_start()).filter(|value| !value.contains(' '))
    }

    /// For `<property value="…" name="password"/>`.
    fn value_before_name(&self) -> Option<&'a str> {
        let element = self.before.strip_suffix(" name=\"")?.rsplit('<').next()?;
        quoted(element.split_once(" value=")?.1)
    }

    /// For `name="password" value="…"`, and for the same on two lines of XML, YAML or JSON.
    fn value_beside_name(&self, rest: &'a str) -> Option<&'a str> {
        let label = self.before.trim_end_matches(|letter| "\"'>=: ".contains(letter));
        if !is_listed("name key", last_run_of(label, char::is_alphabetic)) {
            return None;
        }
        let closed = rest.strip_prefix("</").and_then(|tag| tag.split_once('>'));
        let mut rest = closed.map_or(rest, |(_, rest)| rest).trim_start_matches([',', ' ']);
        if rest.starts_with("type=") {
            rest = rest.split_once(' ')?.1;
        }
        if let Some(content) = rest.strip_prefix('>') {
            return Some(content.split_once("</")?.0);
        } else if rest.is_empty() {
            let next = self.line.next()?;
            rest = next.uncommented();
        }
        let rest = rest.trim_start_matches(['<', '"']);
        let rest =
            ["value", "param-value", "string"].iter().find_map(|tag| rest.strip_prefix(tag))?;
        if let Some(content) = rest.strip_prefix('>') {
            return Some(content.split_once("</")?.0);
        }
        let value = rest.trim_start_matches('"').strip_prefix([':', '='])?.trim();
        quoted(value).or(Some(value))
    }

    fn accepts_quoted(&self, value: &str, separator: Separator) -> bool {
        let is_sentence = value.contains(' ') && !is_distinctive(&value.replace(' ', ""));
        match separator {
            // In `"Password: " + x` the quote ends a string.
            _ if value.starts_with([' ', ',', ')', ';']) => false,
            Separator::Comma if self.name.starts_with("--") => !value.starts_with('-'),
            Separator::Comma => {
                let call = self.before.trim_end_matches(['"', '\'', ' ']);
                let function =
                    call.strip_suffix('(').map(|call| last_run_of(call, char::is_alphabetic));
                let after = self.line.after(self.line.span_of(value).end);
                let is_last_argument = after.trim_start_matches(QUOTES).starts_with(')');
                let is_setter = function.is_some_and(|function| is_listed(SETTERS, function));
                (is_setter && !is_sentence)
                    || function == Some("define")
                    || call.ends_with('{')
                    || looks_made_up(value)
                    || shape_of(value) >= if is_last_argument { Shape::Word } else { Shape::Chosen }
            }
            Separator::Space if self.place != Place::First => {
                !is_sentence
                    && (self.name.starts_with("--")
                        || is_listed("PSK PASSWORD secret", self.name)
                        || is_distinctive(value)
                        || shape_of(value) >= Shape::Word)
            }
            _ => self.place != Place::FirstInComment || !is_prose(value),
        }
    }

    fn bare_value(&self, rest: &'a str, separator: Separator) -> Option<&'a str> {
        let word = run_of(rest, |letter| !letter.is_whitespace());
        match (separator, self.place) {
            (Separator::Comma, _) => None,
            (Separator::Tight, Place::First) => Some(tight_to_line_end(self.name, rest, word)),
            (Separator::Tight, Place::FirstInComment) if !is_prose(without_comment(rest)) => {
                Some(tight_to_line_end(self.name, rest, word)).filter(|value| !is_code(value))
            }
            (Separator::Tight, _) => self.tight_inside(rest, word),
            (Separator::Loose | Separator::Colon, Place::First) => self.loose_to_line_end(rest),
            (Separator::Loose, Place::FirstInComment) if is_value_alone(without_comment(rest)) => {
                self.loose_to_line_end(rest)
            }
            (Separator::Space, _) if self.name.starts_with("--") => {
                let is_prose = !word.contains(|letter: char| !letter.is_alphabetic())
                    && self.place == Place::FirstInComment;
                (!word.starts_with(['-', '|', '&', '>', '<']) && !is_prose)
                    .then(|| word.trim_end_matches(['"', '\'', ';', '`']))
            }
            (Separator::Space, Place::First)
                if without_comment(rest) == word && !self.name.starts_with('-') =>
            {
                let value = word.trim_end_matches(';');
                let is_prose = value.ends_with(['.', ',', ':'])
                    || !self.name.contains("pass") && !self.name.contains("community");
                let is_likely =
                    !is_prose || is_distinctive(value) || shape_of(value) >= Shape::Word;
                (is_likely && !is_code(value)).then_some(value)
            }
            (Separator::Space, Place::First)
                if self.name.contains("community") && !is_prose(rest) =>
            {
                Some(word)
            }
            (Separator::Space, Place::FirstInComment)
                if is_listed("rocommunity rwcommunity", self.name) =>
            {
                Some(word).filter(|word| shape_of(word) >= Shape::Word)
            }
            _ => self.word_inside(rest, word, separator),
        }
    }

    /// The line may be a sentence, so the word must look like a password.
    fn word_inside(&self, rest: &'a str, word: &'a str, separator: Separator) -> Option<&'a str> {
        let value = word.trim_end_matches([',', ';', '.', '"', '\'', ')', '}', '\\']);
        let is_last = without_comment(rest).trim_end_matches(';') == value;
        let follows_user = self
            .before
            .split_whitespace()
            .rev()
            .skip(1)
            .any(|word| is_listed("user username login", word));
        let is_likely = match (shape_of(value), separator) {
            (_, Separator::Space) if self.certainty != Certainty::Certain => {
                is_last && self.place == Place::FirstInComment && shape_of(value) >= Shape::Chosen
            }
            (Shape::Generated | Shape::Chosen, _) => true,
            (Shape::Word, _) if is_last => follows_user || !is_prose(self.before),
            (Shape::Word, Separator::Loose) => {
                self.place == Place::FirstInComment && rest[word.len()..].starts_with(" (")
            }
            (Shape::Word, _) => follows_user && !self.line.is_comment(),
            (Shape::Ordinary, _) if is_last && self.place == Place::FirstInComment => {
                is_distinctive(value) || (value.len() >= 5 && value.contains(char::is_numeric))
            }
            (Shape::Ordinary, Separator::Space) if !self.name.contains("passw") => {
                looks_made_up(value)
            }
            (Shape::Ordinary, _) => {
                is_distinctive(value) && value.contains(|letter: char| letter.is_ascii_digit())
            }
        };
        (is_likely && !is_code(value) && !value.starts_with(['(', '[', '-'])).then_some(value)
    }

    /// The sign before the name tells what kind of list it is in, and so what ends the value.
    fn tight_inside(&self, rest: &'a str, word: &'a str) -> Option<&'a str> {
        let value = match self.before.chars().next_back() {
            Some(quote @ ('"' | '\'')) if let Some(inner) = until_quote(rest, quote) => inner,
            Some('?' | '&') => run_of(word, |letter| !"&\"'".contains(letter)),
            Some(';') => run_of(rest, |letter| !";\"'".contains(letter)).trim_end(),
            Some(',') => run_of(word, |letter| letter != ','),
            Some('(') => return None,
            _ => {
                let word = word.split("</").next().unwrap_or(word);
                run_of(word, |letter| !"\"'\0".contains(letter)).trim_end_matches([';', '`'])
            }
        };
        let is_unlikely = self.place == Place::FirstInComment && !is_distinctive(value);
        (!is_code(value) && !is_unlikely).then_some(value)
    }

    fn loose_to_line_end(&self, rest: &'a str) -> Option<&'a str> {
        if ["|", "|-", ">", ">-"].contains(&rest.trim_end()) {
            let next =
                self.line.next().filter(|next| next.indentation() > self.line.indentation())?;
            return Some(next.text().trim()).filter(|value| !value.contains(' '));
        }
        let value = if rest.starts_with("# ") { "" } else { without_comment(rest) };
        let is_phrase = value.contains(' ');
        let is_message = is_phrase
            && (self.name == "passwd"
                || value.contains(" password")
                || value.ends_with(['.', ',', ';', '{', ':'])
                || value.contains(['(', '"']));
        let names_variable = self.before.ends_with('$')
            || (value == self.name.to_uppercase() && value != self.name)
            || (value.contains('_')
                && names::judge(value).is_some()
                && value.chars().all(is_name_character)
                && !is_distinctive(value));
        (!is_code(value) && !is_message && !names_variable).then(|| value.trim_end_matches(';'))
    }
}

/// A value in an environment may hold spaces, and one in a shell is followed by a command.
fn tight_to_line_end<'a>(name: &str, rest: &'a str, word: &'a str) -> &'a str {
    let value = without_comment(rest);
    let value = value.split('\0').next().unwrap_or(value);
    // Options may follow a phrase, as in hostapd's `two words|id=1`.
    let phrase = run_of(value, |letter| letter.is_alphabetic() || letter == ' ');
    if !phrase.ends_with(' ') && value[phrase.len()..].starts_with('|') && phrase.contains(' ') {
        return phrase;
    }
    let others = &value[word.len().min(value.len())..];
    let is_command =
        others.contains(['=', '/', '|', '&', ';', '\\', '$', '"']) || others.contains(" -");
    let value = if is_command { word.trim_end_matches(';') } else { value };
    if others.trim() == "\\" {
        return value.trim_end_matches(',');
    }
    let is_argument = name.contains(char::is_lowercase) && value.ends_with([',', ')']);
    if is_argument && is_code(value) { "" } else { value }
}

/// In a comment, this tells a setting that is switched off from its explanation.
fn is_value_alone(text: &str) -> bool {
    let is_phrase = text.split(' ').count() >= 3
        && text.chars().all(|letter| letter.is_lowercase() || letter == ' ')
        && !is_prose(text);
    is_phrase || !text.contains([' ', '\t'])
}

/// `after` follows the name of an XML element, which holds its value or has it as an attribute.
fn element_value(after: &str) -> Option<&str> {
    let (attributes, content) = after.split_once('>')?;
    if let Some((_, value)) = attributes.split_once(" value=") {
        return quoted(value);
    }
    let content = content.split_once("</")?.0.trim();
    let content =
        content.strip_prefix("<![CDATA[").map_or(content, |data| data.trim_end_matches("]]>"));
    (!content.starts_with('<') && !attributes.starts_with(['=', ':'])).then_some(content)
}

/// `after` follows the name in `${NAME:-x}`, or in Spring's `${NAME:x}`.
fn shell_default(after: &str) -> Option<&str> {
    let value = [":-", ":=", "-", "=", ":"].iter().find_map(|sign| after.strip_prefix(sign))?;
    let value = value.split_once('}')?.0;
    let is_other_operation =
        value.starts_with(['?', '+']) || value.starts_with(char::is_numeric) && value.len() < 6;
    (!is_other_operation).then(|| quoted(value).unwrap_or(value))
}

fn without_comment(text: &str) -> &str {
    let starts = [" #", "\t#", " ;", " //"].into_iter().filter_map(|sign| text.find(sign));
    text[..starts.min().unwrap_or(text.len())].trim_end()
}

/// What is inside the quotes that `text` starts with. They may be escaped, as in JSON within JSON.
pub fn quoted(text: &str) -> Option<&str> {
    for quote in ["\\\"", "\"\"\""] {
        if let Some(inner) = text.strip_prefix(quote) {
            return inner.split(quote).next();
        }
    }
    let quote = text.chars().next().filter(|first| QUOTES.contains(first))?;
    // A value with no closing quote was cut short, or goes on in the next line.
    until_quote(&text[1..], quote).or(Some(&text[1..]))
}

fn until_quote(text: &str, quote: char) -> Option<&str> {
    let mut letters = text.char_indices().peekable();
    while let Some((index, letter)) = letters.next() {
        // SQL and YAML double a quote to escape it.
        if letter == '\\'
            || (letter == quote
                && index > 0
                && letters.peek().is_some_and(|(_, next)| *next == quote))
        {
            letters.next();
        } else if letter == quote {
            return Some(&text[..index]);
        }
    }
    None
}
