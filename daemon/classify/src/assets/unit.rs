//! Whether a systemd unit runs, and whether it starts with the host. The arguments are its name or a
//! pattern, and the option that chooses the manager.

use super::{AssetChange, Kind, Role, label_of};
use crate::{
    args::{Args, Syntax},
    pattern::matches,
    walk::Call,
    word::Word,
};

pub const KIND: Kind = Kind {
    name: "unit",
    noun: "the state of",
    role: Role::Unit,
    variables: "XDG_RUNTIME_DIR",
    administrator: None,
};

pub const PROGRAMS: &str = "systemctl service";

const VERBS: &str = "start stop restart reload-or-restart enable disable reenable mask unmask";
const SUFFIXES: &str = "*.service *.socket *.timer *.target *.path *.mount *.automount *.swap";

/// What `systemctl` or `service` is told to do on this host.
pub struct Order {
    pub verb: String,
    /// Each ends in its type.
    pub units: Vec<Word>,
    /// `--system` or `--user`.
    pub manager: Word,
}

pub fn recognise(call: &mut Call) {
    let Some(order) = Order::of(call).filter(|order| matches(VERBS, &order.verb)) else { return };
    let mut are_all_saved = true;
    for unit in order.units {
        let label = label_of(KIND, &unit, "the state of the units that it names");
        let arguments = [unit, order.manager.clone()];
        are_all_saved &= call.changes_asset(KIND, label, &arguments, AssetChange::State);
    }
    call.part().names_its_places |= are_all_saved;
}

impl Order {
    pub fn of(call: &Call) -> Option<Self> {
        let value_options = "-t -p -s -H -M --type --signal --host --machine --job-mode --root";
        let args = Args::parse(call.words, Syntax { value_options, ..Syntax::GETOPT });
        if args.has("-H|-M|--host|--machine|--root|--global|--image") {
            return None;
        }
        let (verb, units) = match (call.name(), &args.operands[..]) {
            ("service", [unit, verb]) => (verb, std::slice::from_ref(unit)),
            ("systemctl", [verb, units @ ..]) => (verb, units),
            _ => return None,
        };
        let in_full = |unit: &Word| {
            let name = unit.text.rsplit('/').next().unwrap_or_default();
            let is_complete =
                !unit.is_exact() || name.contains(['*', '?', '[']) || matches(SUFFIXES, name);
            let text = if is_complete { name.to_owned() } else { format!("{name}.service") };
            if unit.is_known() { unit.with_text(text) } else { unit.clone() }
        };
        Some(Self {
            verb: verb.text.clone(),
            units: units.iter().map(in_full).collect(),
            manager: Word::literal(if args.has_exactly("--user") { "--user" } else { "--system" }),
        })
    }
}
