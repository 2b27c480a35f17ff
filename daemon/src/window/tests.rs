//! The window's screens, and which keys decide what.

mod lists;
mod parked;

use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::style::Color;
use ssh_mcp_classify::Class;
use ssh_mcp_protocol::status::WaitingStatus;

use super::app::{App, Moment};
use super::history::Found;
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
        bench.app.history.take(Found {
            day: Some(Vec::new()),
            listed: Vec::new(),
            ended: Vec::new(),
        });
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
        let mut drawn = None;
        self.terminal
            .draw(|frame| {
                drawn = screen::draw(frame, &self.app, Moment { instant: self.now, time: NOW })
            })
            .unwrap();
        self.app.was_drawn(drawn, self.now);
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
        // The times of day depend on the machine's zone.
        let clock = regex_lite::Regex::new(r"\d\d:\d\d").unwrap();
        let date = regex_lite::Regex::new(r"\d{4}-\d\d-\d\d").unwrap();
        let screen = self.terminal.backend().to_string();
        date.replace_all(&clock.replace_all(&screen, "12:00"), "2027-01-15").into_owned()
    }
}

/// Takes a snapshot of what `prepare` leads to, in a small terminal and in a large one.
fn in_both_sizes(name: &str, prepare: impl Fn(&mut Bench)) {
    let screens = [(80, 24), (140, 45)].map(|(width, height)| {
        let mut bench = Bench::sized(width, height);
        prepare(&mut bench);
        bench.screen()
    });
    insta::assert_snapshot!(name, screens.join("\n"));
}

fn request(command: &str, adjust: impl FnOnce(&mut Approval)) -> Question {
    let mut approval = Approval {
        class: Class::Destructive,
        privileged: true,
        other_user: None,
        reasons: vec!["deletes /srv/app/releases/41 recursively".into(), "runs as root".into()],
        agent_note: Some("Free disk space".into()),
        last_ran: None,
        lacks_password: false,
        container: None,
        name_to_type: None,
        offers: vec![
            (Extra::Grant, "this exact call on web, for this session, for 15 min".into()),
            (Extra::GrantForAnHour, "this exact call for 1 hour".into()),
            (Extra::GrantForEightHours, "this exact call for 8 hours".into()),
        ],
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
        attendance: Default::default(),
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
fn a_plan_is_shown_step_by_step() {
    let blocks = vec![
        Block::plain("Steps, which stop at the first failure and put their files back", ""),
        Block::code(
            "Step 1",
            format!("pg_dump shop {}>dump.sql\nls -l", "--table orders ".repeat(5)),
        ),
        Block::plain("Directory", "/srv/app").of_step(0),
        Block::code("Step 2, as root", "write /etc/app.conf"),
        Block { role: Role::ChangeTo("conf".into()), ..Block::plain("Checksum", "sha256") }
            .of_step(1),
        Block::code("Step 3, as root, the riskiest", "rm -rf /srv/app/releases/41"),
        Block::code("Step 4 on web", "systemctl reload app"),
    ];
    let diff = Block::diff("Changes to /etc/app.conf", "-port 80\n+port 8080\n");
    let found = vec![
        Block { role: Role::ChangeTo("conf".into()), ..diff }.of_step(1),
        Block::plain("Would delete", "/srv/app/releases/41  (1204 files, 89M)").of_step(2),
    ];
    let undo =
        Protection { is_on: true, can_be_switched: true, is_switched: false, obstacle: None };
    let plan = Question {
        blocks,
        preview: Preview { blocks: found, ..Preview::default() },
        protections: Protections {
            undo: Some(undo),
            stakes: Stakes { saved: vec!["/etc/app.conf".into()], ..Stakes::default() },
            also_saved: Some(Vec::new()),
            guard: None,
        },
        ..request("4 steps", |_| {})
    };
    in_both_sizes("plan", |bench| {
        bench.show(plan.clone()).after(500);
    });
}

#[test]
fn a_deliberate_key_decides() {
    let denied = |message: Option<&str>| Reply::No { message: message.map(String::from) };
    for (keys, reply) in [
        ("y", Reply::Yes),
        ("y\n", Reply::Yes),
        ("g", Reply::YesAnd(Extra::Grant)),
        ("h", Reply::YesAnd(Extra::GrantForAnHour)),
        ("H", Reply::YesAnd(Extra::GrantForEightHours)),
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
        (499, "h", 0),
        (900, "Hello\n", 150),
        (900, "r", 0),
        (900, "?y", 600),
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
