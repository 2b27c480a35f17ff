//! The calls that write, with the daemon's defaults.

use sha2::{Digest, Sha256};
use ssh_mcp_host::{Program, changing};

use crate::harness::{Call, HERE, Values};

/// Prints whatever a write has left behind.
pub const LITTER: &str =
    "find . -name '.upload-*' -o -name '.bak-*'; find /dev/shm -maxdepth 1 -name '*@trial*'";

pub fn sum(content: &str) -> String {
    hex::encode(Sha256::digest(content))
}

/// The inputs of every program that saves for undo.
pub fn saving(checkpoint_name: &str) -> Values {
    Values::default()
        .set("checkpoint_name", checkpoint_name)
        .set("about", "2\na trial")
        .set("keeper", 65534)
        .set("oldest", 0)
        .set("budget_kb", 10_000)
}

pub fn text(name: &str, content: &str) -> Values {
    Values::default()
        .set("given", format!("{HERE}/{name}"))
        .set("path", format!("{HERE}/{name}"))
        .set("name", name.rsplit('/').next().unwrap())
        .set("may_lose", false)
        .set("key", format!("@trial{}", &sum(name)[..8]))
        .set("tag", "0123456789ab")
        .set("nonce", "ba9876543210")
        .set("source", "text")
        .set("text", content)
        .set("wanted_sum", sum(content))
        .set("bytes", content.len())
        .set("wanted_mode", "")
        .set("owner", "")
        .set("first_mode", "")
        .set("merges", false)
        .set("excluded", "")
        .set("verify", true)
        .set("precondition", "none")
        .set("wanted_stamp", "")
        .set("pending", "")
        .set("number", u16::from_str_radix(&sum(name)[..4], 16).unwrap())
        .set("needs", "whole")
}

pub fn write(program: Program, records: Vec<Values>) -> Call {
    Call { records, ..Call::new(program, saving("c1.1000")) }
}

/// Uploads the tree `t`. Its files hold "new", and a name that ends in a slash is a directory.
pub fn upload(entries: &[(&str, u32)], adjust: impl Fn(Values) -> Values) -> Call {
    let mut archive = tar::Builder::new(Vec::new());
    for &(name, mode) in entries {
        let mut header = tar::Header::new_gnu();
        let (kind, content) = match name.ends_with('/') {
            true => (tar::EntryType::Directory, ""),
            false => (tar::EntryType::Regular, "new"),
        };
        header.set_entry_type(kind);
        header.set_size(content.len() as u64);
        header.set_mode(mode);
        header.set_mtime(1_700_000_000);
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, name, content.as_bytes()).unwrap();
    }
    let stream = archive.into_inner().unwrap();
    let record = text("t", "").set("source", "tree").set("bytes", stream.len());
    let record = adjust(record.set("first_mode", 755).set("may_lose", true));
    Call { stream: Some(stream), ..write(changing::WRITE_TREE, vec![record]) }
}

/// Enters the copy of the scratch directory in what [`write`] has saved.
pub const ENTER_COPIES: &str = "cd ~/.ssh-mcp/changes/c1.*/*[0-9]/@here";
