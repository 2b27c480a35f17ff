//! SHA-256: of files at both ends of a write or transfer, and of values in memory.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::io::{self, Read};

use itertools::Itertools;
use sha2::{Digest, Sha256};
use ssh_mcp_protocol::tools::files::Verified;

use super::wording::some_of;

/// A file's name and its hash in hex.
pub type Sum = (String, String);

pub fn of(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The SHA-256 of a value. It may differ between builds, so it is never stored.
pub type Fingerprint = [u8; 32];

/// Covers all that the value's `Hash` does, so a derived `Hash` cannot leave a field out.
pub fn fingerprint(value: &impl Hash) -> Fingerprint {
    struct Sha256Hasher(Sha256);

    impl Hasher for Sha256Hasher {
        fn write(&mut self, bytes: &[u8]) {
            self.0.update(bytes);
        }

        /// Only the whole digest is used, and this is too short for it.
        fn finish(&self) -> u64 {
            0
        }
    }

    let mut hasher = Sha256Hasher(Sha256::new());
    value.hash(&mut hasher);
    hasher.0.finalize().into()
}

/// Hashes and counts what is read through it.
pub struct Hashing<Source> {
    source: Source,
    hasher: Sha256,
    pub bytes: u64,
}

impl<Source> Hashing<Source> {
    pub fn new(source: Source) -> Self {
        Self { source, hasher: Sha256::new(), bytes: 0 }
    }

    pub fn finish(self) -> String {
        hex::encode(self.hasher.finalize())
    }
}

impl<Source: Read> Read for Hashing<Source> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        self.bytes += length as u64;
        Ok(length)
    }
}

/// Each hash in a hasher's output, with the name as the hasher spells it.
fn sums_in(printed: &str) -> impl Iterator<Item = (&str, &str)> {
    printed.split('\n').filter_map(|line| {
        let (hash, rest) = line.trim_start_matches('\\').split_at_checked(64)?;
        let name = rest.trim_start_matches([' ', '*']);
        hash.bytes().all(|digit| digit.is_ascii_hexdigit()).then_some((name, hash))
    })
}

pub fn hashes_in(printed: &str) -> HashSet<&str> {
    sums_in(printed).map(|(_, hash)| hash).collect()
}

/// Hashers disagree on how to spell such a name.
fn is_odd(name: &str) -> bool {
    name.contains(['\\', '\n', '\r', char::REPLACEMENT_CHARACTER])
}

/// Holds our sums against a hasher's output. A hasher that printed none is no mismatch.
///
/// Both sides must have each hash equally often. In a tree, where the hasher's names start with `./`,
/// it must also stand under the same name.
pub fn compare(ours: &[Sum], printed: &str) -> Result<Verified, String> {
    let mut unmatched = sums_in(printed).map(|(_, hash)| hash).counts();
    if unmatched.is_empty() && !ours.is_empty() {
        return Ok(Verified::Unavailable);
    }
    let in_tree: HashSet<(&str, &str)> = sums_in(printed)
        .filter_map(|(name, hash)| Some((name.strip_prefix("./")?, hash)))
        .collect();
    let mut differing = Vec::new();
    for (name, hash) in ours {
        let is_named = in_tree.is_empty() || is_odd(name) || in_tree.contains(&(name, hash));
        match unmatched.get_mut(hash.as_str()) {
            Some(count) if is_named && *count > 0 => *count -= 1,
            _ => differing.push(name),
        }
    }
    if !differing.is_empty() {
        Err(format!("the sha256 of {} differs between the two sides", some_of(&differing)))
    } else if unmatched.values().any(|&count| count > 0) {
        Err("the two sides hold different files".into())
    } else {
        Ok(Verified::Verified)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_two_equal_files_must_arrive_under_its_own_name() {
        let (a, b) = (of(b"a"), of(b"b"));
        let ours = [("one", &a), ("d/two", &a), (" b", &b), ("odd\n", &b)]
            .map(|(name, hash)| (name.to_owned(), hash.clone()));
        let whole = format!("{a}  ./one\n{a}  ./d/two\n{b}  ./ b\n{b}  ./odd\n\n");
        assert_eq!(compare(&ours, &whole), Ok(Verified::Verified));
        for (printed, named) in [
            (whole.replace(&format!("{a}  ./d/two\n"), ""), "of d/two differs"),
            (whole.replace("d/two", "two"), "of d/two differs"),
            (whole.replace(&format!("{b}  ./odd\n"), ""), "of odd\n differs"),
            (format!("{whole}{a}  ./third\n"), "different files"),
        ] {
            assert!(compare(&ours, &printed).unwrap_err().contains(named), "{printed}");
        }
    }

    #[test]
    fn silence_is_no_mismatch_and_odd_names_do_not_matter() {
        let (a, b, c) = (of(b"a"), of(b"b"), of(b"c"));
        let ours = [("a".to_owned(), a.clone()), ("b\nb".to_owned(), b.clone())];
        for (printed, expected) in [
            (format!("{a}  ./a\n\\{b}  ./b\\nb\n"), Ok(Verified::Verified)),
            (format!("{b} *./b\nb\n{a} *./a\n"), Ok(Verified::Verified)),
            ("sha256sum: not found\n".into(), Ok(Verified::Unavailable)),
            (
                format!("{c}  ./a\n{b}  ./b\n"),
                Err("the sha256 of a differs between the two sides".into()),
            ),
            (format!("{a}  a\n{b}  b\n{c}  c\n"), Err("the two sides hold different files".into())),
        ] {
            assert_eq!(compare(&ours, &printed), expected, "{printed}");
        }
    }
}
