//! Keeps secrets out of the errors that servers word.

use secrecy::{ExposeSecret, SecretString};

/// Shorter secrets are placeholders such as `none`, and masking them would garble ordinary words.
const SHORTEST_SECRET: usize = 8;

#[derive(Clone, Default)]
pub(crate) struct Mask(Vec<SecretString>);

impl Mask {
    /// Of a header's value such as `Bearer abc`, the last word is the secret.
    pub fn add(&mut self, secret: &str) {
        if let Some(secret) = secret.split_whitespace().last()
            && secret.len() >= SHORTEST_SECRET
        {
            self.0.push(secret.into());
        }
    }

    pub fn apply(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in &self.0 {
            text = text.replace(secret.expose_secret(), "***");
        }
        without_ciphertext(&text)
    }
}

/// A gateway's validation error quotes the request, encrypted advice and signatures included.
fn without_ciphertext(text: &str) -> String {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=_-".contains(c);
    let mut shown = String::with_capacity(text.len());
    let mut announced = false;
    for piece in text.split_inclusive(|c| !is_base64(c)) {
        let (word, separator) = piece.split_at(piece.trim_end_matches(|c| !is_base64(c)).len());
        let shortest_hidden = if announced { 16 } else { 100 };
        shown.push_str(if word.len() >= shortest_hidden { "***" } else { word });
        shown.push_str(separator);
        if !word.is_empty() {
            announced =
                matches!(word, "encrypted_content" | "signature" | "thought_signature" | "thoughtSignature");
        }
    }
    shown
}
