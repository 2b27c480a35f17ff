//! Markers turn back into their secrets.

use super::*;

#[tokio::test]
async fn any_file_that_is_read_and_written_back_stays_the_same() {
    let scene = Scene::new().await;
    let marker = first_marker(&scene.read(".env").await);
    let pieces = [
        "password = ",
        "TOKEN=",
        "\"",
        "'",
        "\n",
        "\r\n",
        " ",
        "s3cr3t$x'",
        "é",
        "\u{feff}",
        "[[secret:",
        "]]",
        "[[secret:new:a]]",
        &marker,
        "://u:p@h",
        PASSWORD,
        "\\",
    ];
    let mut random = fastrand::Rng::with_seed(18);
    let home = lab::directory().join("root/home").join(&scene.account.name);
    for _ in 0..25 {
        let content: String = (0..40).map(|_| pieces[random.usize(..pieces.len())]).collect();
        std::fs::write(home.join(".env"), &content).unwrap();
        scene.write(".env", &scene.read("~/.env").await).await.ok();
        assert_eq!(std::fs::read_to_string(home.join(".env")).unwrap(), content);
    }
}

#[tokio::test]
async fn a_marker_goes_home_silently_elsewhere_after_a_yes_and_an_unknown_one_nowhere() {
    let scene = Scene::new().await;
    let window = scene.rig.window().await;
    let marker = first_marker(&scene.client.exec("cat .env").await.text);
    let edit =
        json!({"old": format!("DB_PASSWORD={marker}"), "new": format!("PG_PASSWORD={marker}")});
    scene.client.call("ssh_file_edit", json!({"path": ".env", "edits": edit})).await.ok();
    assert_has(&scene.account.run("cat .env").await, &format!("PG_PASSWORD={PASSWORD}"));

    let call = scene.begin_write("public.html", &marker).await;
    window.shows("puts a secret from").await;
    window.deny(call).await.fails("denied");
    for unknown in ["[[secret:0123456789ab]]", marker.trim_end_matches(']')] {
        scene.write("public.html", unknown).await.fails("nothing was written");
    }
    assert!(!scene.account.has("public.html").await);

    // A page that happens to have the same word does not hold the secret.
    scene.account.run("echo password=welcome >a.conf; echo the welcome page >page.html").await;
    let call = scene.begin_write("page.html", &first_marker(&scene.read("a.conf").await)).await;
    window.deny(call).await.fails("denied");

    scene.account.run(r#"echo "password: a'b\$HOME;c1" >odd.yml"#).await;
    let marker = first_marker(&scene.read("odd.yml").await);
    let command = format!("printf '%s\\n' {marker} '{marker}' \"{marker}\" | tee copy");
    let call = scene.client.begin("ssh_exec", json!({"command": [command, "true"]})).await;
    window.shows("odd.yml").await;
    assert!(!window.approve(call).await.ok().text.contains("HOME"));
    assert_eq!(scene.account.run("uniq -c copy").await.trim(), "3 a'b$HOME;c1");
    assert!(!scene.rig.read("ssh-mcp/audit.jsonl").contains("HOME;"));
}

#[tokio::test]
async fn the_model_never_sees_a_new_or_typed_secret() {
    let scene = Scene::new().await;
    let window = scene.rig.window().await;
    let call = scene
        .begin_write("made", "[[secret:new:db]]\n[[secret:ask:mail]]\n[[secret:new:db]]\n")
        .await;
    window.answer_prompt("Goes into made", "typed by hand").await;
    call.reply().await.ok();
    let made = scene.account.run("cat made").await;
    let [new, "typed by hand", again] = Vec::from_iter(made.lines())[..] else { panic!("{made}") };
    assert!(new.len() == 32 && new == again);

    let call = scene
        .client
        .begin("ssh_exec", json!({"command": "echo [[secret:new:db]]; cat made", "reveal": true}))
        .await;
    window.shows("new:db").await;
    let seen = window.approve(call).await.ok().text + &scene.read("made").await + &window.bytes();
    let seen = seen + &scene.rig.read("ssh-mcp/audit.jsonl");
    assert!(!seen.contains(new) && !seen.contains("by hand"), "{seen}");
}

#[tokio::test]
async fn a_new_secret_of_an_earlier_daemon_is_refused_and_not_made_again() {
    let scene = Scene::new().await;
    scene.write("first", "password=[[secret:new:db]]\n").await.ok();
    for _ in 0..2 {
        scene.rig.kill_daemon().await;
        scene.write("second", "[[secret:new:db]]").await.fails("sshmcpd has restarted");
    }
    assert!(!scene.account.has("second").await);
    scene.write("second", "[[secret:new:other]]").await.ok();
}
