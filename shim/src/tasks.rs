//! MCP tasks: a call that must wait gives its client a task, and the result comes when the client polls.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use rmcp::ErrorData;
use rmcp::model::{CallToolResult, CreateTaskResult, GetTaskResult};
use rmcp::task_manager::{TaskContext, TaskExit, TaskManager, TaskOptions};
use ssh_mcp_protocol::wire::{Answer, Progress};
use tokio::sync::{Mutex, Notify, mpsc};
use tokio::time::timeout;

use crate::answers::to_result;

/// A request is parked for a day, and the plan that it starts may take most of another.
const LIFETIME_MS: u64 = 48 * 3600 * 1000;
/// A client that has not polled for this long has gone.
const SILENCE_TIME: Duration = Duration::from_secs(60);

/// A call that the daemon has not answered yet.
pub struct Unanswered {
    pub answer: Pin<Box<dyn Future<Output = Answer> + Send>>,
    pub progress: mpsc::UnboundedReceiver<Progress>,
    /// Tells the daemon that nobody waits for it.
    pub has_left: Arc<Notify>,
}

#[derive(Default)]
pub struct Tasks {
    pub manager: TaskManager,
    /// For each task, what a poll rings.
    polls: Mutex<HashMap<String, Arc<Notify>>>,
}

impl Tasks {
    pub async fn start(&self, call: Unanswered, status: String) -> CreateTaskResult {
        let options = TaskOptions::new().with_ttl_ms(LIFETIME_MS).with_status_message(status);
        let polled = Arc::new(Notify::new());
        let mut polls = self.polls.lock().await;
        polls.retain(|_, polled| Arc::strong_count(polled) > 1);
        let task = self.manager.spawn(options, |task| Box::pin(follow(call, task, polled.clone())));
        polls.insert(task.task_id.clone(), polled);
        CreateTaskResult::new(task)
    }

    pub async fn poll(&self, id: &str) -> Result<GetTaskResult, ErrorData> {
        if let Some(polled) = self.polls.lock().await.get(id) {
            polled.notify_one();
        }
        self.manager.get_task(id).map(GetTaskResult::new)
    }
}

async fn follow(
    call: Unanswered,
    task: TaskContext,
    polled: Arc<Notify>,
) -> Result<CallToolResult, TaskExit> {
    let Unanswered { answer, mut progress, has_left } = call;
    let showing_progress = async {
        while let Some(progress) = progress.recv().await {
            task.set_status_message(progress.message);
        }
    };
    let watching_polls = async {
        while timeout(SILENCE_TIME, polled.notified()).await.is_ok() {}
        has_left.notify_one();
    };
    let following = async {
        tokio::join!(showing_progress, watching_polls);
        std::future::pending().await
    };
    tokio::select! {
        answer = answer => Ok(to_result(answer)),
        () = task.cancelled() => Err(TaskExit::Cancelled),
        never = following => never,
    }
}
