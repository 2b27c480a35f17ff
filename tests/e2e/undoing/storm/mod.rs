//! Nothing is ever lost: random changes and undos beside another writer, with things killed meanwhile.
//!
//! `STORM_SEED` sets the first seed. With `STORM_SECONDS`, further seeds follow for that long. A seed
//! fixes the choices, but not the moments at which the kills and the other writer strike.

mod neighbour;
mod truth;
mod work;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use fastrand::Rng;
use futures_util::future::join_all;
use neighbour::{Neighbour, Sight, is_neighbours};
use truth::{Change, displaced};
use work::{Effect, Work};

use super::*;

const STEPS_PER_SEED: usize = 36;

type Counts = BTreeMap<String, usize>;

/// One daemon, with two sessions and its person.
struct Desk {
    clients: [Client; 2],
    window: Window,
    daemon: u32,
    rig: Rig,
    relay: Relay,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Blow {
    Cancel,
    Daemon,
    Connection,
    HostProcesses,
}

struct Storm {
    rng: Rng,
    tree: String,
    desks: [Desk; 2],
    neighbour: Neighbour,
    sight: Sight,
    changes: Vec<Change>,
    /// How long the last undisturbed call of each tool took, which is when a blow can land.
    durations: BTreeMap<&'static str, Duration>,
    counts: Counts,
    log: Vec<String>,
    faults: Vec<String>,
}

impl Desk {
    async fn new(account: &Account) -> Self {
        let relay = Relay::to(22, Duration::ZERO).await;
        let rig = Rig::with(account.profile(merged(saving(), json!({"port": relay.port}))));
        rig.write("work/site/a", "uploaded");
        rig.write("work/site/e/f", "uploaded too");
        let (clients, window, daemon) = Self::sit_down(&rig).await;
        Self { clients, window, daemon, rig, relay }
    }

    async fn sit_down(rig: &Rig) -> ([Client; 2], Window, u32) {
        let clients = [rig.client().await, rig.client().await];
        clients[0].exec("true").await.ok();
        let window = rig.window().await;
        window.resize(150, 120);
        (clients, window, rig.daemon_pid().await)
    }

    /// The person agrees to each list that can be seen whole and names no file of the neighbour's.
    async fn answer_questions(&self) {
        loop {
            let screen = self.window.screen();
            if screen.contains("below: space or End") {
                self.window.press("n");
            } else if screen.contains(" y  approve") {
                self.window.press(if is_neighbours(&screen) { "n" } else { "y" });
            } else {
                tokio::time::sleep(Duration::from_millis(40)).await;
                continue;
            }
            until("the key has an effect", async || self.window.screen() != screen).await;
        }
    }

    /// A call that was cancelled has no answer to wait for, but it ends with a line in the audit log.
    async fn until_ended(&self, tool: &str, earlier_lines: usize) {
        self.clients[0].exec("true").await;
        let has_ended = async || {
            let lines = self.rig.audit().split_off(earlier_lines);
            let own = lines.iter().filter(|line| line["tool"] == tool && line["summary"] != "true");
            let last_of_each =
                BTreeMap::from_iter(own.map(|line| (line["session"].as_u64(), line)));
            let hosts = self.rig.status().await["hosts"].take();
            last_of_each.values().all(|line| line["outcome"] != "starting")
                && hosts.as_array().unwrap().iter().all(|host| host["busy_shells"] == 0)
        };
        until("the call has ended", has_ended).await;
    }
}

impl Storm {
    async fn new(account: &Account, seed: u64) -> Self {
        account.run(work::SETUP).await;
        let mut neighbour = Neighbour::start(account, seed).await;
        Self {
            rng: Rng::with_seed(seed),
            tree: format!("{}/tree", account.home),
            desks: [Desk::new(account).await, Desk::new(account).await],
            sight: neighbour.look().await,
            neighbour,
            changes: Vec::new(),
            durations: BTreeMap::new(),
            counts: Counts::new(),
            log: Vec::new(),
            faults: Vec::new(),
        }
    }

    fn count(&mut self, what: &str) {
        *self.counts.entry(what.to_owned()).or_default() += 1;
    }

