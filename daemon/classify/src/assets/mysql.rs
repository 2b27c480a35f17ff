//! The databases of MySQL and MariaDB. The arguments are the name, the password and the options.

use super::{
    Kind, Role, label_of,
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
/// A table's name follows each, and may start with its database's.
const BEFORE_TABLES: &[&str] =
    &["table", "into", "update", "delete from", "truncate", "view", "procedure", "function", "on"];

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
    let statements = Statements::of(call, args, "-e|--execute");
    statements.note_server_changes(call);
    let default = args.value("-D|--database").or(args.operands.first());
    let named =
        statements.words_after(&[ON_DATABASES, &["use", "drop schema", "create schema"]].concat());
    // After "on" a name is as likely a join's column, so only the `shop.*` of a grant counts there.
    let after_on = statements.words_after(&["on"]);
    let tables = statements.words_after(BEFORE_TABLES);
    let tables =
        tables.into_iter().filter(|table| !after_on.contains(table) || table.ends_with(".*"));
    let qualifiers = tables.filter_map(|table| Some(table.split_once('.')?.0));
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
