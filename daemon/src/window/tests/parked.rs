//! Opening a parked request, and what its keys do.

use super::lists::morning;
use super::*;

fn parked(attendance: Attendance) -> Question {
    Question { attendance, asked_at: NOW - 7 * 3600, ..delete() }
}

#[test]
fn parked_screens() {
    for (name, attendance) in [("parked", Attendance::Parked), ("orphaned", Attendance::Orphaned)] {
        in_both_sizes(name, |bench| {
            bench.show(parked(attendance)).after(500);
        });
    }
}

#[test]
fn only_the_keys_on_offer_answer() {
    use Attendance::{Orphaned, Parked};
    for (attendance, keys, replies) in [
        (Parked, "r", vec![Reply::RunNow]),
        (Parked, "y", vec![Reply::Yes]),
        (Orphaned, "r", vec![Reply::RunNow]),
        (Orphaned, "n", vec![Reply::No { message: None }]),
        (Orphaned, "yagGhH", vec![]),
    ] {
        assert_eq!(
            Bench::showing(parked(attendance)).after(500).typing(keys, 600).replies(),
            replies
        );
    }
    let orphaned = Question { attendance: Orphaned, ..grave("web") };
    assert_eq!(Bench::showing(orphaned).after(500).typing("web\n", 100).replies(), []);
}

#[test]
fn enter_opens_a_request_and_escape_puts_it_back() {
    let mut bench = Bench::sized(80, 24);
    morning(&mut bench).key(KeyCode::Enter).show(parked(Attendance::Parked)).key(KeyCode::Esc);
    assert_eq!(bench.app.outbox, [Some(1), None].map(|question| FromWindow::Choose { question }));
    bench.app.receive(ToWindow::Front(None), bench.now);
    assert!(bench.draw().screen().contains("2 requests waiting"));
}

#[test]
fn a_request_whose_session_ends_under_a_yes_stays_in_view() {
    for pause in [100, 400] {
        let mut bench = Bench::showing(parked(Attendance::Parked));
        bench.after(500).typing("y", pause).show(parked(Attendance::Orphaned)).after(400);
        assert!(bench.screen().contains("Its session has ended"), "{pause}");
    }
}

#[test]
fn a_request_that_is_being_read_is_kept_in_front() {
    let mut bench = Bench::showing(parked(Attendance::Awaited));
    assert_eq!(bench.app.outbox, []);
    bench.after(500).key(KeyCode::Down).key(KeyCode::Down);
    let question = bench.app.question().map(|question| question.id);
    assert_eq!(bench.app.outbox, [FromWindow::Choose { question }]);
}
