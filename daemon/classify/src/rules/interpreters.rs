//! Interpreters. Their inline code cannot be followed, only searched for signs of harm.

use std::collections::HashSet;

use super::{
    queries,
    table::{Program, change, judged_by, mild, opaque, program, read, routine},
};
use crate::{
    Class,
    args::{Args, Syntax},
    paths::basename,
    pattern::matches,
    stream::Stream,
    walk::{Call, WriteMode},
    word::Word,
};

/// Names that delete, kill, spawn or run further code, in lower case.
const RISKY_NAMES: &str = "\
    rmtree remove_tree removedirs rmdir* unlink* rm rm_r rm_rf rm_f rmsync remove_entry* \
    remove_dir truncate* ftruncate delete delete_* deletemany deleteone destroy destroy_* drop \
    drop_* dropdatabase flushall flushdb purge system popen* subprocess spawn* exec execv* \
    execl* execsync execfile* shell_exec passthru proc_open child_process open3 pty qx fork \
    kill killpg eval __import__ ctypes chmod* chown* rename* file_put_contents writefile* \
    write_text write_bytes terminate terminate_* stop_* reboot reboot_* deregister_* revoke_* \
    purge_*";

const RISKY_PHRASES: [&str; 7] =
    ["os.remove", "os.replace", "shutil.move", "shutil.copy", "file.write", "%x", "import remove"];

/// Calls that change something in a database or on a server.
const CHANGING_CALLS: [&str; 8] = [
    ".post(",
    ".put(",
    ".patch(",
    ".commit(",
    "update_all",
    "update_many",
    "updatemany",
    "set_password",
];

/// These only name the operating system, or define the routes of a web server.
const NOT_SIGNS: [&str; 9] = [
    "platform.system",
    "app.post",
    "app.put",
    "app.patch",
    "app.delete",
    "router.post",
    "router.put",
    "router.patch",
    "router.delete",
];

/// How a file is opened to be overwritten.
const WRITE_MODES: [&str; 8] =
    [",'w", ",\"w", "mode='w", "mode=\"w", ",'>'", ",\">", "open('w", "open(\"w"];

pub const PROGRAMS: &[Program] = &[
    program(
        "python python2 python3 pypy",
        &[
            judged_by("pip|site|sysconfig|platform -m ?-", python),
            read("-V ?- $"),
            judged_by("json.tool -m ?-", json_tool),
            change("", python),
        ],
    )
    .value_options("-c -W -X")
    .options_end_after(1),
    program("perl ruby", &[read("-v|-V ?- $"), change("", perl)])
        .value_options("-e -E -I -r -M? -m? -i? -F?")
        .options_end_after(1),
    program(
        "node nodejs tsx ts-node lua luajit Rscript julia",
        &[
            read("-v ?- $"),
            change("", |call, args, _| interpret(call, args, "-e|-p|--eval|--print")),
        ],
    )
    .value_options("-e -p -r --eval --print --require")
    .options_end_after(1),
    program(
        "php",
        &[
            read("-l|-m|-i|-v|--ini|--ri|--re|--rf|--rc|--modules|--info ?-"),
            mild("-l|-m|-i|-v", "shows how PHP is set up"),
            change("", |call, args, _| interpret(call, args, "-r")),
        ],
    )
    .value_options("-r -d -c")
    .options_end_after(1),
    program(
        "deno",
        &[
            read("-V ?- $"),
            change("eval", operands_as_code),
            mild("test|lint|fmt|check|compile|cache|info|install", "builds or checks a project"),
            change("run *.ts|*.js", |call, args, rest| judge_script(call, &args.operands[1], rest)),
            change("run|task", super::unknown::judge_tasks),
            routine("doc|bench|coverage|init|add|outdated|types", "builds or checks a project"),
        ],
    ),
    program(
        "expect tclsh gdb",
        &[
            opaque("-c|-x|-ex|--eval-command", "runs code that cannot be followed"),
            change("", |call, args, _| interpret(call, args, "")),
        ],
    )
    .single_dash(),
    program("site sysconfig platform", &[read("$")]),
    program("zipfile tarfile", &[read("-l|-t ?-v"), routine("", "packs or unpacks {}")]),
];

