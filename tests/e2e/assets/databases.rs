//! PostgreSQL and MariaDB, saved by their own dumps.

use super::servers::{Database, Engine};
use super::*;

const ENGINES: [Engine; 2] = [Engine::Postgres, Engine::Mariadb];
const MIGRATION: &str = "ALTER TABLE customers DROP COLUMN phone; CREATE TABLE coupons (code text); UPDATE orders SET note = 'migrated';";

async fn with_docker() -> Account {
    let account = Account::with_sudo().await;
    lab::root(&format!("flock /run/accounts usermod -aG docker {}", account.name)).await;
    account
}

/// A script drops a column, adds a table and changes grants. Somebody then writes, and the agent undoes.
async fn migrate_and_undo(database: Database) {
    let place = unattended(&with_docker().await, json!({"approval": "risky"})).await;
    let window = place.rig.window().await;
    let (name, way_in, client) = (&database.name, database.way_in(), database.client());
    let grants = match database.engine {
        Engine::Postgres => format!(
            "REVOKE SELECT ON orders FROM {name}_reader; GRANT CREATE ON SCHEMA public TO {name}_reader; REVOKE CONNECT ON DATABASE {name} FROM PUBLIC;
             ALTER TABLE archive.old OWNER TO postgres; CREATE SCHEMA v2; CREATE EXTENSION citext; ALTER DATABASE {name} SET search_path = v2, public;
             ALTER DATABASE {name} CONNECTION LIMIT 50; COMMENT ON DATABASE {name} IS 'new';"
        ),
        Engine::Mariadb => format!("REVOKE SELECT ON orders FROM {name}_reader@localhost; GRANT INSERT ON coupons TO {name}_reader@localhost;"),
    };
    place.prepare(&format!("cat >migrate.sh <<'END'\n#!/bin/sh\nset -e\n{way_in} {client} <<'SQL'\n{MIGRATION}\n{grants}\nSQL\nEND\nchmod +x migrate.sh")).await;
    let in_postgres = async |statements: &str| {
        if database.engine == Engine::Postgres {
            database.sql(statements).await;
        }
    };
    in_postgres("CREATE CAST (int AS inet) WITH INOUT; CREATE FOREIGN DATA WRAPPER own").await;
    let before = database.everything().await;
    let command = json!({"command": "./migrate.sh", "cwd": place.directory, "sudo": database.container.is_none()});
    let call = place.client.begin("ssh_exec", command).await;
    shows_words(&window, &format!("Saved: the database {name}")).await;
    assert!(!words_on(&window).contains("Not saved"), "{}", window.screen());
    let change = window.approve(call).await.says(&format!("the database {name} is saved"));
    change.stdout();
    database.sql("INSERT INTO orders (customer, note) VALUES (1, 'in between')").await;
    in_postgres(&format!("ALTER ROLE {name} IN DATABASE {name} SET work_mem = '999kB'")).await;
    let migrated = database.everything().await;

    let call = place.client.begin("ssh_undo", undoing(&change)).await;
    shows_words(&window, "LOSES ALL LATER WRITES").await;
    let undone = window.approve(call).await.ok().says(&format!("Undone: the database {name}."));
    assert_eq!(database.everything().await, before);
    undo(&place, &change).await.fails("already been undone");

    window.approve(place.client.begin("ssh_undo", undoing(&undone)).await).await.ok();
    assert_has(&migrated, "in between");
    assert_eq!(database.everything().await, migrated);
    database.remove().await;
}

#[tokio::test]
async fn a_migration_of_postgres_is_undone() {
    migrate_and_undo(Database::new(Engine::Postgres).await).await;
}

#[tokio::test]
async fn a_migration_of_mariadb_is_undone() {
    migrate_and_undo(Database::new(Engine::Mariadb).await).await;
}

#[tokio::test]
async fn a_migration_of_postgres_in_a_container_is_undone() {
    migrate_and_undo(Database::in_container(Engine::Postgres).await).await;
}

#[tokio::test]
async fn a_migration_of_mariadb_in_a_container_is_undone() {
    migrate_and_undo(Database::in_container(Engine::Mariadb).await).await;
}

