//! What an upload changes besides content.

use ssh_mcp_tests::*;

use super::{assert_method, container, unattended, upload};

#[tokio::test]
async fn a_changed_mode_is_named_before_and_after() {
    let place = Place::of(&Account::new().await, json!({"approval": "changes"})).await;
    place.prepare("mkdir t; echo old | tee secret >t/secret; chmod 600 secret t/secret").await;
    place.rig.write("work/t/secret", "new");
    let window = place.rig.window().await;
    window.resize(40, 160);
    for (local, remote, words) in
        [("t/secret", "secret", "from 600 to 644"), ("t", "t", "secret from 600 to 644")]
    {
        let call = merged(upload(local, &place.at(remote)), json!({"mode": "644"}));
        let call = place.client.begin("ssh_upload", call).await;
        window.shows(words).await;
        window.approve(call).await.ok().says(words);
    }
    assert_eq!(place.as_root("stat -c %a secret t/secret").await, "644\n644");
}

#[tokio::test]
async fn a_trailing_slash_takes_the_files_name() {
    let place = unattended().await;
    place.rig.write("work/dist/app.tar", "new");
    for directory in ["", "new/"] {
        let sent = place.client.call("ssh_upload", upload("dist/app.tar", &place.at(directory)));
        sent.await.ok().says(&place.at(&format!("{directory}app.tar")));
    }
    assert_eq!(place.as_root("cat app.tar new/app.tar").await, "newnew");
}

#[tokio::test]
async fn a_container_keeps_seeing_a_replaced_directory() {
    let place = Place::of(&Account::new().await, json!({})).await;
    place
        .prepare("mkdir -p site/sub site/data; echo old | tee site/{.stale,conf,sub/a,data/a}; ln -s site link")
        .await;
    let volumes =
        "-v $PWD/site:/all -v $PWD/site/sub:/sub -v $PWD/site/conf:/conf -v $PWD/site/data:/data";
    let name = container(&place, volumes).await;
    place.rig.write("work/site/conf", "1");
    place.rig.write("work/site/sub/.b", "2");
    let window = place.rig.window().await;
    window.resize(50, 160);
    let call = place.client.begin("ssh_upload", upload("site", &place.at("link"))).await;
    window.shows("site/sub: refilled in place").await;
    window.shows("site/data: NOT IN THE UPLOAD").await;
    assert_method(window.approve(call).await, "in_place").says("site/data IS BROKEN");
    let look = "cat /conf /sub/.b /all/conf /all/sub/.b; ls -A /all; ls -A /sub";
    let seen = lab::root(&format!("docker exec {name} sh -c '{look}'; docker kill {name}")).await;
    assert_eq!(seen, format!("1212conf\nsub\n.b\n{name}"));
    assert_eq!(place.as_root("ls -A; readlink link").await, "link\nsite\nsite");
}

#[tokio::test]
async fn a_volume_inside_a_replaced_directory_stays_mounted() {
    let place = unattended().await;
    place.prepare("mkdir -p app/modules volume; echo kept >volume/a").await;
    let name = container(&place, "-v $PWD/app:/app -v $PWD/volume:/app/modules").await;
    place.rig.write("work/app/modules/.keep", "");
    place.rig.write("work/app/main", "new\n");
    place.client.call("ssh_upload", upload("app", &place.at("app"))).await.ok();
    let look = format!("docker exec {name} cat /app/main /app/modules/a; docker kill {name}");
    assert_eq!(lab::root(&look).await, format!("new\nkept\n{name}"));
}

#[tokio::test]
async fn a_merge_works_wherever_cp_would() {
    let account = Account::new().await;
    lab::root(&format!("flock /run/accounts usermod -aG users {}", account.name)).await;
    let place = Place::of(&account, json!({})).await;
    place
        .as_root(
            "mkdir -p {plain,setgid,closed}/sub; echo old | tee {plain,setgid,closed}/sub/theirs
             chown -R 33:users *; chmod -R g+w *; chmod g+s setgid setgid/sub; chmod g-w closed",
        )
        .await;
    place.rig.write("work/t/sub/theirs", "1");
    place.rig.write("work/t/sub/new/ours", "2");
    let window = place.rig.window().await;
    for name in ["plain", "setgid", "closed"] {
        let merge = merged(upload("t", &place.at(name)), json!({"merge": true}));
        window.approve(place.client.begin("ssh_upload", merge).await).await.ok();
        let look =
            "echo $(ls -A . sub; stat -c %U:%G sub/theirs sub/new/ours; cat sub/t* sub/new/*)";
        let expected = format!(".: sub sub: new theirs www-data:users {}:users 12", account.name);
        assert_eq!(place.as_root(&format!("cd {name}; {look}")).await, expected);
    }
    place.as_root("test -g setgid/sub/new && ! test -g plain/sub/new").await;
    assert_eq!(account.run("find . -name '.upload-*'").await, "");
}
