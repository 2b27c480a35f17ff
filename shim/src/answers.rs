//! An answer of the daemon, as MCP has it.

use rmcp::model::{CallToolResult, ContentBlock};
use ssh_mcp_protocol::wire::Answer;

pub fn to_result(answer: Answer) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(answer.text)]);
    result.structured_content = answer.fields.and_then(|fields| serde_json::from_str(&fields).ok());
    result.is_error = Some(answer.is_error);
    result
}