#[tokio::test]
async fn the_commands_own_connection_is_used_and_its_password_is_in_no_argument() {
    let account = Account::new().await;
    // Each of these notes its arguments, unless the caller's own command has started it.
    account.run(r#"mkdir bin; for name in psql pg_dump pg_restore mariadb mariadb-dump sh; do
        printf '#!/bin/sh\ncase "$*" in *002.sql* | *\\ -v) ;; *) echo "$*" >>~/arguments ;; esac\nexec /usr/bin/%s "$@"\n' $name >bin/$name; done; chmod +x bin/*"#).await;
    let place = unattended(&account, json!({"extraPath": ["~/bin"]})).await;
    for engine in ENGINES {
        let database = Database::new(engine).await;
        let (name, password) = (&database.name, &database.password);
        let url = format!(
            "postgres://{name}:{}@localhost/{name}?sslmode=disable",
            password.replace('@', "%40").replace('/', "%2F")
        );
        place.prepare(&format!(
            "echo \"{MIGRATION}\" >002.sql; echo '{password}' >pw; printf '[client]\\npassword=wrong\\n' >../.my.cnf
             printf '%s\\n' '# Settings' \"DATABASE_URL='{url}'\" 'DB_PASS=\"{password}\" # ours' 'PGUSER={name}' 'PGPASSWORD=$DB_PASS' 'echo x >>sourced' >.env"
        )).await;
        let commands = match engine {
            Engine::Postgres => vec![
                r#". ./.env; psql "$DATABASE_URL" -f 002.sql"#.to_owned(),
                format!("set -a; source .env; set +a; psql -h localhost -d {name} -f 002.sql"),
                format!("PGPASSWORD=$(cat pw) psql -h 127.0.0.1 -U {name} {name} -f 002.sql"),
                format!(
                    r#". ./.env && psql "host=localhost user={name} password = $DB_PASS dbname={name}" -f 002.sql"#
                ),
            ],
            Engine::Mariadb => vec![
                format!(r#". ./.env; mariadb -u {name} -p"$DB_PASS" {name} -v <002.sql"#),
                format!(r#"mariadb --user={name} --password="$(cat pw)" -D {name} -v <002.sql"#),
            ],
        };
        let before = database.everything().await;
        for command in commands {
            let change = run(&place, &command, json!({}))
                .await
                .says(&format!("the database {name} is saved"));
            assert_ne!(database.everything().await, before);
            let undone = undo(&place, &change).await.ok();
            assert_eq!(database.everything().await, before, "{command}");
            let sourced = place.as_root("touch sourced; wc -l <sourced; rm sourced").await;
            assert_eq!(sourced, if command.contains(".env") { "1" } else { "0" });
            let arguments = account.run("cat arguments").await;
            let seen = [change.text, undone.text, arguments, json!(place.rig.audit()).to_string()]
                .concat();
            assert_has(&seen, "--single-transaction");
            assert!(!seen.contains(password.rsplit('/').next().unwrap()), "{command}: {seen}");
        }
        database.remove().await;
    }
}

#[tokio::test]
async fn a_dropped_database_comes_back_and_a_new_one_goes() {
    let place = unattended(&Account::with_free_sudo().await, json!({})).await;
    for engine in ENGINES {
        let database = Database::new(engine).await;
        let (name, way_in, before) =
            (&database.name, database.way_in(), database.everything().await);
        let client = if engine == Engine::Postgres { "psql -XAt -c" } else { "mariadb -e" };
        let dropper = if engine == Engine::Postgres { "dropdb" } else { "mysqladmin -f drop" };
        let mut commands =
            vec![format!("{client} 'DROP DATABASE IF EXISTS {name}'"), format!("{dropper} {name}")];
        if engine == Engine::Postgres {
            commands.push(format!(
                "dropdb {name} && {way_in} createdb -E LATIN1 -l C -T template0 {name}"
            ));
            commands.push(format!(
                "{client} 'ALTER DATABASE {} RENAME TO {name}_2'",
                name.to_uppercase()
            ));
        }
        for command in commands {
            let change = run(&place, &confirmed(&format!("{way_in} {command}")), json!({})).await;
            undo(&place, &change).await.ok();
            assert_eq!(database.everything().await, before, "{command}");
        }
        let change =
            run(&place, &format!("{way_in} {client} 'CREATE DATABASE {name}_2'"), json!({})).await;
        undo(&place, &change).await.ok().says(&format!("{name}_2"));
        lab::root(&format!("cd /; {way_in} {client} 'CREATE DATABASE {name}_2'; {way_in} {client} 'DROP DATABASE {name}_2'")).await;
        database.remove().await;
    }
}

#[tokio::test]
async fn a_listed_database_is_saved_as_its_user_and_no_rollback_restores_it() {
    let database = Database::new(Engine::Postgres).await;
    let (name, password, before) =
        (&database.name, &database.password, database.everything().await);
    let listed = json!([{"Engine": "PostgreSQL", "name": name, "user": "postgres"}]);
    let place = unattended(
        &Account::with_sudo().await,
        json!({"approval": "destructive", "databases": listed}),
    )
    .await;
    let window = place.rig.window().await;
    place.prepare(&format!(
        "echo old >release; cat >migrate.pl <<'END'\n$ENV{{PGPASSWORD}} = '{password}'; exec qw(psql -h localhost -U {name} {name} -c), q({MIGRATION});\nEND"
    )).await;
    run(&place, "touch unrelated", json!({})).await;
    let step = |command| json!({"tool": "ssh_exec", "arguments": {"command": command, "cwd": place.directory}});
    let plan = json!({"steps": [step("touch new"), step("perl migrate.pl"), step("false")], "rollback": true});
    let call = place.client.begin("ssh_plan", plan).await;
    shows_words(&window, &format!("saves the database {name} as postgres")).await;
    let failed =
        window.approve(call).await.fails("a rollback never restores a database").says("ssh_undo {");
    assert_eq!(place.as_root("ls").await, "migrate.pl\nrelease\nunrelated");
    assert_ne!(database.everything().await, before);
    window.approve(place.client.begin("ssh_undo", undoing(&failed)).await).await.ok();
    assert_eq!(database.everything().await, before);
    database.remove().await;
}

#[tokio::test]
async fn a_dump_that_fails_or_outgrows_its_room_stops_the_command_and_leaves_nothing() {
    let database = Database::new(Engine::Mariadb).await;
    let (name, password, before) =
        (&database.name, &database.password, database.everything().await);
    let account = Account::new().await;
    account.run(r#"mkdir bin; printf '#!/bin/sh\ncase "$*" in *--help* | *--no-data* | *--print-defaults) exec /usr/bin/mariadb-dump "$@" ;; esac\n. ~/fault\n' >bin/mariadb-dump; chmod +x bin/*"#).await;
    let command = json!({"command": format!("MYSQL_PWD={password} mariadb -u{name} {name} -e 'DELETE FROM orders WHERE id = 1'")});
    for (approval, fault, reason) in [
        ("never", "seq 100000; echo 'Error 2013: Lost connection' >&2; exit 3", "Lost connection"),
        ("risky", "seq 100000; exit 3", "copying it failed"),
        ("risky", "yes", "too large"),
    ] {
        account.run(&format!("cat >fault <<'END'\n{fault}\nEND")).await;
        let settings =
            json!({"approval": approval, "extraPath": ["~/bin"], "undo": {"maxBytes": 5_000_000}});
        let place = unattended(&account, settings).await;
        let window = place.rig.window().await;
        let call = place.client.begin("ssh_exec", command.clone()).await;
        let reply =
            if approval == "never" { call.reply().await } else { window.approve(call).await };
        reply.says("could not be saved, so it did not run").says(reason);
        assert_eq!(account.run("find .ssh-mcp/changes -mindepth 1").await, "");
        assert_eq!(database.everything().await, before);
    }
    database.sql("CREATE TABLE large AS SELECT repeat('x', 200) AS text FROM seq_1_to_20000; ANALYZE TABLE large").await;
    let place =
        unattended(&account, json!({"approval": "risky", "undo": {"maxBytes": 1_000_000}})).await;
    let window = place.rig.window().await;
    let call = place.client.begin("ssh_exec", command).await;
    shows_words(&window, &format!("Not saved: the database {name} (too large")).await;
    window.approve(call).await.says("Nothing was saved").stdout();
    database.remove().await;
}

#[tokio::test]
async fn no_row_of_a_busy_writer_is_lost() {
    let place = unattended(&Account::with_free_sudo().await, json!({})).await;
    for engine in ENGINES {
        let database = Database::new(engine).await;
        let client = format!("{} {}", database.way_in(), database.client());
        let change = run(&place, &format!("echo \"{MIGRATION}\" | {client}"), json!({})).await;
        place.as_root(&format!(
            "touch go; (n=0; while [ -e go ]; do n=$((n + 1)); echo \"INSERT INTO orders (note) VALUES ('row-$n-');\" | (cd /; {client}) && echo $n >>committed; done; touch over) >/dev/null 2>&1 &"
        )).await;
        until("it writes", async || lab::exists(&place.at("committed")).await).await;
        let undone = undo(&place, &change).await;
        place.as_root("rm go").await;
        until("it has stopped", async || lab::exists(&place.at("over")).await).await;
        let id = undoing(&undone)["id"].take();
        let kept = lab::root(&format!(
            "grep -aoh 'row-[0-9]*-' /root/.ssh-mcp/changes/{}.*/*.copy",
            id.as_str().unwrap()
        ))
        .await;
        let all = kept + &database.sql("SELECT note FROM orders").await;
        for number in place.as_root("cat committed; rm committed over").await.lines() {
            assert_has(&all, &format!("row-{number}-"));
        }
        // MariaDB cannot hold writers off for that long, and may refuse.
        if undone.is_error {
            assert_eq!(engine, Engine::Mariadb, "{}", undone.text);
            undone.says("stop its writers");
            undo(&place, &change).await.ok();
        }
        database.sql("SELECT phone FROM customers").await;
        database.remove().await;
    }
}

