//! Who reads the answers, what waits, and what is saved.

use ssh_mcp_tests::*;

const PASSWORD: &str = "Zq8w-Lm2x9Rt";

async fn account_with_files() -> Account {
    let account = Account::new().await;
    account.run(&format!("echo DB_PASSWORD={PASSWORD} >.env; seq 900000 >large")).await;
    account
}

#[tokio::test]
async fn a_client_gets_masks_and_bounded_answers_and_a_script_gets_all() {
    let rig = Rig::plain(account_with_files().await.profile(json!({})));
    let client = rig.client().await;
    client.call("ssh_file_read", json!({"path": ".env"})).await.says("DB_PASSWORD=[[secret:");
    assert!(client.call("ssh_file_read", json!({"path": "large"})).await.ok().text.len() <= 24_000);
    let read = ["call", "ssh_file_read", r#"{"profile": "h", "path": ".env"}"#];
    assert_eq!(rig.run("ssh-mcp", &read).await, (0, format!("DB_PASSWORD={PASSWORD}\n")));
}

#[tokio::test]
async fn any_other_audience_is_an_error() {
    let mut rig = Rig::plain(json!({}));
    rig.set_variable("SSH_MCP_AUDIENCE", "modle");
    for arguments in [&[][..], &["call", "status"]] {
        let (code, said) = rig.run("ssh-mcp", arguments).await;
        assert!(code == 1 && said.contains("must be `model` or `program`"), "{said}");
    }
}

#[tokio::test]
async fn a_program_at_the_old_level_gets_its_fields_whole_files_and_raw_secrets() {
    let account = account_with_files().await;
    let rig = Rig::with(account.profile(json!({"approval": "destructive"})));
    let client = rig.client().await;
    assert_eq!(client.exec("cat .env").await.stdout(), format!("DB_PASSWORD={PASSWORD}\n"));
    let whole = client.call("ssh_file_read", json!({"path": "large"})).await.text;
    assert_eq!(whole.lines().count(), 900_000);
    let delete = "sqlite3 db 'create table t(a); delete from t where a = 1; select 7'";
    assert_eq!(client.exec(delete).await.stdout(), "7\n");
}

/// `ssh-mcp call` is a program's session with no variable.
#[tokio::test]
async fn a_programs_change_is_saved_and_outlives_its_first_30_seconds() {
    let account = Account::new().await;
    account.run("echo first >log").await;
    let rig = Rig::plain(account.profile(json!({})));
    let call = async |tool: &str, arguments: Value| {
        let arguments = merged(json!({"profile": "h"}), arguments).to_string();
        let printed = rig.output("ssh-mcp", &["call", "--json", tool, &arguments]).await.stdout;
        serde_json::from_slice::<Value>(&printed).unwrap()["structuredContent"].take()
    };
    let change = call("ssh_exec", json!({"command": "echo second >>log"})).await;
    call("ssh_undo", json!({"id": change["change_id"].as_str().unwrap()})).await;
    assert_eq!(account.run("cat log").await, "first");

    let slow = "until test -e go; do sleep 0.2; done; touch finished";
    assert!(call("ssh_exec", json!({"command": slow})).await["job_id"].is_string());
    account.run("touch go").await;
    until("it has finished", async || account.has("finished").await).await;
}

#[tokio::test]
async fn a_programs_change_of_keys_that_locks_it_out_is_reverted() {
    let account = Account::new().await;
    let rig = Rig::plain(account.profile(json!({})));
    let window = rig.window().await;
    let call = ["call", "ssh_exec", r#"{"profile": "h", "command": "echo >.ssh/authorized_keys"}"#];
    let ((_, said), ()) = tokio::join!(rig.run("ssh-mcp", &call), window.decide("y"));
    assert_has(&said, "guard: reverted");
    assert_has(&account.run("cat .ssh/authorized_keys").await, "ssh-ed25519");
}

#[tokio::test]
async fn a_delete_of_rows_and_a_migration_wait() {
    let account = Account::new().await;
    account.run("sqlite3 db 'create table t(a); insert into t values (1)'").await;
    let rig = Rig::plain(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    for command in ["sqlite3 db 'DELETE FROM t WHERE a > 0'", "npx prisma db push"] {
        let call = client.begin("ssh_exec", json!({"command": command})).await;
        window.shows(command).await;
        window.deny(call).await.fails("denied");
    }
    client.exec("sqlite3 db 'SELECT count(*) FROM t'").await.ok().says("1");
    client.exec("mkdir notes").await.ok();
}
