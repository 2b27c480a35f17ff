//! A user's crontab. The argument is that user, or nothing for whoever runs `crontab`.

use super::{AssetChange, Kind, Role, label_of};
use crate::{
    args::{Args, Syntax},
    walk::Call,
};

pub const KIND: Kind = Kind {
    name: "crontab",
    noun: "the crontab of",
    role: Role::Setting,
    variables: "",
    administrator: None,
};

pub const PROGRAMS: &str = "crontab";

pub fn recognise(call: &mut Call) {
    let args = Args::parse(call.words, Syntax { value_options: "-u", ..Syntax::GETOPT });
    if args.has_only("-u -r -i -e") {
        let user = args.value("-u").cloned().unwrap_or_default();
        let label = label_of(KIND, &user, "the crontab");
        let is_saved = call.changes_asset(KIND, label, &[user], AssetChange::State);
        call.part().names_its_places |= is_saved;
    }
}
