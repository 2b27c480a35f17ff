//! `sed` and `awk`, whose little programs can also write files and run commands.

mod awk;
mod sed;

use super::table::{Program, judged_by, program};
use crate::{args::Args, word::Word};

pub const PROGRAMS: &[Program] = &[
    program("sed gsed", &[judged_by("", sed::judge)]).value_options("-f -i? --file").reads_with(
        "-Einrsuz --quiet --silent --regexp-extended --null-data --posix --unbuffered",
        "-el --expression",
    ),
    program("awk gawk mawk nawk", &[judged_by("", awk::judge)])
        .value_options("-F -v -f -e -i --source --file --assign --include")
        .options_end_after(1),
];

/// The scripts given by option or else as the first operand, and the files.
pub fn scripts_and_files<'a>(args: &'a Args, options: &'a str) -> (Vec<&'a Word>, &'a [Word]) {
    if args.has(options) || args.has("-f|--file") {
        return (args.values(options).collect(), &args.operands);
    }
    (args.operands.iter().take(1).collect(), args.operands_from(1))
}

/// Returns the text after the first unescaped `delimiter`.
pub fn after_string(text: &str, delimiter: char) -> Option<&str> {
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character == delimiter {
            return Some(characters.as_str());
        }
        if character == '\\' {
            characters.next();
        }
    }
    None
}

/// Like [`after_string`], but a delimiter inside brackets, as in `[^/]`, does not count.
fn after_regex(text: &str, delimiter: char) -> Option<&str> {
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character == delimiter {
            return Some(characters.as_str());
        }
        if character == '\\' {
            characters.next();
        } else if character == '[' {
            characters = after_brackets(characters.as_str())?.chars();
        }
    }
    None
}

/// Returns the text after the `]` that closes a bracket expression, given the text after its `[`.
fn after_brackets(text: &str) -> Option<&str> {
    let text = text.strip_prefix('^').unwrap_or(text);
    // A `]` in first place is an ordinary character.
    let mut rest = text.strip_prefix(']').unwrap_or(text);
    loop {
        rest = &rest[rest.find(['[', ']'])?..];
        if let Some(after) = rest.strip_prefix(']') {
            return Some(after);
        }
        if rest.starts_with("[.") || rest.starts_with("[=") {
            return None;
        }
        if rest.starts_with("[:") {
            (_, rest) = rest.split_once(":]")?;
        } else {
            rest = &rest[1..];
        }
    }
}

#[test]
fn examples() {
    super::check(
        r#"read sed -n '/^[^#/]/p;s/were/we/g' /etc/hosts
        read awk -F: '$3 > 999 && /a|b/ {print $1 " > " $2}' /etc/passwd
        change sed 's/a/b/w out.txt' in.txt
        change awk '{print > "out.txt"}' in.txt
        change awk '{print | "sort"}' in.txt
        opaque sed 's/.*/id/e' in.txt
        opaque awk '{system("id " $1)}' in.txt
        opaque awk '{print | "sh"}' in.txt
        destructive sed -i d app.conf
        destructive sed -i 's/22/2222/' /etc/ssh/sshd_config"#,
    );
}
