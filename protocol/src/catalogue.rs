//! Every tool, in the order that clients list them, and the instructions that introduce them.

use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde_json::{Value, json};

use crate::arguments;
use crate::schema::{self, Object};
use crate::tools::*;

/// Clients cut instructions off here.
pub const MAX_INSTRUCTION_CHARACTERS: usize = 2048;
pub const INSTRUCTIONS: &str = include_str!("instructions.txt");
/// What a model is told besides.
pub const MODEL_INSTRUCTIONS: &str = include_str!("instructions_for_model.txt");

/// Makes [`TOOLS`] and [`ToolCall`] from one list, so that the two cannot disagree.
macro_rules! catalogue {
    ($($variant:ident($arguments:ty) $(-> $result:ty)? =
        $constructor:ident($name:literal, $title:literal, $hint:ident);)*) => {
        pub static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
            vec![$(
                Tool::$constructor::<$arguments>($name, $title, ToolHint::$hint)
                    $(.returns::<$result>())?
            ),*]
        });

        /// A call to one tool, with its arguments parsed.
        #[derive(Debug)]
        pub enum ToolCall {
            $($variant($arguments)),*
        }

        impl ToolCall {
            /// The error names the argument that is at fault.
            pub fn parse(tool: &Tool, arguments: &Value) -> Result<Self, String> {
                match tool.name {
                    $($name => arguments::parse(arguments).map(Self::$variant),)*
                    other => Err(format!("there is no tool {other:?}")),
                }
            }
        }
    };
}

// Each entry is: Variant(arguments) -> result fields = kind(name, title, hint).
// An `on_host` tool also takes a `profile`, and can run on a fleet. A `changing` one does too,
// and has the arguments and fields for undo and for the lockout guard.
catalogue! {
    Exec(exec::Exec) -> exec::ExecResult =
        changing("ssh_exec", "Run commands", Arbitrary);
    FileRead(files::FileRead) =
        on_host("ssh_file_read", "Read files", Reads);
    FileWrite(files::FileWrite) -> files::FilesResult =
        changing("ssh_file_write", "Write files", Repeatable);
    FileList(files::FileList) -> files::ListResult =
        on_host("ssh_file_list", "List a directory", Reads);
    JobStatus(jobs::JobStatus) -> jobs::JobsResult =
        on_host("ssh_job_status", "Job status", Reads);
    JobOutput(jobs::JobOutput) =
        on_host("ssh_job_output", "Job output", Reads);
    JobList(jobs::JobList) -> jobs::JobsResult =
        on_host("ssh_job_list", "List jobs", Reads);
    JobKill(jobs::JobKill) -> jobs::KillResult =
        on_host("ssh_job_kill", "Stop a job", Repeatable);
    LogTail(logs::LogTail) =
        on_host("ssh_log_tail", "Last log lines", Reads);
    LogSearch(logs::LogSearch) -> logs::SearchResult =
        on_host("ssh_log_search", "Search logs", Reads);
    Snapshot(health::Snapshot) -> health::SnapshotResult =
        on_host("ssh_snapshot", "Health snapshot", Reads);
    Monitor(monitor::Monitor) -> monitor::MonitorResult =
        new("ssh_monitor", "Profiles and connections", Housekeeping);
    Upload(files::Upload) -> files::FilesResult =
        changing("ssh_upload", "Upload", Repeatable);
    Download(files::Download) -> files::FilesResult =
        on_host("ssh_download", "Download", Repeatable);
    Baseline(health::Baseline) -> health::BaselineResult =
        on_host("ssh_audit_baseline", "Audit a host", Reads);
    TlsCheck(health::TlsCheck) -> health::TlsResult =
        on_host("ssh_tls_check", "Check a certificate", Reads);
    DiskBreakdown(health::DiskBreakdown) -> health::DiskResult =
        on_host("ssh_disk_breakdown", "Disk use", Reads);
    ServiceStatus(health::ServiceStatus) -> health::ServiceResult =
        on_host("ssh_service_status", "Service status", Reads);
    FileEdit(files::FileEdit) -> files::FilesResult =
        changing("ssh_file_edit", "Edit a file", Arbitrary);
    FileRestore(files::FileRestore) -> files::FilesResult =
        changing("ssh_file_restore", "Restore a file", Arbitrary);
    Fleet(fleet::Fleet) -> fleet::FleetResult =
        new("ssh_fleet", "One tool on many hosts", Arbitrary);
    Tunnel(tunnel::Tunnel) -> tunnel::TunnelResult =
        on_host("ssh_tunnel", "Port forwards", Arbitrary);
    Plan(plan::Steps) -> plan::PlanResult =
        changing("ssh_plan", "Several steps, one approval", Arbitrary);
    Undo(undo::Undo) -> undo::UndoResult =
        changing("ssh_undo", "Undo a change", Arbitrary);
    Copy(files::Copy) -> files::FilesResult =
        changing("ssh_copy", "Copy between hosts", Repeatable);
    Wait(wait::Wait) -> wait::WaitResult =
        on_host("ssh_wait", "Wait for a condition", Reads);
    Terminal(terminal::Terminal) -> terminal::TerminalResult =
        on_host("ssh_terminal", "Interactive program", Arbitrary);
    History(history::History) -> history::HistoryResult =
        new("ssh_history", "What was done on a host", Reads);
    Execute(hosts::Execute) -> exec::ExecResult =
        new("execute", "Run a program with approval", Arbitrary);
    StartServer(hosts::StartServer) =
        new("start_server", "Open the window", Housekeeping);
    StopServer(hosts::StopServer) =
        new("stop_server", "Disconnect or stop", Housekeeping);
    Status(hosts::Status) =
        new("status", "Daemon status", Reads);
    UpdateHost(hosts::UpdateHost) =
        new("update_host", "Note about a host", Housekeeping);
}

