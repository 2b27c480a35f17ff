//! Who can read a file into which a marker's secret goes.

use ssh_mcp_tests::*;

#[tokio::test]
async fn a_commands_new_file_is_private_and_an_open_one_is_named() {
    let account = Account::new().await;
    account.run("echo A=x | tee old by-tool template; chmod 644 old by-tool template").await;
    let rig = Rig::plain(account.profile(json!({})));
    let client = rig.client().await;
    let marker = || format!("[[secret:new:{}]]", unique());
    for (name, command) in [
        ("a", "printf 'A=%s\\n' 'MARKER' > a"),
        ("b", "cat >b <<'E'\nA=MARKER\nE"),
        ("c", "[ -f c ] || echo MARKER | tee c"),
        ("d/e", "mkdir d && echo MARKER >d/e"),
        ("f", "cp template f && sed -i s/x/MARKER/ f"),
    ] {
        let reply = client.exec(&command.replace("MARKER", &marker())).await.ok();
        assert!(!reply.text.contains("others can read"), "{}", reply.text);
        assert_eq!(account.run(&format!("test -s {name} && stat -c %a {name}")).await, "600");
    }
    client.call("ssh_exec", json!({"command": "cat >g", "stdin": marker()})).await.ok();
    client.exec("echo plain >h; mkdir i").await.ok();
    assert_eq!(account.run("stat -c %a g").await, "600");
    assert_eq!(account.run("stat -c %a d").await, account.run("stat -c %a i").await);
    assert_ne!(account.run("stat -c %a h").await, "600");
    client.exec(&format!("mkdir j; echo {} >j/k; sh -c 'exit 7'", marker())).await.says("7");

    client.exec(&format!("echo {} >>old", marker())).await.ok().says("can read it (mode 644)");
    let files = json!({"files": {"path": "by-tool", "content": marker()}});
    client.call("ssh_file_write", files).await.ok().says("can read it (mode 644)");
    assert_eq!(account.run("stat -c %a old by-tool").await, "644\n644");
}
