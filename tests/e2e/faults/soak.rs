//! Long runs, outside the usual suite: `tests/run.sh --test e2e soak -- --ignored --nocapture`.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use rmcp::model::CallToolRequestParams;
use ssh_mcp_tests::*;

use super::{load, masters, until_logged_out};

const SESSIONS: usize = 6;
const FAULT_EVERY: usize = 500;
const PROFILES: [&str; 2] = ["h", "narrow"];

struct Soak {
    rig: Rig,
    relay: Relay,
    container: String,
    /// The changes that were reported done.
    done: RefCell<Vec<usize>>,
    faults: Cell<usize>,
    failures: Cell<usize>,
}

impl Soak {
    async fn run(&self, numbers: Range<usize>) {
        let numbers = RefCell::new(numbers);
        let next = || numbers.borrow_mut().next();
        let session = async |index: usize| {
            let mut shim = self.rig.command("ssh-mcp");
            shim.env("SSH_MCP_AUDIENCE", ["program", "model"][index % 2]);
            let mut client = Client::start(shim, false).await;
            while let Some(number) = next() {
                if number.is_multiple_of(FAULT_EVERY) {
                    self.inject(number / FAULT_EVERY, &mut client).await;
                }
                self.call(number, &client).await;
            }
        };
        join_all((0..SESSIONS).map(session)).await;
    }

    async fn inject(&self, round: usize, client: &mut Client) {
        self.faults.set(self.faults.get() + 1);
        match round % 5 {
            _ if round % 50 == 12 => self.relay.silence(),
            0 => self.relay.cut(),
            1 => masters(&self.rig).into_iter().take(1).for_each(|pid| signal(pid, Signal::KILL)),
            2 => drop(client.call("ssh_monitor", json!({"action": "close"})).await.ok()),
            3 => drop(client.call("ssh_exec", json!({"command": "sleep 20", "timeout": 50})).await),
            _ => {
                let _running = client.begin("ssh_exec", json!({"command": "sleep 20"})).await;
                client.exec("true").await;
                client.shim.kill().await.unwrap();
                *client = self.rig.client().await;
            }
        }
    }

    async fn call(&self, number: usize, client: &Client) {
        let (word, kind) = (format!("n{number}n"), number % 101);
        let echo = |word: &str| json!({"tool": "ssh_exec", "arguments": {"command": format!("echo {word}")}});
        // These leave files or hold a session, which would slow the rest down.
        let is_rare = number % 70 == 1;
        let (tool, arguments, expected) = match kind {
            0 | 50 => (
                "ssh_exec",
                json!({"command": format!("echo {number} >>ledger"), "undo": false}),
                "exit 0",
            ),
            1 => ("ssh_file_write", json!({"files": [{"path": "~/f", "content": word}]}), "/f"),
            2..=5 => ("ssh_file_read", json!({"path": "~/fixed"}), "constant"),
            6 => ("ssh_file_list", json!({"path": "~"}), "fixed"),
            7 => ("ssh_log_tail", json!({"path": "~/fixed"}), "constant"),
            8 => ("ssh_exec", json!({"command": "reboot"}), "BLOCKED"),
            9 => ("ssh_exec", json!({"command": 7, "timeout": "soon"}), "bad argument"),
            20 => ("ssh_plan", json!({"steps": [echo(&word), echo("second")]}), &*word),
            21 => ("ssh_wait", json!({"path": "~/fixed", "query": "constant"}), "Met"),
            22 => ("ssh_exec", json!({"command": "rm fixed", "dry_run": true}), "Dry run"),
            23 => ("ssh_exec", json!({"command": "id -un", "sudo": true}), "root"),
            24 if is_rare => {
                ("ssh_exec", json!({"command": format!("touch {word}"), "undo": true}), "change_id")
            }
            25 if is_rare => ("ssh_undo", json!({}), ""),
            26 if is_rare => (
                "ssh_copy",
                json!({"from_profile": "h", "from_path": "fixed", "remote_path": word}),
                &*word,
            ),
            27 if is_rare => (
                "ssh_terminal",
                json!({"action": "open", "command": "cat fixed", "until": "constant"}),
                "Terminal",
            ),
            28 if is_rare => ("ssh_history", json!({"query": "ledger"}), ""),
            29 => ("ssh_exec", json!({"command": "sudo cat fixed"}), "constant"),
            30 => {
                let command = format!("echo {word}");
                ("ssh_exec", json!({"command": command, "container": self.container}), &*word)
            }
            10..=19 => ("ssh_exec", json!({"command": ["true", format!("echo {word}")]}), &*word),
            _ => ("ssh_exec", json!({"command": format!("echo {word}")}), &*word),
        };
        let profile = PROFILES[usize::from(number.is_multiple_of(7))];
        let arguments = merged(json!({"profile": profile}), arguments);
        // Checking each result against its schema would take most of the run.
        let call =
            CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        let result = json!(client.service.call_tool(call).await.unwrap());
        let text = result["content"][0]["text"].as_str().unwrap();
        if text.contains("connection was lost") {
            return self.failures.set(self.failures.get() + 1);
        }
        assert_has(text, expected);
        assert_eq!(result["isError"] == true, matches!(kind, 8 | 9), "{text}");
        self.done.borrow_mut().extend(matches!(kind, 0 | 50).then_some(number));
    }