pub const OUTPUT_TOOL: &str = "ssh_output";
/// The tools that take `reveal`.
const REVEALING: [&str; 5] =
    ["ssh_exec", "ssh_file_read", "ssh_log_tail", "ssh_log_search", "ssh_job_output"];

/// The tools that work inside the container that `container` names. The log tools only read its output.
const ENTERING: [&str; 16] = [
    "ssh_exec",
    "ssh_file_read",
    "ssh_file_list",
    "ssh_file_write",
    "ssh_file_edit",
    "ssh_file_restore",
    "ssh_upload",
    "ssh_download",
    "ssh_wait",
    "ssh_terminal",
    "ssh_plan",
    "ssh_undo",
    "ssh_job_status",
    "ssh_job_output",
    "ssh_job_list",
    "ssh_job_kill",
];

/// The tools as a model is offered them: with no result fields, and one type for each argument.
pub static MODEL_TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let mut tools = TOOLS.clone();
    for tool in &mut tools {
        schema::keep_one_type(Arc::make_mut(&mut tool.arguments));
        tool.result = None;
    }
    tools.push(OUTPUT.clone());
    tools
});

/// Only a model's answers are cut, so only a model is offered it.
pub static OUTPUT: LazyLock<Tool> = LazyLock::new(|| {
    Tool::new::<output::Output>(OUTPUT_TOOL, "Rest of an answer", ToolHint::Reads)
});

pub fn find(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

pub fn no_such_tool(name: &str) -> String {
    let names: Vec<&str> = TOOLS.iter().map(|tool| tool.name).collect();
    format!("there is no tool {name:?}. Tools: {}", names.join(", "))
}

/// What a client may assume about a call; it becomes the MCP annotations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolHint {
    Reads,
    /// Changes state, and a repeat changes nothing more.
    Repeatable,
    Arbitrary,
    /// Touches only the daemon's own state.
    Housekeeping,
}

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    pub description: String,
    pub effect: ToolHint,
    /// It takes a `profile`, and can be run on a fleet.
    pub is_on_host: bool,
    pub arguments: Arc<Object>,
    pub result: Option<Arc<Object>>,
}

impl Tool {
    pub fn enters_containers(&self) -> bool {
        ENTERING.contains(&self.name)
    }

    /// The description is the doc comment of the argument type.
    fn new<Arguments: JsonSchema>(
        name: &'static str,
        title: &'static str,
        effect: ToolHint,
    ) -> Self {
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
        effect: ToolHint,
    ) -> Self {
        let mut tool = Self { is_on_host: true, ..Self::new::<Arguments>(name, title, effect) };
        let arguments = Arc::make_mut(&mut tool.arguments);
        if let Value::Object(properties) = &mut arguments["properties"] {
            properties.shift_insert(0, "profile".into(), json!({"type": "string"}));
        }
        if let Value::Array(required) = arguments.entry("required").or_insert(json!([])) {
            required.insert(0, "profile".into());
        }
        if effect != ToolHint::Reads {
            arguments["properties"]["dry_run"] = json!({"type": "boolean"});
        }
        if ENTERING.contains(&name) {
            arguments["properties"]["container"] = json!({"type": "string"});
        }
        if REVEALING.contains(&name) {
            arguments["properties"]["reveal"] = json!({"type": "boolean"});
        }
        tool
    }

    fn changing<Arguments: JsonSchema>(
        name: &'static str,
        title: &'static str,
        effect: ToolHint,
    ) -> Self {
        let mut tool = Self::on_host::<Arguments>(name, title, effect);
        let safeguards = schema::of_arguments::<undo::SafeguardArguments>();
        add_properties(Arc::make_mut(&mut tool.arguments), safeguards);
        tool
    }

    fn returns<Fields: JsonSchema>(self) -> Self {
        let mut result = schema::of_result::<Fields>();
        if self.effect != ToolHint::Reads && self.effect != ToolHint::Housekeeping {
            add_properties(&mut result, schema::of_result::<undo::SafeguardFields>());
        }
        Self { result: Some(Arc::new(result)), ..self }
    }
}

fn add_properties(schema: &mut Object, mut other: Object) {
    if let (Value::Object(own), Value::Object(more)) =
        (&mut schema["properties"], other["properties"].take())
    {
        own.extend(more);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_instructions_fit_and_name_every_tool() {
        assert!(INSTRUCTIONS.len() + MODEL_INSTRUCTIONS.len() <= MAX_INSTRUCTION_CHARACTERS);
        assert!(MODEL_INSTRUCTIONS.contains(OUTPUT_TOOL));
        // Codex shows a model no more than this up front.
        for rule in
            ["wait for a person", "repeat the identical call", "Never work around", "own ssh"]
        {
            assert!(INSTRUCTIONS[..250].contains(rule), "{rule}");
        }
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
            // The manual explains these once.
            let shared = ["undo", "save", "guard", "guardProfile", "dry_run", "reveal"];
            let names = names.filter(|name| !shared.contains(&name.as_str()));
            let names = names.filter(|name| *name != "container" || !tool.enters_containers());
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
    fn definitions_fit_in_23_kb() {
        for tools in [&*TOOLS, &*MODEL_TOOLS] {
            let size: usize = tools
                .iter()
                .map(|tool| json!([tool.name, tool.description, tool.arguments]).to_string().len())
                .sum();
            assert!(size <= 23_000, "{size} bytes");
        }
    }
}
