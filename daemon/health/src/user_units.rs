//! Which accounts' own service managers have a unit of a given name.

use itertools::Itertools;

use crate::probe::{Measured, Readings};

#[derive(Default)]
pub struct Search {
    /// Those that have it. The login comes first.
    pub owners: Vec<Owner>,
    /// The accounts whose managers did not answer.
    pub silent: Vec<String>,
    pub has_asked_login: bool,
}

pub struct Owner {
    pub uid: u32,
    pub account: String,
    pub is_login: bool,
    pub active_state: String,
}

pub fn search(readings: &Readings) -> Measured<Search> {
    let mut search = Search::default();
    for line in readings.stdout("accounts")?.lines() {
        let Some([role, uid, account, load_state, active_state]) = line.split(' ').collect_array()
        else {
            continue;
        };
        let is_login = role == "login";
        search.has_asked_login |= is_login;
        match uid.parse() {
            Ok(_) if is_missing(load_state, active_state) => {}
            Ok(uid) if load_state != "?" => search.owners.push(Owner {
                uid,
                account: account.into(),
                is_login,
                active_state: active_state.into(),
            }),
            _ => search.silent.push(account.into()),
        }
    }
    Ok(search)
}

/// "not-found" is not enough, because a unit whose file is gone may still run or have failed.
pub fn is_missing(load_state: &str, active_state: &str) -> bool {
    load_state == "not-found" && active_state == "inactive"
}

impl Search {
    /// The account whose unit is meant, given the state of the system's unit if there is one.
    /// Another account's unit never stands in for the system's, since anyone can take its name.
    pub fn choose(&self, system_state: Option<&str>) -> Option<&Owner> {
        let is_in_use = |owner: &&Owner| owner.active_state != "inactive";
        match system_state {
            None => self.owners.iter().find(is_in_use).or(self.owners.first()),
            Some("inactive") => self.owners.iter().filter(is_in_use).find(|owner| owner.is_login),
            Some(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unit_in_use_is_chosen_but_never_a_strangers_over_the_systems() {
        for (system, login, other, expected) in [
            (None, "loaded active", "loaded active", Some("me")),
            (None, "loaded inactive", "loaded failed", Some("app")),
            (None, "loaded inactive", "not-found inactive", Some("me")),
            (None, "? ?", "not-found inactive", None),
            (Some("inactive"), "loaded active", "loaded active", Some("me")),
            (Some("inactive"), "loaded inactive", "loaded active", None),
            (Some("failed"), "loaded active", "loaded active", None),
        ] {
            let text = format!("login 1000 me {login}\nother 1001 app {other}\n");
            let search = search(&Readings::sample(&[("accounts", 0, &text, "")])).unwrap();
            assert_eq!(
                search.choose(system).map(|owner| owner.account.as_str()),
                expected,
                "{text}"
            );
        }
    }
}