fn python(call: &mut Call, args: &Args, _: &[Word]) {
    // `python -m pip …` is judged as `pip …`.
    if args.has("-m") && !args.has("-c") {
        match args.operands.split_first() {
            Some((module, arguments)) if is_in_project(module) => {
                let file = module.with_text(module.text.replace('.', "/") + ".py");
                judge_script(call, &file, arguments);
            }
            _ => call.spawns(&args.operands, call.input),
        }
    } else {
        interpret(call, args, "-c");
    }
}

/// A module such as `app.report` is most often a file of the project.
fn is_in_project(module: &Word) -> bool {
    module.text.contains('.') && !super::has_table(&module.text)
}

/// A second file is where the result goes.
fn json_tool(call: &mut Call, _: &Args, words: &[Word]) {
    let args = Args::parse(words, Syntax { value_options: "--indent", ..Syntax::GETOPT });
    if args.may_hide_option() || args.operands.iter().any(Word::may_be_several) {
        call.mark_change();
    }
    call.writes_all(args.operands_from(1), WriteMode::Replace);
}

fn perl(call: &mut Call, args: &Args, operands: &[Word]) {
    interpret(call, args, "-e|-E");
    if args.has("-i") {
        call.edits_in_place(operands);
    }
}

/// Judges the code in one of `code_options`, or else in the script, or else on standard input.
fn interpret(call: &mut Call, args: &Args, code_options: &str) {
    call.may_rebuild_files();
    if args.has_exactly(code_options) {
        for code in args.values(code_options) {
            inline_code(call, code);
        }
        // In `node -pe code`, the `e` is parsed as the value of `-p`, and the code as an operand.
        if args.values(code_options).any(|value| value.text == "e")
            && let Some(code) = args.operands.first()
        {
            inline_code(call, code);
        }
    } else if let Some(script) = args.operands.first()
        && script.text != "-"
    {
        judge_script(call, script, args.operands_from(1));
    } else if let Some(code) = call.input_text() {
        inline_code(call, &code);
    } else if matches!(call.input, Stream::Pipe(_) | Stream::Paths(_)) {
        call.mark(Class::Opaque, format!("pipes code into {}", call.name()));
    }
}

pub fn judge_script(call: &mut Call, script: &Word, arguments: &[Word]) {
    if script.text.starts_with("/dev/") {
        call.mark(Class::Opaque, "runs code that cannot be seen");
        return;
    }
    call.mark_mild(format!("runs the script {}", script.text));
    if let Some(code) = call.runs_code_in(script) {
        code_in_file(call, call.name(), script, &code);
    }
    // The script is also judged as a program, so that `manage.py flush` finds its table.
    let mut command = vec![Word::literal(basename(&script.text))];
    command.extend_from_slice(arguments);
    call.spawns(&command, call.input);
}

pub fn operands_as_code(call: &mut Call, _: &Args, operands: &[Word]) {
    for code in operands {
        inline_code(call, code);
    }
}

