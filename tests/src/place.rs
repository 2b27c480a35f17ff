//! A fresh directory on one kind of host, with a client whose profile `h` leads there.

use crate::{Account, Client, Rig, Value, json, lab, merged, unique};

/// A name that breaks any tool which lets it near a shell or splits its output by line.
pub const AWKWARD: &str = "-a 'b' \"c\"\n$(touch pwned) `id` \\ ü €";

pub struct Place {
    pub client: Client,
    pub rig: Rig,
    /// As the login sees it.
    pub directory: String,
    pub user: String,
    /// The host's root directory and the login's uid, as the lab's root sees them.
    root: String,
    uid: String,
}

impl Place {
    /// Debian and BusyBox, on both of which nothing asks.
    pub async fn each() -> [Self; 2] {
        let unattended = json!({"approval": "never"});
        [
            Self::of(&Account::new().await, unattended.clone()).await,
            Self::small(lab::BUSYBOX, unattended).await,
        ]
    }

    pub async fn of(account: &Account, settings: Value) -> Self {
        Self::new(account.sudo_profile(settings), "", &account.name, &account.name).await
    }

    pub async fn small(port: u16, settings: Value) -> Self {
        Self::new(
            merged(lab::key_profile("box", port), settings),
            &format!("/srv/{port}"),
            "box",
            "900",
        )
        .await
    }

    async fn new(profile: Value, root: &str, user: &str, uid: &str) -> Self {
        let (rig, directory) = (Rig::with(profile), format!("/home/{user}/{}", unique()));
        lab::root(&format!("install -d -o {uid} -g {uid} {root}{directory}")).await;
        Self {
            client: rig.client().await,
            rig,
            directory,
            user: user.into(),
            root: root.into(),
            uid: uid.into(),
        }
    }

    pub fn at(&self, name: &str) -> String {
        format!("{}/{name}", self.directory)
    }

    /// Runs a script in the directory as the lab's root, with [`AWKWARD`] in `$odd`.
    pub async fn as_root(&self, script: &str) -> String {
        let odd = AWKWARD.replace('\'', r"'\''");
        lab::root(&format!("cd {}{}; odd='{odd}'\n{script}", self.root, self.directory)).await
    }

    /// The same, and then gives the login all that is there.
    pub async fn prepare(&self, script: &str) {
        self.as_root(&format!("{script}\nchown -hR {0}:{0} .", self.uid)).await;
    }
}
