//! Turns a trail into shell text that reaches an asset as the caller's text does.
//!
//! The text holds only quoted words, variables, reads that the caller's text runs too, and the functions
//! of `programs/kinds/route.sh`. It is stored with a change, so those functions keep their meaning.

use std::collections::BTreeSet;

use super::{Hop, Kind, Trail};
use crate::{
    pattern::matches,
    syntax::is_name,
    word::{Certainty, Word},
};

pub(super) const ENGINE_VARIABLES: &str = "DOCKER_* COMPOSE_* CONTAINER_* XDG_RUNTIME_DIR";
/// Any other variable may choose a program to run, as `PATH` and `DOCKER_CONFIG` do.
const HARMLESS_VARIABLES: &str = "\
    PGHOST PGPORT PGUSER PGDATABASE PGPASSWORD MYSQL_PWD MYSQL_HOST MYSQL_TCP_PORT DB DB_* DATABASE* \
    db db_* COMPOSE_PROJECT_NAME";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Route {
    /// Prints assignments for `text`, where those come from before a change of user.
    pub earlier: String,
    /// Who runs `earlier`, and who runs `text`. `None` is the login.
    pub earlier_user: Option<String>,
    pub user: Option<String>,
    /// Ends with the arguments of the kind's program in `"$@"`.
    pub text: String,
    /// It reads files or runs programs that the caller chose, so a preview must not follow it.
    pub needs_approval: bool,
}

/// How a kind's programs are called.
pub struct Invocation<'a> {
    pub kind: Kind,
    pub arguments: &'a [Word],
    /// The directory of the caller's program, if the text names one.
    pub programs_in: Option<&'a str>,
    /// Where it runs, if that matters.
    pub directory: Option<&'a str>,
}

/// Goes backwards along a trail, and keeps what the later statements depend on.
#[derive(Default)]
struct Writer {
    /// The latest first.
    statements: Vec<String>,
    /// The variables that those use.
    used: BTreeSet<String>,
    /// Patterns for the variables that the next program reads by itself.
    environment: &'static str,
    needs_approval: bool,
}

impl Route {
    pub(super) fn direct(name: &str, user: Option<&str>) -> Self {
        let text = format!("set -- {}", quote(name));
        Self { user: user.map(String::from), text, ..Self::default() }
    }

    pub(super) fn inside(self, container: &str, user: Option<&str>) -> Self {
        let as_user = user.map(|user| format!("-u {} ", quote(user))).unwrap_or_default();
        let exec = format!("\"$(container_engine)\" exec -i {as_user}{}", quote(container));
        Self { text: format!("enter '' {exec}\nssh-mcp-end\n{}", self.text), ..self }
    }

    /// `None` if something on the way is not known.
    pub(crate) fn along(trail: &Trail, invocation: &Invocation) -> Option<Self> {
        let mut writer = Writer { environment: invocation.kind.variables, ..Writer::default() };
        let arguments = writer.words(invocation.arguments)?;
        writer.statements.push(format!("set -- {arguments}"));
        if let Some(directory) = invocation.programs_in {
            writer.statements.push(format!("PATH={}:$PATH", quote(directory)));
            writer.needs_approval = true;
        }
        writer.enter_directory(invocation.directory);

        let hops = trail.hops();
        let mut containers =
            (0..hops.len()).filter(|at| matches!(hops[*at].0, Hop::Container { .. }));
        let (container, None) = (containers.next(), containers.next()) else { return None };
        let mut route = Self::default();
        let mut user_inside = None;
        for (at, (hop, directory)) in hops.into_iter().enumerate().rev() {
            match hop {
                Hop::Lost => return None,
                Hop::User(user) if container.is_some_and(|container| container < at) => {
                    user_inside.get_or_insert(Word::literal(user));
                    writer.environment = "";
                }
                Hop::Container { exec, user, name } => {
                    writer.enter_container(exec, user_inside.as_ref().or(user.as_ref()), name)?;
                    writer.enter_directory(directory);
                }
                Hop::User(user) if route.user.is_none() => {
                    route.user = Some(user.clone());
                    route.text = writer.take_text();
                    writer.statements.push(format!("pass_on {}", writer.used_names()));
                    writer.environment = "";
                }
                Hop::User(user) => drop(route.earlier_user.get_or_insert(user.clone())),
                _ => writer.repeat(hop, directory)?,
            }
        }
        if route.user.is_none() {
            route.text = writer.take_text();
        } else if !writer.used.is_empty() {
            route.earlier = writer.take_text();
        }
        Some(Self { needs_approval: writer.needs_approval, ..route })
    }
}

impl Writer {
    fn take_text(&mut self) -> String {
        self.statements.drain(..).rev().collect::<Vec<_>>().join("\n")
    }

