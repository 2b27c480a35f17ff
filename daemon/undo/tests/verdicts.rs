//! What is put back, from three listings.
//!
//! A listing is words of the form `PATH=CONTENT:INODE`, then optionally `:MODE`. The content `/` stands for
//! a directory, and `->` starts that of a link.

// A test's helpers fail by panicking, like the test itself.
#![allow(clippy::unwrap_used)]

use ssh_mcp_undo::{
    Action, Checkpoint, Entry, FileId, LoadError, Loader, OpenFiles, Permission, Verdict, path,
};

fn entries(listing: &str) -> Vec<(String, String)> {
    let entry = |word: &str| {
        let (path, rest) = word.split_once('=').expect("a sound table");
        let mut parts = rest.split(':');
        let (content, inode) =
            (parts.next().expect("a sound table"), parts.next().expect("a sound table"));
        let mode = u16::from_str_radix(parts.next().unwrap_or("755"), 8).expect("a sound table");
        let kind = match content {
            "/" => 0x4000,
            _ if content.starts_with("->") => 0xa000,
            _ => 0x8000,
        };
        // Whatever changes a file changes its ctime.
        let ctime: u32 =
            rest.bytes().fold(0u32, |sum, byte| sum.wrapping_mul(31) + u32::from(byte)) % 1_000_000;
        let sum = if content == "/" { "-".to_owned() } else { format!("={content}") };
        (
            format!("/w/{path}"),
            format!("{:x} 7 7 {} 1 {inode} 1 0 {ctime}.0 {sum} -", kind | mode, content.len()),
        )
    };
    listing.split_whitespace().map(entry).collect()
}

fn records(its_use: &str, before: &str, after: &str, more: &str) -> String {
    let mut text = format!("place sealed {its_use} /store/0//\n");
    for (side, listing) in [("before", before), ("after", after)] {
        for (path, words) in entries(listing) {
            let mut words: Vec<&str> = words.split(' ').collect();
            if side == "before" {
                words[9] = if matches!(its_use, "moved" | "attributes") { "!" } else { "-" };
            }
            text += &format!("{side} {} {path}//\n", words.join(" "));
        }
    }
    text + more + "complete//\nend//\n"
}

fn load(text: &str) -> Result<Checkpoint, LoadError> {
    let mut loader = Loader::default();
    // A record may arrive in any pieces.
    text.as_bytes().chunks(7).for_each(|piece| loader.push(piece));
    loader.finish()
}

struct Case {
    checkpoint: Checkpoint,
    permission: Permission,
}

impl Case {
    fn new(its_use: &str, [before, after, now]: [&str; 3], more: &str, open: &[u64]) -> Self {
        let mut checkpoint = load(&records(its_use, before, after, more)).expect("a sound table");
        let copies =
            entries(before).into_iter().map(|(path, words)| (format!("/store/0{path}"), words));
        let host: Vec<(String, String)> = entries(now).into_iter().chain(copies).collect();
        for subject in checkpoint.to_list() {
            let wanted = checkpoint.path_of(subject);
            let found = host.iter().find(|(path, _)| path.as_bytes() == wanted);
            checkpoint.learn(
                subject,
                found.map(|(_, words)| Entry::parse(words).expect("a sound table")),
            );
        }
        let ids = || open.iter().map(|inode| FileId::new(1, *inode)).collect();
        checkpoint.learn_open_files(OpenFiles {
            are_known: true,
            all: ids(),
            written: ids(),
            ..OpenFiles::default()
        });
        Self { checkpoint, permission: Permission { uid: 7, ..Permission::default() } }
    }

