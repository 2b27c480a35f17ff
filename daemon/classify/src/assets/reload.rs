//! Having a service take up its files again. The arguments are the unit, or nothing, and the command.

use super::{AssetChange, Kind, Role, literals, unit::Order};
use crate::{
    pattern::matches,
    walk::Call,
    word::{Word, texts},
};

pub const KIND: Kind = Kind {
    name: "reload",
    noun: "the loaded settings of",
    role: Role::Reload,
    variables: "XDG_RUNTIME_DIR DOCKER_* COMPOSE_* PM2_HOME",
    administrator: None,
};

pub const PROGRAMS: &str = "\
    systemctl service rc-service nginx openresty apachectl apache2ctl supervisorctl pm2 caddy postfix \
    rndc docker podman docker-compose podman-compose pg_ctlcluster sysctl";

pub fn recognise(call: &mut Call) {
    if let Some(order) = Order::of(call) {
        return of_units(call, order);
    }
    let has = |words: &str| call.words.iter().any(|word| matches(words, &word.text));
    let reloads = match call.name() {
        "systemctl" => false,
        "sysctl" => has("-p --system --load*"),
        name if matches("docker* podman*", name) => {
            let is_compose = name.ends_with("compose") || has("compose");
            !has("exec run") && (has("restart") || (is_compose && has("up") && has("-d --detach")))
        }
        _ => has("reload restart graceful"),
    };
    if reloads && call.words.iter().all(Word::is_exact) {
        repeat(call, Word::default(), [std::slice::from_ref(call.program), call.words].concat());
    }
}

fn of_units(call: &mut Call, order: Order) {
    let is_start = order.verb == "start";
    if order.verb == "daemon-reload" {
        repeat(
            call,
            Word::default(),
            literals(["systemctl", &order.manager.text, "daemon-reload"]),
        );
    } else if is_start || matches("*reload *restart", &order.verb) {
        // It may have been stopped just before, so a start counts as a restart.
        let verb = if is_start { "restart" } else { &order.verb };
        for unit in order.units.iter().filter(|unit| unit.is_exact()) {
            let command = match call.name() {
                "service" => literals(["service", unit.text.trim_end_matches(".service"), verb]),
                _ => literals(["systemctl", &order.manager.text, verb, &unit.text]),
            };
            repeat(call, unit.clone(), command);
        }
    }
}

fn repeat(call: &mut Call, unit: Word, command: Vec<Word>) {
    let label = texts(&command).join(" ").replace(" --system ", " ");
    call.changes_asset(KIND, label, &[vec![unit], command].concat(), AssetChange::Content);
}
