//! Putting the plans of one call to the person as one question.

use itertools::Itertools;

use super::previewing::needs_preview;
use super::proposal::Held;
use super::shared_blocks::shared_blocks;
use crate::audit::history::{Query, Standing};
use crate::call::Ticket;
use crate::inbox::grants::{GRANT_SECONDS, Scope};
use crate::inbox::messages::{
    Approval, Block, Extra, Kind, Protection, Protections, Question, Stakes, Time, now,
};
use crate::support::wording::{count, first_lines, headline, span};

const MAX_LATER_CHANGES: usize = 12;
const MAX_NOTE_CHARACTERS: usize = 600;

/// `all` must not be empty.
pub fn about(all: &[Held<'_>], last_ran: Option<Time>) -> Question {
    let first = all[0].proposal;
    let plans = || all.iter().map(|held| &held.proposal.plan);
    let mut strictest: Scope = all[0].scope.clone();
    for held in all {
        strictest.class = strictest.class.max(held.scope.class);
        strictest.privileged |= held.scope.privileged;
    }
    let place = match all {
        [_] => first.access.profile.place(),
        _ => count(all.len() as u64, "host"),
    };
    let offers = offers(all, &strictest, &place);
    let mut reasons: Vec<String> = plans().flat_map(|plan| plan.reasons()).collect();
    reasons.extend(all.iter().filter_map(|held| held.cause).map(String::from));
    reasons.extend(all.iter().filter_map(|held| held.proposal.remark).map(String::from));
    reasons.extend(plans().filter_map(|plan| plan.description.must_ask.clone()));
    let guards = plans().filter_map(|plan| plan.safeguards.login.as_ref());
    let provers = guards.filter_map(|guard| guard.proven_by.as_ref());
    reasons.extend(provers.map(|profile| format!("keeps the change if {profile} can log in")));
    reasons.iter_mut().for_each(|reason| first.access.mask.for_person(reason));
    let agent_note = first.plan.agent_note.as_ref();
    let approval = Approval {
        class: strictest.class,
        privileged: strictest.privileged,
        other_user: plans().map(|plan| plan.other_user()).all_equal_value().ok().flatten(),
        reasons: reasons.into_iter().unique().collect(),
        agent_note: agent_note.map(|note| headline(&note.replace('\n', " "), MAX_NOTE_CHARACTERS)),
        container: first.access.profile.login.container.clone(),
        last_ran,
        lacks_password: false,
        name_to_type: plans().any(|plan| plan.is_grave()).then_some(place),
        offers,
    };
    let mut question = Question::new(
        &first.access.call.session,
        all.iter().map(|held| held.scope.host.clone()).collect(),
        first.access.record.summary(),
        Kind::Approval(approval),
        blocks(all),
    );
    question.preview.loading = plans().any(needs_preview);
    let protections: Vec<Protections> = plans().map(|plan| plan.protections()).collect();
    question.protections = Protections {
        undo: protections.iter().filter_map(|one| one.undo.clone()).reduce(weaker),
        guard: protections.iter().filter_map(|one| one.guard.clone()).reduce(weaker),
        also_saved: protections.iter().find_map(|one| one.also_saved.clone()),
        stakes: protections
            .into_iter()
            .map(|one| one.stakes)
            .fold(Stakes::default(), Stakes::joined),
    };
    question
}

/// A phone cannot type a password, so the person must know before they approve there.
pub async fn note_missing_password(question: &mut Question, all: &[Held<'_>]) {
    let Kind::Approval(approval) = &mut question.kind else { return };
    for held in all.iter().filter(|held| held.scope.privileged) {
        if let Ok(connection) = held.proposal.access.connection().await {
            approval.lacks_password |= connection.lacks_sudo_password().await;
        }
    }
}

/// What was done on these hosts while the request was parked.
pub async fn changes_since(ticket: &Ticket, all: &[Held<'_>]) -> Block {
    let hosts = all.iter().map(|held| held.proposal.access.profile.login.to_string()).collect();
    let query = Query { hosts, since: Some(ticket.issued), ..Query::latest(200) };
    let mut items = all[0].proposal.access.record.history(query).await;
    items.retain(|item| !matches!(item.standing, Standing::Waiting | Standing::NeverRan));
    let lines = match &items[..] {
        [] => "Nothing has been changed there through ssh-mcp.".to_owned(),
        items => first_lines(items.iter().map(|item| item.in_one_line()), MAX_LATER_CHANGES),
    };
    let age = span(now() - ticket.issued.as_second());
    Block::plain(format!("Since it was first asked, {age} ago"), lines)
}

/// What holds for the hosts of both.
fn weaker(one: Protection, other: Protection) -> Protection {
    Protection {
        is_on: one.is_on && other.is_on,
        can_be_switched: one.can_be_switched || other.can_be_switched,
        is_switched: false,
        obstacle: one.obstacle.or(other.obstacle),
    }
}

/// What the keys other than `y` would allow.
fn offers(all: &[Held<'_>], strictest: &Scope, place: &str) -> Vec<(Extra, String)> {
    let mut offers = Vec::new();
    if !all.iter().all(|held| held.is_grantable) {
        return offers;
    }
    if all.iter().all(|held| !held.proposal.answers.is_empty()) {
        let answers = all.iter().flat_map(|held| &held.proposal.answers);
        let words = answers.map(|offer| offer.words.as_str()).unique().join(", and ");
        offers.push((Extra::Remember, format!("{words} on {place}, from now on")));
    }
    let minutes = GRANT_SECONDS / 60;
    let for_a_while =
        |covers: &str| format!("{covers} on {place}, for this session, for {minutes} min");
    let narrow = strictest.clone().narrowed().spelled_out();
    let wide = strictest.spelled_out().filter(|wide| Some(*wide) != narrow);
    offers.extend(narrow.map(|covers| (Extra::Grant, for_a_while(covers))));
    offers.extend(wide.map(|covers| (Extra::WideGrant, format!("{covers}, on the same terms"))));
    if let Some(covers) = strictest.clone().for_hours().and_then(|scope| scope.spelled_out()) {
        offers.push((Extra::GrantForAnHour, format!("{covers} for 1 hour")));
        offers.push((Extra::GrantForEightHours, format!("{covers} for 8 hours")));
    }
    offers
}

/// A block that several hosts share is shown once. One that holds for only some of them names them.
fn blocks(all: &[Held<'_>]) -> Vec<Block> {
    let of_each = all.iter().map(|held| (&held.proposal.access, held.proposal.plan.blocks()));
    let accesses = all.iter().map(|held| &held.proposal.access);
    let secrets = accesses
        .flat_map(|one| [one.profile.login.secrets(), one.call.put_back().to_vec()].concat());
    let secrets = secrets.unique().collect_vec();
    let mut blocks = Vec::new();
    for (mut block, hosts) in shared_blocks(of_each) {
        if hosts.len() < all.len() {
            block.title += &format!(" on {}", hosts.join(", "));
        }
        block.secrets = secrets.clone();
        blocks.push(block);
    }
    blocks
}
