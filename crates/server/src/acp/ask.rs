//! Permissions, and the request by which any choice reaches the user.

use agent_client_protocol::v1::schema::{self as acp, PermissionOption, PermissionOptionKind as Kind};
use counsel_api::format::reveal;
use counsel_api::{PermissionReply, PermissionRequest};
use serde_json::Value;

use super::call;
use super::chat::Chat;

pub enum Choice {
    /// The id of one of the options offered.
    Made(String),
    /// The turn is being cancelled.
    Cancelled,
    /// The editor failed, or named an option that it was not offered.
    None,
}

impl Chat {
    pub async fn offer(&self, call: acp::ToolCallUpdate, options: Vec<PermissionOption>) -> Choice {
        let request = acp::RequestPermissionRequest::new(self.editor.session.clone(), call, options.clone());
        match self.editor.request(request).await.map(|response| response.outcome) {
            Ok(acp::RequestPermissionOutcome::Cancelled) => Choice::Cancelled,
            Ok(acp::RequestPermissionOutcome::Selected(chosen))
                if options.iter().any(|option| option.option_id == chosen.option_id) =>
            {
                Choice::Made(chosen.option_id.to_string())
            }
            _ => Choice::None,
        }
    }

    /// `call` is the editor's id for the call that waits.
    pub async fn ask_permission(&self, request: PermissionRequest, call: Option<String>) {
        let mut options = vec![PermissionOption::new("once", "Allow", Kind::AllowOnce)];
        if !request.always.is_empty() {
            let name = format!("Always allow {}: {}", request.permission, request.always.join(", "));
            options.push(PermissionOption::new("always", reveal(&name), Kind::AllowAlways));
        }
        options.push(PermissionOption::new("reject", "Reject", Kind::RejectOnce));
        let shown =
            acp::ToolCallUpdate::new(call.clone().unwrap_or_else(|| request.id.clone()), describe(&request));
        let reply = match self.offer(shown, options).await {
            Choice::Cancelled => {
                self.abort().await;
                PermissionReply::Reject
            }
            Choice::Made(id) if id == "once" => PermissionReply::Once,
            Choice::Made(id) if id == "always" => PermissionReply::Always,
            Choice::Made(_) | Choice::None => PermissionReply::Reject,
        };
        if call.is_none() {
            self.end_call(&request.id, reply != PermissionReply::Reject);
        }
        self.report(self.workspace.reply_permission(&request.id, reply, None));
    }

    /// Ends a call that exists only to carry a choice.
    pub fn end_call(&self, id: &str, is_answered: bool) {
        let status = if is_answered { acp::ToolCallStatus::Completed } else { acp::ToolCallStatus::Failed };
        let update = acp::ToolCallUpdate::new(id.to_owned(), acp::ToolCallUpdateFields::new().status(status));
        self.editor.update(acp::SessionUpdate::ToolCallUpdate(update));
    }
}

fn describe(request: &PermissionRequest) -> acp::ToolCallUpdateFields {
    let detail = |key| request.metadata.get(key).and_then(Value::as_str);
    let title = match detail("command") {
        Some(command) if request.permission == "bash" => command.to_owned(),
        Some(command) if request.permission == "unsandboxed" => format!("Run outside the sandbox: {command}"),
        _ => format!("{}: {}", request.permission, request.patterns.join(", ")),
    };
    let content = match (detail("diff"), request.metadata.get("input")) {
        (Some(diff), _) => Some(call::diffs(diff)),
        (None, Some(input)) => Some(vec![call::fenced(&format!("{input:#}"))]),
        (None, None) => request.outside_the_sandbox().map(|text| vec![call::fenced(&reveal(&text))]),
    };
    acp::ToolCallUpdateFields::new()
        .title(reveal(&title).into_owned())
        .kind(call::kind(&request.permission))
        .status(acp::ToolCallStatus::Pending)
        .content(content)
}
