//! The page's two views as HTML. The templates escape every text, and `spelled_out` deals with the
//! characters that would deceive.

use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use maud::{Markup, html};
use ssh_mcp_protocol::text::is_deceptive;
use unicode_width::UnicodeWidthChar;

use super::shown::{Act, Shown};
use crate::audit::history::Item;
use crate::inbox::messages::{Block, BlockStyle, Kind, Question, Time, now};
use crate::masking::Vault;
use crate::view::fields::{self, Controls, Topic};
use crate::view::steps::{Part, parts};
use crate::view::summary::{self, Day};

const BUTTONS: Controls = Controls { approve: "Approve", run_now: "Run it now" };

pub fn request(shown: &Shown<'_>) -> Markup {
    let question = &shown.question;
    let text = |text: &str| spelled_out(&shown.mask(text));
    let mut fields = fields::of(question, &BUTTONS, now());
    // On a small screen, nothing that the agent can make long may push these out of sight.
    fields.sort_by_key(|field| match field.topic {
        Topic::Host | Topic::Hosts | Topic::Container => 0,
        Topic::Undo | Topic::Login | Topic::Password => 1,
        _ => 2,
    });
    html! {
        header {
            a.back href="#" aria-label="All requests" { "‹" }
            (badges(question))
        }
        @if !matches!(question.kind, Kind::Approval(_)) { h1 { (text(&question.summary)) } }
        dl {
            @for field in fields {
                dt { (field.topic) }
                dd { @for (line, tone) in &field.lines { p class=(tone) { (text(line)) } } }
            }
        }
        @for part in parts(question) {
            @match part {
                Part::Block(block) => { h2 { (text(&block.title)) } (body(block)) }
                Part::Heading(title) => { h2 { (text(title)) } }
                Part::Step(step) => {
                    h3 {
                        "Step " (step.number) " " (text(step.hosts))
                        @if step.is_root { " " span.root { "root" } }
                        @if step.is_riskiest { " " span.caution { "the riskiest" } }
                    }
                    (body(step.block))
                }
                Part::OfStep { title, block } => { h4 { (text(title)) } (body(block)) }
            }
        }
        @if question.preview.loading { p.faint { (fields::LOADING) } }
        (answers(shown))
    }
}

/// They come last, so that the person has passed all that they approve.
fn answers(shown: &Shown<'_>) -> Markup {
    let acts = [
        (Act::Approve(shown.seen.clone()), BUTTONS.approve),
        (Act::RunNow(shown.seen.clone()), BUTTONS.run_now),
    ];
    html! {
        footer {
            @if let Some(obstacle) = shown.obstacle { p.notice { (obstacle) } }
            @for (act, label) in acts {
                @if shown.allows(&act).is_ok() { (signing_button(&act, label)) }
            }
            .row {
                input #message placeholder="Message to the agent" aria-label="Message to the agent" maxlength="2000";
                button.danger data-deny=(shown.seen.request) { "Deny" }
            }
        }
    }
}

fn signing_button(act: &Act, label: &str) -> Markup {
    html! { button.primary data-act=(serde_json::to_string(act).unwrap_or_default()) { (label) } }
}

fn badges(question: &Question) -> Markup {
    html! {
        @for (label, tone) in fields::badges(question) {
            span class={ "badge " (tone) } { (spelled_out(&label)) }
        }
    }
}

fn body(block: &Block) -> Markup {
    let class_of = |line: &str| match (block.style, line.chars().next()) {
        (BlockStyle::Diff, Some('+')) => Some("added"),
        (BlockStyle::Diff, Some('-')) => Some("removed"),
        (BlockStyle::Diff, Some('@')) => Some("faint"),
        _ => None,
    };
    let text = block.text.strip_suffix('\n').unwrap_or(&block.text);
    html! {
        .block.code[block.style != BlockStyle::Plain] {
            @for line in text.split('\n') { div class=[class_of(line)] { (spelled_out(line)) } }
        }
    }
}

pub fn summary(
    notice: Option<String>,
    questions: &[Arc<Question>],
    is_paused: bool,
    day: &Day<'_>,
    vault: &Vault,
) -> Markup {
    let (heading, tone) = summary::waiting(questions.len(), is_paused, day.is_all_well());
    html! {
        header {
            b { "ssh-mcp" }
            @if is_paused {
                span.badge.caution { "PAUSED" }
                (signing_button(&Act::Resume, "Resume"))
            } @else {
                button data-pause { "Pause all" }
            }
        }
        @if let Some(notice) = notice { p.notice { (notice) } }
        h1 class=(tone) { (heading) }
        @for question in questions {
            a.card href={ "#request=" (question.key()) } {
                p { (badges(question)) b { (spelled_out(&summary::hosts_in_short(&question.hosts))) } }
                p.code { (spelled_out(&vault.hide(&question.summary, &[]))) }
                p.faint { (summary::state_of(question.attendance).0) " since " (clock(question.asked_at)) }
            }
        }
        h1 { (day.title()) }
        p.counts { @for (count, tone) in day.counts() { span class=(tone) { (count) } " " } }
        @for item in day.listed() { (past(item, vault)) }
    }
}

fn past(item: &Item, vault: &Vault) -> Markup {
    let text = |text: &str| spelled_out(&vault.hide(text, &[]));
    let entry = &item.entry;
    let (sign, tone) = summary::look_of(item.standing);
    html! {
        .card {
            p class=(tone) { (sign) " " (spelled_out(&item.outcome)) }
            p.code { (text(&summary::call_in_words(&entry.tool, &entry.summary))) }
            @if let Some(why) = &entry.description { p.quoted { "“" (text(why)) "”" } }
            p.faint { (spelled_out(entry.profile.as_deref().unwrap_or("-"))) ", " (clock(entry.time.as_second())) }
        }
    }
}

fn clock(time: Time) -> String {
    let time = Timestamp::from_second(time).unwrap_or_default();
    time.to_zoned_datetime(TimeZone::system()).strftime("%a %H:%M").to_string()
}

/// Escapes what could reorder text, pass unseen, or pile up on the character before it.
fn spelled_out(text: &str) -> Markup {
    let could_hide =
        |letter: &char| *letter != '\t' && (is_deceptive(*letter) || letter.width() == Some(0));
    html! {
        @for (is_hidden, run) in &text.chars().chunk_by(could_hide) {
            @if is_hidden {
                mark { (run.flat_map(char::escape_default).collect::<String>()) }
            } @else {
                (run.collect::<String>())
            }
        }
    }
}
