//! The window's screens, and which keys decide what.

use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::style::Color;
use ssh_mcp_classify::Class;
use ssh_mcp_protocol::status::{HostState, HostStatus, SessionStatus, Status, WaitingStatus};

use super::app::{App, Moment};
use super::screen;
use crate::inbox::messages::*;

const NOW: Time = 1_800_000_000;

/// The window on a clock that the test moves.
struct Bench {
    app: App,
    terminal: Terminal<TestBackend>,
    now: Instant,
}

impl Bench {
    fn sized(width: u16, height: u16) -> Self {
        let terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        let mut bench = Self { app: App::new(true), terminal, now: Instant::now() };
        bench.draw();
        bench
    }

    fn showing(question: Question) -> Self {
        let mut bench = Self::sized(80, 24);
        bench.show(question);
        bench
    }

    fn show(&mut self, question: Question) -> &mut Self {
        self.app.overview.status.waiting =
            vec![WaitingStatus { host: String::new(), summary: String::new(), seconds: 0 }];
        self.app.receive(ToWindow::Front(Some(question.into())), self.now);
        self.draw()
    }

    fn draw(&mut self) -> &mut Self {
        let mut extent = None;
        self.terminal
            .draw(|frame| {
                extent = screen::draw(frame, &self.app, Moment { instant: self.now, time: NOW })
            })
            .unwrap();
        self.app.was_drawn(extent, self.now);
        self
    }

    fn after(&mut self, milliseconds: u64) -> &mut Self {
        self.now += Duration::from_millis(milliseconds);
        self.app.tick(self.now);
        self.draw()
    }

    fn key(&mut self, code: KeyCode) -> &mut Self {
        self.app.press(KeyEvent::from(code), self.now);
        self.draw()
    }

    /// Types `text`, with `gap` milliseconds after each key.
    fn typing(&mut self, text: &str, gap: u64) -> &mut Self {
        for character in text.chars() {
            let code = if character == '\n' { KeyCode::Enter } else { KeyCode::Char(character) };
            self.key(code).after(gap);
        }
        self
    }

    /// The replies sent so far, once any pending approval has had time to take effect.
    fn replies(&mut self) -> Vec<Reply> {
        self.after(400);
        let mut replies = Vec::new();
        for message in self.app.outbox.drain(..) {
            if let FromWindow::Reply { reply, .. } = message {
                replies.push(reply);
            }
        }
        replies
    }

    fn screen(&self) -> String {
        self.terminal.backend().to_string()
    }
}

fn request(command: &str, adjust: impl FnOnce(&mut Approval)) -> Question {
    let mut approval = Approval {
        class: Class::Destructive,
        privileged: true,
        other_user: None,
        reasons: vec!["deletes /srv/app/releases/41 recursively".into(), "runs as root".into()],
        agent_note: Some("Free disk space".into()),
        last_ran: None,
        name_to_type: None,
        offers: vec![(Extra::Grant, "this exact call on web, for this session, for 15 min".into())],
    };
    adjust(&mut approval);
    Question {
        id: 1,
        session: 1,
        asked_at: NOW - 12,
        client: "claude-code".into(),
        directory: "/home/me/shop".into(),
        hosts: vec!["web (deploy@web.example.com)".into()],
        summary: command.into(),
        kind: Kind::Approval(approval),
        blocks: vec![Block::code("Command", command)],
        preview: Preview::default(),
        protections: Default::default(),
    }
}

fn delete() -> Question {
    let blocks = vec![Block::plain("Would delete", "/srv/app/releases/41  (1204 files, 89M)")];
    let question =
        request("rm -rf /srv/app/releases/41", |approval| approval.last_ran = Some(NOW - 200));
    Question { preview: Preview { blocks, ..Preview::default() }, ..question }
}

fn grave(name: &str) -> Question {
    request("rm -rf /var # CONFIRMED-DESTRUCTIVE", |approval| {
        approval.class = Class::Final;
        approval.offers.clear();
        approval.name_to_type = Some(name.into());
        approval.reasons = vec!["deletes /var, a system tree".into()];
    })
}

