//! Which reads are diagnostics: as root, they show the host's state and no file that they do not
//! name.

use super::table::{ANY, Program, judged_by, program, read, reader};
use crate::{
    args::{Args, Syntax},
    pattern::matches,
    walk::Call,
    word::Word,
};

/// A read that matches no rule here, or has an option that is not listed, may show anything.
const DIAGNOSTICS: &[Program] = &[
    // What a wrapper or a shell runs is judged in its turn.
    reader("sudo doas", "-EHilnsS", "-u --user").options_end_after(1),
    reader("timeout nice ionice stdbuf command watch", "-dtv", "-ceikons").options_end_after(1),
    // With `-nv`, a shell prints a file and runs none of it.
    program("sh bash dash", &[read("-c ?-e|-u|-x|-o")]).options_end_after(1),
    // The shell's own commands open no file.
    reader(": true false echo printf test [ cd pwd set exit", ANY, ""),
    reader(
        "sleep whoami groups nproc basename dirname which pwdx lsmod getenforce tr seq",
        "-acds",
        "",
    ),
    reader("ls", "-AadFhiLlnRrStZ --all --color --full-time --time-style --sort", ""),
    reader("stat readlink realpath namei", "-efLlmo", "-c --format --printf"),
    reader("df free", "-aghHiklmPTw --total --output --si", "-tx"),
    reader("uptime w who id uname", "-abGghmnprsu", ""),
    reader("pstree pgrep pidof", "-acflnopsTx", "-PuU"),
    reader("vmstat iostat mpstat", "-acdhkmNpstwxyz", "-PS"),
    reader("top", "-bcHi", "-dnopuw"),
    reader("lscpu lsmem lsblk lsusb lsns lslocks", "-abdefJlmnptv", "-o --output"),
    reader("lsattr getfacl getcap sestatus aa-status", "-adnpRrv", ""),
    reader("netstat", "-aeilnoprstuwWx", ""),
    reader("ping traceroute tracepath host nslookup", "-InqT", "-cimptwW"),
    reader("pg_isready pg_lsclusters", "-q", "-dhpU"),
    reader("du", "-abchkmsSx --apparent-size --inodes", "-dt --max-depth --exclude --threshold"),
    reader("findmnt", "-DJlnR", "-otT"),
    reader("last lastb", "-aFiwx", "-nst"),
    reader("dig", "", "-ptx"),
    reader("date", "-IRu", "-d").value_options("-I?"),
    program("ps", &[judged_by("", ps)])
        .reads_with("-aAcefFHlLmrsTuwx --forest --no-headers", "-CgGoOptU --sort --ppid"),
    // For these, the lists in their own tables are enough.
    reader(
        "hostname pmap lsof fuser pidstat lspci blkid mount swapon lvs vgs pvs lvdisplay \
         vgdisplay pvdisplay smartctl iptables ip6tables ufw iptables-save ip6tables-save \
         firewall-cmd conntrack ethtool route arp ip timedatectl hostnamectl loginctl networkctl \
         resolvectl sysctl lastlog chronyc zpool zfs fdisk apachectl apache2ctl httpd apache2 \
         dmesg ss",
        ANY,
        "",
    ),
    program("find", &[read("!-files0-from")]).single_dash().reads_with_any_option(),
    program("nft", &[read("list")]).reads_with_any_option(),
    program("journalctl", &[read("!-D|--directory|--file")]).reads_with_any_option(),
    program("fail2ban-client", &[read("status|banned|ping")]),
    program(
        "systemctl",
        &[read("$"), read("list-*|status|is-*"), judged_by("show", systemctl_show)],
    )
    .value_options("-p -P --property")
    .reads_with_any_option(),
    program("service rc-service supervisorctl", &[read(".. status"), read("--status-all")]),
    program("nginx openresty", &[read("?-t|-q|-v|-V")]),
    // Its settings name the files of its keys, and hold no secret.
    reader("sshd", "-GtTV", "-C"),
    program(
        "docker podman",
        &[
            read("ps|images|logs|stats|top|port|info|version|events"),
            read("container|image|volume|network|system|compose ls|ps|logs|top|df"),
        ],
    )
    .reads_with_any_option(),
    program("cat zcat xzcat bzcat tac nl", &[judged_by("?-n|-A|-v", opens_operands)]),
    program("head tail", &[judged_by("", opens_operands)])
        .reads_with("-fFqv", "-cn --lines --bytes"),
    program("wc uniq", &[judged_by("?-l|-c|-w|-m|-d|-u|-i", opens_operands)]),
    program("cut", &[judged_by("", opens_operands)]).reads_with("-s", "-bcdf"),
    program("sort column", &[judged_by("?-n|-r|-h|-u|-k|-t|-V|-f|-s|-g", opens_operands)])
        .value_options("-k"),
    program("grep egrep fgrep zgrep", &[judged_by("", grep)]).reads_with(
        "-acEFhHiIlLnoPqrsvwx --color --line-buffered --include --exclude --ignore-case",
        "-ABCem --regexp",
    ),
    program("awk gawk mawk", &[judged_by("?-F", awk)]).value_options("-F"),
    program("sed", &[judged_by("-n ?-", sed)]),
];

