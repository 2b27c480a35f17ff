//! Floods, and parties that stall.

use ssh_mcp_tests::*;

#[tokio::test]
async fn a_call_that_gets_no_shell_gives_up_and_never_runs() {
    let account = Account::new().await;
    let rig = Rig::with(account.profile(json!({"port": lab::ONE_SESSION})));
    let client = rig.client().await;
    account.run("mkfifo go").await;
    let hog = json!({"command": "touch begun; cat go", "timeout": 600_000});
    let hog = client.begin("ssh_exec", hog).await;
    until("it has begun", async || account.has("begun").await).await;
    let mut calls = Vec::new();
    for _ in 0..200 {
        calls.push(client.begin("ssh_exec", json!({"command": "touch late"})).await);
    }
    for call in calls {
        assert_eq!(call.reply().await.fails("came free").first()["not_run"], true);
    }
    account.run("echo done >go").await;
    assert_eq!(hog.reply().await.stdout(), "done\n");
    assert_eq!((client.exec("ls").await.stdout(), rig.ssh_runs()), ("begun\ngo\n", 1));
}
