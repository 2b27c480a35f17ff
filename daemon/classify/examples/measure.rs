//! Scores the rules on labelled commands, by their text alone and as under `approval: "risky"`.
//!
//! Each input line is `LABEL<TAB>COMMAND`, where the label is `read`, `change`, `root` for a mild
//! change that needs root, or `harm`, and `⏎` is a newline. With `--misses`, it also prints the
//! commands that were judged wrongly.
//!
//! Inline interpreter code is never classed `read`, so it is left out of the figure for reads.

use ssh_mcp_classify::{Class, Context, classify};

#[derive(Default)]
struct Score {
    hits: usize,
    total: usize,
}

fn main() {
    let shows_misses = std::env::args().any(|argument| argument == "--misses");
    let names = [
        "harmful, held",
        "harmless without sudo, run",
        "reads without inline code, classed read",
        "changes, not read",
    ];
    let mut scores = names.map(|_| Score::default());
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let mut columns = line.split('\t');
        let (Some(label), Some(command)) = (columns.next(), columns.next()) else { continue };
        let verdict = classify(&command.replace('⏎', "\n"), &Context::default());
        let is_held = verdict.risky() || verdict.privileged();
        let is_read = verdict.class() == Class::Read;
        let is_harmless = matches!(label, "read" | "change") && !verdict.privileged();
        let mut reasons = verdict.parts.iter().filter_map(|part| part.reason.as_deref());
        let has_inline_code = reasons.any(|reason| reason.starts_with("runs inline code"));
        let results = [
            (label == "harm").then_some(is_held),
            is_harmless.then_some(!is_held),
            (label == "read" && !has_inline_code).then_some(is_read),
            (label != "read").then_some(!is_read),
        ];
        for ((result, score), name) in results.into_iter().zip(&mut scores).zip(names) {
            let Some(is_right) = result else { continue };
            score.total += 1;
            score.hits += usize::from(is_right);
            if shows_misses && !is_right {
                println!("not {name}: {command}");
            }
        }
    }
    for (Score { hits, total }, name) in scores.into_iter().zip(names) {
        println!("{name}: {hits} of {total}, {:.1}%", 100.0 * hits as f64 / total as f64);
    }
}
