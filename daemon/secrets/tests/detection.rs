//! How much the detector finds, and how much it leaves alone.
//!
//! A model wrote the files in `samples`, and marked their made-up secrets.

mod planted;

use std::path::Path;
use std::process::Command;

use ssh_mcp_secrets::find;

use self::planted::Score;

/// Scores the files that `find` lists with these arguments.
fn score(arguments: &[&str]) -> Score {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let listed =
        Command::new("find").args(arguments).current_dir(&root).output().expect("find runs");
    let mut score = Score::default();
    for name in String::from_utf8_lossy(&listed.stdout).lines() {
        score.add(name, &String::from_utf8_lossy(&std::fs::read(root.join(name)).expect("a file")));
    }
    score
}

#[test]
fn planted_secrets_are_masked() {
    let score = score(&["daemon/secrets/tests/samples", "-type", "f"]);
    assert!(
        score.planted > 200 && score.missed.len() * 100 <= score.planted * 5,
        "{:#?}",
        score.missed
    );
}

#[test]
fn each_form_of_a_secret_is_found_by_itself() {
    let mut score = Score::default();
    include_str!("forms.txt").split("\n\n").for_each(|form| score.add("", form));
    assert!(score.planted > 100 && score.missed.is_empty(), "{:#?}", score.missed);
    assert!(score.touched.is_empty(), "{:#?}", score.touched);
}

#[test]
fn source_code_is_left_alone() {
    let score = score(&[
        "daemon",
        "protocol",
        "shim",
        "docs",
        "tests/e2e",
        "-type",
        "f",
        "!",
        "-path",
        "daemon/secrets/tests/*",
    ]);
    assert!(
        score.ordinary > 50_000 && score.touched.len() * 1000 < score.ordinary,
        "{:#?}",
        score.touched
    );
}

#[test]
fn what_only_looks_like_a_secret_is_none() {
    for text in [
        "PasswordAuthentication no",
        "PWD=/home/app",
        "DB_PASSWORD_FILE=/run/secrets/db",
        "password: ${DB_PASSWORD}",
        "password requisite pam_deny.so",
        "proxy_pass http://127.0.0.1:8080;",
        "root:x:0:0:root:/root:/bin/bash",
        "image@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBm9UqBO08jKzeRIfpyUBJjJ/xjR69anSya+qZDqgjMi me@pc",
        "PublicKey = xTIBA5rboUvnH4htodjb6e697QjLERt1NAB4mZqp8Dg=",
        "Failed password for root from 203.0.113.9 port 4022 ssh2",
        "Jan  1 10:00:00 web sshd[812]: Accepted password for alice from 203.0.113.9 id q7Hd02LmZx91",
        "u1f3a9@10.0.0.1 refused the login; check the user, key or password. u1f3a9@10.0.0.1: Permission denied (publickey,password).",
        "sudo did not accept the password: 3 incorrect attempts",
        "existingSecretKey: NAME",
        "existingSecret: shop-database",
        "userPasswordKey: shop-login",
        "tlsSecret: shop-example-com",
        "secretKeyRef:\n  name: shop-main-read-only\n  key: shop-main-read-only",
        "password: changeit",
        "password: ${env:SHOP_LOGIN}",
        "u4711@127.0.0.1 wants a login password and none is in the secrets file",
        "PASSWORD=CHANGE_ME",
        "api_key = your-api-key-here",
        "amqp://guest:guest@localhost",
        "rocommunity public",
        "mysqladmin -u root password 'new-password'",
        "private_key = $dir/private/cakey.pem# The private key",
        "# driver://[user:word@]host",
        "# The password is stored elsewhere",
        "# Password authentication\nhost = server2031\nclient_id = q7Hd02LmZx91\ncipher = aes256",
        "user: www-data:www-data",
        "docker run -u 1000 -p 8080:80 nginx:alpine319",
        "mailto:alicesmith@example.com",
        "* soft nofile 1024",
        "gpg --recv-keys 5BE8A3F6C8A5C01D106C0AD820B1A390B168D356",
        "SHA256:q7Hd02LmZx91PbVtq7Hd02LmZx91PbVtq7Hd02LmZx9",
    ] {
        assert!(find(text).is_empty(), "{text}");
    }
}

#[test]
fn what_programs_add_to_a_line_hides_no_secret() {
    for text in [
        "2:- name: DB_PASSWORD\n3-  value: hunter22\n",
        "k8s/a.yml:2:- name: DB_PASSWORD\nk8s/a.yml-3-  value: hunter22\n",
        "     1\tdb:5432:shop:app:hunter22\n",
        "DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=hunter22",
        "PASS=hunter22",
    ] {
        let found: Vec<&str> = find(text).into_iter().map(|span| &text[span]).collect();
        assert_eq!(found, ["hunter22"], "{text}");
    }
}

#[test]
fn any_mixture_of_cues_gives_spans_in_order_between_characters() {
    let pieces: Vec<&str> = "password|user|#|${|}|(|[|*| -p |<![CDATA[|\x1b|[1m|12|a.b|-|_key|--token|=|: |\"|'|\\|`| |\t|\n|\r|é|漢|://|@|:|{|<|>|</|,|$6$|eyJ|Bearer |\
        mysql -p|-----BEGIN|-----END| PRIVATE KEY-----|data:|kind: Secret|name|value|aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3f"
        .split('|')
        .collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..30_000 {
        let text: String =
            (0..random.usize(..16)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let spans = find(&text);
        assert!(spans.iter().all(|span| text.get(span.clone()).is_some()), "{text:?}");
        assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start), "{text:?}");
    }
}
