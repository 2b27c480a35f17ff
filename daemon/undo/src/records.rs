//! Splits a host's output into records, as it arrives. `entries.awk` describes them.

const END: &[u8] = b"//\n";

#[derive(Default)]
pub struct Records {
    unfinished: Vec<u8>,
}

impl Records {
    /// Calls `take` with the words and the path of each record that is now whole.
    pub fn push(&mut self, data: &[u8], mut take: impl FnMut(&str, &[u8])) {
        for line in data.split_inclusive(|byte| *byte == b'\n') {
            self.unfinished.extend(line);
            let Some(record) = self.unfinished.strip_suffix(END) else { continue };
            let (words, path) = match record.windows(2).position(|pair| pair == b" /") {
                Some(space) => (&record[..space], &record[space + 1..]),
                None => (record, &[][..]),
            };
            take(&String::from_utf8_lossy(words), path);
            self.unfinished.clear();
        }
    }
}
