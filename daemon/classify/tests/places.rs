//! Where texts work, and what that leaves out. `places.tsv` explains its own form.

mod common;

use ssh_mcp_classify::{
    Arrival, Asset, Class, Context, Landing, MAX_COMMAND_BYTES, PathPattern, Place, Verdict, Work,
    classify,
};

const CONTEXT: Context = Context {
    cwd: Some("/srv/app"),
    home: Some("/home/me"),
    tilde: ssh_mcp_classify::Tilde::Login,
    sudo: false,
    user: None,
    no_bash: false,
    stdin: None,
    env: &[],
    scripts: None,
    resolves_paths: true,
    found_scripts: &[],
    scratch: &[],
    temporary: &[],
    glob_names: None,
};

fn show_path(path: &PathPattern) -> String {
    let text = match path.text.as_str() {
        "/srv/app" => ".",
        text => text.strip_prefix("/srv/app/").unwrap_or(text),
    };
    if path.glob { format!("<{text}>") } else { text.to_owned() }
}

fn show(place: &Place) -> String {
    let work = match &place.work {
        Work::Receives { source, how, landing } => {
            let how = if *how == Arrival::Copy { "Copy" } else { "Name" };
            let landing = match landing {
                Landing::AsFound => "to",
                Landing::Inside => "into",
                Landing::At => "at",
                Landing::Either => "at-or-into",
            };
            format!("{how} {} {landing}", show_path(source))
        }
        Work::Attributes { recursive } => {
            format!("Attributes{}", if *recursive { "-R" } else { "" })
        }
        Work::Repository { with_ignored } => {
            format!("Repository{}", if *with_ignored { "-x" } else { "" })
        }
        Work::Searched { only_deletes, tests } => {
            let tests = tests.as_ref().map(|tests| format!("[{}]", tests.join(" ")));
            format!(
                "Searched{}{}",
                if *only_deletes { "-delete" } else { "" },
                tests.unwrap_or_default()
            )
        }
        other => format!("{other:?}"),
    };
    let root = if place.privileged { "#" } else { "" };
    format!("{root}{work} {}{}", show_path(&place.path), if place.overwrites { "!" } else { "" })
}

fn show_asset(asset: &Asset) -> String {
    let user = asset.route.user.as_ref().map(|user| format!(" as {user}"));
    format!("{{{}{}}}", asset.label, user.unwrap_or_default())
}

fn summary(verdict: &Verdict) -> String {
    let assets = verdict.assets.iter().map(show_asset);
    let places: Vec<String> = verdict.places().iter().map(show).chain(assets).collect();
    format!("{}\t{}", places.join(", "), verdict.not_saved().join("; ")).trim_end().to_owned()
}

#[test]
fn each_text_names_its_places() {
    let mut wrong = Vec::new();
    let rows = include_str!("places.tsv").lines();
    for row in rows.filter(|row| !row.is_empty() && !row.starts_with('#')) {
        let (text, expected) = row.split_once('\t').unwrap_or((row, ""));
        let found = summary(&classify(&text.replace('⏎', "\n"), &CONTEXT));
        if found != expected {
            wrong.push(format!("{text}\t{found}"));
        }
    }
    assert!(wrong.is_empty(), "these are what was found:\n{}\n", wrong.join("\n"));
}

#[test]
fn a_known_script_gives_the_places_of_its_commands() {
    let scripts =
        [("/srv/app/cleanup.sh".to_owned(), "rm -r /var/cache/app\nacmectl gc".to_owned())].into();
    let verdict = classify("./cleanup.sh", &Context { scripts: Some(&scripts), ..CONTEXT });
    let expected = "Removed /var/cache/app, Wide .\twhat acmectl changes outside /srv/app";
    assert_eq!(summary(&verdict), expected);
}

#[test]
fn a_root_login_may_change_etc_without_sudo() {
    let context = Context { home: Some("/root"), cwd: None, ..CONTEXT };
    assert_eq!(summary(&classify("a2enmod ssl && rm a", &context)), "Replaced /root/a, Wide /etc");
}

#[test]
fn a_loss_is_saved_or_named_and_a_read_has_neither() {
    let mut wrong = Vec::new();
    for (_, text) in common::cases() {
        let verdict = classify(&text, &CONTEXT);
        let is_silent = summary(&verdict).is_empty();
        let only_restarts = verdict.reasons().iter().any(|reason| reason.starts_with("restarts"));
        let must_speak = verdict.class() >= Class::Opaque && !only_restarts;
        let is_absolute = verdict.places().iter().all(|place| place.path.text.starts_with('/'));
        if (must_speak && is_silent)
            || (verdict.class() == Class::Read && !is_silent)
            || !is_absolute
        {
            wrong.push(format!("{text}\t{}", summary(&verdict)));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn pathological_input_has_few_places() {
    for (unit, text) in common::pathological(MAX_COMMAND_BYTES / 16) {
        let verdict = classify(&text, &CONTEXT);
        assert!(verdict.places().len() < 3000 && verdict.not_saved().len() <= 5, "{unit}");
    }
}
