//! Standing permissions that a person gave with `g` or `G`.

use ssh_mcp_classify::Class;

use super::messages::{Extra, GrantView, Time, now};
use crate::support::digest::Fingerprint;

pub const GRANT_SECONDS: Time = 15 * 60;

pub fn seconds_of(extra: Extra) -> Time {
    match extra {
        Extra::GrantForAnHour => 3600,
        Extra::GrantForEightHours => 8 * 3600,
        Extra::Grant | Extra::WideGrant | Extra::Remember => GRANT_SECONDS,
    }
}

/// A plan, as far as grants care.
#[derive(Clone, Debug, PartialEq)]
pub struct Scope {
    pub session: u64,
    /// The profile and the address behind it.
    pub host: String,
    pub class: Class,
    pub privileged: bool,
    pub plan: Fingerprint,
    /// It covers only this plan, whatever its class.
    pub is_exact: bool,
    /// The plan types into this terminal, and a grant covers all that is typed there.
    pub terminal: Option<String>,
}

impl Scope {
    /// What `g` grants. A root change can do anything, so one yes must not cover them all.
    pub fn narrowed(self) -> Self {
        Self { is_exact: self.is_exact || (self.privileged && self.class == Class::Change), ..self }
    }

    /// What may be granted for hours: every read, or else this exact call.
    pub fn for_hours(self) -> Option<Self> {
        if self.terminal.is_some() {
            return None;
        }
        Some(Self { is_exact: self.class > Class::Read, ..self })
    }

    /// What granting this would cover; `None` if it cannot be granted.
    pub fn spelled_out(&self) -> Option<&'static str> {
        Some(match (self.class, self.privileged) {
            (Class::Final, _) => return None,
            (_, true) if self.terminal.is_some() => {
                "all keys to this terminal, which can run anything as root"
            }
            _ if self.terminal.is_some() => {
                "all keys to this terminal, which can run anything as the login"
            }
            _ if self.is_exact => "this exact call",
            (Class::Read, false) => "every read",
            (Class::Read, true) => "every read, also as root",
            (Class::Change, false) => "every read and change",
            (Class::Change, true) => "every read and change, also as root",
            (Class::Opaque | Class::Destructive, _) => "this exact call",
        })
    }

    fn covers(&self, other: &Self) -> bool {
        let within = match self.class {
            Class::Final => false,
            _ if self.terminal.is_some() => other.terminal == self.terminal,
            Class::Read | Class::Change if !self.is_exact => {
                other.class <= self.class && other.privileged <= self.privileged
            }
            _ => other.plan == self.plan && other.class <= self.class,
        };
        within && self.session == other.session && self.host == other.host
    }
}

/// What one key grants on several hosts. Where the screen says "this exact call", that holds on each.
pub fn offered(scopes: Vec<Scope>, extra: Extra) -> Vec<Scope> {
    let changes_as_root = scopes.iter().any(|scope| scope.class == Class::Change)
        && scopes.iter().any(|scope| scope.privileged);
    let widest = if seconds_of(extra) > GRANT_SECONDS { Class::Read } else { Class::Change };
    let is_exact = scopes.iter().any(|scope| scope.class > widest)
        || (changes_as_root && extra == Extra::Grant);
    scopes.into_iter().map(|scope| Scope { is_exact, ..scope }).collect()
}

#[derive(Default)]
pub struct Grants {
    held: Vec<(Scope, GrantView)>,
    last_id: u64,
}

impl Grants {
    pub fn add(&mut self, scope: Scope, client: &str, summary: &str, until: Time) {
        let Some(covers) = scope.spelled_out() else { return };
        self.held.retain(|(held, view)| view.until > now() && *held != scope);
        self.last_id += 1;
        let covers = if scope.is_exact && scope.terminal.is_none() {
            format!("exactly: {summary}")
        } else {
            covers.to_owned()
        };
        let view = GrantView {
            id: self.last_id,
            client: client.to_owned(),
            host: scope.host.clone(),
            covers,
            until,
        };
        self.held.push((scope, view));
    }

    pub fn cover(&self, wanted: &Scope, now: Time) -> bool {
        self.held.iter().any(|(scope, view)| view.until > now && scope.covers(wanted))
    }

    pub fn revoke(&mut self, id: u64) {
        self.held.retain(|(_, view)| view.id != id);
    }

    pub fn end_session(&mut self, session: u64) {
        self.held.retain(|(scope, _)| scope.session != session);
    }

    pub fn views(&self) -> Vec<GrantView> {
        self.held.iter().map(|(_, view)| view.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use Class::*;

    use super::*;

    fn scope(class: Class, privileged: bool, plan: u8) -> Scope {
        Scope {
            session: 1,
            host: "web".into(),
            class,
            privileged,
            plan: [plan; 32],
            is_exact: false,
            terminal: None,
        }
    }

    #[test]
    fn an_exact_grant_is_exact_on_the_host_where_the_plan_is_milder_too() {
        let milder =
            offered(vec![scope(Change, true, 1), scope(Destructive, true, 2)], Extra::WideGrant)
                .remove(0);
        assert!(milder.covers(&scope(Change, true, 1)) && !milder.covers(&scope(Read, false, 3)));
    }

    #[test]
    fn a_grant_for_hours_covers_reads_or_one_exact_call() {
        let long = |scope| offered(vec![scope], Extra::GrantForEightHours).remove(0);
        assert!(long(scope(Read, true, 1)).covers(&scope(Read, true, 2)));
        let change = long(scope(Change, false, 1));
        assert!(
            change.covers(&scope(Change, false, 1)) && !change.covers(&scope(Change, false, 2))
        );
    }

    #[test]
    fn a_grant_covers_what_it_spells_out() {
        for (granted, wanted, covered) in [
            (scope(Change, true, 1), scope(Read, true, 2), true),
            (scope(Change, true, 1).narrowed(), scope(Change, true, 1), true),
            (scope(Change, true, 1).narrowed(), scope(Read, false, 2), false),
            (scope(Read, true, 1).narrowed(), scope(Read, true, 2), true),
            (scope(Change, true, 1), scope(Opaque, false, 2), false),
            (scope(Change, false, 1), scope(Read, true, 2), false),
            (scope(Read, true, 1), scope(Change, false, 2), false),
            (scope(Destructive, false, 1), scope(Destructive, false, 1), true),
            (scope(Destructive, false, 1), scope(Final, false, 1), false),
            (scope(Destructive, true, 1), scope(Read, true, 2), false),
            (scope(Final, false, 1), scope(Final, false, 1), false),
            (scope(Read, true, 1), Scope { session: 2, ..scope(Read, true, 1) }, false),
            (scope(Read, true, 1), Scope { host: "db".into(), ..scope(Read, true, 1) }, false),
        ] {
            let mut grants = Grants::default();
            grants.add(granted.clone(), "client", "summary", GRANT_SECONDS);
            assert_eq!(grants.cover(&wanted, GRANT_SECONDS - 1), covered, "{granted:?} {wanted:?}");
            assert!(!grants.cover(&wanted, GRANT_SECONDS));
        }
    }
}
