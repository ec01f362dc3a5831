//! A tool part as the editor shows it.

use std::path::Path;

use agent_client_protocol::v1::schema::{self as acp, ToolCallStatus, ToolKind};
use counsel_api::format::{dollars, subject};
use counsel_api::{Consultation, FilePart, Object, PartKind, Subject, ToolPart, ToolState, printable};
use serde_json::Value;

use crate::patch::{Row, rows};

pub fn describe(call: &ToolPart, directory: &str) -> acp::ToolCallUpdateFields {
    let consultation = call.consultation();
    let status = match &call.state {
        ToolState::Pending { .. } | ToolState::Running { title: None, .. } => ToolCallStatus::Pending,
        ToolState::Running { .. } => ToolCallStatus::InProgress,
        ToolState::Completed { .. } => ToolCallStatus::Completed,
        ToolState::Error { .. } => ToolCallStatus::Failed,
    };
    let title = consultation.as_ref().map_or_else(|| title(call), consultation_title);
    let content = match consultation.filter(|_| !call.state.is_final()) {
        Some(running) => Some(running.text()).filter(|text| !text.is_empty()).map(|text| vec![text.into()]),
        None => content(call),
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
        "bash" => ToolKind::Execute,
        "webfetch" => ToolKind::Fetch,
        "advisor" | "decide" | "red_team" | "task" | "todowrite" => ToolKind::Think,
        _ => ToolKind::Other,
    }
}

fn text<'a>(object: Option<&'a Object>, key: &str) -> Option<&'a str> {
    object?.get(key)?.as_str()
}

fn title(call: &ToolPart) -> String {
    match subject(call) {
        "" => call.tool.clone(),
        command if call.tool == "bash" => command.to_owned(),
        subject if subject == call.tool => call.tool.clone(),
        subject => format!("{} {subject}", call.tool),
    }
}

fn consultation_title(consultation: &Consultation) -> String {
    let name = match &consultation.subject {
        Subject::Guidance { .. } | Subject::Manual { .. } => "Advisor".to_owned(),
        Subject::Decision(decision) => format!("Decision: {}", decision.question),
        Subject::RedTeam { .. } => "Red team".to_owned(),
    };
    let cost = consultation.cost.map(dollars);
    let facts = [Some(name), Some(consultation.model.clone()), consultation.outcome.clone(), cost];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn locations(call: &ToolPart, directory: &str) -> Vec<acp::ToolCallLocation> {
    let input = call.state.input();
    let first_change = |patch| {
        rows(patch).into_iter().find_map(|row| match row {
            Row::Added(line, _) | Row::Removed(line, _) => Some(line),
            _ => None,
        })
    };
    let offset = input.get("offset").and_then(Value::as_u64).and_then(|line| line.try_into().ok());
    let line = text(call.state.metadata(), "diff").and_then(first_change).or(offset);
    let path = text(Some(input), "filePath").map(|path| Path::new(directory).join(path));
    path.map(|path| acp::ToolCallLocation::new(path).line(line)).into_iter().collect()
}

fn content(call: &ToolPart) -> Option<Vec<acp::ToolCallContent>> {
    let metadata = call.state.metadata();
    match &call.state {
        ToolState::Pending { .. } => None,
        ToolState::Running { .. } => text(metadata, "output").map(|output| vec![fenced(output)]),
        ToolState::Error { error, .. } => Some(vec![fenced(error)]),
        ToolState::Completed { output, attachments, .. } => {
            let mut content = text(metadata, "diff").map(diffs).unwrap_or_default();
            if content.is_empty() {
                let is_prose = kind(&call.tool) == ToolKind::Think;
                content.push(if is_prose { output.clone().into() } else { fenced(output) });
            }
            content.extend(attachments.iter().filter_map(|part| match &part.kind {
                PartKind::File(file) => image(file).map(Into::into),
                _ => None,
            }));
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
    let (mut diffs, mut path) = (Vec::new(), "");
    for hunk in rows(patch).chunk_by(|_, next| !matches!(next, Row::File(_) | Row::Gap)) {
        let (mut old, mut new) = (String::new(), String::new());
        for row in hunk {
            match *row {
                Row::File(file) => path = file,
                Row::Kept(_, line) => {
                    [&mut old, &mut new].into_iter().for_each(|side| side.extend([line, "\n"]))
                }
                Row::Removed(_, line) => old.extend([line, "\n"]),
                Row::Added(_, line) => new.extend([line, "\n"]),
                Row::Gap | Row::Remark(_) => {}
            }
        }
        if old != new {
            diffs.push(acp::Diff::new(path, new).old_text(Some(old).filter(|old| !old.is_empty())).into());
        }
    }
    diffs
}