    fn verdicts(&self) -> String {
        let verdicts = self.checkpoint.judge(&self.permission);
        let one = |(difference, verdict): (&ssh_mcp_undo::Difference, Verdict)| {
            let word = match verdict {
                Verdict::Due(action) => format!("{action:?}"),
                Verdict::Left(reason) => format!("{reason:?}"),
                other => format!("{other:?}"),
            };
            format!("{}:{word}", &path::text(&difference.path)[3..])
        };
        self.checkpoint.differences.iter().zip(verdicts).map(one).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn each_difference_gets_its_verdict() {
    for (its_use, listings, expected) in [
        ("written", ["a=old:1", "a=new:1", "a=new:1"], "a:Overwrite"),
        ("written", ["a=old:1", "a=new:2", "a=new:2"], "a:Replace"),
        ("written", ["a=old:1", "a=new:2", "a=new:3"], "a:Replace"),
        ("written", ["a=old:1", "a=new:2", "a=old:3"], "a:Back"),
        ("written", ["a=old:1", "a=new:1", "a=own:1"], "a:ChangedSince"),
        ("written", ["a=old:1", "a=new:1", "a=new:1:600"], "a:ChangedSince"),
        ("written", ["a=old:1", "a=new:1", ""], "a:ChangedSince"),
        ("written", ["a=old:1:600", "a=old:1", "a=old:1"], "a:Attributes"),
        ("written", ["", "a=new:1", "a=new:1"], "a:Remove"),
        ("written", ["", "a=new:1", "a=own:1"], "a:ChangedSince"),
        ("written", ["", "a=new:1", ""], "a:Back"),
        ("written", ["l=->1:1", "l=->2:2", "l=->2:2"], "l:Replace"),
        ("removed", ["a=old:1", "", ""], "a:Bring"),
        ("removed", ["a=old:1", "", "a=own:2"], "a:ChangedSince"),
        ("removed", ["d=/:1 d/a=x:2 d/e=/:3", "", ""], "d:Bring d/a:ComeAlong d/e:ComeAlong"),
        ("removed", ["d=/:1 d/a=x:2 d/b=y:3", "", "d=/:4 d/a=x:5"], "d:Back d/a:Back d/b:Bring"),
        ("removed", ["d=/:1 d/a=x:2", "", "d=/:4:700"], "d:Attributes d/a:Bring"),
        ("removed", ["d/a=x:2", "d/b=y:3", "d=/:1 d/b=y:3"], "d/a:Bring d/b:Doubtful"),
        ("removed", ["d/a=x:2", "", "d=->e:1"], "d/a:Redirected"),
        ("whole", ["d=/:1 d/a=x:2", "d=->e:3", "d=->e:3"], "d:Remove d/a:Waits"),
        ("whole", ["d=x:1", "d=/:2 d/a=y:3", "d=/:2 d/a=y:3"], "d:RemoveDirectory d/a:Remove"),
        ("moved", ["a=x:1", "b=x:1", "b=grown:1"], "a:Move b:Follows"),
        ("moved", ["a=x:1", "b=x:1", "a=x:1"], "a:Back b:Back"),
        ("moved", ["a=x:1", "b=x:1", "a=other:1"], "a:Lost b:Follows"),
        ("moved", ["a=x:1", "b=x:1", "a=fresh:2 b=x:1"], "a:ChangedSince b:Follows"),
        ("moved", ["a=x:1", "b=x:1", "b=other:2"], "a:ChangedSince b:Follows"),
        ("moved", ["a=x:1", "b=x:1", ""], "a:Lost b:Follows"),
        ("moved", ["a=x:1", "b=x:9", "b=x:9"], "a:Move b:Follows"),
        ("moved", ["a=x:1", "", ""], "a:NoCopy"),
        (
            "moved",
            ["live=/:1 new=/:2", "live=/:2 old=/:1", "live=/:2 old=/:1"],
            "live:Waits new:Move old:Follows",
        ),
        ("attributes", ["a=x:1:600", "a=x:1", "a=grown:1"], "a:Attributes"),
        ("attributes", ["a=x:1:600", "a=x:1", "a=x:1:640"], "a:ChangedSince"),
        ("wide", ["a=x:1 b=y:2", "b=z:2 c=n:3", "b=z:2 c=n:3"], "a:Doubtful b:Doubtful c:Doubtful"),
    ] {
        assert_eq!(
            Case::new(its_use, listings, "", &[]).verdicts(),
            expected,
            "{its_use} {listings:?}"
        );
    }
}

#[test]
fn a_rollback_only_fills_the_gaps_of_a_wide_place() {
    let after = "b=z:2 c=n:3 e=moved:4";
    let mut case = Case::new("wide", ["a=x:1 b=y:2 d=moved:4", after, after], "", &[]);
    case.permission.brings_missing = true;
    assert_eq!(case.verdicts(), "a:Bring b:Doubtful c:Doubtful d:Move e:Follows");
    case.permission.agreed.doubtful.insert(b"/w/c");
    assert_eq!(case.verdicts(), "a:Bring b:Doubtful c:Remove d:Move e:Follows");
}

#[test]
fn a_yes_covers_only_the_files_that_it_was_for() {
    let mut case =
        Case::new("written", ["a=1:1 b=1:2", "a=2:1 b=2:2 c=2:3", "a=3:1 b=3:2 c=2:3"], "", &[3]);
    assert_eq!(case.verdicts(), "a:ChangedSince b:ChangedSince c:Open");
    case.permission.agreed.changed.insert(b"/w/a");
    case.permission.agreed.changed.insert(b"/w/c");
    assert_eq!(case.verdicts(), "a:Overwrite b:ChangedSince c:Unlink");
}

#[test]
fn chosen_paths_bring_their_missing_directories() {
    let mut case = Case::new("removed", ["d=/:1 d/a=x:2 d/b=y:3", "", ""], "", &[]);
    case.permission.chosen = vec![b"/w/d/a".to_vec()];
    assert_eq!(case.verdicts(), "d:Make d/a:Bring d/b:Unchosen");
}

#[test]
fn nothing_is_removed_that_a_link_leads_to_or_before_the_rest_is_back() {
    let after = "new=/:2 new/a=x:3 z=2:4";
    let mut case = Case::new("written", ["z=1:4", after, after], "", &[]);
    let operations = case.checkpoint.operations(&case.checkpoint.judge(&case.permission));
    assert_eq!(Vec::from_iter(operations.iter().map(|one| one.action)), [Action::Overwrite]);
    case.permission.link_targets = vec![(FileId::new(1, 2), b"/w/current".to_vec())];
    assert_eq!(case.verdicts(), "new:Linked new/a:Linked z:Overwrite");
}

#[test]
fn a_database_goes_back_whole_and_only_while_it_is_closed() {
    let after = "db=new:1 db-wal=rows:2";
    for (now, open, expected) in [
        (after, &[][..], "db:Waits db-journal:Back db-shm:Back db-wal:Remove"),
        (after, &[2], "db:LiveDatabase db-journal:Follows db-shm:Follows db-wal:LiveDatabase"),
        (
            "db=new:1 db-wal=more:2",
            &[],
            "db:ChangedSince db-journal:Follows db-shm:Follows db-wal:ChangedSince",
        ),
        ("db=new:1", &[], "db:Overwrite db-journal:Back db-shm:Back db-wal:Back"),
    ] {
        assert_eq!(
            Case::new("database", ["db=old:1", after, now], "unit /w/db//\n", open).verdicts(),
            expected
        );
    }
    let running = "pg=/:1 pg/postmaster.pid=1:9";
    let case = Case::new("removed", ["pg/16384=x:2 pg/pg_hba.conf=y:3", "", running], "", &[]);
    assert_eq!(case.verdicts(), "pg/16384:LiveDatabase pg/pg_hba.conf:Bring");
}

#[test]
fn records_that_are_cut_or_lead_elsewhere_are_damaged() {
    let whole = records("written", "a=old:1", "a=new:1", "");
    assert!(load(&whole).is_ok());
    for length in 0..whole.len() {
        assert_eq!(load(&whole[..length]).err(), Some(LoadError::Damaged), "{length}");
    }
    for (sound, damaged) in [
        ("/w/a", "/w/../a"),
        ("/w/a", "w/a"),
        ("81ed", "x"),
        ("written", "other"),
        ("complete//\n", ""),
    ] {
        assert_eq!(
            load(&whole.replace(sound, damaged)).err(),
            Some(LoadError::Damaged),
            "{damaged}"
        );
    }
}
