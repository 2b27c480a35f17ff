//! Writes with the tools of BSD and macOS, as far as wrappers can stand in for them.

use ssh_mcp_tests::*;

use super::{assert_method, edit, upload, write};

/// `stat` takes only `-f`, `head` has no `-c` (but for `/proc`, which BSD lacks), `cp` no long options, and `tar` is bsdtar.
/// `dd` always gives the warning that GNU's gives when the network is slower than it.
const BSD_TOOLS: &str = r#"
mkdir bin; cd bin; ln -s /usr/bin/bsdtar tar
cat >head <<'END'
#!/bin/sh
case $* in */proc/*) ;; -c*) echo 'head: unknown option -- c' >&2; exit 1 ;; esac
exec /usr/bin/head "$@"
END
cat >cp <<'END'
#!/bin/sh
case $1 in --?*) echo 'cp: illegal option -- -' >&2; exit 1 ;; esac
exec /bin/cp "$@"
END
cat >stat <<'END'
#!/bin/sh
follow=; [ "$1" != -L ] || { follow=-L; shift; }
[ "$1" = -f ] || { echo 'stat: illegal option' >&2; exit 1; }
format=$(echo "$2" | sed 's/%Mp%03Lp/%04a/; s/%z/%s/; s/%l/%h/; s/%N/%n/'); shift 2
exec /usr/bin/stat $follow -c "$format" "$@"
END
cat >dd <<'END'
#!/bin/sh
echo 'dd: warning: partial read (4096 bytes); suggest iflag=fullblock' >&2
exec /bin/dd "$@"
END
chmod +x head cp stat dd"#;

#[tokio::test]
async fn bsd_tools_keep_setuid_bits_and_take_uploads() {
    let account = Account::new().await;
    account.run(BSD_TOOLS).await;
    let place = Place::of(&account, json!({"approval": "never", "extraPath": ["~/bin"]})).await;
    let client = &place.client;
    place.prepare("printf old | tee program attr").await;
    place.as_root("chmod 6755 program; setfattr -n user.a -v 1 attr").await;
    let edited = client.call("ssh_file_edit", edit(&place.at("program"), "old", "new")).await;
    assert_method(edited, "atomic");
    assert_method(client.call("ssh_file_write", write(&place.at("attr"), "x")).await, "in_place");
    assert_eq!(
        place.as_root("stat -c %a program; getfattr --only-values -n user.a attr").await,
        "6755\n1"
    );

    place.rig.write("work/t/large", "0123456".repeat(150_001));
    place.rig.write("work/t/empty", "");
    for (local, remote) in [("t/large", "large"), ("t/empty", "empty"), ("t", "t"), ("t", "t")] {
        client
            .call("ssh_upload", upload(local, &place.at(remote)))
            .await
            .ok()
            .says("sha256 verified");
    }
    assert_eq!(place.as_root("cmp large t/large; stat -c %s large empty").await, "1050007\n0");
}

#[tokio::test]
async fn dash_writes_and_undoes() {
    let account = Account::new().await;
    let no_bash = r"mkdir bin; printf '#!/bin/sh\nexec dash' >bin/bash; chmod +x bin/bash
                    echo 'PATH=~/bin:$PATH' >.bashrc";
    account.run(no_bash).await;
    let place = Place::of(&account, json!({"approval": "never"})).await;
    assert_eq!(place.client.exec("echo \"$0\"").await.stdout(), "dash\n");
    place.prepare("mkdir closed; printf old | tee f >closed/f; chmod 555 closed").await;
    for (name, method) in [("f", "atomic"), ("closed/f", "in_place")] {
        let checked = |validate: &str| {
            merged(edit(&place.at(name), "old", "new"), json!({"validate": validate}))
        };
        place.client.call("ssh_file_edit", checked("false")).await.fails("the old content is back");
        assert_method(place.client.call("ssh_file_edit", checked("true")).await, method);
    }
    assert_eq!(place.as_root("cat f closed/f").await, "newnew");
}
