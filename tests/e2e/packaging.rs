//! The files under packaging/.

use std::path::{Path, PathBuf};

use ssh_mcp_tests::*;

fn packaging(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../packaging").join(name)
}

fn json_file(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(packaging(name)).unwrap()).unwrap()
}

#[tokio::test]
async fn the_deb_holds_programs_units_manuals_and_completions_that_work() {
    let user = Resident::new().await;
    let home = lab::directory().join("root/home").join(&user.account.name);
    let mut build = tokio::process::Command::new(packaging("deb.sh"));
    build
        .arg(home)
        .arg(program("sshmcpd").parent().unwrap())
        .env("DPKG_DEB_COMPRESSOR_TYPE", "none");
    let built = build.output().await.unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));

    let text = user
        .run(
            r#"dpkg-deb -f *.deb Depends; dpkg-deb -x *.deb tree; cd tree/usr
            ls lib/systemd/user; zcat share/man/man1/{sshmcpd-add,ssh-mcp-call}.1.gz
            bin/ssh-mcp call ssh_monitor '{"action": "list"}' || true
            fish -c 'source share/fish/vendor_completions.d/sshmcpd.fish; complete -C "sshmcpd doc"'
            zsh -n share/zsh/vendor-completions/_sshmcpd
            . share/bash-completion/completions/ssh-mcp
            COMP_WORDS=(ssh-mcp status --j) COMP_CWORD=2
            $(complete -p ssh-mcp | grep -o '_ssh[^ ]*') ssh-mcp --j status; echo "completed $COMPREPLY"
            bin/sshmcpd stop; rm -r ~/tree ~/*.deb"#,
        )
        .await;
    for part in [
        "libc6",
        "sshmcpd.service\nsshmcpd.socket",
        "Test a login",
        "Make one tool call",
        "doctor\tCheck",
        "completed --json",
        "sshmcpd has stopped",
    ] {
        assert_has(&text, part);
    }
}

#[tokio::test]
async fn the_archive_matches_its_checksum_and_works_on_a_host_with_no_compiler() {
    let (user, server) = (Resident::new().await, Account::with_free_sudo().await);
    let home = lab::directory().join("root/home").join(&user.account.name);
    let mut build = tokio::process::Command::new(packaging("archive.sh"));
    build.arg(home).arg(program("sshmcpd").parent().unwrap()).env("GZIP", "-1");
    let built = build.output().await.unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let install = "sha256sum -c *.sha256; rm bin/*; tar xf *.tar.gz; mv ssh-mcp-*/ssh{-mcp,mcpd} bin/; rm -r ssh-mcp-*";
    user.run(&format!(
        "{install}; sshmcpd add h {}@127.0.0.1; sshmcpd setup --no-service",
        server.name
    ))
    .await;
    assert_eq!(user.attempt("command -v cargo cc").await.1, "");
    server.run("echo 1 >setting; echo 1 >old").await;
    let (client, window) = (user.client().await, user.terminal("sshmcpd"));
    window.shows("Approvals").await;
    for (tool, arguments) in [
        ("ssh_file_read", json!({"path": "setting"})),
        (
            "ssh_file_edit",
            json!({"path": "setting", "edits": {"old": "1", "new": "2"}, "sudo": true}),
        ),
        ("ssh_exec", json!({"command": "rm old"})),
    ] {
        // The server is the user's own machine here, where every call asks.
        window.approve(client.begin(tool, arguments).await).await.ok();
    }
    assert_eq!(server.run("ls; cat setting").await, "setting\n2");
}