fn prompt() -> Question {
    let blocks = vec![
        Block::plain("Asked by", "sudo on deploy@web.example.com"),
        Block::code("Prompt", "Password:"),
    ];
    Question {
        kind: Kind::Secret,
        summary: "Type the sudo password".into(),
        blocks,
        ..delete_without_preview()
    }
}

fn delete_without_preview() -> Question {
    Question { preview: Preview::default(), ..delete() }
}

fn long() -> Question {
    request(&format!("echo {}; rm x\n{}last", "long ".repeat(60), "true\n".repeat(30)), |_| {})
}

#[test]
fn approval_screens() {
    insta::assert_snapshot!("calm", Bench::sized(80, 24).screen());
    insta::assert_snapshot!("delete", Bench::showing(delete()).after(500).screen());
    insta::assert_snapshot!("narrow", Bench::sized(44, 22).show(delete()).screen());
    insta::assert_snapshot!("tiny", Bench::sized(20, 4).show(delete()).screen());
    insta::assert_snapshot!("overlong", Bench::showing(long()).after(500).screen());
    insta::assert_snapshot!(
        "grave",
        Bench::showing(grave("web")).after(500).typing("we", 100).screen()
    );
    insta::assert_snapshot!("message", Bench::showing(delete()).typing("mnot 41", 100).screen());
    insta::assert_snapshot!("prompt", Bench::showing(prompt()).typing("hunter2", 100).screen());
    insta::assert_snapshot!(
        "withdrawn",
        Bench::showing(delete()).show(Question { id: 2, ..delete() }).screen()
    );
    let hostile = "ls\x1b[2J\r\u{202e}\u{200b}\nHost          fake";
    insta::assert_snapshot!(
        "hostile",
        Bench::showing(request(hostile, |approval| approval.agent_note = Some(hostile.into())))
            .screen()
    );
}

#[test]
fn list_screens() {
    let call = |id: u64, summary: &str, ending: Option<(&str, bool)>, count| Activity {
        details: Vec::new(),
        change_id: None,
        id,
        started_at: NOW,
        client: "claude-code".into(),
        tool: "ssh_exec".into(),
        host: "web".into(),
        summary: summary.into(),
        class: Some(Class::Read),
        count,
        ending: ending.map(|(outcome, good)| Ending {
            outcome: outcome.into(),
            good,
            milliseconds: 4,
            excerpt: "up 3 days\n\x1b[31m".into(),
        }),
    };
    let host = HostStatus {
        profiles: vec!["web".into()],
        address: "deploy@web.example.com".into(),
        state: HostState::Ready,
        busy_shells: 1,
        idle_shells: 2,
        session_limit: None,
    };
    let session = SessionStatus {
        id: 1,
        client: "claude-code".into(),
        directory: "/home/me/shop".into(),
        calls: 3,
    };
    let mut bench = Bench::sized(80, 16);
    bench.app.overview = Overview {
        status: Status { hosts: vec![host], sessions: vec![session], ..Status::default() },
        activity: vec![
            call(3, "uptime", Some(("done", true)), None),
            call(2, "cat x", Some(("exit 1", false)), None),
            call(1, "big", None, Some((1, 4))),
        ],
        grants: vec![GrantView {
            id: 7,
            client: "claude-code".into(),
            host: "web".into(),
            covers: "every read, also as root".into(),
            until: NOW + 600,
        }],
        ..Overview::default()
    };
    let clock = regex_lite::Regex::new(r"\d\d:\d\d:\d\d").unwrap();
    for name in ["activity", "hosts", "grants"] {
        insta::assert_snapshot!(
            name,
            clock.replace_all(&bench.key(KeyCode::Tab).screen(), "12:00:00")
        );
    }
    assert_eq!(bench.typing("r", 0).app.outbox, [FromWindow::Revoke { grant: 7 }]);
}

