//! The summary and the lists, and when the log is read for them.

use serde_json::{Value, json};
use ssh_mcp_protocol::status::{HostState, HostStatus, SessionStatus, Status, TunnelStatus};
use ssh_mcp_protocol::tools::jobs::JobState;

use super::*;
use crate::audit::history::{Item, Standing};
use crate::window::errand::{Task, first_clause};

fn item(minutes_ago: Time, standing: Standing, outcome: &str, fields: Value) -> Item {
    let mut entry = json!({
        "time": jiff::Timestamp::from_second(NOW - minutes_ago * 60).unwrap(),
        "call": format!("c{minutes_ago}"), "client": "claude-code", "directory": "/home/me/shop",
        "tool": "ssh_exec", "profile": "web", "host": "deploy@web.example.com", "class": "change",
        "decision": "allowed", "decided_by": "policy",
    });
    entry.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let entry = serde_json::from_value(entry).unwrap();
    Item { entry, standing, outcome: outcome.into(), line: String::new() }
}

fn night() -> Vec<Item> {
    let deploy = json!({
        "tool": "ssh_plan", "summary": "3 steps", "description": "Deploy release 42",
        "privileged": true, "decision": "approved", "decided_by": "person", "change_id": "c300",
        "steps": [
            {"summary": "pg_dump shop >dump.sql", "outcome": "done"},
            {"summary": "./migrate", "outcome": "failed"},
            {"summary": "systemctl restart shop", "outcome": "not run"},
        ],
    });
    let long = json!({"summary": format!("tar czf \x1b[2J日本.tgz{}", " uploads/2026".repeat(9))});
    let lapsed = json!({"summary": "apt-get upgrade", "profile": "db"});
    vec![
        item(10, Standing::Done, "done", json!({"summary": "npm ci", "change_id": "c10"})),
        item(200, Standing::NeverRan, "never ran, as its request has lapsed", lapsed),
        item(300, Standing::Failed, "failed at step 2 of 3, and only partly rolled back", deploy),
        item(400, Standing::CutOff, "cut off", long),
        item(4000, Standing::Failed, "failed with exit 2", json!({"summary": "make"})),
    ]
}

fn call(id: u64, summary: &str, class: Class, outcome: Option<&str>) -> Activity {
    Activity {
        id,
        call: format!("c{id}"),
        started_at: NOW - 60,
        client: "claude-code".into(),
        tool: "ssh_exec".into(),
        host: "web".into(),
        summary: summary.into(),
        class: Some(class),
        ending: outcome.map(|outcome| Ending {
            outcome: outcome.into(),
            good: outcome == "done",
            milliseconds: 4,
        }),
        ..Activity::default()
    }
}

fn overview() -> Overview {
    let label = "web (deploy@web.example.com)";
    let question = |id, summary: &str, attendance| QuestionView {
        id,
        asked_at: NOW - 7 * 3600,
        hosts: vec![label.into()],
        summary: summary.into(),
        agent_note: Some("Free disk space".into()),
        attendance,
    };
    let job = |id: &str, command: &str, state, exit_code| JobView {
        container: None,
        host: "web".into(),
        id: id.into(),
        command: command.into(),
        started_at: NOW - 900,
        seen_at: NOW - 120,
        state,
        exit_code,
    };
    let host = HostStatus {
        profiles: vec!["web".into()],
        address: "deploy@web.example.com".into(),
        state: HostState::Ready,
        busy_shells: 1,
        idle_shells: 2,
        session_limit: None,
    };
    let (client, directory) = ("claude-code".to_owned(), "/home/me/shop".to_owned());
    let (profile, remote) = ("web".into(), "localhost:5432".into());
    Overview {
        status: Status {
            hosts: vec![host],
            sessions: vec![SessionStatus { id: 1, client: client.clone(), directory, calls: 3 }],
            tunnels: vec![TunnelStatus { session: 1, profile, local_port: 6543, remote }],
            waiting: vec![WaitingStatus { host: label.into(), summary: "".into(), seconds: 0 }; 2],
            ..Status::default()
        },
        questions: vec![
            question(1, "rm -rf /srv/app/releases/41", Attendance::Orphaned),
            question(2, "systemctl restart shop", Attendance::Parked),
        ],
        activity: vec![
            Activity { count: Some((1, 4)), ..call(14, "cp big /mnt", Class::Change, None) },
            call(13, "cat x", Class::Read, Some("exit 1")),
            Activity { host: String::new(), ..call(12, "", Class::Read, Some("done")) },
            call(11, "apt-get upgrade", Class::Change, Some("pending")),
            call(10, "npm ci", Class::Change, Some("done")),
        ],
        jobs: vec![
            job("plan-c3b6f202fc2", "12 steps", JobState::Running, None),
            job("j4f2a9c1", "./reindex --all", JobState::Finished, Some(3)),
        ],
        grants: vec![GrantView {
            id: 7,
            client,
            host: label.into(),
            covers: "every read, also as root".into(),
            until: NOW + 600,
        }],
        answers: vec![AnswerView {
            id: 3,
            host: "deploy@web.example.com".into(),
            covers: "sudo systemctl restart shop".into(),
            uses: 12,
        }],
        is_paused: false,
    }
}

