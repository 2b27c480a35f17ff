//! The volumes of Docker and Podman.
//!
//! The arguments are a name, or else nothing and then: the engine; `stopping` if the text stops what uses
//! them; and `named` with names, `unused`, `anonymous` with containers, or `project` with a Compose command and its options.

use super::{AssetChange, Kind, Role, label_of, literals, route::ENGINE_VARIABLES};
use crate::{
    args::{Args, Syntax},
    pattern::matches,
    walk::Call,
    word::Word,
};

pub const KIND: Kind = Kind {
    name: "volume",
    noun: "the volume",
    role: Role::Data,
    variables: ENGINE_VARIABLES,
    administrator: None,
};

pub const PROGRAMS: &str = "docker podman docker-compose podman-compose";

const VALUE_OPTIONS: &str = "\
    -p --file --project-name --project-directory --env-file --profile --ansi --progress --filter -t \
    --timeout --rmi";

pub fn recognise(call: &mut Call) {
    let is_compose = call.name().ends_with("compose")
        || call.words.first().is_some_and(|first| first.text == "compose");
    if is_compose {
        return of_project(call);
    }
    let args = Args::parse(call.words, Syntax { value_options: "--filter", ..Syntax::GETOPT });
    if args.has("-H|--host|-c|--context|--url|--connection|--root") {
        return;
    }
    let unused = |call: &mut Call| remove(call, "the unused volumes".into(), literals(["unused"]));
    let is_saved = match (args.operand(0), args.operand(1)) {
        ("volume", "rm" | "remove") if !args.has("-a|--all") => {
            let named = |name: &Word| {
                let label = label_of(KIND, name, "the volumes that it names");
                remove(call, label, vec![Word::literal("named"), name.clone()])
            };
            let are_saved: Vec<bool> = args.operands_from(2).iter().map(named).collect();
            !are_saved.contains(&false)
        }
        ("rm", _) | ("container", "rm" | "remove") if args.has("-v|--volumes") => {
            let containers = args.operands_from(if args.operand(0) == "rm" { 1 } else { 2 });
            let which = [&[Word::literal("anonymous")], containers].concat();
            if !remove(call, "the containers' anonymous volumes".into(), which) {
                call.changes_elsewhere("the containers' anonymous volumes");
            }
            return;
        }
        ("volume", "prune") => unused(call),
        ("system", "prune") if args.has("--volumes") => {
            call.changes_elsewhere("the containers and images that it deletes");
            unused(call);
            call.changes_elsewhere("the volumes of the containers that it deletes");
            true
        }
        _ => return,
    };
    if is_saved && args.operand(1) == "prune" && call.has_stopped_something() {
        call.changes_elsewhere("the volumes that its earlier parts set free");
    }
    call.part().names_its_places |= is_saved;
}

fn of_project(call: &mut Call) {
    let words = call.words;
    let Some(down) = words.iter().position(|word| matches("down rm", &word.text)) else { return };
    let own =
        Args::parse(&words[down..], Syntax { value_options: VALUE_OPTIONS, ..Syntax::GETOPT });
    let runs_inside = words[..down].iter().any(|word| matches("exec run", &word.text));
    if own.has("-v|--volumes") && !runs_inside {
        let command = [&[Word::literal("project"), call.program.clone()], &words[..down]].concat();
        if remove(call, "the volumes of the Compose project".into(), command) {
            call.changes_elsewhere("the containers that it removes");
            call.part().names_its_places = true;
        }
    }
}

fn remove(call: &mut Call, label: String, which: Vec<Word>) -> bool {
    let engine = call.name().trim_end_matches("-compose");
    let users = if call.has_stopped_something() { "stopping" } else { "running" };
    let arguments = [literals(["", engine, users]), which].concat();
    call.changes_asset(KIND, label, &arguments, AssetChange::State)
}
