//! Says whether one SQL statement is a read, a mild change or a risky one.

use crate::{pattern::matches, walk::Call};

const READING_STATEMENTS: &str = "select with show explain describe desc values table use";

/// The commands of psql and sqlite3 that only list things or set the form of the output.
const LISTING_COMMANDS: &str = "\
    \\d* \\l \\l+ \\list \\z \\x \\c \\q \\sf \\conninfo \\timing \\pset .tables .schema .indexes \
    .indices .databases .dbinfo .mode .headers .header .dump .width";

const READING_PRAGMAS: &str = "\
    table_info table_list index_list index_info foreign_key_list integrity_check quick_check \
    page_count page_size database_list";

/// A reading statement with one of these words may write.
const WRITING_WORDS: &str =
    "insert update delete merge into replace create drop alter truncate call";

/// Words that may stand before `(` in a read. Any other may be a function that changes something.
const HARMLESS_CALLS: &str = "\
    select from where and or not in exists any all as on using join by over filter values with \
    when then else case between like is having union distinct explain lateral cast extract \
    count sum avg min max round floor ceil abs coalesce nullif ifnull if greatest least length \
    lower upper trim left right substr substring concat concat_ws split_part format now age date \
    time datetime date_trunc date_part date_sub date_add date_format strftime to_char \
    to_timestamp unix_timestamp from_unixtime curdate version database user current_* row_number \
    rank lag lead array_agg string_agg group_concat json_* jsonb_* unnest generate_series \
    percentile_* numeric varchar inet_server_* pg_size_pretty pg_*_size pg_get_* pg_is_in_recovery \
    pg_blocking_pids pg_backend_pid pg_current_wal_* pg_last_* pg_wal_lsn_diff \
    pg_postmaster_start_time formatreadablesize";

/// `statement` is in lower case, and has no comments and only empty strings.
pub fn judge(call: &mut Call, statement: &str) {
    let statement = statement.trim().trim_end_matches("\\g");
    let words = super::sql::words(statement);
    let Some((first, rest)) = words.split_first() else { return };
    let has = |list: &str| rest.iter().any(|word| matches(list, word));
    // A client's command may also stand in the middle of a line, as `\gexec` and `\o` do.
    let has_further_command = statement.get(1..).is_some_and(|text| text.contains('\\'));
    match words[..] {
        _ if has_further_command => call.mark_risky("gives the database client a command"),
        ["show", ..] | ["pragma", _] if !has("optimize|vacuum|*_vacuum|wal_checkpoint") => {}
        ["pragma", name, ..] if matches(READING_PRAGMAS, name) => {}
        // The line after such a command is a statement of its own.
        _ if matches(LISTING_COMMANDS, first) => {
            if let Some((_, next_line)) = statement.split_once('\n') {
                judge(call, next_line);
            }
        }
        ["explain", ..] if !statement.contains("analy") => {}
        _ if matches(READING_STATEMENTS, first) && !has(WRITING_WORDS) => {
            if let Some(name) = calls(statement).find(|name| !matches(HARMLESS_CALLS, name)) {
                call.mark_risky(format!("calls {name} in a database"));
            }
        }
        ["delete", ..] => call.mark_risky("deletes rows from a table"),
        ["update", ..] => call.mark_risky("updates rows of a table"),
        ["insert", ..] if !has("update|replace|overwrite") => {
            call.mark_mild("adds rows to a table")
        }
        ["create", ..] if !has("user|role|login|replace|trigger|policy|rule|subscription") => {
            call.mark_mild("creates something in a database");
        }
        ["analyze" | "vacuum" | "checkpoint" | "check" | ".backup", ..] if !has("full") => {
            call.mark_mild("tidies, checks or saves a database");
        }
        ["copy" | "\\copy", ..] if has("to") => call.mark_mild("saves rows to a file"),
        ["begin" | "commit" | "rollback" | "comment", ..] => call.mark_change(),
        ["set", ..] if !has("global|persist*|@@global*|@@persist*") => call.mark_change(),
        _ => call.mark_risky(format!("has a database {}", words[..words.len().min(3)].join(" "))),
    }
}

/// The name before each `(`. A quoted name shows as `''`.
fn calls(statement: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_'`.$".contains(letter);
    statement.match_indices('(').filter_map(move |(index, _)| {
        let name = statement[..index].trim_end().rsplit(|letter| !is_in_name(letter)).next()?;
        (!name.is_empty()).then_some(name)
    })
}
