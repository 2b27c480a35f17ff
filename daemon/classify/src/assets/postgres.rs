//! PostgreSQL's databases. The arguments are the name, the client's address and its options.

use super::{
    Kind, Role, label_of,
    sql_words::Dialect,
    statements::{ON_DATABASES, ON_THE_SERVER, Statements, as_names},
};
use crate::{
    args::{Args, Syntax},
    walk::Call,
    word::Word,
};

pub const KIND: Kind = Kind {
    name: "postgres",
    noun: "the database",
    role: Role::Database,
    variables: "PG*",
    administrator: Some("postgres"),
};

pub const PROGRAMS: &str = "psql pg_restore dropdb createdb";

const VALUE_OPTIONS: &str = "\
    -c -f -d -h -p -U -v -o -F -P -L -R -T --command --file --dbname --host --port --username --set \
    --variable --output --maintenance-db --cluster";
const CREATE_VALUE_OPTIONS: &str = "\
    -h -p -U -D -E -l -O -T --host --port --username --encoding --locale --owner --template --cluster";
const RESTORE_VALUE_OPTIONS: &str = "\
    -f -d -h -p -U -F -j -L -n -N -t -T -P -I -S --dbname --host --port --username --jobs --role \
    --schema --table --format --cluster";

pub fn recognise(call: &mut Call) {
    let value_options = match call.name() {
        "pg_restore" => RESTORE_VALUE_OPTIONS,
        "createdb" => CREATE_VALUE_OPTIONS,
        _ => VALUE_OPTIONS,
    };
    let args = Args::parse(call.words, Syntax { value_options, ..Syntax::GETOPT });
    let mut operands = args.operands.iter().filter(|_| call.name() != "pg_restore");
    let address =
        args.value("-d|--dbname").or_else(|| operands.next()).cloned().unwrap_or_default();
    let mut connection = vec![address.clone()];
    for (option, value) in [
        ("--cluster", args.value("--cluster")),
        ("-h", args.value("-h|--host")),
        ("-p", args.value("-p|--port")),
        ("-U", args.value("-U|--username").or(operands.next().filter(|_| call.name() == "psql"))),
    ] {
        connection
            .extend(value.into_iter().flat_map(|value| [Word::literal(option), value.clone()]));
    }
    let Some(names) = databases(call, &args, &address) else { return };
    let mut are_all_saved = true;
    for name in names {
        let shown = if name.text.is_empty() { &name_in(&address) } else { &name };
        let label =
            label_of(KIND, shown, &format!("the database that {} connects to", call.name()));
        are_all_saved &= call.changes_database(KIND, label, &[&[name], &connection[..]].concat());
    }
    call.part().names_its_places |= are_all_saved;
}

/// An empty name stands for the database of the address.
fn databases(call: &mut Call, args: &Args, address: &Word) -> Option<Vec<Word>> {
    match call.name() {
        "dropdb" | "createdb" => return Some(vec![address.clone()]),
        // With -C the archive names the database, and with no address only a script is printed.
        "pg_restore" if args.has("-C|--create") || address.text.is_empty() => return None,
        "pg_restore" => return Some(vec![Word::default()]),
        _ => {}
    }
    let statements = Statements::of(call, args, "-c|--command", Dialect::Postgres);
    statements.note_other_changes(call);
    let named =
        statements.words_after(&[ON_DATABASES, &["\\c", "\\connect", "on database"]].concat());
    let renamed = statements.each().filter_map(|words| match words {
        [_, what, _, verb, _, name] if what == "database" && verb == "rename" => {
            Some(name.as_str())
        }
        _ => None,
    });
    let mut names = as_names(named.into_iter().chain(renamed))?;
    names.retain(|name| name.text != name_in(address).text || statements.are_all(ON_DATABASES));
    if !statements.are_all(&[ON_DATABASES, ON_THE_SERVER].concat()) {
        names.insert(0, Word::default());
    }
    Some(names)
}

/// The database in a plain name, a URL or a list of settings.
fn name_in(address: &Word) -> Word {
    let text = match address.text.split_once("dbname=") {
        Some((_, rest)) => rest.split([' ', '&']).next(),
        None if address.text.contains("://") => {
            let after_login =
                address.text.rsplit('@').next().and_then(|rest| rest.rsplit("//").next());
            after_login.and_then(|rest| rest.split('?').next()?.split('/').nth(1))
        }
        None => Some(address.text.as_str()),
    };
    let text = text.unwrap_or_default();
    if text.contains('$') { address.with_text("") } else { Word::literal(text) }
}
