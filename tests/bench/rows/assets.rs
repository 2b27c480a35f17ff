//! Dumping a large database before a command, and noting a command's effects.

use ssh_mcp_tests::{Account, json, lab, unique};

use crate::mcp;
use crate::race::{PACED, VERY_SLOW, race};
use crate::stage::Stage;
use crate::table::{Row, megabytes, rival};

/// A database of 1 GB: how it is made, changed, dumped by hand and dropped. NAME stands for its name.
struct Engine {
    title: &'static str,
    fill: &'static str,
    change: &'static str,
    dumper: &'static str,
    dump: &'static str,
    drop: &'static str,
}

const ENGINES: [Engine; 2] = [
    Engine {
        title: "PostgreSQL",
        fill: "systemctl start postgresql@15-main; cd /; sudo -u postgres psql -q <<'END'
            CREATE ROLE NAME LOGIN; CREATE DATABASE NAME OWNER NAME;
            \\c NAME
            SET ROLE NAME; CREATE TABLE small (id int);
            CREATE UNLOGGED TABLE large AS SELECT id, repeat(md5(id::text), 15) AS text FROM generate_series(1, 2000000) AS id;
            VACUUM large;\nEND",
        change: "psql NAME -c 'DELETE FROM small'",
        dumper: "`pg_dump`",
        dump: "pg_dump NAME",
        drop: "cd /; sudo -u postgres dropdb NAME",
    },
    Engine {
        title: "MariaDB",
        fill: "systemctl start mariadb; mariadb <<'END'
            CREATE DATABASE NAME; CREATE USER NAME@localhost IDENTIFIED VIA unix_socket; GRANT ALL ON NAME.* TO NAME@localhost;
            USE NAME; CREATE TABLE small (id int);
            CREATE TABLE large AS SELECT seq, repeat(md5(seq), 15) AS text FROM seq_1_to_2000000; ANALYZE TABLE large;\nEND",
        change: "mariadb NAME -e 'DELETE FROM small'",
        dumper: "`mariadb-dump`",
        dump: "mariadb-dump --single-transaction NAME",
        drop: "mariadb -e 'DROP DATABASE NAME'",
    },
];

pub async fn measure() -> Vec<Row> {
    let mut rows = vec![effects().await];
    for engine in &ENGINES {
        rows.extend(large_database(engine).await);
    }
    rows
}

/// Both commands search the processes, find none and save nothing.
async fn effects() -> Row {
    let stage = Stage::unattended(Account::with_free_sudo().await).await;
    let client = stage.warm_client().await;
    let once = async |command: &str, is_watched: bool| {
        let arguments = json!({"command": command, "sudo": true, "undo": false});
        let (time, reply) = mcp::on_host(&client, "ssh_exec", arguments).await;
        assert_eq!(reply.fields["effects"].is_array(), is_watched, "{}", reply.text);
        time
    };
    let name = unique();
    let watched = async || once(&format!("! pkill -x {name}"), true).await;
    let unwatched = async || once(&format!("! pgrep -x {name}"), false).await;
    let times = race(PACED, &watched, &[("a read", &unwatched)]).await;
    let read = times.rivals[0].1.expect("a time");
    let added_ms = times.ours.saturating_sub(read).as_secs_f64() * 1e3;
    let others = rival("a read", Some(format!("{:.0} ms in all", read.as_secs_f64() * 1e3)));
    Row::of_amount("What noting effects adds at 40 ms", added_ms, "ms", 150.0, others)
}

async fn large_database(engine: &Engine) -> [Row; 2] {
    let stage = Stage::on_loopback().await;
    let settings = json!({"approval": "never", "undo": {"maxBytes": 4_u64 << 30}});
    stage.rig.set_profiles(json!({"profiles": {"h": stage.account.profile(settings)}}));
    let client = stage.warm_client().await;
    let named = |text: &str| text.replace("NAME", &stage.account.name);
    lab::root(&named(engine.fill)).await;
    let timed = async |command: String, undo: bool, files: &str| {
        let arguments = json!({"command": command, "undo": undo, "timeout": 600_000});
        let (time, _) = mcp::on_host(&client, "ssh_exec", arguments).await;
        let bytes = stage
            .account
            .run(&format!("stat -c %s {files}; rm -rf dump .ssh-mcp/changes/*; sync"))
            .await;
        assert!(bytes.parse::<u64>().is_ok_and(|bytes| bytes > 950_000_000), "{bytes}");
        time
    };
    let saved = async || timed(named(engine.change), true, ".ssh-mcp/changes/*/1.copy").await;
    let by_hand = async || timed(named(engine.dump) + " >dump", false, "dump").await;
    let times = race(VERY_SLOW, &saved, &[(engine.dumper, &by_hand)]).await;
    let peak = megabytes(stage.daemon_peak_kib().await);
    lab::root(&named(engine.drop)).await;
    [
        Row::against_rival(
            &format!("Saving 1 GB in {}, and a `DELETE`", engine.title),
            &times,
            1.2,
        ),
        Row::of_amount("The daemon's peak memory meanwhile", peak, "MB", 30.0, String::new()),
    ]
}
