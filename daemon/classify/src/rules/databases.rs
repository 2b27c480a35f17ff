//! Database clients, and their administration tools.

use super::{
    queries,
    table::{
        BY_VERB, Program, change, destructive, grave, judged_by, mild, program, read, reader,
        risky, routine, unlisted,
    },
    unknown,
};
use crate::{Class, args::Args, pattern::matches, stream::Stream, walk::Call, word::Word};

const DUMPS_DATABASE: &str = "saves a copy of a database";
const RESTORES: &str = "restores a backup over existing data";

/// Loading a file of such a name drops or duplicates what is there.
pub const DUMPS: &str = "*dump*|*backup*|*snapshot*|*.bak*";

/// The options of database clients that only choose the server and the form of the output.
const CLIENT_READ_OPTIONS: &str = "\
    -c -e -q -Q -d -h -p -u -U -D -P -S -t -A -x -X -w -N -B -s -F -E -H --command --execute \
    --query --eval --host --port --user --username --password --dbname --database --csv --quiet \
    --batch --table --vertical --skip-column-names --tuples-only --no-align --expanded --format \
    --defaults-file --defaults-extra-file --authenticationDatabase -header -column -csv -json \
    -readonly -line -box -table \
    -markdown -list -noheader -separator -batch -bail -r --raw --silent --verbose --socket \
    --protocol --login-path --ssl-mode --html --xml --no-psqlrc --no-password --field-separator \
    --tls --norc";

const REDIS_READ_OPTIONS: &str = "\
    -h -p -a -n -u -s -c -i -r -2 -3 --user --pass --tls --raw --no-raw --no-auth-warning --scan \
    --pattern --bigkeys --memkeys --hotkeys --stat --latency --latency-history --latency-dist \
    --csv --json --cacert --cert --key --insecure";