#[tokio::test]
async fn the_bundle_is_what_the_registry_entry_names_and_works_as_it_is_unpacked() {
    let (user, server) = (Resident::new().await, Account::new().await);
    let home = lab::directory().join("root/home").join(&user.account.name);
    let tools = [
        lab::cache().join("checkers/node_modules/.bin").display().to_string(),
        std::env::var("PATH").unwrap(),
    ];
    let script = r#""$0/archive.sh" . "$1" && "$0/bundle.sh" example/ssh-mcp . && mcpb unpack ./*.mcpb bundle"#;
    let mut build = tokio::process::Command::new("sh");
    build.args(["-c", script]).arg(packaging("")).arg(program("sshmcpd").parent().unwrap());
    let built = build
        .current_dir(&home)
        .env("PATH", tools.join(":"))
        .env("GZIP", "-1")
        .output()
        .await
        .unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let read = |name: &str| {
        serde_json::from_slice::<Value>(&std::fs::read(home.join(name)).unwrap()).unwrap()
    };
    let package = read("server.json")["packages"][0].take();
    let name = package["identifier"].as_str().unwrap().rsplit('/').next().unwrap();
    assert_has(
        &user.run(&format!("sha256sum {name}")).await,
        package["fileSha256"].as_str().unwrap(),
    );

    // A client runs the manifest's command. Nothing else of ours is on its PATH.
    let start = read("bundle/manifest.json")["server"]["mcp_config"].take();
    let line = format!("{} {}", start["command"], start["args"][0])
        .replace("${__dirname}", "$HOME/bundle");
    lab::root(&format!(
        "cd {}; chown -R {} bundle; chmod -x bundle/*/*",
        user.account.home, user.account.name
    ))
    .await;
    user.run(&format!(
        "rm bin/* ./*.gz ./*.mcpb; echo '{line}' >bin/ssh-mcp; chmod +x bin/ssh-mcp"
    ))
    .await;
    let client = user.client().await;
    user.run(&format!("bundle/*/sshmcpd add h {}@127.0.0.1", server.name)).await;
    server.run("echo 1 >old").await;
    let window = user.terminal("bundle/*/sshmcpd");
    window.shows("Approvals").await;
    window
        .approve(client.begin("ssh_file_read", json!({"path": "old"})).await)
        .await
        .ok()
        .says("1");
    window.approve(client.begin("ssh_exec", json!({"command": "rm old"})).await).await.ok();
    assert!(!server.has("old").await);
    user.run("bundle/*/sshmcpd stop; rm -r bundle").await;
}

#[tokio::test]
async fn the_example_client_file_starts_the_shim() {
    let example = json_file("example.mcp.json");
    let command = example["mcpServers"]["ssh"]["command"].as_str().unwrap();
    let rig = Rig::new(json!({}));
    let client = Client::start(rig.command(command), false).await;
    assert!(!client.service.list_all_tools().await.unwrap().is_empty());
}

#[tokio::test]
async fn the_schema_and_the_daemon_agree_on_profiles() {
    let schema = json_file("profiles.schema.json");
    let settings = schema["definitions"]["profile"]["properties"].as_object().unwrap();
    let mut cases = vec![
        json!({"port": 2222}),
        json!({"port": "22"}),
        json!({"port": 0}),
        json!({"readOnly": "true"}),
        json!({"extraPath": ["~/bin", "/opt/bin"]}),
        json!({"extraPath": ["bin"]}),
        json!({"rules": {"allow": ["ls"], "ask": ["cp"], "deny": ["rm -r"]}}),
        json!({"rules": {"deny": ["rm *"]}}),
        json!({"pathSecurity": {"allowedPaths": ["/srv"], "allowTraversal": false, "maxPathLength": 9}}),
        json!({"pathSecurity": {"deniedPaths": ["etc"]}}),
    ];
    for (name, setting) in
        settings.iter().filter(|(name, _)| !["description", "mode"].contains(&name.as_str()))
    {
        let choices = setting["enum"].as_array().into_iter().flatten();
        cases.extend(choices.chain([&json!(1.5)]).map(|value| json!({name: value})));
    }
    let profiles: Vec<_> = cases
        .into_iter()
        .map(|case| merged(json!({"host": "127.0.0.1", "username": "me"}), case))
        .collect();
    let by_number =
        profiles.iter().enumerate().map(|(number, profile)| (number.to_string(), profile.clone()));
    let rig = Rig::new(json!({"profiles": Value::Object(by_number.collect())}));
    let listed =
        rig.client().await.send("ssh_monitor", json!({"action": "list"})).await.reply().await;
    let validator = jsonschema::validator_for(&schema).unwrap();
    for (number, profile) in profiles.iter().enumerate() {
        let is_usable =
            listed.fields["profiles"].as_array().unwrap().contains(&json!(number.to_string()));
        assert_eq!(
            validator.is_valid(&json!({"profiles": {"h": profile}})),
            is_usable,
            "{profile}"
        );
    }
}

#[test]
fn the_schema_has_every_setting_of_the_manual() {
    let schema = json_file("profiles.schema.json");
    let manual = std::fs::read_to_string(packaging("../docs/profiles.md")).unwrap();
    let table = manual.split("\n## ").find(|section| section.starts_with("Settings")).unwrap();
    let first_cells = table.lines().filter_map(|row| row.strip_prefix("| ")?.split('|').next());
    let names: Vec<_> = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    assert!(names.len() > 10);
    for name in names {
        let places = [&schema, &schema["definitions"]["profile"]];
        assert!(places.iter().any(|place| place["properties"][name].is_object()), "{name}");
    }
}
