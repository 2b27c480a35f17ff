//! Tests the parsers on real output that has been cut, shuffled and filled with extreme values.

use fastrand::Rng;
use ssh_mcp_protocol::tools::health::Findings;

use super::*;
use crate::probe::Readings;

const SAMPLES: [(&str, &str); 24] = [
    ("mounts", "/proc/mounts /dev/a / ext4 ro\n/etc/fstab UUID=1 / ext4 rw\n"),
    (
        "services-restarts",
        "Now=63\nNRestarts=3\nId=a.service\nInactiveExitTimestamp=Thu 1970-01-01 00:01:00 UTC\n",
    ),
    ("docker-restarts", "Now=64\n/web 5 1970-01-01T00:01:00.1Z\n"),
    ("accounts", "login 1000 me loaded active\n"),
    (
        "firewalld",
        "running\npublic (active)\n  target: default\n  interfaces: eth0\n  sources: 10.0.0.0/8\n",
    ),
    (
        "iptables-legacy",
        "*filter\n:INPUT ACCEPT [0:0]\n:a - [0:0]\n-A INPUT ! -d 10.0.0.0/8 -m comment --comment \"a b\" -j a\n-A a -p tcp --dport 1:9 -j DROP\n",
    ),
    (
        "df",
        "Filesystem Type 1024-blocks Used Available Capacity Mounted on\n/dev/a ext4 100 70 30 70% /\n/dev/long\n xfs 9 9 0 100% /a b\n",
    ),
    ("inodes", "Filesystem Inodes IUsed IFree IUse% Mounted on\n/dev/a 100 10 90 10% /\n"),
    (
        "sockets",
        "Netid State Recv-Q Send-Q Local Peer\ntcp LISTEN 0 5 [::]:80 [::]:* users:((\"nginx\",pid=4,fd=6))\ntcp6 0 0 :::22 :::* LISTEN 7/sshd\n",
    ),
    ("interfaces", "1: lo inet 127.0.0.1/8 scope host lo\n"),
    (
        "services",
        "systemd\n* app.service loaded failed failed App\ncron.service loaded active running Jobs\n",
    ),
    ("docker", "1\tnginx\tExited (137) 1 hour ago\tweb\n"),
    (
        "journal",
        "T1 web app[1]: boom\n  at main\nT2 web systemd[1]: Started app.\njournals take up 8.0M in all\n",
    ),
    ("syslog", "/var/log/messages\nMay  1 10:00:01 box daemon.err app[3]: no space\n"),
    (
        "system",
        "hostname=a\nuptime=7300.51 9.1\nload=0.1 0.2 0.3 1/9 7\nTcp: MaxConn CurrEstab\nTcp: -1 12\n",
    ),
    ("cpu", "cpu  100 0 100 700 100 0 0 0\ncpu0 1 1 1 1 1\ncpu  108 0 102 715 105 0 0 0\n"),
    (
        "memory",
        "MemTotal: 4096 kB\nMemFree: 100 kB\nBuffers: 2 kB\nCached: 9 kB\nSwapTotal: 8 kB\nSwapFree: 4 kB\n",
    ),
    (
        "sshd",
        "port 22\nlistenaddress [::]:22\npermitrootlogin yes\npasswordauthentication no\npubkeyauthentication yes\n",
    ),
    ("updates", "dnf\ncurl.x86_64 7.76 baseos\n"),
    ("du", "2048\t/srv/big\n4096\t/srv/\n"),
    ("deleted", "8:1 8 512 7 sh\t/tmp/a\n8:2 4096 512 8 php fpm\t/log\n"),
    (
        "nftables",
        "table inet f {\n\tchain c {\n\t\ttype filter hook input priority 0; policy drop;\n\t\ttcp dport { 22 } accept\n\t}\n}\n",
    ),
    ("iptables", "-P INPUT DROP\n-A INPUT -j REJECT\n"),
    ("docker-nat", "-A DOCKER -p tcp --dport 5432 -j DNAT --to-destination 172.17.0.2:5432\n"),
];
const EXTREMES: [&str; 14] = [
    "",
    "0",
    "-1",
    "18446744073709551615",
    "9223372036854775807",
    "4294967295",
    "NaN",
    "inf",
    "é💥",
    "\n",
    "\t",
    "}",
    ":",
    "%",
];

fn mangle(sample: &str, random: &mut Rng) -> String {
    let mut pieces: Vec<&[u8]> = (sample.as_bytes())
        .chunk_by(|one, next| one.is_ascii_alphanumeric() && next.is_ascii_alphanumeric())
        .collect();
    for _ in 0..random.usize(..6) {
        let at = random.usize(..pieces.len());
        let other = random.usize(..pieces.len());
        match random.u8(..8) {
            0 => pieces.truncate(at + 1),
            1 => pieces.swap(at, other),
            _ => pieces[at] = random.choice(EXTREMES).unwrap().as_bytes(),
        }
    }
    String::from_utf8(pieces.concat()).unwrap()
}

#[test]
fn mangled_output_gives_a_value_or_a_named_gap() {
    let mut random = Rng::with_seed(7);
    for _ in 0..3000 {
        let texts = SAMPLES.map(|(name, sample)| (name, mangle(sample, &mut random)));
        let probes = texts.each_ref().map(|(name, text)| (*name, 0, text.as_str(), ""));
        let readings = &Readings::sample(&probes);
        let findings = &mut Findings::default();
        for (field, is_measured) in [
            ("disk", filesystems::check(readings, "disk", findings).is_some()),
            ("units", services::check(readings, "units", findings).is_some()),
            ("docker", containers::check(readings, "docker", findings).is_some()),
            ("ssh", sshd::check(readings, findings).is_some()),
            ("updates.upgradable", updates::check(readings, findings).upgradable.is_some()),
        ] {
            let is_named = findings.unavailable.iter().any(|name| name == field);
            assert!(is_measured || is_named, "{field} in {texts:?}");
        }
        if let Ok((_, busy)) = system::cpu(readings) {
            assert!((0.0..=100.0).contains(&busy), "{busy} from {texts:?}");
        }
        assert!(system::memory(readings).ok().is_none_or(|(_, used)| used <= 100), "{texts:?}");
        // The other parsers only have to return without a panic.
        firewall::check(readings, 12, findings);
        system::system(readings);
        let _ = user_units::search(readings);
        let _ = sockets::listeners(readings).map(|all| sockets::ports(&all));
        let _ = sockets::interfaces(readings);
        let _ = journal::recent_errors(readings);
        let _ = journal::lines(readings, "journal").map(|lines| journal::last_run(&lines));
        let _ = usage::tree(readings, "du", &mut Vec::new());
        let _ = usage::deleted(readings);
    }
}
