//! A tool part as the editor shows it.

use std::path::Path;

use agent_client_protocol::v1::schema::{self as acp, ToolCallStatus, ToolKind};
use counsel_api::format::{consultation_name, dollars, subject};
use counsel_api::patch::{Row, rows};
use counsel_api::{Consultation, FilePart, PartKind, Subject, ToolPart, ToolState, printable};
use serde_json::Value;

pub fn describe(call: &ToolPart, directory: &str) -> acp::ToolCallUpdateFields {
    let status = match &call.state {
        ToolState::Pending { .. } | ToolState::Running { title: None, .. } => ToolCallStatus::Pending,
        ToolState::Running { .. } => ToolCallStatus::InProgress,
        ToolState::Completed { .. } if call.round().is_some_and(|round| round.went_badly()) => {
            ToolCallStatus::Failed
        }
        ToolState::Completed { .. } if call.view().timed_out() => ToolCallStatus::Failed,
        ToolState::Completed { .. } => ToolCallStatus::Completed,
        ToolState::Error { .. } => ToolCallStatus::Failed,
    };
    let consultation = call.consultation();
    let title = match &consultation {
        Some(consultation) => consultation_title(consultation),
        None => title(call),
    };
    let content = match consultation {
        Some(running) if !call.state.is_final() => match running.text() {
            text if text.is_empty() => None,
            text => Some(vec![text.into()]),
        },
        _ => content(call),
    };
    acp::ToolCallUpdateFields::new()
        .name(call.tool.clone())
        .kind(kind(&call.tool))
        .status(status)
        .title(printable(&title).into_owned())
        .locations(locations(call, directory))
        .raw_input(Value::Object(call.state.input().clone()))
        .content(content)
}

pub fn kind(tool: &str) -> ToolKind {
    match tool {
        "read" | "skill" => ToolKind::Read,
        "edit" | "write" | "apply_patch" => ToolKind::Edit,
        "grep" | "glob" => ToolKind::Search,
        "bash" | "job" | "unsandboxed" | "check" => ToolKind::Execute,
        "webfetch" => ToolKind::Fetch,
        "advisor" | "decide" | "red_team" | "task" | "todowrite" => ToolKind::Think,
        "review" | "takeover" | "sent_back" | "verification" => ToolKind::Think,
        _ => ToolKind::Other,
    }
}

fn title(call: &ToolPart) -> String {
    match subject(call) {
        "" => call.tool.clone(),
        command if call.tool == "bash" || call.round().is_some() => command.to_owned(),
        subject if subject == call.tool => call.tool.clone(),
        subject => format!("{} {subject}", call.tool),
    }
}

fn consultation_title(consultation: &Consultation) -> String {
    let mut name = consultation_name(&consultation.subject).to_owned();
    if let Subject::Decision(decision) = &consultation.subject {
        name += &format!(": {}", decision.question);
    }
    let mut facts = vec![name, consultation.model.clone()];
    if let Some(outcome) = &consultation.outcome {
        facts.push(outcome.clone());
    }
    if consultation.is_uncited_auto_execution() {
        facts.push("no citations".to_owned());
    }
    if let Some(cost) = consultation.cost {
        facts.push(dollars(cost));
    }
    facts.join(" · ")
}

fn locations(call: &ToolPart, directory: &str) -> Vec<acp::ToolCallLocation> {
    let input = call.state.input();
    let Some(path) = input.get("filePath").and_then(Value::as_str) else { return Vec::new() };
    let offset = input.get("offset").and_then(Value::as_u64).and_then(|line| line.try_into().ok());
    let line = call.view().diff().and_then(first_change).or(offset);
    vec![acp::ToolCallLocation::new(Path::new(directory).join(path)).line(line)]
}

fn first_change(patch: &str) -> Option<u32> {
    rows(patch).into_iter().find_map(|row| match row {
        Row::Added(line, _) | Row::Removed(line, _) => Some(line),
        _ => None,
    })
}

fn content(call: &ToolPart) -> Option<Vec<acp::ToolCallContent>> {
    match &call.state {
        ToolState::Pending { .. } => None,
        ToolState::Running { .. } => call.view().live_output().map(|output| vec![fenced(output)]),
        ToolState::Error { error, .. } => Some(vec![fenced(error)]),
        ToolState::Completed { output, attachments, .. } => {
            let mut content = call.view().diff().map(diffs).unwrap_or_default();
            if content.is_empty() {
                let is_prose = kind(&call.tool) == ToolKind::Think;
                content.push(if is_prose { output.clone().into() } else { fenced(output) });
            }
            for part in attachments {
                if let PartKind::File(file) = &part.kind
                    && let Some(image) = image(file)
                {
                    content.push(image.into());
                }
            }
            Some(content)
        }
    }
}

/// Editors read text as Markdown, so output goes in a fence that it cannot close.
pub fn fenced(output: &str) -> acp::ToolCallContent {
    let output = printable(output);
    let longest = output.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", output.trim_end()).into()
}

pub fn image(file: &FilePart) -> Option<acp::ContentBlock> {
    let (_, data) = file.url.strip_prefix("data:image/")?.split_once(";base64,")?;
    Some(acp::ContentBlock::Image(acp::ImageContent::new(data, &file.mime)))
}

/// One diff for each hunk, since the log keeps a change and not the whole file.
pub fn diffs(patch: &str) -> Vec<acp::ToolCallContent> {
    let mut diffs = Vec::new();
    let mut path = "";
    for hunk in rows(patch).chunk_by(|_, next| !matches!(next, Row::File(_) | Row::Gap)) {
        let mut old = String::new();
        let mut new = String::new();
        for row in hunk {
            match *row {
                Row::File(file) => path = file,
                Row::Kept(_, line) => {
                    old.extend([line, "\n"]);
                    new.extend([line, "\n"]);
                }
                Row::Removed(_, line) => old.extend([line, "\n"]),
                Row::Added(_, line) => new.extend([line, "\n"]),
                Row::Gap | Row::Remark(_) => {}
            }
        }
        if old != new {
            let old = if old.is_empty() { None } else { Some(old) };
            diffs.push(acp::Diff::new(path, new).old_text(old).into());
        }
    }
    diffs
}
