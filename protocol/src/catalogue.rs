//! Every tool, in the order that clients list them, and the instructions that introduce them.

use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde_json::{Value, json};

use crate::schema::{self, Object};
use crate::tools::*;

/// Clients cut instructions off here.
pub const MAX_INSTRUCTION_CHARACTERS: usize = 2048;
pub const INSTRUCTIONS: &str = include_str!("instructions.txt");

pub static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    use Effect::*;
    vec![
        Tool::on_host::<exec::Exec>("ssh_exec", "Run commands", Arbitrary)
            .returns::<exec::ExecResult>(),
        Tool::on_host::<files::FileRead>("ssh_file_read", "Read files", Reads),
        Tool::on_host::<files::FileWrite>("ssh_file_write", "Write files", Repeatable)
            .returns::<files::FilesResult>(),
        Tool::on_host::<files::FileList>("ssh_file_list", "List a directory", Reads)
            .returns::<files::ListResult>(),
        Tool::on_host::<jobs::JobStatus>("ssh_job_status", "Job status", Reads)
            .returns::<jobs::JobsResult>(),
        Tool::on_host::<jobs::JobOutput>("ssh_job_output", "Job output", Reads),
        Tool::on_host::<jobs::JobList>("ssh_job_list", "List jobs", Reads)
            .returns::<jobs::JobsResult>(),
        Tool::on_host::<jobs::JobKill>("ssh_job_kill", "Stop a job", Repeatable)
            .returns::<jobs::KillResult>(),
        Tool::on_host::<logs::LogTail>("ssh_log_tail", "Last log lines", Reads),
        Tool::on_host::<logs::LogSearch>("ssh_log_search", "Search logs", Reads)
            .returns::<logs::SearchResult>(),
        Tool::on_host::<health::Snapshot>("ssh_snapshot", "Health snapshot", Reads)
            .returns::<health::SnapshotResult>(),
        Tool::new::<monitor::Monitor>("ssh_monitor", "Profiles and connections", Housekeeping)
            .returns::<monitor::MonitorResult>(),
        Tool::on_host::<files::Upload>("ssh_upload", "Upload", Repeatable)
            .returns::<files::FilesResult>(),
        Tool::on_host::<files::Download>("ssh_download", "Download", Repeatable)
            .returns::<files::FilesResult>(),
        Tool::on_host::<health::Baseline>("ssh_audit_baseline", "Audit a host", Reads)
            .returns::<health::BaselineResult>(),
        Tool::on_host::<health::TlsCheck>("ssh_tls_check", "Check a certificate", Reads)
            .returns::<health::TlsResult>(),
        Tool::on_host::<health::DiskBreakdown>("ssh_disk_breakdown", "Disk use", Reads)
            .returns::<health::DiskResult>(),
        Tool::on_host::<health::ServiceStatus>("ssh_service_status", "Service status", Reads)
            .returns::<health::ServiceResult>(),
        Tool::on_host::<files::FileEdit>("ssh_file_edit", "Edit a file", Arbitrary)
            .returns::<files::FilesResult>(),
        Tool::on_host::<files::FileRestore>("ssh_file_restore", "Restore a file", Arbitrary)
            .returns::<files::FilesResult>(),
        Tool::new::<fleet::Fleet>("ssh_fleet", "One tool on many hosts", Arbitrary)
            .returns::<fleet::FleetResult>(),
        Tool::on_host::<tunnel::Tunnel>("ssh_tunnel", "Port forwards", Arbitrary)
            .returns::<tunnel::TunnelResult>(),
        Tool::new::<hosts::Execute>("execute", "Run a program with approval", Arbitrary)
            .returns::<exec::ExecResult>(),
        Tool::new::<hosts::StartServer>("start_server", "Open the window", Housekeeping),
        Tool::new::<hosts::StopServer>("stop_server", "Disconnect or stop", Housekeeping),
        Tool::new::<hosts::Status>("status", "Daemon status", Reads),
        Tool::new::<hosts::UpdateHost>("update_host", "Note about a host", Housekeeping),
    ]
});