pub const PROGRAMS: &[Program] = &[
    program(
        "psql pgcli gitlab-psql",
        &[
            read("-V ?- $"),
            read("-l|--list ?-h|-p|-U|-d|-t|-A|-q|-w|-x|-X|--host|--port|--username|--csv"),
            judged_by("", |call, args, _| client(call, args, "-c|--command", queries::sql)),
        ],
    )
    .value_options("-c -f -d -h -p -U -v -o -F -P --command --file")
    .output_options("-o|--output"),
    program("mysql mariadb mycli cqlsh cockroach", &[read("-V ?- $"), judged_by("", mysql)])
        .value_options("-e -u -h -P -D -S -p? --execute"),
    program("clickhouse-client clickhouse sqlcmd", &[judged_by("", clickhouse)])
        .value_options("-q -Q --query"),
    program(
        "sqlite3 duckdb sqlplus",
        &[read("-version ?- $"), unlisted("-A*"), judged_by("", sqlite)],
    )
    .single_dash()
    .value_options("-cmd -c -separator"),
    program("mongo mongosh", &[judged_by("", mongo)]).value_options("--eval -f -u -p --file"),
    program("redis-cli valkey-cli keydb-cli", &[read("-v ?- $"), judged_by("", redis)])
        .value_options("-h -p -a -n -u -s -r -i -d --user --pass --pattern --cacert --cert --key")
        .options_end_after(1),
    program("dropdb pg_dropcluster", &[grave("", "drops the database {}")])
        .value_options("-h -p -U"),
    program("dropuser", &[destructive("", "removes the database user {}")]),
    program(
        "pg_resetwal pg_resetxlog",
        &[grave("!-n|--dry-run", "discards a database's write-ahead log")],
    ),
    program(
        "pg_restore",
        &[
            destructive("-c|--clean", RESTORES),
            read("-l|--list ?-"),
            risky("", "restores {} into a database"),
        ],
    )
    .value_options("-d -h -p -U -j -f -t -n"),
    program("pg_dump pg_dumpall pg_basebackup", &[mild("", DUMPS_DATABASE)])
        .value_options("-f -F -h -p -U -d -t --file")
        .output_options("-f|--file"),
    program(
        "mysqldump mariadb-dump mongodump mongoexport mysqlpump mydumper",
        &[mild("!--delete-*", DUMPS_DATABASE)],
    ),
    program(
        "pg_ctl pg_ctlcluster",
        &[
            destructive(".. stop|kill|promote", "stops or promotes a database server"),
            read("status"),
            mild(".. start|reload|status", "starts or reloads a database server"),
            unlisted(""),
        ],
    )
    .reads_with("", "-D --pgdata"),
    program(
        "pgbackrest",
        &[
            destructive(".. restore", RESTORES),
            destructive(".. expire", "deletes backups"),
            read("info|version"),
            mild(".. backup|check|verify|stanza-create", DUMPS_DATABASE),
        ],
    )
    .reads_with("--stanza --output", ""),
    program(
        "mysqladmin mariadb-admin",
        &[
            grave(".. drop", "drops the database {}"),
            destructive(
                ".. shutdown|kill|password|stop-*",
                "stops a database or changes its password",
            ),
            read("status|ping|processlist|version|variables|extended-status|proc|stat $"),
            mild("create * $", "creates a database"),
            unlisted(""),
        ],
    )
    .value_options("-p?")
    .reads_with("-psv --silent --verbose --user --password --host --port --socket", "-hPSu"),
    program(
        "mongorestore mongoimport",
        &[destructive("--drop", RESTORES), risky("", "loads a backup into a database")],
    ),
    program("influx", &[change("-execute", influx), BY_VERB])
        .single_dash()
        .value_options("-execute"),
    program(
        "nodetool",
        &[
            read(
                "status|info|ring|version|describecluster|describering|tpstats|netstats|\
                tablestats|cfstats|compactionstats|gcstats|tablehistograms|proxyhistograms|\
                gossipinfo|listsnapshots|compactionhistory ?-h|-p|-H",
            ),
            mild("flush|snapshot", "writes the node's data to disk"),
            destructive(
                "removenode|assassinate|clearsnapshot|truncatehints",
                "removes a node or its data",
            ),
        ],
    ),
    program("createdb", &[mild("", "creates the database {}")]),
    program("vacuumdb", &[mild("!-f|--full", "tidies a database")]),
    reader("mysqlshow mysqldumpslow", "-aikprv --count --status", "-hPstu"),
    program(
        "mysqlbinlog mysqltuner pt-query-digest pt-summary pg_waldump pg_verifybackup mongostat \
         mongotop redis-check-rdb pg_top pg_activity mytop",
        &[routine("!--filter|--review|--history", "examines a database")],
    ),
    program(
        "mysqlcheck mariadb-check",
        &[mild("!-r|-o|-g|--repair|--auto-repair|--optimize", "checks a database's tables")],
    ),
    program("xtrabackup mariabackup", &[mild("--backup|--prepare", DUMPS_DATABASE)]),
    program(
        "patronictl repmgr barman wal-g pg_autoctl litestream clickhouse-backup \
         maxctrl zkServer.sh gitlab-patronictl",
        &[
            read("list|backup-list|topology|history|show-config"),
            mild("backup-push", DUMPS_DATABASE),
            BY_VERB,
        ],
    )
    .reads_with("-e", "-cf"),
];

fn mysql(call: &mut Call, args: &Args, _: &[Word]) {
    client(call, args, "-e|--execute|--init-command", queries::sql);
}

fn clickhouse(call: &mut Call, args: &Args, _: &[Word]) {
    client(call, args, "-q|-Q|--query", queries::sql);
}

fn influx(call: &mut Call, args: &Args, _: &[Word]) {
    client(call, args, "-execute", queries::sql);
}

fn mongo(call: &mut Call, args: &Args, _: &[Word]) {
    client(call, args, "--eval", queries::mongo);
}

fn sqlite(call: &mut Call, args: &Args, operands: &[Word]) {
    client(call, args, "-cmd|-c", queries::sql);
    // The first operand is the database.
    for query in operands.iter().skip(1) {
        if !query.is_exact() {
            call.mark_risky("runs a query that is put together on the host");
        }
        queries::sql(call, &query.text);
    }
}