#[test]
fn a_deliberate_key_decides() {
    let denied = |message: Option<&str>| Reply::No { message: message.map(String::from) };
    for (keys, reply) in [
        ("y", Reply::Yes),
        ("y\n", Reply::Yes),
        ("g", Reply::YesAnd(Extra::Grant)),
        ("n", denied(None)),
        ("myes, later\n", denied(Some("yes, later"))),
    ] {
        assert_eq!(
            Bench::showing(delete()).after(500).typing(keys, 100).replies(),
            [reply],
            "{keys}"
        );
    }
    assert_eq!(Bench::showing(prompt()).typing("y n\n", 50).replies(), [Reply::Text("y n".into())]);
}

#[test]
fn typing_pasting_and_haste_decide_nothing() {
    for (pause, keys, gap) in [
        (499, "y", 0),
        (900, "\n\n", 600),
        (900, "yes\n", 150),
        (900, "git status\n", 200),
        (900, "y\n", 0),
        (900, "yyyyyyyy", 30),
        (900, "okay, run it\n", 120),
    ] {
        assert_eq!(Bench::showing(delete()).after(pause).typing(keys, gap).replies(), [], "{keys}");
    }
    let mut bench = Bench::showing(delete());
    bench.after(900).app.paste("y", Instant::now());
    assert_eq!(bench.replies(), []);
}

#[test]
fn nothing_is_approved_unseen() {
    let mut bench = Bench::showing(long());
    assert_eq!(bench.after(900).typing("y", 0).replies(), []);
    assert_eq!(
        bench.after(900).key(KeyCode::End).after(500).typing("y", 0).replies(),
        [Reply::Yes]
    );

    let loading = Question { preview: Preview { loading: true, ..Preview::default() }, ..delete() };
    assert_eq!(Bench::showing(loading).after(900).typing("y", 0).replies(), []);
    assert_eq!(Bench::sized(20, 4).show(delete()).after(900).typing("y", 0).replies(), []);
    assert_eq!(Bench::showing(delete()).key(KeyCode::Tab).after(900).typing("y", 0).replies(), []);
}

#[test]
fn a_withdrawn_request_slides_no_other_under_the_finger() {
    let next = || Question { id: 2, ..delete() };
    assert_eq!(
        Bench::showing(delete()).after(900).show(next()).after(1500).typing("y", 0).replies(),
        []
    );
    assert_eq!(Bench::showing(delete()).after(900).typing("y", 100).show(next()).replies(), []);
    assert_eq!(
        Bench::showing(delete()).show(next()).after(2000).after(500).typing("y", 0).replies(),
        [Reply::Yes]
    );
}

#[test]
fn typing_that_began_before_a_prompt_is_not_sent_as_its_answer() {
    let mut bench = Bench::sized(80, 24);
    assert_eq!(bench.typing("ls", 50).show(prompt()).typing(" -l\n", 50).replies(), []);
    assert_eq!(bench.after(500).typing("secret\n", 50).replies().len(), 1);
}

#[test]
fn a_grave_loss_takes_the_profiles_name() {
    for (name, keys, replies) in [
        ("web", "y", vec![]),
        ("web", "we\n", vec![]),
        ("web", "webb\n", vec![]),
        ("web", "web\n", vec![Reply::YesByName("web".into())]),
        ("nas", "nas\n", vec![Reply::YesByName("nas".into())]),
        ("web", "n", vec![Reply::No { message: None }]),
    ] {
        assert_eq!(
            Bench::showing(grave(name)).after(500).typing(keys, 100).replies(),
            replies,
            "{name} {keys}"
        );
    }
}

#[test]
fn no_color_means_no_colour() {
    let mut bench = Bench::sized(80, 24);
    bench.app = App::new(false);
    let cells = bench.show(delete()).after(500).terminal.backend().buffer().content.clone();
    assert!(cells.iter().all(|cell| cell.fg == Color::Reset && cell.bg == Color::Reset));
}
