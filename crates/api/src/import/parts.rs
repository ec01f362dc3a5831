//! What a part of an export stands for.

use counsel_session::Attachment;

use crate::{FilePart, Part, PartKind, Transport};

/// What every provider takes.
const MEDIA_TYPES: [&str; 5] = ["image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"];

/// Whether the part shows a consultation that no call asked for: the user's, a checkpoint's or the gate's.
pub fn stands_alone(part: &Part) -> bool {
    let PartKind::Tool(call) = &part.kind else { return false };
    call.consultation().is_some_and(|found| found.transport == Transport::Portable && found.id == part.id)
}

/// The image or PDF inside a `data:` URL. One that a provider would refuse is not sent to a model at all.
pub fn attachment(file: &FilePart) -> Option<Attachment> {
    let (mime, data) = file.url.strip_prefix("data:")?.split_once(";base64,")?;
    let is_base64 = !data.is_empty()
        && data.len().is_multiple_of(4)
        && data
            .trim_end_matches('=')
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte));
    (MEDIA_TYPES.contains(&mime) && is_base64).then(|| Attachment {
        mime: mime.to_owned(),
        filename: file.filename.clone(),
        data: data.to_owned(),
    })
}
