//! Root's writes into a directory that another user owns, and in which they can swap in links.

use ssh_mcp_host::changing;

use crate::harness::{Call, Values};
use crate::records::{LITTER, saving, text, upload, write};

const SCENE: &str = "mkdir -p t/d; printf old | tee t/a >t/d/b; cp -r t ~/victim; chmod 640 t/a
    chown -R 33:33 .";
const SENT: &[(&str, u32)] = &[("a", 0o644), ("d/", 0o755), ("d/b", 0o644), ("d/c", 0o644)];

fn as_root(call: Call) -> Call {
    Call { as_root: true, inputs: saving("").set("keeper", 0), ..call }
}

fn file(record: Values) -> Call {
    as_root(write(changing::WRITE_FILES, vec![record]))
}

fn append() -> Call {
    file(text("t/a", "new").set("precondition", "same-ending").set("wanted_stamp", "text"))
}

fn tree(merges: bool) -> Call {
    as_root(upload(SENT, |record| record.set("merges", merges)))
}

#[test]
fn root_keeps_the_owner_and_the_mode_and_leaves_nothing_behind() {
    for (call, before, name, expected) in [
        (file(text("t/a", "new")), "", "t/a", "640 33:33 new"),
        (file(text("t/a", "new")), "ln t/a twin", "twin", "640 33:33 new"),
        (file(text("t/x/./y//f", "new")), "", "t/x/y/f", "644 0:0 new"),
        (file(text("t/f", "new")), "chmod g+s t", "t/f", "644 0:33 new"),
        (append(), "", "t/a", "640 33:33 oldnew"),
        (tree(false), "", "t/a", "640 33:33 new"),
        (tree(true), "", "t/a", "640 33:33 new"),
    ] {
        let after = format!("{LITTER}; echo $(stat -c '%a %u:%g' {name}) $(cat {name})");
        for trial in call.tried(&format!("{SCENE}; {before}"), &after) {
            trial.says("placed").leaves(expected);
            assert!(trial.all("lapse").is_empty(), "{trial:?}");
        }
    }
}

/// Just before `program` first runs, the directory and all that is in it become links to the victim.
fn swapping_before(program: &str) -> String {
    let in_place_of_file = if program == "mv" { "d" } else { "a" };
    format!(
        r#"mkdir ~/bin; cat >~/bin/{program} <<END
#!/bin/sh
PATH=/usr/bin
swap() {{ [ ! -e "\$1" ] || {{ mv "\$1" "\$1.moved" && ln -s ~/victim/\$2 "\$1"; }}; }}
mkdir ~/swapped 2>/dev/null && (
  cd $PWD; swap t/a {in_place_of_file}
  for name in t/d t/.upload-* .upload-* t; do swap "\$name" ''; done
)
PATH=$tools exec {program} "\$@"
END
        chmod +x ~/bin/{program}"#
    )
}

#[test]
fn a_link_that_is_swapped_in_never_steers_root_elsewhere() {
    let state = "find ~/victim -printf '%p %m %U %s %C@\\n'";
    let after = format!("test -d ~/swapped && {state} | diff ~/state - && echo untouched");
    let owned = |name| file(text(name, "new").set("owner", "nobody").set("wanted_mode", 666));
    for (call, before, programs) in [
        (owned("t/x/f"), "", &["mkdir"][..]),
        (owned("t/a"), "", &["mkdir", "sha256sum", "chown", "mv"]),
        (owned("t/a"), "ln t/a twin;", &["chown", "cat"]),
        (append(), "", &["cat"]),
        (tree(false), "", &["tar", "mv"]),
        (tree(true), "", &["tar", "mv"]),
    ] {
        for program in programs {
            let before =
                format!("{SCENE}; {state} >~/state; {before} {}", swapping_before(program));
            for trial in call.tried(&before, &after) {
                let (_, found) = trial.sections.last().unwrap();
                assert_eq!(found, "untouched\n", "before {program}: {trial:?}");
            }
        }
    }
}
