//! Downloads and listings of trees that are not tidy.

use std::fs;
use std::time::Duration;

use ssh_mcp_tests::*;

/// Stand-ins for BSD's programs: a find with no -printf, a head with no -c, bsdtar as tar, and a
/// stat that takes only -f, with the directives of FreeBSD's manual.
const BSD_PROGRAMS: &str = r#"
printf '#!/bin/sh\ncase " $* " in *" -printf "*) exit 1; esac\nexec /usr/bin/find "$@"\n' >find
printf '#!/bin/sh\ncase $1 in -c*) exit 1; esac\nexec /usr/bin/head "$@"\n' >head
printf '#!/bin/sh\necho "$COPYFILE_DISABLE" >~/copyfile\nexec bsdtar "$@"\n' >tar
cat >stat <<'END'
#!/bin/sh
follow=; [ "$1" = -L ] && follow=-L && shift
[ "$1" = -f ] || exit 1
format=$(printf %s "$2" | sed 's/%Sp/%A/;s/%Mp%03Lp/%04a/;s/%Mp%Lp/%04a/;s/%Lp/%a/;s/%z/%s/;s/%m/%Y/;s/%c/%Z/;s/%Su/%U/;s/%Sg/%G/;s/%N/%n/;s/%l/%h/')
shift 2
exec /usr/bin/stat $follow -c "$format" "$@"
END"#;

/// A login whose `~/bin` comes first in its PATH.
async fn place_with_programs(script: &str) -> Place {
    let account = Account::new().await;
    account.run(&format!("mkdir bin; cd bin\n{script}\nchmod +x *")).await;
    Place::of(&account, json!({"approval": "never", "extraPath": ["~/bin"]})).await
}

async fn download(place: &Place, remote: &str, local: &str) -> Reply {
    let arguments = json!({"remote_path": place.at(remote), "local_path": local});
    place.client.call("ssh_download", arguments).await
}

#[tokio::test]
async fn a_growing_log_arrives_and_is_named() {
    for place in Place::each().await {
        place.prepare(r#"mkdir t; echo same | tee t/"$odd" >t/config; ln t/config t/config.2; seq 1000000 >t/app.log; touch go"#).await;
        let quiet = download(&place, "t", "quiet").await.says("sha256 verified");
        assert!(!quiet.text.contains("changing"), "{}", quiet.text);
        place
            .as_root(
                "(while [ -e go ]; do echo more >>t/app.log; sleep 0.002; done) >/dev/null 2>&1 &",
            )
            .await;
        let (tree, file) =
            (download(&place, "t", "t").await, download(&place, "t/app.log", "one").await);
        place.as_root("rm go").await;
        assert!(
            !tree
                .ok()
                .says("changing during the download: app.log (it grew")
                .text
                .contains("config")
        );
        file.ok().says("sha256 verified").says("app.log (it grew");
        assert_eq!(place.rig.read("work/t/config"), "same\n");
        for copy in ["work/t/app.log", "work/one"] {
            assert!(place.rig.read(copy).contains("\n1000000\n"));
        }
    }
}

#[tokio::test]
async fn a_log_that_is_rotated_in_the_middle_arrives_and_is_named() {
    // What is in the file `meanwhile` runs once the first bytes are on their way, while the rest must wait.
    let place = place_with_programs(
        r#"for program in tar head; do cat >$program <<END
#!/bin/bash
case "\$*" in '-c 1' | --version) exec /usr/bin/$program "\$@" ;; esac
# What feeds the hasher must not set it off, since the sender may not have started yet.
[ /dev/fd/1 -ef /dev/fd/3 ] || exec /usr/bin/$program "\$@"
set -o pipefail
/usr/bin/$program "\$@" | { dd bs=100k count=1 iflag=fullblock status=none; sh ~/meanwhile; cat; }
END
done"#,
    )
    .await;
    for (number, (remote, change, named)) in [
        ("t", ": >app.log", "app.log (it shrank"),
        ("t", "mv app.log app.log.1; echo new >app.log", "app.log.1 (it is new"),
        ("t", "rm app.log", "app.log (since removed"),
        ("t/app.log", ": >app.log", "app.log (it "),
        (
            "t/app.log",
            "mv app.log app.log.1; echo new >app.log",
            "app.log (it shrank or was rotated",
        ),
    ]
    .into_iter()
    .enumerate()
    {
        let meanwhile = format!(
            "echo 'cd {}; {change}' >../meanwhile; chown {} ../meanwhile",
            place.at("t"),
            place.user
        );
        place
            .prepare(&format!(
                "rm -rf t; mkdir t; echo same >t/config; seq 1000000 >t/app.log; {meanwhile}"
            ))
            .await;
        download(&place, remote, &format!("{number}/{remote}")).await.ok().says(named);
        assert!(place.rig.read(&format!("work/{number}/t/app.log")).starts_with("1\n2\n"));
    }
}

