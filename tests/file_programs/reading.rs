//! Reading, listing and downloading.

use ssh_mcp_host::reading;
use ssh_mcp_tests::AWKWARD;

use crate::harness::{Call, HERE, Tools, Values};
use crate::records::sum;

const SCENE: &str = r#"mkdir -p d/skip closed; seq 3 >f; printf odd >"./$odd"; printf x | tee secret d/a.log >d/skip/b.log
    ln -s f link; mkfifo pipe; chmod 0 secret closed"#;

fn inputs() -> Values {
    Values::default().set("guarded", true)
}

#[test]
fn a_file_is_read_or_the_reason_is_given() {
    for (name, range, mark, data) in [
        ("f", "", "content", "1\n2\n3\n"),
        ("f", "2,2p;2q", "content", "2\n"),
        (AWKWARD, "", "content", "odd"),
        ("link", "", "path", "@here/link\0@here/f"),
        ("large", "", "large 11", ""),
        ("none", "", "unreadable missing", ""),
        ("secret", "", "unreadable closed", ""),
        ("closed/f", "", "unreadable closed", ""),
        ("d", "", "unreadable directory", ""),
        ("pipe", "", "unreadable special", ""),
    ] {
        let call = Call::new(reading::READ, inputs().set("most", 10).set("range", range));
        let call = Call { list: vec![format!("{HERE}/{name}")], ..call };
        for trial in call.tried(&format!("{SCENE}; echo 0123456789 >large"), "") {
            assert_eq!(trial.all(mark), [data], "{trial:?}");
            assert_eq!(trial.all("whole").len(), trial.all("content").len(), "{trial:?}");
        }
    }
}

#[test]
fn a_listing_has_each_name_once() {
    for (recursive, pattern, excluded, expected) in [
        (false, "", "", &[AWKWARD, "closed", "d", "f", "link", "pipe", "secret"][..]),
        (false, "[cps]*", "pipe", &["closed", "secret"]),
        (true, "*.log", "", &["d/a.log", "d/skip/b.log"]),
        (true, "*.log", "skip", &["d/a.log"]),
        (true, "*.log", "./d/a.*", &["d/skip/b.log"]),
    ] {
        let inputs = inputs().set("directory", HERE).set("recursive", recursive);
        let call =
            Call::new(reading::LIST, inputs.set("pattern", pattern).set("excluded", excluded));
        for trial in call.tried(SCENE, "") {
            let name = |entry: &str| {
                entry.strip_prefix("nobody/nogroup/./").unwrap().trim_end().to_owned()
            };
            let mut names: Vec<String> = trial.all("entry").into_iter().map(name).collect();
            names.sort();
            assert_eq!(names, expected, "{trial:?}");
            assert_eq!(trial.stderr.contains("closed"), recursive, "{trial:?}");
            if pattern.is_empty() {
                assert_eq!(trial.all("link"), ["./link\0f\n"], "{trial:?}");
                trial.says("entry -rw-r--r-- 644 6");
            }
        }
    }
}

fn download(name: &str, excluded: &str) -> Call {
    let inputs = inputs().set("path", format!("{HERE}/{name}")).set("excluded", excluded);
    Call::new(reading::DOWNLOAD, inputs.set("send", true).set("verify", true))
}

#[test]
fn a_file_is_downloaded_with_its_sum() {
    for (name, content) in [("link", "1\n2\n3\n"), (AWKWARD, "odd"), ("empty", "")] {
        for trial in download(name, "").tried(&format!("{SCENE}; touch empty"), "") {
            assert_eq!(trial.all(&format!("file {} 644", content.len())), [content], "{trial:?}");
            assert!(trial.says("whole").all("sums")[0].starts_with(&sum(content)), "{trial:?}");
        }
    }
}

#[test]
fn a_tree_is_downloaded_whole_or_not_called_whole() {
    for trial in download("d", "skip").tried(SCENE, "") {
        let archive = trial.says("whole").all("tree")[0];
        assert!(archive.contains("./a.log"), "{trial:?}");
        // BusyBox's tar has no --exclude here, so the daemon leaves that out.
        assert_eq!(archive.contains("b.log"), trial.tools == Tools::BusyBox, "{trial:?}");
        assert_eq!(trial.all("sums"), [format!("{}  ./a.log\n", sum("x"))], "{trial:?}");
    }
    for trial in download("d", "").tried(&format!("{SCENE}; chmod 0 d/a.log"), "") {
        assert!(trial.all("whole").is_empty() && trial.stderr.contains("denied"), "{trial:?}");
    }
}
