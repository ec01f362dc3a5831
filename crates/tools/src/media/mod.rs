//! Images and PDFs that a provider will take. One that it refuses would fail every later request too.

mod shrink;

use base64::prelude::{BASE64_STANDARD, Engine};
use counsel_session::Attachment;

/// Five megabytes in base64.
const MAX_IMAGE_BYTES: usize = (5 << 20) / 4 * 3;
const MAX_IMAGE_SIDE: u32 = 8000;
/// The largest file that is read in order to shrink it.
pub const MAX_IMAGE_FILE: usize = 32 << 20;

/// Goes by content, because providers refuse an image whose stated type is wrong.
pub fn media_type(content: &[u8]) -> Option<&'static str> {
    match content {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        [b'%', b'P', b'D', b'F', b'-', ..] => Some("application/pdf"),
        _ => None,
    }
}

/// `content` as an attachment, or why it cannot be one. A large image is scaled down, so this can take a second.
pub fn attachment(content: &[u8]) -> Result<Attachment, &'static str> {
    let smaller = shrink::to_fit(content, MAX_IMAGE_BYTES)?;
    let content = smaller.as_deref().unwrap_or(content);
    let mime = media_type(content).ok_or("it is not an image or a PDF")?;
    if mime.starts_with("image/") && content.len() > MAX_IMAGE_BYTES {
        return Err("the image is larger than 3.75 MB, and only a sound PNG or JPEG can be scaled down");
    }
    let side = |at: usize| Some(u32::from_be_bytes(*content.get(at..)?.first_chunk()?));
    if mime == "image/png" && side(16).max(side(20)) > Some(MAX_IMAGE_SIDE) {
        return Err("a side of the image is over 8000 pixels, and it is too damaged to scale down");
    }
    Ok(Attachment { mime: mime.to_owned(), filename: None, data: BASE64_STANDARD.encode(content) })
}
