//! The MCP server: lists the catalogue by itself and forwards calls.

use std::process::ExitCode;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use ssh_mcp_protocol::VERSION;
use ssh_mcp_protocol::catalogue::{self, Effect};
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::wire::{Answer, Progress, Request};

use crate::link::Link;

pub async fn serve(paths: Paths) -> anyhow::Result<ExitCode> {
    match (Server { link: Link::new(paths, false) }).serve(rmcp::transport::io::stdio_pipes()).await
    {
        Ok(service) => drop(service.waiting().await?),
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(ExitCode::SUCCESS)
}

struct Server {
    link: Link,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("ssh-mcp", VERSION))
            .with_instructions(catalogue::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(catalogue::TOOLS.iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = Value::Object(call.arguments.unwrap_or_default()).to_string();
        let request = Request::Tool { name: call.name.into_owned(), arguments };
        let client = || {
            context.client_info().map_or_else(|| "unnamed client".to_owned(), |client| client.name)
        };

        let mut reached = 0.0_f64;
        let report = |progress: Progress| {
            // MCP wants a figure that only rises, even where there is nothing to count.
            reached = progress.count.map_or(0.0, |(done, _)| done as f64).max(reached + 1.0);
            let notification = context.meta.get_progress_token().map(|token| {
                let mut notification = ProgressNotificationParam::new(token, reached);
                notification.total = progress.count.map(|(_, total)| (total as f64).max(reached));
                notification.message = Some(progress.message);
                notification
            });
            async {
                if let Some(notification) = notification {
                    let _ = context.peer.notify_progress(notification).await;
                }
            }
        };
        let answer = tokio::select! {
            answer = self.link.call(client, request, report) => answer,
            () = context.ct.cancelled() => Answer::error("cancelled"),
        };
        Ok(to_result(answer).into())
    }
}

fn describe(tool: &catalogue::Tool) -> Tool {
    let hints =
        ToolAnnotations::with_title(tool.title).open_world(tool.effect != Effect::Housekeeping);
    let hints = match tool.effect {
        Effect::Reads => hints.read_only(true),
        effect => hints
            .read_only(false)
            .destructive(effect != Effect::Housekeeping)
            .idempotent(effect != Effect::Arbitrary),
    };
    let mut described = Tool::new(tool.name, tool.description.clone(), tool.arguments.clone())
        .with_annotations(hints);
    described.output_schema = tool.result.clone();
    described
}

pub fn to_result(answer: Answer) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(answer.text)]);
    result.structured_content = answer.fields.and_then(|fields| serde_json::from_str(&fields).ok());
    result.is_error = Some(answer.is_error);
    result
}