    /// Sends the call from each seat, which is a desk and a session there. Gives the answers that came,
    /// and how things stood before.
    async fn send(
        &mut self,
        seats: &[(usize, usize)],
        tool: &'static str,
        arguments: &Value,
    ) -> (Vec<Reply>, Sight) {
        let blows = [Blow::Cancel, Blow::Daemon, Blow::Connection, Blow::HostProcesses];
        let blow = blows.get(self.rng.usize(..14)).copied();
        let usual = self.durations.get(tool).copied().unwrap_or(Duration::from_millis(200));
        let delay = usual.mul_f64(self.rng.f64());
        self.log.push(format!("{tool} {arguments} from {seats:?}, with {blow:?} after {delay:?}"));
        let (desks, neighbour, started) = (&self.desks, &mut self.neighbour, Instant::now());
        let struck = &desks[seats[0].0];
        let earlier_lines = if blow == Some(Blow::Cancel) { struck.rig.audit().len() } else { 0 };
        let calling = async {
            let mut calls = Vec::new();
            for (desk, session) in seats {
                calls.push(desks[*desk].clients[*session].begin(tool, arguments.clone()).await);
            }
            if let Some(blow) = blow {
                tokio::time::sleep(delay).await;
                match blow {
                    Blow::Cancel => calls.remove(0).cancel().await,
                    Blow::Daemon => {
                        signal(struck.daemon, Signal::KILL);
                        // Their shims would start a daemon with no window, and send some calls again.
                        struck
                            .clients
                            .iter()
                            .for_each(|client| signal(client.shim.id().unwrap(), Signal::KILL));
                        let mut desk_of = seats.iter().map(|(desk, _)| *desk);
                        calls.retain(|_| desk_of.next() != Some(seats[0].0));
                    }
                    Blow::Connection => struck.relay.cut(),
                    Blow::HostProcesses => drop(neighbour.ask("kill").await),
                }
            }
            join_all(calls.into_iter().map(Pending::reply)).await
        };
        let replies = tokio::select! {
            replies = calling => replies,
            _ = join_all(desks.iter().map(Desk::answer_questions)) => unreachable!(),
        };
        self.log.extend(
            replies.iter().map(|reply| format!("    {}", reply.text.replace('\n', "\n    "))),
        );
        if blow == Some(Blow::Cancel) {
            struck.until_ended(tool, earlier_lines).await;
        }
        let has_changed = replies.iter().any(|reply| reply.text.contains("change_id"));
        match blow {
            Some(blow) => self.recover(seats[0].0, blow).await,
            None if has_changed => drop(self.durations.insert(tool, started.elapsed())),
            None => {}
        }
        (replies, std::mem::replace(&mut self.sight, self.neighbour.look().await))
    }

    async fn recover(&mut self, desk: usize, blow: Blow) {
        self.count(&format!("blows: {blow:?}"));
        let desk = &mut self.desks[desk];
        if blow == Blow::Daemon {
            signal(desk.window.pid(), Signal::KILL);
            until("the daemon is dead", async || !is_alive(desk.daemon)).await;
            (desk.clients, desk.window, desk.daemon) = Desk::sit_down(&desk.rig).await;
        }
        self.neighbour.ask("quiet").await;
    }

    /// The change that has appeared in the store, if there is just one.
    fn new_change(&self, before: &Sight, is_of_undo: bool, effects: Vec<Effect>) -> Option<Change> {
        let is_new = |(id, kind): &(&String, &bool)| {
            **kind == is_of_undo && !before.changes.contains_key(*id)
        };
        let new: Vec<_> = self.sight.changes.iter().filter(is_new).collect();
        let [(id, _)] = new[..] else { return None };
        Some(Change::new(id, &before.tree, &self.sight.tree, effects))
    }

    async fn change(&mut self, work: Work) {
        self.count(if work.tool == "ssh_plan" { "plans" } else { "commands" });
        let seat = (self.rng.usize(..2), 0);
        let (replies, before) = self.send(&[seat], work.tool, &work.arguments).await;
        if !work.effects.contains(&Effect::Destroys) {
            self.check_neighbour();
        }
        let rollback = replies.first().and_then(|reply| reply.fields["rollback"].as_str());
        // A step whose connection was lost may go on after the rollback, as the answer says.
        let is_known = replies.iter().all(|reply| !reply.text.contains("the outcome is unknown"));
        if let Some(text) = rollback.filter(|_| is_known) {
            self.count("rollbacks");
            if claims_all(text) {
                let rest = Change::new("", &before.tree, &self.sight.tree, Vec::new()).owed;
                self.faults
                    .extend(rest.iter().map(|path| format!("rolled back, but {path} differs")));
            }
        }
        let mut change = self.new_change(&before, false, work.effects);
        // Then only the paths that an undo names can be checked.
        if replies.is_empty() || replies.iter().any(|reply| reply.text.contains("Not saved")) {
            change.iter_mut().for_each(|change| change.owed.clear());
        }
        self.changes.extend(change);
    }

