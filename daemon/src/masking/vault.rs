//! The secrets that markers stand for. They are kept in memory alone, and end with the daemon.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;
use ssh_mcp_secrets::{KnownValues, Span, find, is_distinctive, merged};

use super::{MARKER_START, SHORTEST_MASKED, as_shell_word, hidden};
use crate::support::digest::fingerprint;
use crate::support::secret::Secret;

/// Beyond this, the half that was seen longest ago is forgotten, and its markers are refused.
const MAX_BYTES: usize = 8 << 20;
const BYTES_FOR_AN_ENTRY: usize = 200;
/// Only this many of the latest values are also recognised with no name beside them.
const MAX_RECOGNISED: usize = 2000;
const MAX_RECOGNISED_BYTES: usize = 200;
const MAX_FILES: usize = 20;

pub struct Vault {
    /// Without it, a weak password could be guessed from its id.
    key: [u8; 32],
    state: Mutex<State>,
}

#[derive(Clone)]
pub struct Found {
    pub value: Secret,
    /// The login through which it was seen.
    pub host: String,
    /// The files that it was read from. It is empty if only other output has shown it.
    pub files: Vec<String>,
    last_seen: u64,
}

#[derive(Default)]
struct State {
    found: HashMap<String, Found>,
    bytes: usize,
    sightings: u64,
    /// `None` once `found` has gained a value that this lacks.
    recognised: Option<Arc<KnownValues>>,
    /// The values of `new` and `ask` markers, which are masked whatever the settings.
    named: Vec<Secret>,
    named_values: Arc<KnownValues>,
}

impl Vault {
    pub fn new() -> std::io::Result<Self> {
        let mut key = [0; 32];
        getrandom::fill(&mut key).map_err(std::io::Error::other)?;
        Ok(Self { key, state: Mutex::default() })
    }

    /// Gives the value's id.
    pub(super) fn keep(&self, host: &str, value: &str, file: Option<&str>) -> String {
        let id = hex::encode(&fingerprint(&(self.key, host, value))[..6]);
        let state = &mut *self.state.lock();
        if !state.found.contains_key(&id) {
            state.make_room();
            state.bytes += value.len() + BYTES_FOR_AN_ENTRY;
            state.recognised.take_if(|_| is_distinctive(value));
        }
        let found = state.found.entry(id.clone()).or_insert_with(|| Found {
            value: Secret::new(value.to_owned(), 0),
            host: host.to_owned(),
            files: Vec::new(),
            last_seen: 0,
        });
        state.sightings += 1;
        found.last_seen = state.sightings;
        if let Some(file) = file
            && found.files.len() < MAX_FILES
            && !found.files.iter().any(|known| known == file)
        {
            found.files.push(file.to_owned());
        }
        id
    }

    pub fn get(&self, id: &str) -> Option<Found> {
        self.state.lock().found.get(id).cloned()
    }

    /// Where the text has a value that has been seen before, or one of `also`.
    pub fn find_known(&self, text: &str, also: &[Secret]) -> Vec<Span> {
        let also = also.iter().map(Secret::expose).filter(|value| value.len() >= SHORTEST_MASKED);
        let also = KnownValues::new(also.map(str::to_owned).collect());
        [self.recognised().find(text), self.named_values().find(text), also.find(text)].concat()
    }

    /// One line of text with no secret in it, for what leaves this machine. Nothing new is learned.
    pub fn hide(&self, line: &str, also: &[Secret]) -> String {
        let found = find(line).into_iter().map(|span| as_shell_word(line, span)).collect();
        hidden(line, &merged([found, self.find_known(line, also)].concat()))
    }

    pub fn keep_named(&self, value: Secret) {
        let state = &mut *self.state.lock();
        state.named.insert(0, value);
        state.named.truncate(MAX_RECOGNISED);
        let values = state.named.iter().map(|value| value.expose().to_owned());
        state.named_values = Arc::new(KnownValues::new(values.collect()));
    }

    pub(super) fn named_values(&self) -> Arc<KnownValues> {
        self.state.lock().named_values.clone()
    }

    /// The values that have been found before. Each line of a private key counts as one.
    pub(super) fn recognised(&self) -> Arc<KnownValues> {
        let State { found, recognised, .. } = &mut *self.state.lock();
        let build = || {
            let latest = found.values().sorted_by_key(|found| Reverse(found.last_seen));
            let lines = latest.flat_map(|found| found.value.expose().lines()).map(str::trim);
            let values = lines.filter(|line| {
                line.len() <= MAX_RECOGNISED_BYTES && *line != MARKER_START && is_distinctive(line)
            });
            Arc::new(KnownValues::new(values.take(MAX_RECOGNISED).map(str::to_owned).collect()))
        };
        recognised.get_or_insert_with(build).clone()
    }
}

impl State {
    fn make_room(&mut self) {
        if self.bytes <= MAX_BYTES {
            return;
        }
        let times: Vec<u64> = self.found.values().map(|found| found.last_seen).sorted().collect();
        self.found.retain(|_, found| found.last_seen > times[times.len() / 2]);
        let sizes = self.found.values().map(|found| found.value.expose().len());
        self.bytes = sizes.map(|size| size + BYTES_FOR_AN_ENTRY).sum();
    }
}

#[test]
fn an_id_depends_on_host_and_daemon_and_old_ones_are_forgotten() {
    let (vault, other) = (Vault::new().unwrap(), Vault::new().unwrap());
    let id = vault.keep("web", "pw", None);
    assert_eq!(id, vault.keep("web", "pw", Some("/a")));
    assert!(id != vault.keep("db", "pw", None) && id != other.keep("web", "pw", None));
    let ids =
        Vec::from_iter((0..20).map(|n| vault.keep("web", &n.to_string().repeat(500_000), None)));
    assert!(vault.get(&id).is_none() && vault.get(&ids[19]).is_some());
}
