//! The volumes of Docker and Podman.

use super::*;

const FILL: &str = "mkdir d; echo data >d/file; ln d/file hard; ln -s d/file soft; chown -hR 70:71 .; chmod 750 .; chmod 640 hard";

/// Its labels, and each file with its mode, owner and content.
async fn contents(engine: &str, volume: &str) -> String {
    lab::root(&format!(
        "{engine} volume inspect -f '{{{{.Labels}}}}' {volume}; directory=$({engine} volume inspect -f '{{{{.Mountpoint}}}}' {volume}); cd \"${{directory:?}}\"
         find . -printf '%p %y %m %U:%G %l\\n' | sort; find . -type f -exec md5sum {{}} + | sort"
    )).await
}

async fn fill(engine: &str, volume: &str) {
    lab::root(&format!("directory=$({engine} volume inspect -f '{{{{.Mountpoint}}}}' {volume}); cd \"${{directory:?}}\"; {FILL}")).await;
}

async fn in_docker_group(settings: Value) -> Place {
    let account = Account::with_free_sudo().await;
    lab::root(&format!("flock /run/accounts usermod -aG docker {}", account.name)).await;
    unattended(&account, settings).await
}

#[tokio::test]
async fn a_removed_volume_comes_back_with_its_labels_and_files() {
    let place = in_docker_group(json!({})).await;
    for (engine, command) in [
        ("docker", "docker volume rm NAME"),
        ("docker", "docker volume ls -q -f name=NAME | xargs docker volume rm"),
        ("docker", "docker volume rm NAME && docker volume create NAME"),
        ("podman", "sudo podman volume rm NAME"),
        ("podman", "sudo podman volume prune -f"),
    ] {
        let volume = unique();
        lab::root(&format!("{engine} volume create --label 'team=a b' {volume}")).await;
        fill(engine, &volume).await;
        let before = contents(engine, &volume).await;
        let change = run(&place, &confirmed(&command.replace("NAME", &volume)), json!({})).await;
        assert!(!lab::attempt(&format!("{engine} volume inspect {volume} | grep team")).await.0);
        undo(&place, &change.says(&format!("the volume {volume} is saved"))).await.ok();
        assert_eq!(contents(engine, &volume).await, before, "{command}");
        lab::root(&format!("{engine} volume rm {volume}")).await;
    }
}

#[tokio::test]
async fn a_projects_volume_is_saved_at_rest_and_goes_back_only_while_nothing_has_it_open() {
    let place = in_docker_group(json!({"approval": "risky"})).await;
    let window = place.rig.window().await;
    place.prepare("cat >docker-compose.yml <<END
services: {app: {image: busybox, command: sleep 600, network_mode: none, stop_signal: SIGKILL, volumes: ['data:/data']}}
volumes: {data: {}}
END
docker-compose up -d").await;
    let volume = format!("{}_data", place.directory.rsplit('/').next().unwrap());
    fill("docker", &volume).await;
    let before = contents("docker", &volume).await;

    let named = json!({"command": "docker-compose restart", "cwd": place.directory, "save": [format!("volume:{volume}")], "dry_run": true});
    place.client.call("ssh_exec", named).await.says("may be writing to it");
    let down = json!({"command": confirmed("docker-compose down -v"), "cwd": place.directory});
    let call = place.client.begin("ssh_exec", down).await;
    shows_words(&window, "which is paused for the copy").await;
    window.shows("To approve, type h and Enter").await;
    window.press("h\r");
    let change = call.reply().await.says(&format!("the volume {volume} is saved"));

    place.as_root("docker-compose up -d; docker-compose exec -T app touch /data/new").await;
    let undo_once =
        async || window.approve(place.client.begin("ssh_undo", undoing(&change)).await).await;
    undo_once().await.fails("has it open");
    place.as_root("docker-compose stop").await;
    let undone = undo_once().await.ok();
    assert_eq!(contents("docker", &volume).await, before);
    window.approve(place.client.begin("ssh_undo", undoing(&undone)).await).await.ok();
    assert_has(&contents("docker", &volume).await, "./new");
    place.as_root("docker-compose down -v").await;
}

#[tokio::test]
async fn the_anonymous_volume_of_a_removed_container_comes_back() {
    let (place, container) = (in_docker_group(json!({})).await, unique());
    let volume = lab::root(&format!(
        "docker run -d --name {container} --network none -v /data busybox sleep 600 >/dev/null
         docker inspect -f '{{{{(index .Mounts 0).Name}}}}' {container}"
    ))
    .await;
    fill("docker", &volume).await;
    let before = contents("docker", &volume).await;
    let change = run(&place, &confirmed(&format!("docker rm -fv {container}")), json!({})).await;
    assert!(!lab::attempt(&format!("docker volume inspect {volume}")).await.0);
    undo(&place, &change).await.ok();
    assert_eq!(contents("docker", &volume).await, before);
}

#[tokio::test]
async fn the_stored_format_of_an_asset_is_undone() {
    let place = in_docker_group(json!({})).await;
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/assets-2.tar.gz");
    std::fs::copy(fixture, lab::directory().join(format!("root{}", place.at("saved.tar.gz"))))
        .unwrap();
    lab::root("docker volume rm -f assets-2").await;
    let unpack = "mkdir -pm 700 ~/.ssh-mcp; tar -xpf saved.tar.gz -C ~/.ssh-mcp
        cd ~/.ssh-mcp/changes; mv c* cdcfce94042.$(date +%s%3N).32";
    run(&place, unpack, json!({"undo": false})).await;
    place.client.call("ssh_undo", json!({"id": "cdcfce94042"})).await.ok();
    assert_has(&contents("docker", "assets-2").await, "team:shop");
    assert_eq!(lab::root("cat /var/lib/docker/volumes/assets-2/_data/file").await, "saved");
}