/// Records what a privileged call may show.
pub fn judge(call: &mut Call) {
    let table = DIAGNOSTICS
        .iter()
        .find(|program| program.names.split_ascii_whitespace().any(|name| name == call.name()));
    let args = Args::parse(call.words, table.map_or(Syntax::GETOPT, |table| table.syntax));
    // A word of unknown value may be any option or any file.
    let is_known = call.words.iter().all(|word| word.is_known() && !word.may_be_option);
    let matched = table.and_then(|table| {
        table.first_match(&args).filter(|matched| table.allows_options(matched.rule, &args))
    });
    match matched {
        Some(matched) if is_known && !call.is_on_other_system() => {
            if let Some(judge) = matched.rule.judge {
                judge(call, &args, &args.operands);
            }
        }
        _ => call.may_open_anything_as_root(),
    }
}

fn opens_operands(call: &mut Call, _: &Args, files: &[Word]) {
    for file in files.iter().filter(|file| file.text != "-") {
        call.opens_as_root(file);
    }
}

/// Without a dash, `e` shows every process's environment.
fn ps(call: &mut Call, _: &Args, options: &[Word]) {
    let names_environment = call.words.iter().any(|word| word.text.contains("env"));
    if names_environment || options.iter().any(|word| word.text.contains('e')) {
        call.may_open_anything_as_root();
    }
}

/// A unit's properties include its environment, unless others are named.
fn systemctl_show(call: &mut Call, args: &Args, _: &[Word]) {
    let properties: Vec<&Word> = args.values("-p|-P|--property").collect();
    if properties.is_empty() || properties.iter().any(|one| matches("*Env* *Cred*", &one.text)) {
        call.may_open_anything_as_root();
    }
}

fn grep(call: &mut Call, args: &Args, operands: &[Word]) {
    let patterns = usize::from(!args.has("-e|--regexp"));
    let files = args.operands_from(patterns);
    // A glob in the pattern's place becomes a pattern and further files.
    let hides_files = operands.iter().take(patterns).any(|pattern| pattern.glob);
    let searches_here = files.is_empty() && args.has("-r");
    if hides_files || searches_here {
        call.may_open_anything_as_root();
    }
    opens_operands(call, args, files);
}

fn awk(call: &mut Call, args: &Args, _: &[Word]) {
    if matches("*getline* *ARGV* *ENVIRON* *SYMTAB*", args.operand(0)) {
        call.may_open_anything_as_root();
    }
    opens_operands(call, args, args.operands_from(1));
}

/// Only a range of lines, as in `sed -n 10,20p`, is known to read no other file.
fn sed(call: &mut Call, args: &Args, _: &[Word]) {
    if !args.operand(0).chars().all(|letter| letter.is_ascii_digit() || ",$p;".contains(letter)) {
        call.may_open_anything_as_root();
    }
    opens_operands(call, args, args.operands_from(1));
}

#[test]
fn root_opens_only_what_is_listed() {
    for (text, expected) in [
        ("sudo journalctl -u nginx | grep -f patterns", Some("")),
        ("sudo ss -tlnp; sudo nginx -t; sudo docker ps -a; sudo ps aux", Some("")),
        ("cd /var/log && sudo tail -n 5 a ../b", Some("/var/log/a /var/log/../b")),
        ("sudo sh -c 'grep -c x /var/log/*.log; read a < /etc/shadow'", None),
        ("sudo sh -c 'cat < /etc/shadow'", Some("/etc/shadow")),
        ("sudo grep -e root /etc/shadow", Some("/etc/shadow")),
        ("sudo sshd -T | grep -i root; sudo du -xsh /var; sudo ls -la /root", Some("")),
        ("sudo sshd -T -f /etc/shadow", None),
        ("sudo pgrep -F /etc/shadow", None),
        ("sudo ls --an-option-of-tomorrow", None),
        ("sudo nginx -T", None),
        ("sudo docker inspect web", None),
        ("sudo docker exec web cat /var/log/a", None),
        ("sudo systemctl cat app", None),
        ("sudo ps auxe", None),
        ("sudo date -f /etc/shadow", None),
        ("sudo du --files0 /etc/shadow", None),
        ("sudo cat $file", None),
        ("sudo find /etc -exec cat {} +", None),
        ("sudo awk 'BEGIN { getline < \"/etc/shadow\" }'", None),
        ("sudo sed -n 'r /etc/shadow' /var/log/a", None),
        ("sudo getent shadow", None),
    ] {
        let context = crate::Context { home: Some("/home/app"), ..Default::default() };
        let verdict = crate::classify(text, &context);
        let is_read = verdict.class() == crate::Class::Read;
        let opened = verdict
            .opened_as_root
            .filter(|_| is_read)
            .map(|files| files.into_iter().map(|file| file.path).collect::<Vec<_>>().join(" "));
        assert_eq!(opened.as_deref(), expected, "{text}");
    }
}

#[test]
fn no_diagnostic_takes_every_option() {
    let takes_any = |program: &Program| program.syntax.read_switches == ANY;
    let unlisted =
        DIAGNOSTICS.iter().filter(|program| takes_any(program) && !program.names.starts_with(':'));
    for name in unlisted.flat_map(|program| program.names.split_ascii_whitespace()) {
        assert!(!takes_any(super::BY_NAME[name]), "{name}");
    }
}
