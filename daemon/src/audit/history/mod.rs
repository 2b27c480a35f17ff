//! What was done, failed, waits or never ran, with one item for each call or request on each host.
//!
//! The window, the command line and `ssh_history` all read it here. The log is read from its end, and a line
//! is parsed only if it may become an item.

mod blocks;
mod item;
mod raw;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::Path;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime, civil};
use ssh_mcp_classify::Class;
pub use ssh_mcp_protocol::tools::history::Standing;

use self::blocks::whole_lines_from_end;
pub use self::item::Item;
use self::raw::{Raw, Words};
use super::entry::Entry;
use super::log;

/// A whole file in memory would double the daemon's size, and the allocator would keep that room.
const BLOCK_BYTES: u64 = 64 << 10;

pub struct Query {
    pub limit: usize,
    pub since: Option<Timestamp>,
    /// The addresses of the hosts. With none, it is about all.
    pub hosts: Vec<String>,
    /// Each of these words must occur in an item, in any letter case.
    pub words: String,
    /// Reads that the person was asked about count too, also once they no longer wait.
    pub has_reads: bool,
    pub keeps: Box<dyn Fn(&Entry) -> bool + Send>,
}

impl Query {
    pub fn latest(limit: usize) -> Self {
        Self {
            limit,
            since: None,
            hosts: Vec::new(),
            words: String::new(),
            has_reads: false,
            keeps: Box::new(|_| true),
        }
    }
}

/// Newest first. `open` has the ids of the calls and requests that the daemon still has.
pub fn read(state: &Path, query: &Query, open: &[String]) -> Vec<Item> {
    let mut scan = Scan {
        query,
        open,
        words: Words::new(&query.words),
        seen: HashSet::new(),
        last_steps: HashMap::new(),
    };
    let mut items = Vec::new();
    let files = log::files(state).into_iter().rev().filter_map(|path| File::open(path).ok());
    for block in files.flat_map(|file| whole_lines_from_end(file, BLOCK_BYTES)) {
        let mut end = block.len();
        for start in memchr::memrchr_iter(b'\n', &block).map(|at| at + 1).chain([0]) {
            let item = scan.item_of(&block[start..end]);
            end = start;
            let Some(item) = item else { continue };
            if items.len() == query.limit
                || query.since.is_some_and(|since| item.entry.time < since)
            {
                return items;
            }
            if (query.keeps)(&item.entry) && scan.words.are_in(&item) {
                items.push(item);
            }
        }
    }
    items
}

struct Scan<'a> {
    query: &'a Query,
    open: &'a [String],
    words: Words,
    /// The calls and requests of which a later line has been passed.
    seen: HashSet<u64>,
    /// For each plan that has no last line, that of its latest step.
    last_steps: HashMap<u64, Vec<u8>>,
}

impl Scan<'_> {
    fn item_of(&mut self, line: &[u8]) -> Option<Item> {
        let raw = Raw::of(line, &self.query.hosts)?;
        if raw.is_step {
            if !self.seen.contains(&raw.call) {
                self.last_steps.entry(raw.call).or_insert_with(|| line.to_vec());
            }
            return None;
        }
        let is_new_call = self.seen.insert(raw.call) || raw.stands_alone;
        let is_new_request = raw.request.is_none_or(|request| self.seen.insert(request));
        if !is_new_call || !is_new_request || !self.words.may_be_in(line) {
            return None;
        }
        let entry: Entry = serde_json::from_slice(line).ok()?;
        let last_step = self.last_steps.remove(&raw.call);
        let last_step = last_step.and_then(|line| serde_json::from_slice(&line).ok());
        let item = Item::new(entry, last_step, self.open, line);
        let is_change = item.entry.class > Some(Class::Read);
        (is_change || self.query.has_reads || item.standing == Standing::Waiting).then_some(item)
    }
}

/// Reads `today`, a timestamp with an offset, a span before now, or a date and time in the local zone.
pub fn parse_since(text: &str) -> Result<Timestamp, jiff::Error> {
    if text.eq_ignore_ascii_case("today") {
        return Ok(ZonedDateTime::now().date().to_zoned_datetime(TimeZone::system())?.timestamp());
    }
    if let Ok(timestamp) = text.parse::<Timestamp>() {
        return Ok(timestamp);
    }
    // jiff would take 10:00:00, which is meant as a time of day, for ten hours.
    if let Ok(span) = text.parse::<Span>()
        && !text.contains(':')
        && let Ok(time) = ZonedDateTime::now().checked_sub(span.abs())
    {
        return Ok(time.timestamp());
    }
    let local: civil::DateTime = text.parse()?;
    Ok(local.to_zoned_datetime(TimeZone::system())?.timestamp())
}
