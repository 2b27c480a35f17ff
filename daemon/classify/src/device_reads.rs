//! The reads of a device and of PowerShell. Neither language is parsed, so a read is one plain line.

/// What reads the text on a host with no POSIX shell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// The host only seems to be a device, so nothing counts as a read.
    Unknown,
    Device,
    PowerShell,
}

const CMDLETS: &str = "get-acl get-childitem get-ciminstance get-computerinfo get-content get-date get-disk \
    get-eventlog get-filehash get-hotfix get-item get-itemproperty get-localgroup get-localuser get-location \
    get-netadapter get-netfirewallrule get-netipaddress get-netroute get-nettcpconnection get-process \
    get-psdrive get-scheduledtask get-service get-timezone get-uptime get-volume get-winevent select-string \
    test-path";
const CMDLET_FILTERS: &str = "convertto-json format-list format-table group-object measure-object out-string \
    select-object select-string sort-object where-object";
/// These parameters take the login's credentials to another computer. Any start of a name stands for it.
const REMOTE_PARAMETERS: [&str; 4] = ["-computername", "-cn", "-cimsession", "-session"];

/// Abbreviations are listed, because `s` is `section` on one device and `save` on another.
const DEVICE_FILTERS: &str = "i in inc incl include ex exc excl exclude b beg begin sec section count match \
    except grep last no-more";
/// After `show`, each of these or any start of it names a configuration, a secret or a file to write.
const DEVICE_SECRETS: &str = "running-config startup-config configuration current-configuration \
    saved-configuration full-configuration derived-config tech-support diagnostic-information this archive \
    rollback checkpoint history file redirect tee append save";
/// The same, for a word that has one of these anywhere.
const DEVICE_SECRET_PARTS: &str =
    "conf secret pass key snmp radius tacacs ldap user admin vpn crypto support";

pub fn is_read(text: &str, dialect: Dialect) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || r" -_./:\|".contains(letter);
    let text = text.trim().to_ascii_lowercase();
    if !text.chars().all(is_plain) {
        return false;
    }
    let stages: Vec<Vec<&str>> =
        text.split('|').map(|stage| stage.split_whitespace().collect()).collect();
    let starts_with = |list: &str, stage: &Vec<&str>| {
        list.split_whitespace().any(|name| stage.first() == Some(&name))
    };
    let pipes_into = |list: &str| stages[1..].iter().all(|stage| starts_with(list, stage));
    let mut arguments = stages.iter().flat_map(|stage| stage.iter().skip(1));
    match dialect {
        Dialect::Unknown => false,
        Dialect::PowerShell => {
            starts_with(CMDLETS, &stages[0])
                && pipes_into(CMDLET_FILTERS)
                && !arguments.any(|word| reaches_further(word))
        }
        // A bare `show` prints the whole configuration on some devices. An option means that this is a
        // shell after all, where `display -write` writes.
        Dialect::Device => {
            starts_with("show display", &stages[0])
                && stages[0].len() > 1
                && pipes_into(DEVICE_FILTERS)
                && !arguments.any(|word| word.starts_with('-'))
                && !stages[0][1..].iter().any(|word| names_secret(word))
        }
    }
}

fn reaches_further(word: &str) -> bool {
    let name = word.split(':').next().unwrap_or(word);
    let is_remote =
        name.len() > 1 && REMOTE_PARAMETERS.iter().any(|parameter| parameter.starts_with(name));
    // A share on another computer gets the credentials too, and listing Win32_Product repairs packages.
    is_remote || word.replace('\\', "/").contains("//") || word.contains("win32_product")
}

fn names_secret(word: &str) -> bool {
    DEVICE_SECRETS.split_whitespace().any(|name| name.starts_with(word))
        || DEVICE_SECRET_PARTS.split_whitespace().any(|part| word.contains(part))
}

#[test]
fn a_read_is_one_plain_line_that_shows_no_configuration() {
    let device_reads = "show version;SHOW ip route 10.0.0.0/8\n;display interface brief | include up;show log | i BGP | count";
    let device_others = "show;show run;show running-config | include vlan;show conf;display cur;show system admin;\
        show snmp community;show tech;sh ver;show version | redirect flash:a;show version | s a;show version |;\
        show version > a;show clock\nreload;display -write a b;reload;show version || reload;Get-Date";
    let cmdlet_reads = r"Get-Process;get-content C:\logs\a.log -Tail 20;Get-Service | Where-Object Status -eq Running | Format-Table";
    let cmdlet_others = r"Get-Process | Stop-Process;Get-Process | ForEach-Object Kill;Get-Content $x;Get-Item (rm a);Get-Credential;Get-Content \\other\share;Get-Service -Comp other;Get-WinEvent -cn:other;Get-CimInstance Win32_Product;show version";
    for (texts, dialect, expected) in [
        (device_reads, Dialect::Device, true),
        (device_reads, Dialect::Unknown, false),
        (device_others, Dialect::Device, false),
        (cmdlet_reads, Dialect::PowerShell, true),
        (cmdlet_others, Dialect::PowerShell, false),
    ] {
        for text in texts.split(';') {
            assert_eq!(is_read(text, dialect), expected, "{text}");
        }
    }
}
