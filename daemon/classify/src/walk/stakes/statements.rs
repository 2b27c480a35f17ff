//! The files of statements that a database client is given, and code on an interpreter's input.

use crate::{
    Language, Subject,
    args::{Args, Syntax},
    paths::basename,
    pattern::matches,
    stream::Stream,
    walk::Call,
    word::Word,
};

const SQL_CLIENTS: &str = "psql gitlab-psql mysql mariadb sqlite3 duckdb clickhouse-client";
const INTERPRETERS: &str = "python python3 python3.* perl ruby node php";

/// The clients' own commands that run a file.
const INCLUDES: &str = ".read \\i \\include source SOURCE \\.";

pub fn note(call: &mut Call) {
    note_input(call);
    if !matches(SQL_CLIENTS, call.name()) {
        return;
    }
    let (file_options, syntax) = match call.name() {
        "sqlite3" | "duckdb" => {
            ("-init", Syntax { value_options: "-init -cmd", single_dash: true, ..Syntax::GETOPT })
        }
        "mysql" | "mariadb" => {
            ("", Syntax { value_options: "-e -u -h -P -D -S -p? --execute", ..Syntax::GETOPT })
        }
        _ => {
            let value_options = "-c -f -d -h -p -U -v -o -F -P --command --file --queries-file";
            ("-f --file --queries-file", Syntax { value_options, ..Syntax::GETOPT })
        }
    };
    let args = Args::parse(call.words, syntax);
    let mut files: Vec<Word> = args.values(file_options).cloned().collect();
    let values = args.flags.iter().filter_map(|flag| flag.value.as_ref());
    for text in values.chain(&args.operands).chain(&call.input_text()) {
        files.extend(text.text.lines().filter_map(included_file).map(|file| text.with_text(file)));
    }
    for file in files.iter().filter(|file| file.text != "-") {
        call.walker.note_code(call.part, file, Language::Sql);
    }
}

fn included_file(line: &str) -> Option<&str> {
    let (command, rest) = line.trim().split_once(' ')?;
    let file = rest.trim_end_matches(';').trim().trim_matches(['\'', '"']);
    // A column may be called `source` too.
    let is_file = !command.eq_ignore_ascii_case("source") || !file.contains([' ', ',']);
    (matches(INCLUDES, command) && is_file).then_some(file)
}

/// The shell opens the file, so it is on this host even if the client runs in a container.
fn note_input(call: &mut Call) {
    let Stream::File(file) = call.input else { return };
    let (program, words) = (call.program, call.words);
    let mut names = [program].into_iter().chain(words).map(|word| basename(&word.text));
    let last = words.iter().rfind(|word| word.text != "-").unwrap_or(program);
    let language = if names.any(|name| matches(SQL_CLIENTS, name)) {
        Language::Sql
    } else if matches(INTERPRETERS, basename(&last.text)) {
        Language::Other
    } else {
        return;
    };
    if call.only_reads() || file.text == "/dev/null" {
        return;
    }
    // A program that this one starts has noted the file too, perhaps from another directory.
    let is_the_file = |path: &String| basename(path) == basename(&file.text);
    call.walker.verdict.stakes.retain(|stake| match &stake.subject {
        Subject::Code { paths, .. } => stake.part < call.part || !paths.iter().any(is_the_file),
        _ => true,
    });
    call.walker.note_code(call.part, file, language);
}