    fn used_names(&self) -> String {
        self.used.iter().map(String::as_str).collect::<Vec<_>>().join(" ")
    }

    fn enter_directory(&mut self, directory: Option<&str>) {
        let directory = directory.filter(|directory| directory.starts_with('/'));
        self.statements.extend(directory.map(|path| format!("cd {} 2>/dev/null", quote(path))));
    }

    fn enter_container(&mut self, exec: &[Word], user: Option<&Word>, name: &Word) -> Option<()> {
        let names = self.used_names();
        let mut words = exec.to_vec();
        words.extend(user.into_iter().flat_map(|user| [Word::literal("-u"), user.clone()]));
        words.push(name.clone());
        let command = self.words(&words)?;
        self.statements.push(format!("enter '{names}' {command}\nssh-mcp-end"));
        self.environment = ENGINE_VARIABLES;
        Some(())
    }

    /// Adds the statement of a hop that stays in one shell, if anything later depends on it.
    fn repeat(&mut self, hop: &Hop, directory: Option<&str>) -> Option<()> {
        let matters = |name: &str| self.used.contains(name) || matches(self.environment, name);
        let statement = match hop {
            Hop::Assign(name, _) | Hop::Export(name) | Hop::Unset(name) if !matters(name) => {
                return Some(());
            }
            _ if self.used.is_empty() && self.environment.is_empty() => return Some(()),
            Hop::Assign(name, value) => {
                self.needs_approval |= !matches(HARMLESS_VARIABLES, name);
                format!("{name}={}", self.word(value.as_ref()?)?)
            }
            Hop::Export(name) => {
                // `docker exec -e NAME` takes the value from outside.
                self.used.insert(name.clone());
                format!("export {name}")
            }
            Hop::Unset(name) => format!("unset {name}"),
            Hop::ExportAll(is_on) => if *is_on { "set -a" } else { "set +a" }.to_owned(),
            Hop::ExportEach(word) => format!("export_settings {}", self.word(word)?),
            Hop::Source(path) => {
                self.needs_approval = true;
                format!("read_settings {}", quote(path))
            }
            // Only a variable that is used is sure to be missed.
            Hop::UnknownVariables
                if self.environment == ENGINE_VARIABLES && self.used.is_empty() =>
            {
                return Some(());
            }
            _ => return None,
        };
        let runs_a_read = statement.contains("$(");
        self.statements.push(statement);
        self.enter_directory(directory.filter(|_| runs_a_read));
        Some(())
    }

    fn words(&mut self, words: &[Word]) -> Option<String> {
        let words: Option<Vec<String>> = words.iter().map(|word| self.word(word)).collect();
        Some(words?.join(" "))
    }

    fn word(&mut self, word: &Word) -> Option<String> {
        if word.is_known() {
            return Some(match word.text.strip_prefix("~/") {
                Some(rest) => format!("~/{}", quote(rest)),
                None => quote(&word.text),
            });
        }
        if let Some(read) = &word.printed_by {
            self.needs_approval = true;
            let output = format!("$(eval {})", quote(read));
            let splits = word.certainty == Certainty::AnyWords;
            return Some(if splits { output } else { format!("\"{output}\"") });
        }
        // It stands for several values, as a loop's variable does.
        if word.certainty == Certainty::Restricted {
            return None;
        }
        // The unknown expansions stand in the text as they were written.
        let (start, mut rest) = word.text.split_once('$').filter(|_| !word.text.contains('`'))?;
        let mut text = quote(start);
        loop {
            let length = self.expansion(rest)?;
            text += &format!("\"${}\"", &rest[..length]);
            let Some((between, next)) = rest[length..].split_once('$') else {
                return Some(text + &quote(&rest[length..]));
            };
            text += &quote(between);
            rest = next;
        }
    }

    /// The length of what follows a `$`, if it is a variable, perhaps with a default, or a file's content.
    fn expansion(&mut self, text: &str) -> Option<usize> {
        let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let is_plain = |text: &str| text.chars().all(|c| is_in_name(c) || ":-?./@~".contains(c));
        if let Some(rest) = text.strip_prefix("(cat ") {
            self.needs_approval = true;
            return rest
                .split_once(')')
                .filter(|(file, _)| is_plain(file))
                .map(|(file, _)| file.len() + 6);
        }
        let inner = match text.strip_prefix('{') {
            Some(rest) => rest.split_once('}').filter(|(inner, _)| is_plain(inner))?.0,
            None => text.split(|letter| !is_in_name(letter)).next()?,
        };
        let name = inner.split(|letter| !is_in_name(letter)).next().filter(|name| is_name(name))?;
        self.used.insert(name.to_owned());
        Some(inner.len() + if text.starts_with('{') { 2 } else { 0 })
    }
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
