//! A real MCP client. It checks every result against the schema that the server declared.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientRequest, ProgressNotificationParam,
    ProtocolVersion, ReadResourceRequestParams, ServerResult,
};
use rmcp::service::{
    ClientLifecycleMode, ClientServiceExt, NotificationContext, PeerRequestOptions, RequestHandle,
    RunningService,
};
use rmcp::{ClientHandler, RoleClient};
use ssh_mcp_protocol::catalogue;
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::process::fate;
use crate::{PATIENCE, Value, assert_has, json, merged};

#[derive(Clone, Default)]
pub struct Listener(Arc<Mutex<Vec<ProgressNotificationParam>>>);

impl ClientHandler for Listener {
    async fn on_progress(
        &self,
        progress: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        self.0.lock().push(progress);
    }
}

pub struct Client {
    pub shim: Child,
    pub service: RunningService<RoleClient, Listener>,
    pid: u32,
    schemas: HashMap<String, Value>,
}

impl Client {
    /// `discover` picks the lifecycle that has no `initialize`.
    pub async fn start(command: std::process::Command, discover: bool) -> Self {
        let mut shim = Command::from(command)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .expect("the shim starts");
        let pipes = (shim.stdout.take().expect("piped"), shim.stdin.take().expect("piped"));
        let lifecycle = match discover {
            true => ClientLifecycleMode::Discover {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            },
            false => ClientLifecycleMode::Initialize,
        };
        let pid = shim.id().expect("a pid");
        let service = match Listener::default().serve_with_lifecycle(pipes, lifecycle).await {
            Ok(service) => service,
            Err(error) => panic!("no handshake: {error}; the shim {}", fate(pid).await),
        };
        let tools = service.list_all_tools().await.expect("a list of tools");
        let schemas = tools
            .into_iter()
            .filter_map(|tool| Some((tool.name.into_owned(), json!(tool.output_schema?))))
            .collect();
        Self { shim, service, pid, schemas }
    }

    pub fn progress(&self) -> Vec<ProgressNotificationParam> {
        self.service.service().0.lock().clone()
    }

    /// Starts a call with exactly these arguments.
    pub async fn send(&self, tool: &str, arguments: Value) -> Pending {
        let call = CallToolRequestParams::new(tool.to_owned())
            .with_arguments(arguments.as_object().expect("an object").clone());
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(call));
        let sent = self.service.send_cancellable_request(request, PeerRequestOptions::no_options());
        let handle = match sent.await {
            Ok(handle) => handle,
            Err(error) => panic!("not sent: {error}; the shim {}", fate(self.pid).await),
        };
        Pending { handle, shim: self.pid, schema: self.schemas.get(tool).cloned() }
    }

    /// Starts a call on the profile `h`, unless the arguments name another or it is a fleet's.
    pub async fn begin(&self, tool: &str, arguments: Value) -> Pending {
        let host = if tool == "ssh_fleet" { json!({}) } else { json!({"profile": "h"}) };
        self.send(tool, merged(host, arguments)).await
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.begin(tool, arguments).await.reply().await
    }

    /// For trying one set of arguments on several tools. Each gets those that it has.
    pub async fn call_with_own(&self, tool: &str, mut arguments: Value) -> Reply {
        let declared = &catalogue::find(tool).expect("a tool").arguments["properties"];
        arguments
            .as_object_mut()
            .expect("an object")
            .retain(|name, _| declared.get(name).is_some());
        self.call(tool, arguments).await
    }

    /// A call that takes no profile.
    pub async fn tool(&self, tool: &str, arguments: Value) -> Reply {
        self.send(tool, arguments).await.reply().await
    }

    pub async fn resource(&self, uri: &str) -> String {
        let read = self.service.read_resource(ReadResourceRequestParams::new(uri)).await;
        json!(read.expect("a resource"))["contents"][0]["text"].as_str().expect("text").to_owned()
    }

    pub fn instructions(&self) -> String {
        self.service
            .peer_info()
            .and_then(|server| server.instructions.clone())
            .expect("instructions")
    }

    pub async fn exec(&self, command: &str) -> Reply {
        self.call("ssh_exec", json!({"command": command})).await
    }

    pub async fn sudo(&self, command: &str) -> Reply {
        self.call("ssh_exec", json!({"command": command, "sudo": true})).await
    }
}

pub struct Pending {
    handle: RequestHandle<RoleClient>,
    shim: u32,
    schema: Option<Value>,
}

impl Pending {
    pub async fn reply(self) -> Reply {
        let response =
            timeout(PATIENCE * 2, self.handle.await_response()).await.expect("an answer in time");
        let Ok(ServerResult::CallToolResult(result)) = response else {
            panic!("not a tool result: {response:?}; the shim {}", fate(self.shim).await)
        };
        let result = json!(result);
        assert_eq!(result["content"].as_array().map(Vec::len), Some(1));
        let lines = result["content"][0]["text"].as_str().expect("text").split_inclusive('\n');
        let (effects, text) = lines.partition(|line| line.starts_with("[Effects: "));
        let reply = Reply {
            text,
            effects,
            fields: result["structuredContent"].clone(),
            is_error: result["isError"] == true,
        };
        match &self.schema {
            Some(schema) if !reply.is_error || !reply.fields.is_null() => {
                jsonschema::validate(schema, &reply.fields)
                    .unwrap_or_else(|error| panic!("off schema: {error} in {reply:?}"));
            }
            _ => assert!(reply.fields.is_null(), "fields without a schema: {reply:?}"),
        }
        reply
    }

    pub async fn cancel(self) {
        self.handle.cancel(None).await.expect("a cancellation");
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub text: String,
    /// The lines about effects. They are kept out of `text`, since other tests change the same host.
    pub effects: String,
    pub fields: Value,
    pub is_error: bool,
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(!self.is_error, "the call failed: {}", self.text);
        self
    }

    #[track_caller]
    pub fn fails(self, words: &str) -> Self {
        assert!(self.is_error, "the call did not fail: {}", self.text);
        self.says(words)
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert_has(&self.text, words);
        self
    }

    /// The first command's result.
    pub fn first(&self) -> &Value {
        &self.fields["commands"][0]
    }

    /// The output of a command that succeeded.
    #[track_caller]
    pub fn stdout(&self) -> &str {
        assert_eq!(self.first()["exit_code"], 0, "{}", self.text);
        self.first()["stdout"].as_str().expect("stdout")
    }

    /// One member of each element of an array field.
    pub fn each(&self, array: &str, member: &str) -> Value {
        self.fields[array]
            .as_array()
            .unwrap_or_else(|| panic!("no {array} in {self:?}"))
            .iter()
            .map(|item| item[member].clone())
            .collect()
    }
}
