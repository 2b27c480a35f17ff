//! A here-document is content, which is not logged, unless a shell or the like runs it.

use std::sync::LazyLock;

use regex_lite::Regex;

const INTERPRETERS: &str = "sh ash bash dash ksh zsh ssh python python3 perl ruby node php \
    psql mysql mariadb sqlite3 mongosh redis-cli";

static PIPELINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:[<>]&|[^;&])+").expect("a pattern"));
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:^|[^<])<<(-?)[ \t]*('[^']+'|"[^"]+"|[^\s<>|()]+)"#).expect("a pattern")
});

pub fn without_contents(text: &str) -> String {
    if !text.contains("<<") {
        return text.to_owned();
    }
    let (mut kept, mut lines) = (Vec::new(), text.split('\n'));
    while let Some(line) = lines.next() {
        kept.push(line.to_owned());
        for document in opened_by(line) {
            let body: Vec<&str> =
                lines.by_ref().take_while(|line| !document.ends_at(line)).collect();
            kept.push(format!("[here-document of {} lines]", body.len()));
            if document.expands {
                kept.extend(body.into_iter().filter_map(substitutions).map(str::to_owned));
            }
        }
    }
    kept.join("\n")
}

struct Document {
    delimiter: String,
    strips_tabs: bool,
    expands: bool,
}

impl Document {
    /// Inside `sh -c '…'` or `$(…)`, the last line also closes that.
    fn ends_at(&self, line: &str) -> bool {
        let line = if self.strips_tabs { line.trim_start_matches('\t') } else { line };
        line.trim_end_matches(['\'', '"', ')', '\r']) == self.delimiter
    }
}

/// Those that hold content. The body of any other is read on as shell text.
fn opened_by(line: &str) -> Vec<Document> {
    let is_content = |pipeline: &&str| {
        let before = pipeline.split("<<").next().unwrap_or_default();
        let is_shift = before.matches("((").count() > before.matches("))").count();
        !is_shift && !before.trim_start().starts_with('#') && !pipeline.split('|').any(interprets)
    };
    let pipelines = PIPELINE.find_iter(line).map(|found| found.as_str()).filter(is_content);
    let openings = pipelines.flat_map(|pipeline| OPENING.captures_iter(pipeline));
    openings
        .map(|opening| Document {
            delimiter: opening[2].replace(['\'', '"', '\\'], ""),
            strips_tabs: &opening[1] == "-",
            expands: !opening[2].contains(['\'', '"', '\\']),
        })
        .collect()
}

fn interprets(stage: &str) -> bool {
    let words = stage.split([' ', '\t', '<', '>', '\'', '"', '(']);
    let names: Vec<&str> = words.filter_map(|word| word.rsplit('/').next()).collect();
    INTERPRETERS.split(' ').any(|interpreter| names.contains(&interpreter))
        && !["cat", "tee", "dd"].iter().any(|writer| names.contains(writer))
}

/// The part of a line of content that runs commands.
fn substitutions(line: &str) -> Option<&str> {
    let start = [line.find("$("), line.find('`')].into_iter().flatten().min()?;
    Some(line.get(start..=line.rfind([')', '`']).unwrap_or(0)).unwrap_or(&line[start..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_goes_wherever_it_is_written() {
        for (opening, end) in [
            ("cat > f <<'END'", "END"),
            ("cat <<1 >>'é f' # note", "1"),
            ("cd /etc && sudo -u app tee f >/dev/null 2>&1 <<\"THE END\"; ls", "THE END"),
            ("cat <<-\\END | sudo tee -a /opt/node", "\tEND"),
            ("sudo sh -c 'cat >f <<END", "END'"),
            ("ssh db 'cat >f' <<END", "END"),
            ("kubectl apply -f - <<END", "END"),
            ("sh x.sh && install /dev/stdin f <<END", "END"),
        ] {
            assert_eq!(
                without_contents(&format!("{opening}\nit's\n END\n{end}\nrm x")),
                format!("{opening}\n[here-document of 2 lines]\nrm x")
            );
        }
        assert_eq!(
            without_contents("cat >f <<A\nunended"),
            "cat >f <<A\n[here-document of 1 lines]"
        );
        assert_eq!(
            without_contents("sh <<A\nid\ncat >f <<B\ntext\nkey $(rm x) text\nB\nA"),
            "sh <<A\nid\ncat >f <<B\n[here-document of 2 lines]\n$(rm x)\nA"
        );
    }

    #[test]
    fn what_runs_stays() {
        for opening in [
            "psql app <<END",
            "sudo /bin/bash >log <<'END'",
            "cat <<END | sh",
            "cat >f; sh <<END",
            "cat >f <<<END",
            "echo $((1<<END))",
            "# cat <<END",
        ] {
            let text = format!("{opening}\nrm x\nEND\nrm y\n");
            assert_eq!(without_contents(&text), text);
        }
    }
}
