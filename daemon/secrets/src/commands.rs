//! Passwords that particular programs take in a way of their own.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::Span;
use crate::assignments::quoted;
use crate::line::Line;
use crate::values::is_placeholder;

/// Each pattern's text holds one of these.
pub const CUES: &str = "mysql mariadb mongo sshpass redis-cli valkey-cli curl identif chpasswd \
    htpasswd --stdin passwd sudo rabbitmqctl -passin pass: ldap smbclient stats allkeys +@ login machine \
    ipmitool createuser trap2sink trapsink informsink eap xauth .pem user_ sqlcmd sqlplus lftp password \
    monitor basicauth connectinfo inguser auth-pass com2sec cachemgr cleartext md5 authinfo \
    :cl: setcookie snmp pin= telegram.org";

/// A word that the line must hold, and a pattern whose one or two groups are secrets.
static PATTERNS: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    const VALUE: &str = r#"('[^']*'|"[^"]*"|[^\s'";|&]+)"#;
    const ARGUMENTS: &str = r"\s(?:[^|;&]*?\s)??";
    let patterns = [
        (" -p", format!(r"\b(?:mysql\w*|mariadb[\w-]*){ARGUMENTS}-p{VALUE}")),
        (" -p", format!(r"\b(?:mongo\w*|sshpass|docker login){ARGUMENTS}-p\s*{VALUE}")),
        (" -a", format!(r"\b(?:redis|valkey)-cli{ARGUMENTS}-a\s+{VALUE}")),
        (" -w", format!(r"\bldap[a-z]+{ARGUMENTS}-w\s+{VALUE}")),
        ("-u", format!(r#"\bcurl{ARGUMENTS}(?:-u|--user)\s*['"]?[^\s:]+:([^\s'"]+)"#)),
        (" -U", format!(r#"\bsmbclient{ARGUMENTS}-U\s*['"]?[^\s%]+%([^\s'"]+)"#)),
        ("htpasswd -", format!(r"\bhtpasswd\s+-\w*b\w*\s+(?:-\w+\s+)*\S+\s+\S+\s+{VALUE}")),
        ("rabbitmqctl", format!(r"\b(?:add_user|change_password)\s+\S+\s+{VALUE}")),
        ("pass:", r#"-pass(?:in|out|word)?\s+['"]?pass:([^\s'"]+)"#.to_owned()),
        ("'", r"(?i)\bidentified\s+(?:with\s+\w+\s+)?by\s+('[^']*')".to_owned()),
        ("|", r"\b(?:echo|printf)\s+([^|;&]+)\|\s*(?:sudo\s+)?(?:chpasswd|passwd|-S)".to_owned()),
        (" -P", format!(r"\b(?:ipmitool|sqlcmd){ARGUMENTS}-P\s*{VALUE}")),
        (
            "snmp",
            format!(
                r"\b(?:snmp(?:bulk)?(?:walk|get|set){ARGUMENTS}-c|check_snmp\w*{ARGUMENTS}-C)\s*{VALUE}"
            ),
        ),
        ("lftp", format!(r#"\blftp{ARGUMENTS}-u\s*['"]?[^\s,]+,([^\s'"]+)"#)),
        ("sqlplus", format!(r"\bsqlplus{ARGUMENTS}\w+/([^\s@]+)")),
        // snmpd's users and traps, strongSwan's secrets, a JAAS user, and a mail provider's app password.
        ("createUser", format!(r"\s(?:MD5|SHA|AES|DES)[\d-]*\s+{VALUE}")),
        ("sink", r"\b(?:trap2?|inform)sink\s+\S+\s+(\S+)".to_owned()),
        (": ", format!(r": (?:EAP|XAUTH|(?:RSA|ECDSA|P12) \S+)\s+{VALUE}")),
        ("user_", r#"^\s*user_\w+=("[^"]*")\s*[;\\]"#.to_owned()),
        ("password ", r"^password\s+((?:[a-z]{4} ){3}[a-z]{4})$".to_owned()),
        // Settings whose password is known by its position alone.
        ("MONITOR", format!(r"\bMONITOR\s+\S+\s+\d+\s+\S+\s+{VALUE}")),
        ("BasicAuth", format!(r"^\W*BasicAuth\s+\S+\s+{VALUE}\s*$")),
        ("ConnectInfo", format!(r"^\W*SQLConnectInfo\s+\S+\s+\S+\s+{VALUE}")),
        ("inguser", format!(r"^\W*(?:incoming|outgoing)user\s+\S+\s+{VALUE}\s*$")),
        ("auth-pass", format!(r"\bsentinel auth-pass\s+\S+\s+{VALUE}")),
        ("com2sec", format!(r"^\W*com2sec6?\s+(?:-Cn\s+\S+\s+)?\S+\s+\S+\s+{VALUE}\s*$")),
        ("cachemgr", format!(r"^#?cachemgr_passwd\s+{VALUE}")),
        (
            "add ",
            r"^\W*add\s+(?:user)?password\s+\S+\s+\{?([^\s{}]+)\}?(?:\s+\{?([^\s{}#]+)\}?)?\s*$"
                .to_owned(),
        ),
        ("= cleartext", format!(r"= cleartext\s+{VALUE}")),
        (" md5 ", format!(r"key \d+ md5\s+(?:\d\s+)?{VALUE}")),
        ("AuthInfo", r#""P[:=]([^"]+)""#.to_owned()),
        (":CL:", r#":CL:([^\s"]+)"#.to_owned()),
        (
            "ickServ",
            r#"\bNickServ\b.*\b(?i:identify)\s+(?:\S+\s+)??([^\s"']+)["';]*\s*$"#.to_owned(),
        ),
        ("pin=", r#"(?:\b|_)pin=\s*"?(\d{4,8})\b"#.to_owned()),
        ("PIN=", r#"(?:\b|_)PIN=\s*"?(\d{4,8})\b"#.to_owned()),
        ("setcookie", format!(r"-setcookie\s+{VALUE}")),
        ("telegram", r"api\.telegram\.org/bot(\d+:[\w-]+)".to_owned()),
        // HAProxy's statistics page, a Redis ACL, and .netrc.
        ("stats auth", r"stats auth\s+[^\s:]+:(\S+)".to_owned()),
        ("user ", r"\buser \S+ .*?[>#](\S+)".to_owned()),
        ("machine ", r"\bmachine \S+ login \S+ password (\S+)".to_owned()),
    ];
    let compile = |(word, pattern): (&'static str, String)| {
        (word, Regex::new(&pattern).expect("a tested pattern"))
    };
    patterns.into_iter().map(compile).collect()
});

/// Searches the part of the line around `at`, and gives the position up to which it has.
pub fn find_near(line: &Line<'_>, at: usize, spans: &mut Vec<Span>) -> usize {
    let end = at + line.after(at).len();
    let text = &line.whole[at - line.before(at).len()..end];
    for (_, pattern) in PATTERNS.iter().filter(|(word, _)| text.contains(word)) {
        let groups = pattern.captures_iter(text).flat_map(|groups| [groups.get(1), groups.get(2)]);
        for found in groups.flatten() {
            let is_one_word = !found.as_str().ends_with(' ');
            let value = quoted(found.as_str()).filter(|_| is_one_word).unwrap_or(found.as_str());
            spans.extend((!is_placeholder(value)).then(|| line.span_of(value)));
        }
    }
    // A command that starts near the end of a long line's part is searched again with the next.
    if end < line.end { at + (end - at) / 2 } else { end }
}
