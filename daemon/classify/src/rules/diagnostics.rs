//! Which reads are diagnostics: as root, they show the host's state and no file that they do not
//! name.

use super::table::{Program, judged_by, program, read};
use crate::{
    args::{Args, Syntax},
    pattern::matches,
    walk::Call,
    word::Word,
};

/// A read that matches no rule here may show anything.
const DIAGNOSTICS: &[Program] = &[
    // What a wrapper or a shell runs is judged in its turn.
    program("sudo doas timeout nice ionice stdbuf command watch", &[read("")]),
    // With `-nv`, a shell prints a file and runs none of it.
    program("sh bash dash", &[read("-c !-n")]),
    program(": true false echo printf test [ cd pwd set exit sleep tr seq", &[read("")]),
    program(
        "ls stat df free uptime w who whoami id groups uname nproc hostname readlink realpath \
         basename dirname namei which pstree pgrep pidof pmap pwdx lsof fuser vmstat iostat mpstat \
         pidstat top lscpu lsmem lsblk lsmod lspci lsusb lsns lslocks lsattr getfacl getcap \
         getenforce sestatus aa-status netstat ping traceroute tracepath host nslookup blkid mount \
         swapon lvs vgs pvs lvdisplay vgdisplay pvdisplay smartctl iptables ip6tables ufw \
         iptables-save ip6tables-save firewall-cmd conntrack ethtool route arp ip \
         timedatectl hostnamectl loginctl networkctl resolvectl sysctl lastlog pg_isready \
         pg_lsclusters chronyc zpool zfs fdisk apachectl apache2ctl httpd apache2",
        &[read("")],
    ),
    program("ps", &[judged_by("", ps)]).value_options("-o -O -p -C -u -U -g -G -t --sort --ppid"),
    program("find", &[read("!-files0-from")]).single_dash(),
    program("du", &[read("!-X|--exclude-from|--files0-from")]),
    program("findmnt dmesg", &[read("!-F|-K|--tab-file|--file|--kmsg-file")]),
    program("last lastb date dig", &[read("!-f|--file|-k")]),
    program("ss", &[read("!-F|--filter")]),
    program("nft", &[read("list")]),
    program("journalctl", &[read("!-D|-i|-M|--directory|--file|--root|--image|--machine")]),
    program("fail2ban-client", &[read("status|banned|ping !-d|--dp|--dump*")]),
    program(
        "systemctl",
        &[
            read("$"),
            read("list-*|status|is-* !--root|--image"),
            judged_by("show !--root|--image", systemctl_show),
        ],
    )
    .value_options("-p -P --property"),
    program("service rc-service supervisorctl", &[read(".. status !-c"), read("--status-all")]),
    program("nginx openresty sshd", &[read("?-t|-q|-v|-V")]),
    program(
        "docker podman",
        &[
            read("ps|images|logs|stats|top|port|info|version|events"),
            read("container|image|volume|network|system|compose ls|ps|logs|top|df"),
        ],
    ),
    program("cat zcat xzcat bzcat tac nl", &[judged_by("?-n|-A|-v", opens_operands)]),
    program("head tail", &[judged_by("", opens_operands)]).value_options("-n -c --lines --bytes"),
    program("wc uniq", &[judged_by("?-l|-c|-w|-m|-d|-u|-i", opens_operands)]),
    program("cut", &[judged_by("", opens_operands)]).value_options("-d -f -c -b"),
    program("sort column", &[judged_by("?-n|-r|-h|-u|-k|-t|-V|-f|-s|-g", opens_operands)])
        .value_options("-k"),
    program("grep egrep fgrep zgrep", &[judged_by("!-f|-R|--file|--exclude-from|--deref*", grep)])
        .value_options("-e -A -B -C -m --regexp"),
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
    match table.and_then(|table| table.first_match(&args)) {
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
    let searches_here = files.is_empty() && args.has("-r|-d|--recursive|--directories");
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
        let opened = crate::classify(text, &context)
            .opened_as_root
            .map(|files| files.into_iter().map(|file| file.path).collect::<Vec<_>>().join(" "));
        assert_eq!(opened.as_deref(), expected, "{text}");
    }
}