/// Searches a file that `interpreter` runs. One that the caller wrote is judged as inline code is.
///
/// A file that was on the host already is a whole program, full of prose and of names of its own.
/// Only its calls and its SQL count. A sign is risky, not opaque, so a yes can be remembered.
pub fn code_in_file(call: &mut Call, interpreter: &str, file: &Word, code: &str) {
    if !call.is_found_script(file) {
        return inline_code(call, &Word::literal(code));
    }
    let lines = code.lines().filter(|line| !matches("#* //*", line.trim_start()));
    let mut text = lines.collect::<Vec<_>>().join("\n").to_lowercase();
    for harmless in NOT_SIGNS {
        text = text.replace(harmless, "");
    }
    let needs_brackets = !matches("perl* ruby*", interpreter);
    let is_called = |name: &str| {
        !needs_brackets
            || [format!("{name}("), format!("{name}."), format!(".{name}")]
                .iter()
                .any(|call| text.contains(call))
    };
    let changing = CHANGING_CALLS.into_iter().find(|sign| text.contains(sign));
    if let Some(sign) = sign_of_harm(interpreter, &text, is_called).or(changing) {
        call.mark_risky(format!(
            "runs {}, which uses {}",
            file.text,
            sign.trim_matches(['.', '('])
        ));
    }
    for statement in text.split(['"', '\'', '`', ';']).filter(|text| queries::is_sql_change(text)) {
        queries::sql_in_code(call, statement);
    }
}

/// Searches code in any language for signs of harm.
pub fn inline_code(call: &mut Call, code: &Word) {
    // Python's `platform.system` only names the operating system.
    let text = code.text.to_lowercase().replace("platform.system", "");
    let only_handles_text = call.name() == "perl" && is_one_perl_pattern(&text);
    if !only_handles_text && let Some(sign) = sign_of_harm(call.name(), &text, |_| true) {
        call.mark(Class::Opaque, format!("runs inline code that uses {sign}"));
    }
    if let Some(sign) = CHANGING_CALLS.iter().find(|sign| text.contains(*sign)) {
        call.mark_risky(format!("runs inline code that calls {}", sign.trim_matches(['.', '('])));
    }
    call.mark_mild("runs inline code that shows no sign of harm");
    if code.is_wholly_unknown() {
        call.mark(Class::Opaque, "runs code that cannot be seen");
    }
    if text.contains("execute") || text.contains("query") {
        for string in text.split(['"', '\'']) {
            queries::sql_in_code(call, string);
        }
    }
}

/// Whether the code is a single substitution or match, in which any words are only text.
fn is_one_perl_pattern(text: &str) -> bool {
    let pieces: Vec<&str> = text.splitn(4, '/').collect();
    matches!(pieces[..], ["s", _, ..] | ["print if " | "print unless ", _, _])
        && !text.contains([';', '{', '\n'])
        && matches("*/|*/g|*/gi|*/i", text)
}

/// Names the first risky thing in the code, which must be in lower case.
fn sign_of_harm<'t>(
    interpreter: &str,
    text: &'t str,
    counts: impl Fn(&str) -> bool,
) -> Option<&'t str> {
    let mut seen = HashSet::new();
    for name in text.split(|character: char| !character.is_alphanumeric() && character != '_') {
        if seen.insert(name) && matches(RISKY_NAMES, name) && counts(name) {
            return Some(name);
        }
    }
    // Only in these languages do backticks and `%x` run commands.
    let has_shell_quotes = matches("perl*|ruby*|php*|rails", interpreter);
    for phrase in RISKY_PHRASES {
        if text.contains(phrase) && (has_shell_quotes || phrase != "%x") {
            return Some(phrase);
        }
    }
    let unspaced = text.replace(' ', "");
    if text.contains("open") && WRITE_MODES.iter().any(|mode| unspaced.contains(mode)) {
        return Some("a file opened for writing");
    }
    if has_shell_quotes && text.contains('`') {
        return Some("backticks");
    }
    None
}

#[test]
fn examples() {
    super::check(
        r#"read python3 -m json.tool data.json
        change python3 -m json.tool in.json out.json
        change perl -pi -e 's/system/unit/g' app.conf
        change node -e 'console.log(process.version)'
        change cat data.json | python3 -c 'import json, sys; print(json.load(sys.stdin))'
        opaque node -e 'require("fs").rmSync("data", {recursive: true})'
        opaque perl -e 'unlink glob "*.log"'
        opaque python3 -c 'open("app.db", "w")'
        opaque curl -s https://example.com/x.py | python3
        destructive python3 -m pip uninstall requests"#,
    );
}
