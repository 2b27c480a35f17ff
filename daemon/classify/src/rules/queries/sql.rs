//! Searches SQL for statements that lose data. It looks at runs of words and does not parse them.

use crate::{
    Class, pattern::matches, rules::filters::after_string, stream::Stream, walk::Call, word::Word,
};

/// A line that starts with one of these has psql, sqlite3 or mysql run a shell command.
const SHELL_ESCAPES: [&str; 4] = ["\\!", ".shell ", ".system ", "system "];

/// What a backslash does inside a string.
#[derive(Clone, Copy)]
enum Backslash {
    IsLiteral,
    Escapes,
}

/// Judges the text that a database client is given.
pub fn sql(call: &mut Call, text: &str) {
    search(call, text);
    for code in readings(text) {
        // A client's own command, such as `\dt`, ends with its line.
        let code = code.replace("\n\\", ";\\").replace("\n.", ";.");
        for statement in code.split(';') {
            super::sql_effects::judge(call, statement);
        }
    }
    // Strings and comments are not looked into, but these can end them early or run a command.
    if text.contains("$$") || text.contains('`') && text.contains('\\') {
        call.mark_change();
    }
}

/// Judges a string in a program, which may or may not be SQL.
pub fn sql_in_code(call: &mut Call, text: &str) {
    search(call, text);
    let start = text.trim_start().to_lowercase();
    if ["delete from ", "update ", "alter "].iter().any(|verb| start.starts_with(verb)) {
        call.mark_risky("changes rows or tables in a database");
    }
}

/// Whether lower-case text starts like a statement that loses data, and unlike prose.
pub fn is_sql_change(text: &str) -> bool {
    match words(text)[..] {
        ["drop" | "alter" | "truncate", kind, _, ..] => {
            matches("table database schema index view user role", kind)
        }
        ["truncate", _] | ["delete", "from", _, ..] | ["update", _, "set", ..] => true,
        _ => false,
    }
}

fn search(call: &mut Call, text: &str) {
    for line in text.lines() {
        for escape in SHELL_ESCAPES {
            if let Some(code) = line.trim_start().strip_prefix(escape) {
                call.runs_shell(&Word::literal(code), &Stream::Closed);
            }
        }
    }
    for statement in readings(text).iter().flat_map(|code| code.split(';')) {
        judge_statement(call, &words(statement));
    }
}

/// The text as lower-case code. Servers disagree on whether a backslash escapes a quote, so a text
/// with a backslash has two readings.
fn readings(text: &str) -> Vec<String> {
    let mut readings = vec![without_strings(text, Backslash::IsLiteral).to_lowercase()];
    if text.contains('\\') {
        readings.push(without_strings(text, Backslash::Escapes).to_lowercase());
    }
    readings
}

pub fn words(statement: &str) -> Vec<&str> {
    let is_separator = |character: char| character.is_whitespace() || "(),".contains(character);
    statement.split(is_separator).filter(|word| !word.is_empty()).collect()
}

/// Drops comments and empties string literals, since the words in those are data.
fn without_strings(text: &str, backslash: Backslash) -> String {
    let mut code = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        match character {
            '-' if rest.starts_with('-') => {
                characters = text_after(rest, "\n").chars();
                code.push(' ');
            }
            // MySQL runs what is inside `/*! … */`.
            '/' if rest.starts_with('*') && !rest.starts_with("*!") => {
                characters = text_after(rest, "*/").chars();
                code.push(' ');
            }
            '\'' | '"' => {
                let after = match backslash {
                    Backslash::IsLiteral => rest.split_once(character).map(|(_, after)| after),
                    Backslash::Escapes => after_string(rest, character),
                };
                characters = after.unwrap_or_default().chars();
                code.push_str(" '' ");
            }
            '=' => code.push_str(" = "),
            _ => code.push(character),
        }
    }
    code
}

fn text_after<'t>(text: &'t str, closer: &str) -> &'t str {
    text.split_once(closer).map_or("", |(_, after)| after)
}

fn judge_statement(call: &mut Call, words: &[&str]) {
    match words {
        // These name operations without doing them.
        [] | ["show" | "grant", ..] => return,
        ["explain", ..] if !words.contains(&"analyze") => return,
        _ => {}
    }
    let is_select = words[0] == "select";
    let changes_every_row = !is_select && matches_every_row(words);
    for start in 0..words.len() {
        // After words such as `on`, a `delete` or an `update` only names an event.
        let follows = |earlier: &str| start > 0 && matches(earlier, words[start - 1]);
        let reason = match &words[start..] {
            ["drop", "database" | "schema" | "keyspace", ..] => {
                call.mark_grave("drops a database");
                return;
            }
            ["drop", "not" | "default", ..] => continue,
            ["drop", kind, ..] if !is_select => format!("drops a {kind} from a database"),
            ["truncate", ..] if !is_select => "empties a table".into(),
            ["delete", ..] if changes_every_row && !follows("on|before|after|or|for") => {
                "deletes every row of a table".into()
            }
            ["update", ..] if changes_every_row && !follows("on|for|do|key|before|after|or") => {
                "updates every row of a table".into()
            }
            ["alter", "user" | "role", ..] | ["set", "password", ..] | ["revoke", ..] => {
                "changes who may use a database".into()
            }
            ["shutdown", ..] | ["kill", ..] | ["stop", "slave" | "replica", ..] if start == 0 => {
                "stops a database or its work".into()
            }
            ["read_only" | "super_read_only" | "offline_mode", "=", ..]
                if follows("global|persist") =>
            {
                "changes whether a database takes writes".into()
            }
            ["reset", "master" | "slave" | "replica" | "binary", ..]
            | ["purge", "binary" | "master", ..]
            | [".restore", ..] => "discards a database's logs or content".into(),
            ["pg_terminate_backend" | "pg_drop_replication_slot" | "pg_promote", ..] => {
                format!("calls {}", words[start])
            }
            ["to" | "from", "program", ..]
            | ["\\gexec", ..]
            | ["execute", "''" | "format" | "immediate", ..] => {
                call.mark(Class::Opaque, "has the database run generated commands");
                continue;
            }
            _ => continue,
        };
        call.mark(Class::Destructive, reason);
    }
}

/// Whether the statement has no `where`, or one that is plainly always true.
fn matches_every_row(words: &[&str]) -> bool {
    let Some(index) = words.iter().rposition(|word| *word == "where") else { return true };
    matches!(words[index + 1..], ["true" | "1"] | ["1", "=", "1"] | [_, ">", "0"])
}
