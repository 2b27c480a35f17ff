use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::*;

fn load_with_secrets(profiles: &str, secrets: &str, mode: u32) -> ProfileSet {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("profiles.json"), profiles).unwrap();
    fs::write(directory.path().join("secrets.json"), secrets).unwrap();
    fs::set_permissions(directory.path().join("secrets.json"), fs::Permissions::from_mode(mode))
        .unwrap();
    ProfileSet::load(&directory.path().join("profiles.json"))
}

fn load(profiles: &str) -> ProfileSet {
    load_with_secrets(profiles, "{}", 0o600)
}

/// Loads a valid profile `good`, and a profile `p` that also has the fields in `extra`.
fn beside_a_good_one(extra: &str) -> ProfileSet {
    load(&format!(
        r#"{{"profiles": {{"good": {{"host": "h", "username": "u"}}, "p": {{"host": "h", "username": "u", {extra}}}}}}}"#
    ))
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let clean = load(
        r#"{"profiles": {"p": {"host": "h", "username": "u", "port": 2222, "readOnly": true}}}"#,
    );
    for text in [
        "\u{feff}{\r\n// mine\r\n\"profiles\": {\"p\": {\"host\": \"h\", \"username\": \"u\", \"port\": 2222, \"readOnly\": true,},},}",
        r#"{"default": "p", "profiles": {"p": {"host": " h ", "username": "u", "port": "2222", "readOnly": "True", "password": null}}}"#,
        r#"{profiles: {p: {host: 'h', username: 'u', port: 2222.0, readOnly: true, /* note */}}}"#,
        r#"{"Profiles": {"p": {"HOST": "h", "user_name": "u", "Port": 2222, "port": "2222", "read-only": true}}}"#,
    ] {
        let read = load(text).get(Some("p")).unwrap();
        let expected = &clean.profiles[0];
        assert_eq!((&read.login, &read.policy), (&expected.login, &expected.policy), "{text}");
    }
}