pub fn morning(bench: &mut Bench) -> &mut Bench {
    bench.app.overview = overview();
    bench.app.history.take(Found { day: Some(night()), listed: night(), ended: vec![10, 11] });
    bench.draw()
}

#[test]
fn list_screens() {
    for (name, keys) in [
        ("summary", ""),
        ("activity", "2jjjjj"),
        ("details", "jj\n"),
        ("hosts", "3"),
        ("grants", "4"),
        ("jobs", "5r"),
        ("rules", "6"),
        ("filter", "/RESTART web"),
        ("keys", "?"),
    ] {
        in_both_sizes(name, |bench| {
            morning(bench).typing(keys, 100);
        });
    }
    insta::assert_snapshot!(
        "narrow",
        morning(&mut Bench::sized(44, 16)).key(KeyCode::End).screen()
    );
}

#[test]
fn the_tick_is_only_for_a_day_on_which_all_went_well() {
    for (day, has_tick) in
        [(Some(night()), false), (Some(night()[..1].into()), true), (None, false)]
    {
        let mut bench = Bench::sized(80, 24);
        bench.app.history.day = day;
        let screen = bench.draw().screen();
        assert!(
            screen.contains("Nothing is waiting") && screen.contains('✓') == has_tick,
            "{screen}"
        );
    }
    assert!(!morning(&mut Bench::sized(80, 24)).screen().contains("Nothing is waiting"));
}

#[test]
fn a_key_acts_on_the_selected_row() {
    let tool = |tool, arguments| vec![Task::Call { tool, arguments }];
    let plan = json!({"profile": "web", "id": "plan-c3b6f202fc2"});
    for (keys, tasks) in [
        ("jju", vec![Task::Undo { change: "c300".into(), profile: Some("web".into()) }]),
        ("2u", vec![]),
        ("3t", tool("ssh_monitor", json!({"action": "test", "profile": "web"}))),
        ("3D", tool("ssh_monitor", json!({"action": "close", "profile": "web"}))),
        ("5r", tool("ssh_job_status", plan.clone())),
        ("5X", tool("ssh_job_kill", plan)),
        ("5jX", vec![]),
        ("5/X", vec![]),
    ] {
        let mut bench = Bench::sized(80, 24);
        let errands = morning(&mut bench).typing(keys, 100).app.errands.drain(..);
        assert_eq!(Vec::from_iter(errands.map(|errand| errand.task)), tasks, "{keys}");
    }
    let mut bench = Bench::sized(80, 24);
    morning(&mut bench).typing("4r6r1j", 100).app.overview.questions.reverse();
    let chosen = FromWindow::Choose { question: Some(2) };
    assert_eq!(
        bench.draw().key(KeyCode::Enter).app.outbox,
        [FromWindow::Revoke { grant: 7 }, FromWindow::Forget { answer: 3 }, chosen]
    );
}

#[test]
fn the_keys_of_a_filter_answer_no_question() {
    for (tab, question) in [("1", delete()), ("2", delete()), ("2", prompt())] {
        let mut bench = Bench::sized(80, 24);
        bench.typing(tab, 100).typing("/x", 100).show(question).after(900).typing("yngh", 900);
        bench.key(KeyCode::Left).key(KeyCode::Enter).key(KeyCode::Esc).typing("y\n", 100);
        assert_eq!(bench.replies(), []);
        assert!(bench.after(500).app.question().is_some());
    }
}

#[test]
fn the_log_is_read_again_only_after_a_change() {
    let mut bench = Bench::sized(80, 24);
    let mut readings_after = |calls: &[Activity]| {
        let open = calls.iter().filter(|call| call.ending.is_none()).map(|call| call.call.clone());
        let status = Status { open: open.collect(), ..Status::default() };
        let overview = Overview { activity: calls.into(), status, ..Overview::default() };
        bench.app.receive(ToWindow::Overview(overview.into()), bench.now);
        let mut readings = 0;
        while let Some(wait) = bench.app.next_change(bench.now) {
            bench.now += wait;
            readings += usize::from(bench.app.next_reading(bench.now).is_some());
            bench.app.history.take(Found { day: None, listed: Vec::new(), ended: Vec::new() });
        }
        readings
    };
    let (read, change) = (call(1, "id", Class::Read, None), call(2, "make", Class::Change, None));
    assert_eq!(readings_after(&[]), 1);
    assert_eq!(readings_after(std::slice::from_ref(&read)), 0);
    assert_eq!(readings_after(&[change.clone(), read]), 2);
    assert_eq!(readings_after(&[change]), 0);
}

#[test]
fn advice_to_an_agent_is_left_out_of_a_notice() {
    for (answer, shown) in [
        ("The plan is being stopped; follow it with ssh_job_status.", "The plan is being stopped"),
        (
            "✅ ready: a@b.c ran a command in 1.5 ms\n(logged in)",
            "ready: a@b.c ran a command in 1.5 ms",
        ),
    ] {
        assert_eq!(first_clause(answer), shown);
    }
}
