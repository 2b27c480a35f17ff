//! The MCP server. It lists the tools without the daemon, and forwards calls to it.

use std::process::ExitCode;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CancelTaskParams, GetTaskParams, GetTaskResult,
    Implementation, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ProgressToken, ReadResourceRequestParams, ReadResourceResponse,
    ReadResourceResult, ResourceContents, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{QuitReason, RequestContext, ServerInitializeError};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use ssh_mcp_protocol::catalogue::{self, ToolHint};
use ssh_mcp_protocol::codec::MAX_MESSAGE_BYTES;
use ssh_mcp_protocol::notes::Notes;
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::wire::{Answer, Audience, Progress, Request, SessionInfo};
use ssh_mcp_protocol::{VERSION, connect};
use tokio::sync::{Notify, mpsc};

use crate::answers::to_result;
use crate::backpressure::Backpressure;
use crate::ending::Ending;
use crate::link::Link;
use crate::tasks::{Tasks, Unanswered};
use crate::{instructions, offline, resources};

pub async fn serve(paths: Paths) -> anyhow::Result<ExitCode> {
    let audience = Audience::from_environment()?.unwrap_or(Audience::Model);
    let (input, output) = rmcp::transport::io::stdio_pipes();
    let backpressure = Backpressure::default();
    let ending = Ending::default();
    let (input, output) = (ending.watching(input), backpressure.watching(output));
    // This limit is well above the codec's, so that an oversized call reaches the codec and gets an
    // error that explains itself.
    let transport =
        AsyncRwTransport::new_server(input, output).with_max_line_length(4 * MAX_MESSAGE_BYTES);
    let link = Arc::new(Link::new(paths.clone(), backpressure));
    let server = Server { link, paths, audience, tasks: Tasks::default() };
    match server.serve(transport).await {
        Ok(service) => ending.explain(service.waiting().await?),
        Err(ServerInitializeError::ConnectionClosed(_)) => ending.explain(QuitReason::Closed),
        Err(error) => Err(error.into()),
    }
}

struct Server {
    link: Arc<Link>,
    tasks: Tasks,
    paths: Paths,
    audience: Audience,
}

impl Server {
    fn tools(&self) -> &'static [catalogue::Tool] {
        match self.audience {
            Audience::Program => &catalogue::TOOLS,
            Audience::Model => &catalogue::MODEL_TOOLS,
        }
    }

    fn session(&self, context: &RequestContext<RoleServer>) -> SessionInfo {
        SessionInfo::of_this_process(client_name(context), self.audience)
    }

    fn begin(&self, request: Request, context: &RequestContext<RoleServer>) -> Unanswered {
        let (reports, progress) = mpsc::unbounded_channel();
        let has_left = Arc::new(Notify::new());
        let (link, leaving, audience) = (self.link.clone(), has_left.clone(), self.audience);
        let client = client_name(context);
        let answer = Box::pin(async move {
            let session = || SessionInfo::of_this_process(client.clone(), audience);
            link.call(session, request, |progress| drop(reports.send(progress)), &leaving).await
        });
        Unanswered { answer, progress, has_left }
    }
}

fn client_name(context: &RequestContext<RoleServer>) -> String {
    context.client_info().map_or("unnamed client".into(), |client| client.name)
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let notes = Notes::read(&self.paths.notes());
        ServerConfig::new(
            ServerCapabilities::builder().enable_resources().enable_tools().enable_tasks().build(),
        )
        .with_server_info(Implementation::new("ssh-mcp", VERSION))
        .with_instructions(instructions::compose(
            self.audience,
            connect::daemon_program().is_some(),
            notes,
        ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.tools().iter().map(|tool| describe(tool, self.audience));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(resources::list()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let uri = request.uri;
        let document =
            resources::read(&uri, &self.paths, &self.link, || self.session(&context)).await?;
        let contents =
            ResourceContents::text(document.text, uri).with_mime_type(document.media_type);
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if self.audience == Audience::Model
            && self.tools().iter().all(|tool| tool.name != call.name)
        {
            return Err(ErrorData::invalid_params(catalogue::no_such_tool(&call.name), None));
        }
        let arguments = Value::Object(call.arguments.unwrap_or_default()).to_string();
        let name = call.name.into_owned();
        if let Some(answer) = offline::answer(&self.paths, &name, &arguments).await {
            return Ok(to_result(answer).into());
        }
        let has_tasks = context.client_capabilities().is_some_and(|can| can.supports_tasks());
        let request = match has_tasks {
            true => Request::Task { name, arguments },
            false => Request::Tool { name, arguments },
        };
        let mut call = self.begin(request, &context);
        let mut notifications =
            ProgressNotifications { token: context.meta.get_progress_token(), reached: 0.0 };
        loop {
            let progress = tokio::select! {
                biased;
                Some(progress) = call.progress.recv() => progress,
                answer = &mut call.answer => {
                    // Reports that came along with the answer still go before it.
                    while let Ok(progress) = call.progress.try_recv() {
                        notifications.send(progress, &context).await;
                    }
                    return Ok(to_result(answer).into());
                }
                () = context.ct.cancelled() => return Ok(to_result(Answer::error("cancelled")).into()),
            };
            if has_tasks && progress.is_lasting {
                return Ok(CallToolResponse::Task(self.tasks.start(call, progress.message).await));
            }
            notifications.send(progress, &context).await;
        }
    }

    async fn get_task(
        &self,
        request: GetTaskParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetTaskResult, ErrorData> {
        self.tasks.poll(&request.task_id).await
    }

    async fn cancel_task(
        &self,
        request: CancelTaskParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.tasks.manager.cancel_task(&request.task_id)
    }
}

/// Turns the daemon's progress reports on one call into MCP's notifications.
struct ProgressNotifications {
    /// `None` if the client did not ask for progress.
    token: Option<ProgressToken>,
    /// The figure in the last notification.
    reached: f64,
}

impl ProgressNotifications {
    async fn send(&mut self, progress: Progress, context: &RequestContext<RoleServer>) {
        let Some(token) = self.token.clone() else { return };
        // MCP requires the figure to rise each time, even where there is nothing to count.
        self.reached += 1.0;
        if let Some((done, _)) = progress.count {
            self.reached = self.reached.max(done as f64);
        }
        let mut notification = ProgressNotificationParam::new(token, self.reached);
        notification.total = progress.count.map(|(_, total)| (total as f64).max(self.reached));
        notification.message = Some(progress.message);
        let _ = context.peer.notify_progress(notification).await;
    }
}

fn describe(tool: &catalogue::Tool, audience: Audience) -> Tool {
    let hints =
        ToolAnnotations::with_title(tool.title).open_world(tool.effect != ToolHint::Housekeeping);
    let hints = match tool.effect {
        ToolHint::Reads => hints.read_only(true),
        effect => hints
            .read_only(false)
            .destructive(effect != ToolHint::Housekeeping)
            .idempotent(effect != ToolHint::Arbitrary),
    };
    let mut described = Tool::new(tool.name, tool.description.clone(), tool.arguments.clone())
        .with_annotations(hints);
    described.output_schema = tool.result.clone();
    if audience == Audience::Model && tool.name == "ssh_exec" {
        // Claude Code loads other tools only once its search has found them.
        described.meta = serde_json::from_value(json!({"anthropic/alwaysLoad": true})).ok();
    }
    described
}