    async fn undo(&mut self) {
        // Recent changes are the likeliest to be undone whole.
        let index = self.rng.usize(..self.changes.len()).max(self.rng.usize(..self.changes.len()));
        let mut change = self.changes.remove(index);
        let desk = self.rng.usize(..2);
        let seats = match self.rng.usize(..5) {
            0 => vec![(desk, 0), (desk, 1)],
            1 => vec![(desk, 0), (1 - desk, 0)],
            _ => vec![(desk, 0)],
        };
        let mut replies = self.undo_at(&mut change, &seats, Vec::new()).await;
        if replies.iter().any(|reply| reply.text.contains("denied")) && !change.owed.is_empty() {
            self.count("undos denied");
            let paths = change.owed.iter().take(3).cloned().collect();
            replies = self.undo_at(&mut change, &seats[..1], paths).await;
        }
        let is_over = |reply: &Reply| !reply.is_error || reply.text.contains("been undone");
        if !replies.iter().any(is_over) && self.rng.usize(..4) > 0 {
            self.changes.insert(index, change);
        }
    }

    async fn undo_at(
        &mut self,
        change: &mut Change,
        seats: &[(usize, usize)],
        paths: Vec<String>,
    ) -> Vec<Reply> {
        self.count("undos");
        if seats.len() > 1 {
            self.count("undos sent twice at once");
        }
        let arguments = json!({"id": change.id, "paths": paths});
        let (replies, before) = self.send(seats, "ssh_undo", &arguments).await;
        if replies.iter().any(|reply| !reply.is_error) {
            self.count("undos that said Undone");
        }
        self.check_neighbour();
        self.faults.extend(change.check(&replies, paths.is_empty(), &self.sight.tree));
        let displaced = displaced(&before, &self.sight);
        if !displaced.is_empty() {
            let stored = self.neighbour.ask("stored").await;
            let lost = displaced
                .iter()
                .filter(|(_, content)| !stored.as_array().unwrap().contains(content));
            self.faults.extend(lost.map(|(path, _)| format!("the content of {path} is lost")));
        }
        if seats.len() == 1 && self.rng.usize(..3) == 0 {
            let effects = vec![Effect::Moves, Effect::SetsModes];
            let mut own = self.new_change(&before, true, effects);
            own.iter_mut().filter(|_| replies.is_empty()).for_each(|own| own.owed.clear());
            self.changes.extend(own);
        }
        replies
    }

    fn check_neighbour(&mut self) {
        self.faults
            .extend(self.sight.lost.iter().map(|name| format!("the neighbour has lost {name}")));
    }

    async fn run(&mut self) {
        for _ in 0..STEPS_PER_SEED {
            match self.rng.usize(..10) {
                0..5 if !self.changes.is_empty() => self.undo().await,
                5..7 => {
                    let plan = work::random_plan(&mut self.rng, &self.tree);
                    self.change(plan).await
                }
                _ => {
                    let call = work::random_call(&mut self.rng, &self.tree);
                    self.change(call).await
                }
            }
            if !self.faults.is_empty() {
                break;
            }
        }
    }
}

fn claims_all(rollback: &str) -> bool {
    (rollback.contains("Undone at") || rollback.contains("No saved file had been changed"))
        && !rollback.contains("NOT undone")
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().expect(name))
}

#[tokio::test]
async fn nothing_is_ever_lost() {
    let end = Instant::now() + Duration::from_secs(setting("STORM_SECONDS").unwrap_or(0));
    let (mut counts, mut failed_seeds) = (Counts::new(), Vec::new());
    for seed in setting("STORM_SEED").unwrap_or(1).. {
        let account = Account::new().await;
        let mut storm = Storm::new(&account, seed).await;
        storm.counts = counts;
        storm.run().await;
        if !storm.faults.is_empty() {
            eprintln!(
                "{}\nFAULTS of seed {seed}:\n{}",
                storm.log.join("\n"),
                storm.faults.join("\n")
            );
            failed_seeds.push(seed);
        }
        counts = storm.counts;
        eprintln!("Up to seed {seed}: {counts:?}");
        if Instant::now() >= end {
            break;
        }
    }
    assert!(failed_seeds.is_empty(), "faults with the seeds {failed_seeds:?}");
    assert!(counts.contains_key("undos that said Undone"), "nothing was undone: {counts:?}");
}
