//! Modes and owners of written files.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use ssh_mcp_tests::*;

/// A place whose session has no setting and no variable, and a person who says yes.
struct Scene {
    place: Place,
    window: Window,
}

impl Scene {
    async fn of(account: &Account) -> Self {
        Self::new(Place::of(account, json!({})).await, account.profile(json!({}))).await
    }

    async fn each() -> [Self; 2] {
        let small = Place::small(lab::BUSYBOX, json!({})).await;
        [
            Self::of(&Account::new().await).await,
            Self::new(small, lab::key_profile("box", lab::BUSYBOX)).await,
        ]
    }

    async fn new(mut place: Place, profile: Value) -> Self {
        let rig = Rig::plain(profile);
        place.client = rig.client().await;
        place.rig = rig;
        let window = place.rig.window().await;
        window.resize(60, 200);
        Self { place, window }
    }

    fn local(&self, name: &str, mode: u32) {
        self.place.rig.write(&format!("work/{name}"), "new");
        self.set_local_mode(name, mode);
    }

    fn set_local_mode(&self, name: &str, mode: u32) {
        let path = self.place.rig.path(&format!("work/{name}"));
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    async fn begin_upload(&self, name: &str, extra: Value) -> Pending {
        let call = json!({"local_path": name, "remote_path": self.place.at(name)});
        self.place.client.begin("ssh_upload", merged(call, extra)).await
    }

    async fn upload(&self, name: &str, extra: Value) -> Reply {
        self.window.approve(self.begin_upload(name, extra).await).await
    }

    async fn states(&self, names: &str) -> String {
        self.place.as_root(&format!("stat -c '%a %u:%g' {names}")).await
    }

    async fn modes(&self, names: &str) -> String {
        self.place.as_root(&format!("echo $(stat -c %a {names})")).await
    }
}

#[tokio::test]
async fn an_uploaded_file_keeps_the_old_mode_and_a_new_one_takes_the_local() {
    for scene in Scene::each().await {
        scene.place.prepare("echo old >.env; chmod 600 .env").await;
        scene.local(".env", 0o644);
        scene.local("fresh", 0o640);
        let reply = scene.upload(".env", json!({})).await.ok();
        assert!(!reply.text.contains("mode"), "{}", reply.text);
        scene.begin_upload("fresh", json!({})).await.reply().await.ok();
        assert_eq!(scene.modes(".env fresh").await, "600 640");
        assert_eq!(scene.place.as_root("cat .env").await, "new");
        scene.upload(".env", json!({"mode": "g+r"})).await.ok().says("from 600 to 640");
    }
}

#[tokio::test]
async fn a_replaced_or_merged_tree_keeps_its_modes() {
    for scene in Scene::each().await {
        for (top, extra) in [("whole", json!({})), ("merged", json!({"merge": true}))] {
            let old = format!(
                r#"mkdir -p {top}/{{shared,closed,was-directory}}; cd {top}
                   echo old | tee .env run "./$odd" shared/a closed/a was-file; cd .."#
            );
            scene.place.prepare(&old).await;
            let modes = r#"chmod 600 .env was-file; chmod 4750 run; chmod 440 "./$odd"
                chmod 2770 shared; chmod 555 closed; chmod 710 . was-directory"#;
            scene.place.as_root(&format!("cd {top}; {modes}")).await;
            let mut names = vec![".env", "run", AWKWARD, "shared/a", "closed/a", "fresh"];
            if top == "whole" {
                names.extend(["was-directory", "was-file/a"]);
            }
            for name in names {
                scene.local(&format!("{top}/{name}"), 0o664);
            }
            scene.set_local_mode(&format!("{top}/run"), 0o774);
            let kept = format!(r#"{top} {top}/{{.env,run,"$odd",shared,shared/a,closed}}"#);
            let before = scene.states(&kept).await;
            let reply = scene.upload(top, extra).await.ok().says("sha256 verified");
            assert_eq!(scene.states(&kept).await, before, "{top}: {}", reply.text);
            assert_eq!(scene.modes(&format!("{top}/fresh")).await, "664");
            let content = format!(r#"cd {top}; cat .env "./$odd" closed/a"#);
            assert_eq!(scene.place.as_root(&content).await, "newnewnew");
            assert!(!reply.text.contains("mode"), "{}", reply.text);
        }
        assert_eq!(scene.modes("whole/was-directory whole/was-file").await, "664 755");
        assert_eq!(scene.place.as_root("find . -name '.upload*' -o -name '.bak*'").await, "");
    }
}

#[tokio::test]
async fn root_keeps_each_owner_and_the_login_replaces_nothing_that_it_cannot_keep() {
    let scene = Scene::of(&Account::with_free_sudo().await).await;
    scene.place.prepare("mkdir -p t/data; echo old | tee t/key t/data/a t/own").await;
    scene.place.as_root("chgrp adm t/key; chmod 640 t/key; chown 33:33 t/data/a").await;
    for name in ["t/key", "t/data/a", "t/own"] {
        scene.local(name, 0o644);
    }
    let kept = "t t/key t/data t/data/a t/own";
    let before = scene.states(kept).await;
    scene.upload("t", json!({})).await.fails("could not be kept").says("sudo: true");
    assert_eq!(scene.place.as_root("cat t/key; ls -A").await, "old\nt");
    for extra in [json!({"sudo": true, "merge": true}), json!({"sudo": true})] {
        scene.upload("t", extra).await.ok();
        assert_eq!(scene.states(kept).await, before);
        assert_eq!(scene.place.as_root("cat t/key t/data/a").await, "newnew");
    }
    scene.upload("t", json!({"sudo": true, "owner": "nobody", "mode": "o="})).await.ok();
    assert_eq!(scene.states("t/key t/data/a").await, "640 65534:4\n640 65534:33");
}

#[tokio::test]
async fn the_login_keeps_a_foreign_group_by_writing_in_place_and_names_what_it_could_not_do() {
    let scene = Scene::of(&Account::new().await).await;
    scene.place.prepare("mkdir t; echo old | tee t/key t/theirs").await;
    scene
        .place
        .as_root("chgrp adm t/key; chmod 640 t/key; chown 33 t/theirs; chmod 666 t/theirs")
        .await;
    scene.local("t/key", 0o644);
    scene.local("t/theirs", 0o644);
    let before = scene.states("t/*").await;
    let reply = scene.upload("t", json!({"merge": true, "mode": "640"})).await.ok();
    reply.says("t/theirs: the mode was not applied");
    let own = json!({"owner": scene.place.user});
    scene.begin_upload("t/key", own).await.reply().await.ok().says("in place");
    assert_eq!(scene.states("t/*").await, before);
    assert_eq!(scene.place.as_root("cat t/*").await, "newnew");
}

#[tokio::test]
async fn a_replaced_tree_keeps_its_acls() {
    let scene = Scene::of(&Account::new().await).await;
    let acls = "setfacl -m u:33:rw t/key t/gone; setfacl -d -m u:33:r t/d .";
    let files = "mkdir -p t/d; echo old | tee t/key t/gone t/plain; chmod 600 t/key";
    scene.place.prepare(&format!("{files}; {acls}")).await;
    for name in ["t/key", "t/plain", "t/d/fresh"] {
        scene.local(name, 0o644);
    }
    let probe = "getfacl -n t t/key t/plain t/d";
    let before = scene.place.as_root(probe).await;
    scene.upload("t", json!({})).await.ok();
    assert_eq!(scene.place.as_root(probe).await, before);
}

#[tokio::test]
async fn the_answer_says_if_nobody_else_can_read_a_new_tree() {
    let scene = Scene::of(&Account::new().await).await;
    for (top, directory, file, is_private) in
        [("open", 0o755, 0o644, false), ("shut", 0o700, 0o644, true), ("own", 0o755, 0o600, true)]
    {
        scene.local(&format!("{top}/a"), file);
        scene.set_local_mode(top, directory);
        let reply = scene.begin_upload(top, json!({})).await.reply().await.ok();
        assert_eq!(reply.text.contains("nobody but its owner"), is_private, "{}", reply.text);
        assert_eq!(scene.modes(&format!("{top} {top}/a")).await, format!("{directory:o} {file:o}"));
    }
}

#[tokio::test]
async fn a_new_file_that_holds_a_secret_is_private() {
    for scene in Scene::each().await {
        scene.place.prepare("echo >old; chmod 640 old; echo >by-shell").await;
        let file = |name: &str, extra: Value| {
            merged(json!({"path": scene.place.at(name), "content": "A=[[secret:new:a]]\n"}), extra)
        };
        let files = [
            file("written", json!({})),
            file("appended", json!({"append": true})),
            file("chosen", json!({"mode": "640"})),
            file("old", json!({})),
            file("harmless", json!({"content": "A=1\n"})),
        ];
        let reply = scene.place.client.call("ssh_file_write", json!({"files": files})).await.ok();
        assert_eq!(reply.text.matches("its mode is 600").count(), 2, "{}", reply.text);
        assert_eq!(scene.modes("written appended chosen old").await, "600 600 640 640");
        assert_ne!(scene.modes("harmless").await, "600");
    }
}

#[tokio::test]
async fn a_copy_keeps_the_mode_and_owner_of_the_file_that_it_replaces() {
    let account = Account::with_free_sudo().await;
    account
        .run("echo new >source; chmod 644 source; echo old | tee own roots; chmod 600 own")
        .await;
    lab::root(&format!("cd {}; chown 33:4 roots; chmod 640 roots", account.home)).await;
    let rig = Rig::plain(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    let copy = |to: &str| json!({"from_profile": "h", "from_path": "source", "remote_path": to});
    client.call("ssh_copy", copy("own")).await.ok();
    let as_root = merged(copy("roots"), json!({"sudo": true}));
    window.approve(client.begin("ssh_copy", as_root).await).await.ok();
    let probe = "stat -c %a own; stat -c '%a %u:%g' roots; cat own roots";
    assert_eq!(
        lab::root(&format!("cd {}; {probe}", account.home)).await,
        "600\n640 33:4\nnew\nnew"
    );
}

/// Each program that the scripts start first notes the staged content that others could read by then.
#[tokio::test]
async fn a_staged_copy_is_private_even_under_a_default_acl() {
    let account = Account::new().await;
    let spies = r#"mkdir bin; echo 'PATH=~/bin:$PATH' >.bashrc; : >looks; : >exposed
        for program in chmod mv stat sha256sum; do
          cat >bin/$program <<END
#!/bin/sh
echo >>$PWD/looks
find $PWD -type d ! -name "${PWD##*/}" ! -perm -001 -prune -o -path '*/.upload-*' -type f -size +0 -perm /044 -print >>$PWD/exposed 2>/dev/null
exec /usr/bin/$program "\$@"
END
        done; chmod +x bin/*"#;
    account.run(spies).await;
    let scene = Scene::of(&account).await;
    let files = "mkdir t; echo old | tee f t/a; chmod 600 f t/a; setfacl -d -m u:33:rx,o::rx . t";
    scene.place.prepare(files).await;
    scene.local("f", 0o644);
    scene.local("t/a", 0o644);
    scene.begin_upload("f", json!({})).await.reply().await.ok();
    scene.upload("t", json!({"merge": true})).await.ok();
    scene.upload("t", json!({})).await.ok();
    let files = ["f", "fresh"]
        .map(|name| json!({"path": scene.place.at(name), "content": "[[secret:new:a]]"}));
    scene.place.client.call("ssh_file_write", json!({"files": files})).await.ok();
    assert_eq!(account.run("test -s looks; cat exposed").await, "");
    assert_eq!(scene.modes("f fresh t/a").await, "600 600 600");
}

#[tokio::test]
async fn the_modes_of_20_000_files_are_kept_by_a_few_programs() {
    let account = Account::new().await;
    let counter = r#"mkdir bin; echo 'PATH=~/bin:$PATH' >.bashrc
        for program in chmod chown stat mv; do
          printf '#!/bin/sh\necho >>%s/starts\nexec /usr/bin/%s "$@"' $PWD $program >bin/$program
        done; chmod +x bin/*"#;
    account.run(counter).await;
    let scene = Scene::of(&account).await;
    scene.place.prepare("mkdir t; cd t; seq 20000 | xargs touch; chmod 600 *; chmod 750 *7").await;
    scene.local("t/1", 0o644);
    for number in 2..=20_000 {
        fs::write(scene.place.rig.path(&format!("work/t/{number}")), "").unwrap();
    }
    scene.upload("t", json!({})).await.ok().says("sha256 verified");
    let counted = scene.place.as_root("echo $(stat -c %a t/* | sort | uniq -c)").await;
    assert_eq!(counted, "18000 600 2000 750");
    let starts: usize = account.run("wc -l <starts").await.parse().unwrap();
    assert!(starts < 100, "{starts}");
}
