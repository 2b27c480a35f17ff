//! What the page refuses. The tests send the script's own messages, in orders that it never would.

use ssh_mcp_tests::*;
use tokio::net::TcpStream;

use super::scene::{SITE, Scene};

/// `post` gives a refusal's text, or the answer. `signed` gives the message that carries a signature.
const HELPERS: &str = "
    const post = async (message, visit = localStorage.visit) => {
      const headers = {Authorization: `Bearer ${visit}`};
      const response = await fetch('/api', {method: 'POST', headers, body: JSON.stringify(message)});
      return response.ok ? response.json() : response.text();
    };
    const signed = async ({challenge, options}) => {
      const publicKey = PublicKeyCredential.parseRequestOptionsFromJSON(options.publicKey);
      return {do: 'signed', challenge, credential: await navigator.credentials.get({publicKey})};
    };
    const shownAct = () => JSON.parse(document.querySelector('[data-act]').dataset.act);";

async fn assert_refused(phone: &mut Browser, script: &str, reason: &str) {
    let answer = phone.run(&format!("{HELPERS} {script}")).await;
    assert!(answer.as_str().is_some_and(|text| text.contains(reason)), "{script}: {answer}");
}

#[tokio::test]
async fn a_signature_approves_only_the_request_that_was_shown_and_only_once() {
    let mut scene = Scene::paired().await;
    scene.account.run("mkdir one two").await;
    let client = scene.rig.client().await;
    let first = client.begin("ssh_exec", json!({"command": "rm -r one"})).await;
    let _second = client.begin("ssh_exec", json!({"command": "rm -r two"})).await;
    for name in ["two", "one"] {
        scene.open_request(&format!("rm -r {name}")).await;
        scene.phone.shows("Approve").await;
        scene
            .phone
            .run(&format!("{HELPERS} window.{name} = {{do: 'begin', act: shownAct()}}"))
            .await;
    }
    let phone = &mut scene.phone;
    for message in [
        "one",
        "{do: 'view'}",
        "{do: 'pause'}",
        "{do: 'deny', request: one.act.request, message: ''}",
    ] {
        assert_refused(phone, &format!("return post({message}, 'guess')"), "Sign in first").await;
    }
    let swapped =
        "return post({...await signed(await post(one)), challenge: (await post(two)).challenge})";
    assert_refused(phone, swapped, "not accepted").await;
    let of_sign_in = "return post({...await signed(await post({do: 'sign-in'})), challenge: (await post(one)).challenge})";
    assert_refused(phone, of_sign_in, "not accepted").await;
    let unverified =
        "const asked = await post(one); asked.options.publicKey.userVerification = 'discouraged';
                      return post(await signed(asked))";
    phone.authenticator("WebAuthn.setResponseOverrideBits", json!({"isBadUV": true})).await;
    assert_refused(phone, unverified, "not accepted").await;
    phone.authenticator("WebAuthn.setResponseOverrideBits", json!({})).await;
    scene.rig.until_waiting(2).await;

    let replayed =
        "const once = await signed(await post(one)); await post(once); return post(once)";
    assert_refused(phone, replayed, "not accepted").await;
    first.reply().await.ok();

    // The person at the desk turns saving off while the phone is signing.
    phone.run(&format!("{HELPERS} window.late = await signed(await post(two))")).await;
    let window = scene.rig.window().await;
    window.armed().await;
    window.press("k");
    window.shows("saving is off").await;
    assert_refused(phone, "return post(late)", "has changed").await;
    assert_refused(phone, "return post(two)", "has changed").await;
    assert_eq!(scene.account.run("ls").await, "two");

    let _last = client
        .begin(
            "ssh_exec",
            json!({"command": "mkfs.ext4 /dev/no-such-disk # CONFIRMED-DESTRUCTIVE"}),
        )
        .await;
    phone.open(&format!("{}/#", scene.url)).await;
    phone.tap("mkfs").await;
    phone.shows("only the window can approve it").await;
    assert!(!phone.text().await.contains("Approve"));
    let forged = "const request = document.querySelector('[data-deny]').dataset.deny;
                  return post({do: 'begin', act: {...two.act, request}})";
    assert_refused(phone, forged, "only the window can approve it").await;
}

#[tokio::test]
async fn a_programs_secrets_are_masked_too_and_what_a_mask_may_hide_needs_the_window() {
    let mut scene = Scene::paired().await;
    let file = json!({"phone": {"url": scene.url, "port": scene.port}, "notify": Scene::NOTIFY,
        "profiles": {"h": scene.account.sudo_profile(json!({"approval": "always"}))}});
    scene.rig.set_profiles(file);
    scene.account.run("printf 'kind: Secret\\ndata:\\n  a: b25lb25lb25l\\n  b: dHdvdHdvdHdv\\n  c: dGhyZWV0aHJl\\n# old\\n' >s.yaml").await;
    let client = scene.rig.client().await;
    let command = |text: String| ("ssh_exec", json!({"command": text}));
    let password = scene.account.password.clone();
    for ((tool, arguments), words, secret, offer) in [
        (command(format!("echo '{password}' | ./setup")), "./setup", &*password, "Approve"),
        (
            ("ssh_file_edit", json!({"path": "s.yaml", "edits": {"old": "old", "new": "new"}})),
            "s.yaml",
            "dGhyZWV0aHJl",
            "Approve",
        ),
        (
            command("TOKEN=rm,-r,Data9xQ ./split".into()),
            "./split",
            "Data9xQ",
            "Read it in the window",
        ),
    ] {
        let _call = client.begin(tool, arguments).await;
        scene.open_request(words).await;
        scene.phone.shows(offer).await;
        let text = scene.phone.text().await;
        assert!(text.contains("[[secret]]") && !text.contains(secret), "{text}");
        assert_eq!(text.contains("Approve"), offer == "Approve", "{text}");
    }
}