#[test]
fn a_broken_profile_is_named_and_its_neighbour_works() {
    for (extra, expected) in [
        (r#""port": 70000"#, "`port` is 70000"),
        (r#""port": "ssh""#, r#"`port` is "ssh""#),
        (r#""strictHostKeyChecking": "maybe""#, "one of yes, accept-new, no"),
        (r#""readonly": true, "readOnly": false"#, "disagree"),
        (r#""rules": {"deny": ["a"], "Deny": []}"#, "disagree"),
        (r#""privateKeyPath": "absent""#, "absent cannot be read"),
        (r#""approval": "sometimes""#, "`approval` is"),
        (r#""readOnly": true, "readOnly": false"#, "`readOnly` stands twice"),
        (r#""sshHost": "h""#, "both `host` and `sshHost`"),
        (r#""proxyEnv": {"LD_PRELOAD": "x.so"}"#, "`proxyEnv.LD_PRELOAD` is unknown"),
        (r#""proxyEnv": {"AWS_PROFILE": "../x"}"#, "must be a name"),
        (r#""proxyEnv": {"AWS_PROFILE": "a;b"}"#, "must be a name"),
        (r#""proxyEnv": {"AWS_REGION": "-x"}"#, "must be a name"),
        (r#""tags": "web""#, "`tags` is"),
        (r#""rules": {"deny": ["rm *"]}"#, "without wildcards"),
        (r#""pathSecurity": {"allowedPaths": ["var"]}"#, "`pathSecurity.allowedPaths`"),
        (r#""pathSecurity": []"#, "must be an object"),
        (r#""secretsFile": "absent.json""#, "absent.json is unusable"),
    ] {
        let set = beside_a_good_one(extra);
        assert_eq!(set.names(), ["good"], "{extra}");
        let error = set.get(Some("p")).unwrap_err().to_string();
        assert!(error.contains(expected), "{extra}: {error}");
    }
}

#[test]
fn an_unknown_key_is_named_with_what_may_have_been_meant() {
    for (extra, path, advice) in [
        (r#""aproval": "always""#, "aproval", "`approval`"),
        (r#""mode": "readonly""#, "mode=readonly", "`readOnly`"),
        (r#""IdentityFile": "k""#, "IdentityFile", "`privateKeyPath`"),
        (r#""allowed_paths": []"#, "allowed_paths", "inside a profile's `pathSecurity`"),
        (r#""//": "x""#, "//", "no setting has a similar name"),
        (r#""notify": "x""#, "notify", "top level"),
        (r#""Rules": {"denied": []}"#, "rules.denied", "`deny`"),
        (r#""undo": {"day": 1}"#, "undo.day", "`days`"),
        (r#""pathSecurity": {"readOnly": true}"#, "pathSecurity.readOnly", "directly inside"),
    ] {
        let profile = beside_a_good_one(extra).get(Some("p")).unwrap();
        let [key] = profile.unknown_keys.as_slice() else { panic!("{extra}") };
        assert_eq!(key.path, format!("profiles.p.{path}"));
        assert!(key.advice.contains(advice), "{key}");
    }
    let remarks = r#""Description": 1, "_comment": 1, "x-rack": 1, "rules": {"comment": 1}"#;
    assert_eq!(beside_a_good_one(remarks).get(Some("p")).unwrap().unknown_keys, []);
}

#[test]
fn a_fault_of_the_whole_file_is_the_answer_to_every_call() {
    for (text, expected) in [
        ("", "it is empty"),
        ("{\n\"profiles\": {", "line 2"),
        (r#"{"web": {}}"#, "needs a `profiles` object"),
        (r#"{"Approval": "always", "approval": "never", "profiles": {}}"#, "disagree"),
        ("{“profiles”: {}}", "curly quotes"),
        ("```json\n{}\n```", "remove the lines"),
    ] {
        let error = load(text).get(Some("p")).unwrap_err().to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn only_a_local_entry_is_skipped() {
    let set = load(
        r#"{"profiles": {"a": {"host": "h"}, "b": {"host": "h", "username": "u", "mode": "local"}, "c": 5}}"#,
    );
    assert!(set.names().is_empty());
    assert_eq!(set.broken.iter().map(|broken| &broken.name).collect::<Vec<_>>(), ["a", "c"]);
}

#[test]
fn the_secrets_file_beats_inline_values_and_must_be_private() {
    let profiles = r#"{"secretsFile": "secrets.json", "profiles": {"p": {"host": "h", "username": "u", "password": "old", "passphrase": "kept"}}}"#;
    let set = load_with_secrets(profiles, r#"{"p": {"password": " new "}}"#, 0o600);
    let login = &set.profiles[0].login;
    assert_eq!(
        [&login.password, &login.passphrase].map(|secret| secret.as_ref().unwrap().expose()),
        [" new ", "kept"]
    );
    assert!(load_with_secrets(profiles, "{}", 0o640).broken[0].reason.contains("chmod 600"));

    for secrets in
        [r#"{"p": {"password": 314159}}"#, r#"{"p": "314159"}"#, r#"{"p": {"password": x314159}}"#]
    {
        let reason = &load_with_secrets(profiles, secrets, 0o600).broken[0].reason;
        assert!(reason.contains("unusable") && !reason.contains("314159"), "{reason}");
    }
}

#[test]
fn a_missing_or_wrong_name_lists_the_choices() {
    let set = beside_a_good_one(r#""port": 22"#);
    for name in [None, Some("nope")] {
        assert!(set.get(name).unwrap_err().to_string().ends_with("Profiles: good, p"));
    }
}

#[test]
fn an_alias_never_gets_round_an_entry_of_the_file() {
    let config = tempfile::NamedTempFile::new().unwrap();
    fs::write(&config, "Host free named behind Broken wrapped").unwrap();
    let names = |text: &str| {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("profiles.json"), text).unwrap();
        let mut set = ProfileSet::load(&directory.path().join("profiles.json"));
        set.add_aliases(config.path(), true);
        let alias = set.profiles.iter().find(|profile| profile.origin == Origin::Alias);
        (set.names().join(" "), alias.and_then(|profile| profile.policy.approval))
    };
    let entries = r#""profiles": {"named": {"host": "behind", "username": "u"},
        "broken": {"sshHost": "x", "port": 0}, "w": {"sshHost": "wrapped"}}"#;
    assert_eq!(
        names(&format!(r#"{{"approval": "never", {entries}}}"#)),
        ("named w free".into(), None)
    );
    assert_eq!(names(&format!(r#"{{"approval": "always", {entries}}}"#)).1, Some(Approval::Always));
    assert_eq!(names("{").0, "");
}

#[test]
fn a_destination_reads_back_as_it_is_written() {
    for text in ["h", "u@h", "u@corp@h:2222", "::1", "u@[fe80::1]:2222"] {
        assert_eq!(text.parse::<Login>().unwrap().to_string(), text);
    }
    for text in ["", "@h", "u@", "h:", "h:0", "h:ssh", "h:70000"] {
        assert!(text.parse::<Login>().is_err(), "{text}");
    }
}

#[test]
fn an_address_is_taken_apart_and_reads_back_the_same() {
    for (text, user, host, port) in [
        ("web", None, "web", None),
        ("me@web:2222", Some("me"), "web", Some(2222)),
        ("ssh://me@corp@web", Some("me@corp"), "web", None),
        ("fe80::1%eth0", None, "fe80::1%eth0", None),
        ("me@[::1]", Some("me"), "::1", None),
        ("[::1]:22", None, "::1", Some(22)),
    ] {
        let login: Login = text.parse().unwrap();
        assert_eq!((login.user.as_deref(), login.host.as_str(), login.port), (user, host, port));
        assert_eq!(login.to_string().parse::<Login>().unwrap().to_string(), login.to_string());
    }
    for text in ["", "@web", "me@", "web:", "web:0", "web:ssh", "web:65536"] {
        assert!(text.parse::<Login>().is_err(), "{text}");
    }
}
