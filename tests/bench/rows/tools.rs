//! The tools that no other group times, and large inputs for those that one does. Each runs on loopback
//! with a model's answers, through MCP and through `ssh-mcp call`.

use ssh_mcp_tests::{Value, json, merged};

use crate::files::make_tree;
use crate::mcp;
use crate::race::{SLOW, race, timed};
use crate::stage::Stage;
use crate::table::Row;

pub async fn measure() -> Vec<Row> {
    let mut stage = Stage::on_loopback().await;
    stage.rig.set_variable("SSH_MCP_AUDIENCE", "model");
    let profile = stage.account.profile(json!({"approval": "never"}));
    stage.rig.set_profiles(json!({"profiles": {"h": profile}}));
    make_tree(&stage.backstage("tree"), 5000);
    let files = "mkdir flat; (cd flat; seq 5000 | xargs touch); echo small >small
        seq -f 'GET /item/%g 200 Mozilla/5.0 (X11; Linux x86_64)' 2000000 >app.log; head -c 5000000 app.log >large";
    stage.account.run(files).await;
    let client = stage.warm_client().await;
    let started = json!({"command": "seq 200000", "detach": true});
    let (_, started) = mcp::on_host(&client, "ssh_exec", started).await;
    let job = started.text.split(' ').nth(1).expect("an id");
    let many: Vec<Value> =
        (0..50).map(|n| json!({"path": format!("many/{n}"), "content": "x"})).collect();
    let steps = vec![json!({"tool": "ssh_exec", "arguments": {"command": "uname"}}); 50];

    let mut rows = Vec::new();
    for (tool, input, arguments) in [
        ("ssh_exec", "5 MB of output", json!({"command": "cat large"})),
        ("ssh_file_read", "6 bytes", json!({"path": "small"})),
        ("ssh_file_read", "5 MB", json!({"path": "large"})),
        ("ssh_file_list", "5,000 names", json!({"path": "flat"})),
        ("ssh_file_write", "one file", json!({"files": many[0]})),
        ("ssh_file_write", "50 files", json!({"files": many})),
        (
            "ssh_file_write",
            "an append to 5 MB",
            json!({"files": {"path": "large", "content": "more", "append": true}}),
        ),
        ("ssh_log_tail", "100 MB", json!({"path": "app.log"})),
        ("ssh_log_search", "100 MB", json!({"path": "app.log", "query": "/77777 "})),
        ("ssh_job_status", "1 MB of output", json!({"id": job})),
        ("ssh_job_output", "1 MB of output", json!({"id": job, "offset": 0})),
        ("ssh_job_list", "one job", json!({})),
        ("ssh_wait", "a port that listens", json!({"port": 22})),
        ("ssh_plan", "50 reads", json!({"steps": steps})),
        ("ssh_undo", "the list", json!({})),
        ("ssh_service_status", "nginx", json!({"unit": "nginx"})),
        ("ssh_disk_breakdown", "10,000 files", json!({"paths": [stage.account.home]})),
        ("ssh_audit_baseline", "all sections", json!({})),
        ("ssh_monitor", "a test", json!({"action": "test"})),
    ] {
        let arguments = merged(json!({"profile": "h"}), arguments);
        let over_mcp = async || mcp::call(&client, tool, arguments.clone()).await.0;
        let by_command = async || {
            let (time, (code, text)) =
                timed(stage.rig.run("ssh-mcp", &["call", tool, &arguments.to_string()])).await;
            assert_eq!(code, 0, "{text}");
            time
        };
        let medians = race(SLOW, &over_mcp, &[("`ssh-mcp call`", &by_command)]).await;
        rows.push(Row::of_times(&format!("`{tool}`, {input}"), &medians));
    }
    rows
}