    /// With no session and no connection: the daemon's descriptors and children, and its memory in KiB.
    async fn at_rest(&self, account: &Account) -> ([usize; 2], u64) {
        for profile in PROFILES {
            let close = json!({"action": "close", "profile": profile}).to_string();
            assert_eq!(self.rig.run("ssh-mcp", &["call", "ssh_monitor", &close]).await.0, 0);
        }
        self.relay.cut();
        until("no master is left", async || masters(&self.rig).is_empty()).await;
        until_logged_out(account).await;
        let pid = self.rig.daemon_pid().await;
        // Lets the daemon close the socket that gave its pid.
        account.run("true").await;
        let descriptors = std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count();
        let children = super::processes_with("status", &format!("PPid:\t{pid}\n")).len();
        ([descriptors, children], memory_kib(pid, "VmRSS"))
    }
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn mixed_calls_under_faults_leak_nothing() {
    let calls = std::env::var("SOAK_CALLS").map_or(100_000, |calls| calls.parse().unwrap());
    let (account, relay) = (Account::with_free_sudo().await, Relay::to(22, Duration::ZERO).await);
    account.run("echo constant >fixed; touch ledger").await;
    let rig = Rig::new(json!({"approval": "never", "profiles": {
        "h": account.profile(json!({"port": relay.port})),
        "narrow": account.profile(json!({"port": lab::TWO_SESSIONS})),
    }}));
    let container = account.name.clone();
    let start = format!("docker run -d --rm --network none --name {container} busybox sleep 7200");
    lab::root(&format!("flock /run/accounts usermod -aG docker {container}; {start}")).await;
    let soak = Soak {
        rig,
        relay,
        container,
        done: RefCell::default(),
        faults: 0.into(),
        failures: 0.into(),
    };
    let (started, warm) = (Instant::now(), calls / 10);
    soak.run(0..warm).await;
    let (before, daemon) = (soak.at_rest(&account).await, soak.rig.daemon_pid().await);
    soak.run(warm..calls).await;
    let after = soak.at_rest(&account).await;
    println!(
        "{calls} calls in {:.0?}, {} faults, {} calls told of a lost connection. \
         ([descriptors, children], KiB) after {warm} calls: {before:?}; at the end: {after:?}",
        started.elapsed(),
        soak.faults.get(),
        soak.failures.get(),
    );
    assert_eq!((after.0, soak.rig.daemon_pid().await), (before.0, daemon));
    assert!(after.1 < before.1 + (2 << 10));

    let (ledger, mut ran) = (account.run("cat ledger").await, HashSet::new());
    assert!(ledger.lines().all(|line| ran.insert(line.parse::<usize>().unwrap())), "one ran twice");
    assert!(soak.done.borrow().iter().all(|number| ran.contains(number)));
    assert_has(&soak.rig.run("sshmcpd", &["log", "--verify"]).await.1, "Intact");
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn ten_gibibytes_of_output_keep_memory_flat() {
    println!("10 GiB of output raised peak memory by {} KiB", load::pour(10).await);
}
