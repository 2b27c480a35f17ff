//! Timing ours and its rivals in turns, so that a busy moment of the machine falls on all alike.

use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::time::sleep;

const TURNS: usize = 3;
const PAUSE: Duration = Duration::from_millis(100);

/// What one side does in its turn.
#[derive(Clone, Copy)]
pub struct Rhythm {
    /// Calls that are not counted: they log in, or follow a longer rest than `pause`.
    lead_in: usize,
    calls: usize,
    pause: Duration,
}

pub const PACED: Rhythm = Rhythm { lead_in: 1, calls: 7, pause: PAUSE };
pub const BACK_TO_BACK: Rhythm = Rhythm { lead_in: 3, calls: 51, pause: Duration::ZERO };
/// For work that takes a large part of a second.
pub const SLOW: Rhythm = Rhythm { lead_in: 0, calls: 3, pause: PAUSE };
/// For work that takes seconds.
pub const VERY_SLOW: Rhythm = Rhythm { lead_in: 0, calls: 1, pause: PAUSE };

/// Does the work once and checks it. It gives the time, or `None` for a rival that is not installed.
pub trait Trial {
    fn run(&self) -> LocalBoxFuture<'_, Option<Duration>>;
}

impl<Work: AsyncFn() -> Time, Time: Into<Option<Duration>> + 'static> Trial for Work {
    fn run(&self) -> LocalBoxFuture<'_, Option<Duration>> {
        self().map(Into::into).boxed_local()
    }
}

pub struct Medians {
    pub ours: Duration,
    pub rivals: Vec<(&'static str, Option<Duration>)>,
}

pub async fn race(
    rhythm: Rhythm,
    ours: &dyn Trial,
    rivals: &[(&'static str, &dyn Trial)],
) -> Medians {
    let (mut our_times, mut their_times) = (Vec::new(), vec![Vec::new(); rivals.len()]);
    for _ in 0..TURNS {
        our_times.extend(turn(rhythm, ours).await);
        for ((_, rival), times) in rivals.iter().zip(&mut their_times) {
            times.extend(turn(rhythm, *rival).await);
        }
    }
    let names = rivals.iter().map(|(name, _)| *name);
    Medians {
        ours: median(our_times).expect("our own times"),
        rivals: names.zip(their_times.into_iter().map(median)).collect(),
    }
}

async fn turn(rhythm: Rhythm, trial: &dyn Trial) -> Vec<Duration> {
    let mut times = Vec::new();
    for _ in 0..rhythm.lead_in + rhythm.calls {
        if !rhythm.pause.is_zero() {
            sleep(rhythm.pause).await;
        }
        let Some(time) = trial.run().await else { return Vec::new() };
        times.push(time);
    }
    times.split_off(rhythm.lead_in)
}

pub fn median(mut times: Vec<Duration>) -> Option<Duration> {
    times.sort();
    times.get(times.len() / 2).copied()
}

pub async fn timed<Outcome>(work: impl Future<Output = Outcome>) -> (Duration, Outcome) {
    let start = Instant::now();
    let outcome = work.await;
    (start.elapsed(), outcome)
}