pub fn find(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

/// What a client may assume about a call; it becomes the MCP annotations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Changes state, and a repeat changes nothing more.
    Repeatable,
    Arbitrary,
    /// Touches only the daemon's own state.
    Housekeeping,
}

#[derive(Debug)]
pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    pub description: String,
    pub effect: Effect,
    /// It takes a `profile`, and can be run on a fleet.
    pub is_on_host: bool,
    pub arguments: Arc<Object>,
    pub result: Option<Arc<Object>>,
}

impl Tool {
    /// The description is the doc comment of the argument type.
    fn new<Arguments: JsonSchema>(name: &'static str, title: &'static str, effect: Effect) -> Self {
        let mut arguments = schema::of_arguments::<Arguments>();
        let description = arguments.shift_remove("description");
        let description =
            description.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned();
        arguments.entry("properties").or_insert(json!({}));
        let arguments = Arc::new(arguments);
        Self { name, title, description, effect, is_on_host: false, arguments, result: None }
    }

    /// A tool that also takes the `profile` of the host that it works on.
    fn on_host<Arguments: JsonSchema>(
        name: &'static str,
        title: &'static str,
        effect: Effect,
    ) -> Self {
        let mut tool = Self { is_on_host: true, ..Self::new::<Arguments>(name, title, effect) };
        let arguments = Arc::make_mut(&mut tool.arguments);
        if let Value::Object(properties) = &mut arguments["properties"] {
            properties.shift_insert(0, "profile".into(), json!({"type": "string"}));
        }
        if let Value::Array(required) = arguments.entry("required").or_insert(json!([])) {
            required.insert(0, "profile".into());
        }
        tool
    }

    fn returns<Fields: JsonSchema>(self) -> Self {
        Self { result: Some(Arc::new(schema::of_result::<Fields>())), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_instructions_fit_and_name_every_tool() {
        assert!(INSTRUCTIONS.chars().count() <= MAX_INSTRUCTION_CHARACTERS);
        for tool in TOOLS.iter() {
            assert!(INSTRUCTIONS.contains(tool.name), "{} is not named", tool.name);
        }
    }

    #[test]
    fn the_manual_has_a_row_for_every_tool_with_its_arguments() {
        let rows: Vec<Vec<&str>> = include_str!("../../docs/tools.md")
            .lines()
            .filter_map(|line| Some(line.strip_prefix("| `")?.split(" |").collect()))
            .filter(|cells: &Vec<_>| !cells[0].contains("://"))
            .collect();
        assert_eq!(rows.len(), TOOLS.len());
        for cells in rows {
            let tool = find(cells[0].trim_end_matches('`')).expect(cells[0]);
            let required = tool.arguments.get("required").and_then(Value::as_array);
            let names = tool.arguments["properties"].as_object().unwrap().keys();
            for name in names.skip(usize::from(tool.is_on_host)) {
                let after = cells[1].split_once(&format!("`{name}`")).map(|(_, after)| after);
                assert_eq!(
                    after.map(|after| after.starts_with('*')),
                    Some(required.is_some_and(|required| required.contains(&json!(name)))),
                    "{name} of {}",
                    tool.name
                );
            }
        }
    }

    #[test]
    fn schemas_are_flat() {
        for tool in TOOLS.iter() {
            assert!(!tool.description.is_empty(), "{} has no description", tool.name);
            assert_eq!(tool.arguments["type"], "object");
            let text = json!([tool.arguments, tool.result]).to_string();
            for banned in ["$ref", "$defs", "anyOf", "oneOf", "allOf", "\"format\""] {
                assert!(!text.contains(banned), "{} has {banned}: {text}", tool.name);
            }
        }
    }

    #[test]
    fn definitions_fit_in_20_kb() {
        let size: usize = TOOLS
            .iter()
            .map(|tool| json!([tool.name, tool.description, tool.arguments]).to_string().len())
            .sum();
        assert!(size <= 20_000, "{size} bytes");
    }
}
