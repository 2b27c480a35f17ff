//! The databases of MySQL and MariaDB. The arguments are the name, the password and the options.

use std::collections::BTreeSet;

use super::{
    Kind, Role, label_of,
    sql_words::Dialect,
    statements::{ON_DATABASES, ON_THE_SERVER, Statements, as_names},
};
use crate::{
    args::{Args, Syntax},
    pattern::matches,
    walk::Call,
    word::Word,
};

pub const KIND: Kind = Kind {
    name: "mysql",
    noun: "the database",
    role: Role::Database,
    variables: "MYSQL_PWD MYSQL_HOST MYSQL_TCP_PORT MYSQL_UNIX_PORT",
    administrator: None,
};

pub const PROGRAMS: &str = "mysql mariadb mysqladmin mariadb-admin";

const VALUE_OPTIONS: &str =
    "-e -u -h -P -D -S -p? --execute --user --host --port --database --socket --protocol";
const CONNECTION_OPTIONS: &str = "\
    -u -h -P -S --user --host --port --socket --protocol --ssl* --skip-ssl --login-path \
    --defaults-file --defaults-extra-file --defaults-group-suffix --no-defaults";
/// The part before a dot that is no database of the user's.
const NO_DATABASES: &str = "new old NEW OLD information_schema performance_schema @*";

pub fn recognise(call: &mut Call) {
    let args = Args::parse(call.words, Syntax { value_options: VALUE_OPTIONS, ..Syntax::GETOPT });
    let mut connection = vec![args.value("-p|--password").cloned().unwrap_or_default()];
    for flag in args.flags.iter().filter(|flag| matches(CONNECTION_OPTIONS, &flag.name)) {
        let joint = if flag.name.starts_with("--") { "=" } else { "" };
        connection.push(match &flag.value {
            Some(value) => value.with_text(format!("{}{joint}{}", flag.name, value.text)),
            None => Word::literal(&flag.name),
        });
    }
    let Some(names) = databases(call, &args) else { return };
    let mut are_all_saved = true;
    for name in names {
        let label = label_of(KIND, &name, &format!("the database that {} is given", call.name()));
        are_all_saved &= call.changes_database(KIND, label, &[&[name], &connection[..]].concat());
    }
    call.part().names_its_places |= are_all_saved;
}

fn databases(call: &mut Call, args: &Args) -> Option<Vec<Word>> {
    if call.name().ends_with("admin") {
        return (args.operand(0) == "drop").then(|| args.operands_from(1).to_vec());
    }
    let statements = Statements::of(call, args, "-e|--execute", Dialect::Mysql);
    statements.note_other_changes(call);
    let default = args.value("-D|--database").or(args.operands.first());
    let named = statements
        .words_after(&[ON_DATABASES, &["use", "\\u", "drop schema", "create schema"]].concat());
    let qualifiers = statements.each().flat_map(qualifiers);
    let mut names = as_names(named.into_iter().chain(qualifiers))?;
    if names.iter().any(|name| matches("mysql sys", &name.text) || name.text == "*") {
        return None;
    }
    if !statements.are_all(&[ON_DATABASES, ON_THE_SERVER].concat()) {
        names.extend(
            default.filter(|name| names.iter().all(|other| other.text != name.text)).cloned(),
        );
        return (!names.is_empty() && names.iter().all(|name| name.text != "mysql"))
            .then_some(names);
    }
    Some(names)
}

/// The databases before the dots of one statement, apart from those that it only reads.
fn qualifiers(words: &[String]) -> Vec<&str> {
    let is = |word: &String, wanted: &str| matches(wanted, &word.to_lowercase());
    let has_source = is(&words[0], "insert replace create select");
    let changing = words.iter().take_while(|word| !(has_source && is(word, "select from")));
    let is_table = |name: &str| {
        words.iter().any(|word| match word.split_once('.') {
            Some((database, table)) => table == name && database != name,
            None => word == name,
        })
    };
    let is_number = |name: &str| name.chars().all(|digit| digit.is_ascii_digit() || digit == '-');
    let names = changing.filter_map(|word| Some(word.split_once('.')?.0));
    // A table may have thousands of rows with numbers in them.
    let names: BTreeSet<&str> = names.filter(|name| !is_number(name)).take(1000).collect();
    names.into_iter().filter(|name| !matches(NO_DATABASES, name) && !is_table(name)).collect()
}
