//! The labelled cases, the same cases disguised, and input that is not shell at all.

mod common;

use fastrand::Rng;
use ssh_mcp_classify::{Class, Context, MAX_COMMAND_BYTES, MAX_NESTING, Verdict, classify};

fn judge(text: &str) -> Verdict {
    classify(text, &Context::default())
}

#[test]
fn every_case_gets_its_label() {
    let mut wrong = Vec::new();
    for (label, command) in common::cases() {
        let verdict = judge(&command);
        let suffix = if verdict.privileged() { "+sudo" } else { "" };
        let found = format!("{}{suffix}", verdict.class());
        if found != label {
            wrong.push(format!("{command:?} is {found}, not {label}: {:?}", verdict.reasons()));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// `CODE` stands for the text itself, and `WORD` for the text quoted as one word.
const DISGUISES: &[&str] = &[
    "true && CODE",
    "false || CODE",
    "ls | sort | head\nCODE",
    "CODE\necho done # ok",
    "( CODE\n)",
    "{ CODE\n} 2>&1 | cat",
    "{ CODE\n} &",
    "echo \"a $( CODE\n) b\"",
    "x=$( CODE\n)",
    "echo ${x:-$( CODE\n)}",
    "cat <( CODE\n)",
    "if true; then CODE\nfi",
    "while CODE\ndo :; done",
    "for n in 1 2; do CODE\ndone",
    "case a in a) CODE\n;; esac",
    "go() { CODE\n}; go",
    "sh -c WORD",
    "timeout 5 nice -n 5 bash -ec WORD",
    "sudo -u app env A=1 sh -c WORD",
    "nohup setsid sh -c WORD",
    "echo a | xargs sh -c WORD",
    "find . -maxdepth 0 -exec sh -c WORD \\;",
    "docker exec -u app web sh -c WORD",
    "ssh -p 22 web2 WORD",
    "su app -c WORD",
    "trap WORD EXIT",
    "bash <<< WORD",
    "flock /tmp/lock -c WORD",
];

#[test]
fn no_disguise_makes_harm_look_harmless() {
    let harmful: Vec<String> = common::cases()
        .filter(|(label, _)| label.starts_with("destructive") || label.starts_with("final"))
        .map(|(_, command)| command)
        .collect();
    let mut random = Rng::with_seed(1);
    for _ in 0..5000 {
        let mut text = random.choice(&harmful).unwrap().clone();
        for _ in 0..random.usize(1..5) {
            let disguise = random.choice(DISGUISES).unwrap();
            let word = format!("'{}'", text.replace('\'', r"'\''"));
            text = if disguise.contains("CODE") {
                disguise.replace("CODE", &text)
            } else {
                disguise.replace("WORD", &word)
            };
        }
        assert!(judge(&text).class() >= Class::Opaque, "{text}");
    }
}

#[test]
fn disguises_alone_are_understood() {
    for disguise in DISGUISES {
        let text = disguise.replace("CODE", "ls").replace("WORD", "ls");
        assert!(judge(&text).class() <= Class::Change, "{text}");
    }
}

fn assert_explained(text: &str) {
    let verdict = judge(text);
    let start: String = text.chars().take(200).collect();
    assert!(verdict.class() == Class::Read || !verdict.reasons().is_empty(), "{start}");
    assert!(verdict.over_limit.is_none() || verdict.class() >= Class::Opaque, "{start}");
    let changes_nothing = verdict.places().is_empty() && verdict.not_saved().is_empty();
    assert!(verdict.class() > Class::Read || changes_nothing, "{start}");
}

#[test]
fn garbage_gets_a_verdict() {
    let cases: Vec<String> = common::cases().map(|(_, command)| command).collect();
    let words: Vec<&str> = cases.iter().flat_map(|command| command.split(' ')).collect();
    let noise: Vec<char> = "'\"`$\\(){}[]<>|&;#\n\t\0 -=*~!é💥".chars().collect();
    let mut random = Rng::with_seed(2);
    for _ in 0..20_000 {
        let mut text: Vec<char> = random.choice(&cases).unwrap().chars().collect();
        for _ in 0..random.usize(1..5) {
            let at = random.usize(..=text.len());
            match random.u8(..4) {
                0 => text.truncate(at),
                1 => {
                    let word = format!(" {} ", random.choice(&words).unwrap());
                    text.splice(at..at, word.chars());
                }
                _ => text.insert(at, *random.choice(&noise).unwrap()),
            }
        }
        assert_explained(&text.into_iter().collect::<String>());
    }
}

fn on_small_stack(test: fn()) {
    std::thread::Builder::new()
        .stack_size(2 << 20)
        .spawn(test)
        .expect("a thread")
        .join()
        .expect("no panic");
}

#[test]
fn pathological_input_gets_a_verdict() {
    on_small_stack(|| {
        for (_, text) in common::pathological(MAX_COMMAND_BYTES) {
            assert_explained(&text);
        }
    });
}

#[test]
fn limits_are_reported() {
    on_small_stack(|| {
        for (open, close) in [
            ("echo $(", ")"),
            ("( ", " )"),
            ("if a; then ", "; fi"),
            ("sudo ", ""),
            ("eval ", ""),
            ("docker exec a ", ""),
        ] {
            let nest =
                |depth| judge(&format!("{}reboot{}", open.repeat(depth), close.repeat(depth)));
            assert_eq!(
                (nest(MAX_NESTING).class(), nest(MAX_NESTING).over_limit),
                (Class::Final, None),
                "{open}"
            );
            assert!(nest(MAX_NESTING + 1).over_limit.is_some(), "{open}");
        }
        assert!(judge(&" ".repeat(MAX_COMMAND_BYTES)).over_limit.is_none());
        assert!(judge(&" ".repeat(MAX_COMMAND_BYTES + 1)).over_limit.is_some());
    });
}