/// Judges all the text that a client is given: by option, in a known file, or as input.
fn client(call: &mut Call, args: &Args, query_options: &str, judge_query: fn(&mut Call, &str)) {
    let mut queries: Vec<Word> = args.values(query_options).cloned().collect();
    queries.extend(call.input_text());
    for file in args.values("-f|--file") {
        call.reads(file);
        match call.content(file) {
            Some(content) => queries.push(Word::literal(content)),
            None => judge_unseen_file(call, file),
        }
    }
    let has_operand_query = matches("sqlite3|duckdb", call.name()) && args.operands.len() > 1;
    if !args.has_only(CLIENT_READ_OPTIONS) || args.may_hide_option() {
        call.mark_change();
    }
    if queries.is_empty() && !has_operand_query {
        call.mark_change();
    }
    // These take a script or a subcommand as an operand.
    if call.name() == "cockroach" && args.operand(0) != "sql"
        || call.name() == "sqlplus"
        || args.operands.iter().any(|word| word.text.ends_with(".js"))
    {
        super::verbs::judge(call, args, &args.operands);
    }
    for query in queries {
        if !query.is_known() {
            call.mark_change();
        }
        if query.is_wholly_unknown() {
            call.mark(Class::Opaque, "runs a query that cannot be seen");
        }
        judge_query(call, &query.text);
    }

    let ignores_input = args.has_exactly(query_options)
        || (call.name() == "sqlite3" && args.operands.len() > 1)
        || args.values("-f|--file").any(|file| file.text != "-");
    match call.input {
        // A filter may stand between the client and the `echo` that holds the query.
        Stream::Pipe(Some(pipeline)) if pipeline.starts_with("echo") => {
            call.mark_change();
            let quoted_strings = pipeline.split(['"', '\'']).skip(1).step_by(2);
            for string in quoted_strings {
                judge_query(call, string);
            }
        }
        Stream::Pipe(_) if !ignores_input => {
            call.mark(Class::Opaque, format!("pipes unseen statements into {}", call.name()));
        }
        Stream::File(file) if !ignores_input => judge_unseen_file(call, file),
        _ => {}
    }
}

fn judge_unseen_file(call: &mut Call, file: &Word) {
    if matches(DUMPS, &file.text) {
        call.mark(Class::Destructive, RESTORES);
    } else {
        call.mark_risky(format!("applies {} to a database", file.text));
    }
}

fn redis(call: &mut Call, args: &Args, words: &[Word]) {
    if args.has("--eval") {
        call.mark(Class::Opaque, "has Redis run a script");
    }
    if args.has("--cluster") {
        unknown::judge(call, args, words);
    }
    if !args.has_only(REDIS_READ_OPTIONS) || args.may_hide_option() {
        call.mark_change();
    }
    if !words.is_empty() {
        let command: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        queries::redis(call, &command);
    } else if let Some(input) = call.input_text() {
        call.mark_change();
        queries::redis_lines(call, &input.text);
    } else if !args.has("--scan|--bigkeys|--memkeys|--hotkeys|--stat|--latency*") {
        let class = if call.is_piped() { Class::Opaque } else { Class::Change };
        call.mark(class, "sends Redis commands that cannot be seen");
        if matches!(call.input, Stream::File(_)) {
            call.mark_risky("sends Redis the commands in a file");
        }
    }
}

#[test]
fn examples() {
    super::check(
        "change pg_dump shop > /tmp/shop.sql
        risky psql shop -f schema.sql
        read mysql -uroot -psecret -e 'show tables' shop
        opaque psql -c \"$SQL\"
        destructive sqlite3 app.db 'drop table users'
        destructive pg_restore --clean -d shop shop.dump
        destructive redis-cli --scan --pattern 'job:*' | xargs redis-cli del
        final mysqladmin -u root drop shop
        final dropdb shop
        read mysql -V",
    );
}