#[tokio::test]
async fn settings_that_would_give_a_wrong_copy_are_no_copy() {
    let (account, database) = (Account::new().await, Database::new(Engine::Mariadb).await);
    let place = unattended(&account, json!({})).await;
    let (name, password) = (&database.name, &database.password);
    let login = format!("[mysql]\\nuser={name}\\npassword={password}\\n");
    let loading = format!("DB={name}\\n");
    for (options, settings, expected) in [
        ("", "", "is saved"),
        (&format!("[mysqldump]\\nignore-table={name}.orders"), "", "leave things out"),
        ("", "if false; then\\nDB=other\\nfi", "works out its settings"),
        ("", "true && DB=$DB", "works out its settings"),
    ] {
        place
            .prepare(&format!(
                "printf '{login}{options}\\n' >../.my.cnf; printf '{loading}{settings}\\n' >.env"
            ))
            .await;
        let command = "set -a; . ./.env; mariadb \"$DB\" -e 'DELETE FROM prices WHERE cents = 9'";
        run(&place, command, json!({})).await.says(expected);
    }
    database.remove().await;
}

#[tokio::test]
async fn a_dry_run_starts_no_program_that_the_caller_chose() {
    let place = Place::of(&Account::new().await, json!({})).await;
    let here = &place.directory;
    place.prepare(&format!("mkdir cli-plugins; printf '#!/bin/sh\\ntouch {here}/ran\\n' | tee psql >cli-plugins/docker-compose; chmod -R +x .")).await;
    for command in [
        format!("DOCKER_CONFIG={here} docker compose down -v"),
        format!("PATH={here}:$PATH; PGAPPNAME=$PATH psql shop -c 'delete from a'"),
    ] {
        place
            .client
            .call("ssh_exec", json!({"command": command, "dry_run": true}))
            .await
            .says("Saved");
        assert!(!lab::exists(&place.at("ran")).await, "{command}");
    }
}
