//! Users, groups, passwords and keys.

use super::{
    readers::write_first,
    table::{ANY, BY_VERB, Program, destructive, mild, program, read, reader, risky, unlisted},
};
use crate::{
    args::Args,
    stream::Stream,
    walk::{Call, WriteMode},
    word::Word,
};

pub const PROGRAMS: &[Program] = &[
    program(
        "userdel deluser groupdel delgroup",
        &[destructive("", "removes the account or membership {}")],
    ),
    program("useradd adduser newusers", &[destructive("", "adds an account or a membership")]),
    program("groupadd addgroup", &[mild("", "adds the group {}")]),
    program("usermod groupmod gpasswd chsh vipw vigr", &[destructive("", "changes an account")]),
    program(
        "passwd",
        &[read("-S|--status ?-a|--all"), destructive("", "changes or locks a password")],
    ),
    program("chpasswd smbpasswd", &[destructive("", "changes passwords")]),
    program("chage", &[read("-l|--list ?-"), destructive("", "changes when an account expires")])
        .runs_unconfined(),
    program("visudo", &[read("-c|--check ?-f|-q|-s"), destructive("", "edits who may use sudo")]),
    program(
        "pam-auth-update authselect",
        &[read("current|list"), destructive("", "changes how logins are checked")],
    ),
    program("ssh-copy-id ssh-import-id", &[destructive("", "grants SSH access")]),
    program(
        "ssh-keygen",
        &[
            read("-l|-y|-F ?-f|-E|-v"),
            mild("-R", "forgets a host's key"),
            destructive("-f=/etc/ssh/*", "replaces a host key"),
            destructive("-p", "changes a key's passphrase"),
            read("-L|-B|-e|-r ?-f|-v|-m"),
            mild("?-t|-b|-C|-N|-f|-q|-a|-o|-m", "makes a new key").and_judge(new_key),
            unlisted(""),
        ],
    )
    .value_options("-f -t -b -C -N -F -R -E -P"),
    program(
        "htpasswd",
        &[
            destructive("-D", "removes a web user"),
            read("-n ?-b|-B|-m"),
            risky("-c", "sets who may use a site").and_judge(write_first),
            risky("", "sets a web user's password"),
        ],
    ),
    program(
        "gpg gpg2",
        &[
            destructive("--delete-*", "deletes a key"),
            read("--export|--print-md|--card-status|--check-sig* ?-a|--armor"),
            unlisted("--edit-key|--passwd|--change-passphrase|--gen-revoke|--send-keys|--quick-*"),
            read(
                "-k|-K|--list-*|--fingerprint|--verify|--show-keys ?--keyid-format|--with-*|\
                 --batch|--no-tty|--quiet|-q|-v|--verbose",
            ),
            mild("", "encrypts, signs or handles keys"),
        ],
    )
    .value_options("-o --output")
    .output_options("-o|--output"),
    reader("ssh-keyscan klist quota repquota", ANY, ""),
    program("ssh-add", &[read("-l|-L ?-E"), mild("!-d|-D|-x", "adds a key to the agent")]),
    program("ssh-agent kinit", &[mild("", "gets credentials ready for this login")]),
    program("faillock faillog", &[read("?--user|-u|-a|--all")]),
    program("pwck grpck", &[read("-r|--read-only")]),
    program("ldapsearch ldapwhoami", &[read("!-t|-T")]).reads_with("-ALQvWxZ", "-bDhHlpswyYz"),
    program("slapcat", &[mild("", "prints or saves the directory's content")]),
    program("realm adcli sssctl ipa samba-tool kcadm.sh", &[BY_VERB]),
];

/// ssh-keygen replaces a key only if its input says yes.
fn new_key(call: &mut Call, args: &Args, _: &[Word]) {
    if !matches!(call.input, Stream::Closed) {
        let default_key = Word::literal("~/.ssh/id_ed25519");
        call.writes(args.value("-f").unwrap_or(&default_key), WriteMode::Replace);
    }
}

#[test]
fn examples() {
    super::check(
        "read passwd -S deploy
        read ssh-keygen -lf key.pub
        change ssh-keygen -t ed25519 -f /tmp/key -N ''
        destructive passwd -l root
        destructive usermod -G docker deploy
        read gpg --armor --export ops@example.com
        change gpg --import key.asc",
    );
}
