//! One self-contained HTML page of a session. It holds no script and fetches nothing.

mod advice;
mod conversation;
mod diff;
mod html;
mod markdown;
mod overview;
mod round;
mod steps;
#[cfg(test)]
mod tests;
mod tool;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use counsel_api::conversation::requests;
use counsel_api::format::{counted, dollars, tokens};
use counsel_api::{Export, MessageWithParts, Session, ToolPart, ids, pasted};
use jiff::Timestamp;

use self::conversation::standing;
use self::html::Html;

/// The policy is a second line of defence: no markup of a session's reaches the page.
const HEAD: &str = r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
"#;

pub fn page(export: &Export) -> String {
    let mut html = Html::default();
    html.markup(HEAD).leaf("title", "", &export.info.title);
    html.markup("<style>\n").markup(include_str!("page.css")).markup("</style>\n</head>\n");
    html.element("body", "", |html| {
        html.element("header", "", |html| heading(html, export));
        overview::write(html, export, &requests(standing(export)));
        html.element("main", "", |html| conversation::write(html, export, ""));
        html.leaf("footer", "", concat!("Made with counsel ", env!("CARGO_PKG_VERSION")));
    });
    html.markup("</html>\n");
    html.finish()
}

/// Writes the page under the data folder, where only the user can read it, and returns its path.
pub fn save(data: &Path, export: &Export) -> io::Result<PathBuf> {
    ids::validate("ses", &export.info.id).map_err(io::Error::other)?;
    let folder = data.join("shares");
    let path = folder.join(format!("{}.html", export.info.id));
    std::fs::create_dir_all(&folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(page(export).as_bytes())?;
    file.persist(&path)?;
    Ok(path)
}

fn heading(html: &mut Html, export: &Export) {
    let info = &export.info;
    let began = Timestamp::from_millisecond(info.time.created);
    html.leaf("h1", "", &title(export)).facts([
        began.map(|time| time.strftime("%-d %B %Y, %H:%M UTC").to_string()).unwrap_or_default(),
        info.model.as_ref().map(|model| format!("{}/{}", model.provider_id, model.id)).unwrap_or_default(),
    ]);
    let used = info.tokens;
    let used = [used.input, used.output, used.reasoning, used.cache.read, used.cache.write];
    let (consultations, tool_calls): (Vec<_>, Vec<_>) = family_calls(export)
        .into_iter()
        .filter(|call| call.round().is_none())
        .partition(|call| call.consultation().is_some());
    let figures = [
        ("Cost", cost(info.cost, info.partial)),
        ("Of that, advice", dollars(info.advisor_cost)),
        ("Consultations", consultations.len().to_string()),
        ("Tool calls", tool_calls.len().to_string()),
        ("Tokens", tokens(used.into_iter().fold(0, u64::saturating_add))),
    ];
    html.element("dl", "figures", |html| {
        for (name, figure) in figures {
            html.element("div", "", |html| _ = html.leaf("dt", "", name).leaf("dd", "", &figure));
        }
    });
}

/// A title that is only the start of the first prompt would say that twice.
fn title(export: &Export) -> String {
    let Session { title, directory, .. } = &export.info;
    let first = export.messages.first().and_then(MessageWithParts::typed).unwrap_or_default();
    if !pasted::unmarked(first).trim_start().starts_with(title.trim_end_matches('…')) {
        return title.clone();
    }
    let folder = directory.rsplit('/').next().unwrap_or_default();
    format!("{} in {folder}", counted(requests(standing(export)).len(), "request"))
}

fn family_calls(export: &Export) -> Vec<&ToolPart> {
    standing(export)
        .iter()
        .flat_map(MessageWithParts::calls)
        .chain(export.children.iter().flat_map(family_calls))
        .collect()
}

fn cost(amount: f64, partial: bool) -> String {
    format!("{}{}", dollars(amount), if partial { " (partial)" } else { "" })
}
