//! What the timer says that it did, and the words for that.

use itertools::Itertools;

/// So many of each kind are named. The timer's report on the host has them all.
const MAX_NAMED: usize = 40;

pub struct Account {
    pub ending: Ending,
    findings: Vec<(Finding, String)>,
    /// The last lines that the timer's programs printed.
    pub last_words: String,
}

#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Ending {
    Kept,
    Reverted,
    Failed,
}

/// The first word of a line of its report. The rest of the line is a path, a table or a unit.
#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Finding {
    /// It is not as it should be after the revert.
    Differs,
    Restored,
    Merged,
    Removed,
    Started,
    Stopped,
    Left,
    /// Earlier calls' changes to this area were taken back too.
    Earlier,
    /// The rest of the line is the command that would test a change which was kept.
    Untested,
}

impl Account {
    pub fn parse(ending: Ending, report: &str, last_words: &str) -> Self {
        let finding = |line: &str| {
            let (word, subject) = line.split_once(' ')?;
            Some((word.parse().ok()?, subject.to_owned()))
        };
        let last_words = last_words.split_whitespace().join(" ");
        Self { ending, findings: report.lines().filter_map(finding).collect(), last_words }
    }

    pub fn subjects(&self, finding: Finding) -> Vec<&str> {
        // A file that several calls changed is reported for each, and the last report holds.
        let latest = self.findings.iter().rev().unique_by(|(_, subject)| subject).collect_vec();
        let all =
            if finding == Finding::Differs { self.findings.iter().rev().collect() } else { latest };
        let found = all.into_iter().rev().filter(|(kind, _)| *kind == finding);
        found.map(|(_, subject)| subject.as_str()).unique().collect()
    }

    /// Sentences that name all that the revert touched, and all that it did not.
    pub fn revert_in_words(&self) -> String {
        let kinds = [
            (Finding::Differs, "NOT as it was"),
            (Finding::Restored, "What went back"),
            (Finding::Merged, "What went back, apart from the changes of others"),
            (Finding::Removed, "Removed"),
            (Finding::Started, "Started again"),
            (Finding::Stopped, "Stopped again"),
            (Finding::Left, "Left as others have made it"),
            (Finding::Earlier, "That includes the untested changes of earlier calls to"),
        ];
        let sentences = kinds.iter().filter_map(|(finding, title)| {
            let subjects = self.subjects(*finding);
            let more = match subjects.len().saturating_sub(MAX_NAMED) {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            let named = subjects.iter().take(MAX_NAMED).join(", ");
            (!subjects.is_empty()).then(|| format!("{title}: {named}{more}"))
        });
        let text = sentences.collect_vec().join(". ");
        if text.is_empty() { "No guarded file or rule had changed".to_owned() } else { text }
    }
}