#[tokio::test]
async fn a_changing_file_does_not_excuse_a_damaged_or_missing_one() {
    for (tar, fault) in [
        (r#"/usr/bin/tar "$@" | sed s/intact/broken/"#, "sha256 of config differs"),
        (r#"/usr/bin/tar --exclude=config "$@""#, "config is on the host and did not arrive"),
    ] {
        let script = format!(
            "cat >tar <<'END'\n#!/bin/sh\n[ $1 = --version ] && exit\n{tar}\necho more >>app.log\nEND"
        );
        let place = place_with_programs(&script).await;
        place.prepare("mkdir t; echo intact >t/config; echo line >t/app.log").await;
        download(&place, "t", "t").await.fails(fault);
        assert!(!place.rig.path("work/t").exists());
    }
}

#[tokio::test]
async fn the_next_download_clears_what_a_killed_one_left() {
    let (account, relay) = (Account::new().await, Relay::to(22, Duration::from_millis(100)).await);
    let place = Place::of(&account, json!({"port": relay.port, "approval": "never"})).await;
    place.prepare("truncate -s 4G big; echo x >small").await;
    let holders = || {
        let names =
            fs::read_dir(place.rig.path("work")).unwrap().map(|entry| entry.unwrap().file_name());
        names.filter(|name| name.to_string_lossy().starts_with(".download-")).count()
    };
    let _killed = place
        .client
        .begin("ssh_download", json!({"remote_path": place.at("big"), "local_path": "big"}))
        .await;
    until("it is under way", async || {
        place.client.progress().iter().any(|progress| progress.total > Some(1e9))
    })
    .await;
    place.rig.kill_daemon().await;
    assert_eq!(holders(), 1);
    let arguments = json!({"remote_path": place.at("small"), "local_path": "small"});
    place.rig.client().await.call("ssh_download", arguments).await.ok();
    assert_eq!(holders(), 0);
}

#[tokio::test]
async fn listings_downloads_and_globs_work_with_bsds_programs() {
    let place = place_with_programs(BSD_PROGRAMS).await;
    place.prepare(r#"mkdir t; seq 100000 >t/"$odd"; truncate -s 1M t/sparse; echo end >>t/sparse; ln -s sparse t/link
        setfattr -n user.note -v x t/sparse"#).await;
    place.as_root("chmod 4055 t/sparse; chmod 640 t/-*").await;
    let listed = place.client.call("ssh_file_list", json!({"path": place.at("t")})).await.ok();
    assert_eq!(
        [
            listed.each("entries", "name"),
            listed.each("entries", "mode"),
            listed.each("entries", "target")
        ],
        [
            json!([AWKWARD, "link", "sparse"]),
            json!(["640", "777", "4055"]),
            json!([null, "sparse", null])
        ]
    );
    place.as_root("chmod 644 t/sparse").await;

    download(&place, "t", "t").await.ok().says("sha256 verified");
    assert_eq!(place.as_root("cat ../copyfile").await, "1");
    assert!(place.rig.read("work/t/sparse").ends_with("\0end\n"));
    download(&place, &format!("t/{AWKWARD}"), "one")
        .await
        .ok()
        .says("588895 bytes, sha256 verified");

    let search = json!({"path": place.at("t/*"), "query": "^end", "since": "1h"});
    assert_eq!(place.client.call("ssh_log_search", search).await.fields["matches"], 2);
}

#[tokio::test]
async fn a_guarded_local_name_asks_in_any_case() {
    let place = Place::of(&Account::new().await, json!({"approval": "never"})).await;
    place.prepare("echo x >f; mkdir t; echo x >t/.EnvRC").await;
    for local in [
        ".MCP.json",
        ".Claude/settings.json",
        ".mcp.jſon",
        ".ENV",
        "ID_RSA",
        "~/.BashRC",
        "../SSH-MCP/policies.json",
    ] {
        download(&place, "f", local).await.fails("Approval pending");
    }
    download(&place, "t", "t").await.fails("Approval pending");
    download(&place, "f", "README").await.ok();
}
