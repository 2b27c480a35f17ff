//! The daemon's side of `sshmcpd phone`.

use std::time::Duration;

use ssh_mcp_protocol::wire::{Answer, PhoneRequest};

use crate::call::Call;
use crate::report::Report;
use crate::server::context::CallContext;
use crate::server::daemon::Daemon;

pub async fn answer(daemon: &Daemon, call: &Call, request: PhoneRequest) -> Answer {
    let phones = &daemon.phones;
    let done = match request {
        PhoneRequest::List => {
            return Answer::new(phones.warnings().join("\n")).with_fields(&phones.list());
        }
        PhoneRequest::Pair { seconds } => {
            let show = |link: String| {
                if let Some(answer_early) = &call.caller.answer_early {
                    answer_early(Answer::new(link));
                }
            };
            let set = daemon.main_profiles().await;
            let name = phones.pair(&set, call, Duration::from_secs(seconds), show).await;
            name.map(|name| format!("Paired the phone “{name}”"))
        }
        PhoneRequest::Remove { name } => {
            phones.remove(&name).await.map(|()| format!("Removed the phone “{name}”"))
        }
    };
    match done {
        Ok(text) => {
            let record = CallContext::new(daemon, call, "phone").record;
            record.set_summary(&text);
            record.finish(&Report::new(text.clone())).await;
            Answer::new(text)
        }
        Err(error) => Answer { is_error: true, ..Answer::new(format!("{error:#}")) },
    }
}
