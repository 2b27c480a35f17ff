//! What a session gets when a model reads its answers.

mod budget;
mod masking;
mod private_files;
mod putting_back;

use ssh_mcp_tests::*;

const PASSWORD: &str = "Zq8w-Lm2x9Rt";

struct Scene {
    client: Client,
    rig: Rig,
    account: Account,
}

impl Scene {
    /// Nothing asks by its class. The home has a `.env` with [`PASSWORD`].
    async fn new() -> Self {
        Self::of(Account::new().await).await
    }

    async fn of(account: Account) -> Self {
        account.run(&format!("printf 'PORT=80\\nDB_PASSWORD={PASSWORD}\\n' >.env")).await;
        let rig = Rig::plain(account.sudo_profile(json!({"approval": "never"})));
        Self { client: rig.client().await, rig, account }
    }

    async fn read(&self, path: &str) -> String {
        self.client.call("ssh_file_read", json!({"path": path})).await.ok().text
    }

    async fn begin_write(&self, path: &str, content: &str) -> Pending {
        self.client
            .begin("ssh_file_write", json!({"files": {"path": path, "content": content}}))
            .await
    }

    async fn write(&self, path: &str, content: &str) -> Reply {
        self.begin_write(path, content).await.reply().await
    }
}

#[track_caller]
fn between<'a>(text: &'a str, before: &str, after: &str) -> &'a str {
    text.split_once(before).and_then(|(_, rest)| rest.split(after).next()).expect(text)
}

#[track_caller]
fn first_marker(text: &str) -> String {
    format!("[[secret:{}]]", between(text, "[[secret:", "]]"))
}