#[tokio::test]
async fn only_a_fresh_link_pairs_and_only_a_paired_passkey_signs_in() {
    let mut scene = Scene::paired().await;
    let window = scene.rig.window().await;
    let expired = scene.start_pairing("1").await;
    let expired_link = expired.link.clone();
    assert_has(&expired.failure().await.unwrap(), "the link has expired");
    let use_link = |link: &str| {
        format!(
            "return post({{do: 'start-pairing', name: '', token: '{}'}})",
            link.split_once('=').unwrap().1
        )
    };
    assert_refused(&mut scene.phone, &use_link(&expired_link), "used or has expired").await;

    let owner = std::mem::replace(&mut scene.phone, Browser::start().await);
    let pairing = scene.start_pairing("300").await;
    scene.make_passkey(&window, &pairing.link, "Stranger").await;
    assert_refused(&mut scene.phone, &use_link(&pairing.link), "used or has expired").await;
    window.decide("n").await;
    assert_has(&pairing.failure().await.unwrap(), "the phone is not paired");
    let own_key = scene.phone.authenticator("WebAuthn.getCredentials", json!({})).await;
    let with_own_key = format!(
        "const asked = await post({{do: 'sign-in'}});
         asked.options.publicKey.allowCredentials[0].id = {}.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
         return post(await signed(asked))",
        own_key["credentials"][0]["credentialId"]
    );
    assert_refused(&mut scene.phone, &with_own_key, "not accepted").await;

    let mut phone = owner;
    phone
        .run(&format!("{HELPERS} window.late = await signed(await post({{do: 'sign-in'}}))"))
        .await;
    assert_has(&scene.rig.run("sshmcpd", &["phone", "list"]).await.1, "Pixel  paired on");
    assert_eq!(scene.rig.run("sshmcpd", &["phone", "remove", "pixel"]).await.0, 0);
    assert_refused(&mut phone, "return post(late)", "not paired").await;
    phone.tap("Sign in").await;
    phone.shows("This phone is not paired").await;
    let events = scene.rig.audit().into_iter().filter(|line| line["tool"] == "phone");
    assert_eq!(events.count(), 2);
}

#[tokio::test]
async fn wrong_addresses_and_floods_are_refused_while_work_goes_on() {
    let mut scene = Scene::paired().await;
    let post = |host: &str, origin: &str, length: usize| {
        let body = r#"{"do": "sign-in"}"#;
        let length = length.max(body.len());
        format!(
            "POST /api HTTP/1.1\r\nHost: {host}\r\n{origin}Content-Length: {length}\r\n\r\n{body}"
        )
    };
    let origin = format!("Origin: {}\r\n", scene.url);
    for (request, status) in [
        (post(SITE, &origin, 0), "200"),
        (post("other.lab.test", &origin, 0), "421"),
        ("GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".to_owned(), "421"),
        (post(SITE, "Origin: https://other.lab.test\r\n", 0), "403"),
        (post(SITE, &format!("Origin: https://{SITE}\r\n"), 0), "403"),
        (post(SITE, "", 0), "403"),
        // The answer comes although the body never does.
        (post(SITE, &origin, 1 << 30), "413"),
    ] {
        let answer = scene.raw(&request).await;
        assert!(answer.starts_with(&format!("HTTP/1.1 {status} ")), "{request}\n{answer}");
        assert_has(&answer, "content-security-policy: default-src 'none';");
    }

    let mut idle = Vec::new();
    for _ in 0..300 {
        idle.push(TcpStream::connect(("127.0.0.1", scene.port)).await.unwrap());
    }
    let asking = post(SITE, &origin, 0);
    let flood = async || futures_util::future::join_all((0..45).map(|_| scene.raw(&asking))).await;
    until("strangers are turned away", async || {
        flood().await.iter().any(|answer| answer.contains(" 429 "))
    })
    .await;
    let descriptors = std::fs::read_dir(format!("/proc/{}/fd", scene.rig.daemon_pid().await));
    assert!(descriptors.unwrap().count() < 128);
    scene.account.run("mkdir old").await;
    let client = scene.rig.client().await;
    let call = client.begin("ssh_exec", json!({"command": "rm -r old"})).await;
    scene.open_request("rm -r old").await;
    scene.phone.tap("Approve").await;
    call.reply().await.ok();
}
