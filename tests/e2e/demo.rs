//! `sshmcpd demo`, run by an ordinary user of the lab host.

use ssh_mcp_tests::*;

/// Every file of the user's, at home and in /tmp.
async fn belongings(user: &Resident) -> String {
    let Account { name, home, .. } = &user.account;
    lab::root(&format!("find {home} /tmp -ignore_readdir_race -user {name} 2>/dev/null | sort"))
        .await
}

async fn assert_nothing_is_left(user: &Resident, before: &str) {
    assert_eq!(belongings(user).await, before);
    let search = format!("pgrep -u {} -f 'sshmcpd|ssh-mcp|bash --norc'", user.account.name);
    until("its processes are gone", async || !lab::attempt(&search).await.0).await;
}

/// Each step must wait with its heading still on the screen.
async fn read_to_the_window(terminal: &Window) {
    for step in 1..=5 {
        let heading = format!("\n{step}. It ");
        terminal.shows(&heading).await;
        terminal.shows("Press a key").await;
        let screen = terminal.screen();
        assert_has(&screen, &heading);
        let mut rows = screen.split_once(&heading).unwrap().1.lines().skip(1);
        assert!(
            rows.all(|row| row.is_empty() || row.starts_with("   ")),
            "a line wraps:\n{screen}"
        );
        terminal.press("\r");
    }
    terminal.armed().await;
}

#[tokio::test]
async fn without_a_terminal_the_tour_ends_with_the_delete_held() {
    let user = Resident::new().await;
    let before = belongings(&user).await;
    // With no home to write to, the folder is in /tmp, where a delete is routine.
    for script in ["DISPLAY=:9 sshmcpd demo", "HOME=/nonexistent sshmcpd demo"] {
        let tour = user.run(script).await;
        for part in [
            "lab",
            "site/index.html",
            "releases/v$n",
            "DB_PASSWORD=[[secret:",
            "Undone at 1 path",
            "The delete is held",
            "folder is gone",
        ] {
            assert_has(&tour, part);
        }
    }
    assert_eq!(user.run("set -o pipefail; sshmcpd demo | head -n 1 | wc -l").await, "1");
    assert_nothing_is_left(&user, &before).await;
}

#[tokio::test]
async fn as_root_it_saves_nothing_outside_its_folder() {
    let user = Resident::new().await;
    let tour = lab::root(&format!("{}/bin/sshmcpd demo </dev/null", user.account.home)).await;
    let id = tour.split("[change_id ").nth(1).unwrap().split(',').next().unwrap();
    assert!(!lab::attempt(&format!("ls -d /root/.ssh-mcp/changes/{id}*")).await.0);
}

#[tokio::test]
async fn in_a_terminal_the_delete_follows_the_persons_key() {
    let user = Resident::new().await;
    let before = belongings(&user).await;
    for (key, outcome) in [("y", "releases/ is back"), ("n", "still there"), ("q", "still there")] {
        let terminal = user.terminal("sshmcpd demo; echo status $?");
        read_to_the_window(&terminal).await;
        terminal.shows("DESTRUCTIVE").await;
        terminal.shows("releases  (3 files").await;
        terminal.press(key);
        if key == "y" {
            terminal.shows("every release was deleted.\n   Press a key").await;
            terminal.press("\r");
        }
        terminal.shows("status 0").await;
        terminal.shows(outcome).await;
    }
    assert_nothing_is_left(&user, &before).await;
}

#[tokio::test]
async fn an_interrupted_demo_clears_up_and_gives_the_terminal_back() {
    let user = Resident::new().await;
    let before = belongings(&user).await;
    let terminal =
        user.terminal("trap : INT; sshmcpd demo; echo status $?; stty -a | grep -o '.icanon'");
    terminal.shows("Press a key").await;
    terminal.press("\x03");
    terminal.shows("status 1\n icanon").await;

    let terminal = user.terminal("sshmcpd demo; echo status $?");
    read_to_the_window(&terminal).await;
    drop(terminal);
    until("the folder is gone", async || belongings(&user).await == before).await;
    assert_nothing_is_left(&user, &before).await;
}
