//! A server on loopback that answers by a function, for what the scripted provider does not play.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use counsel_testkit::{Value, json};
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};

/// An RSA key in PKCS #8, made for these tests.
pub const RSA_KEY: &[u8] = include_bytes!("made-up-key.der");

#[derive(Clone, Debug)]
pub struct Asked {
    /// With its query.
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: String,
}

impl Asked {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).expect("a JSON body")
    }

    pub fn form(&self) -> HashMap<String, String> {
        url::form_urlencoded::parse(self.body.as_bytes()).into_owned().collect()
    }
}

pub struct Service {
    pub origin: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Service {
    /// `answer` gives a status and a body.
    pub fn start(mut answer: impl FnMut(&Asked) -> (u16, Value) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let origin = format!("http://{}", listener.local_addr().expect("an address"));
        let asked = Arc::new(Mutex::new(Vec::new()));
        let record = asked.clone();
        std::thread::spawn(move || {
            for mut socket in listener.incoming().flatten() {
                let Some(asked) = read(&socket) else { continue };
                let (status, body) = answer(&asked);
                record.lock().expect("the record").push(asked);
                let body = body.to_string();
                let head =
                    format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}", body.len());
                let _ = write!(socket, "{head}\r\n\r\n{body}");
            }
        });
        Self { origin, asked }
    }

    /// The requests whose path holds `part`, oldest first.
    pub fn asked(&self, part: &str) -> Vec<Asked> {
        self.asked
            .lock()
            .expect("the record")
            .iter()
            .filter(|asked| asked.path.contains(part))
            .cloned()
            .collect()
    }
}

fn read(socket: &TcpStream) -> Option<Asked> {
    let mut reader = BufReader::new(socket);
    let mut lines = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = lines.next()?.split(' ').nth(1)?.to_owned();
    let header =
        |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let headers: HashMap<_, _> = lines.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(Some(0), |length| length.parse().ok())?];
    reader.read_exact(&mut body).ok()?;
    Some(Asked { path, headers, body: String::from_utf8(body).ok()? })
}

/// A whole answer in the protocol of the request.
pub fn answers(asked: &Asked, text: &str) -> (u16, Value) {
    let usage = json!({ "input_tokens": 100, "output_tokens": 10 });
    let body = if asked.path.contains("GenerateContent") {
        let usage = json!({ "promptTokenCount": 100, "candidatesTokenCount": 10 });
        json!({ "candidates": [{ "content": { "parts": [{ "text": text }] }, "finishReason": "STOP" }], "usageMetadata": usage })
    } else if asked.path.contains("/responses") {
        let output = json!([{ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text }] }]);
        json!({ "status": "completed", "output": output, "usage": usage })
    } else if asked.path.contains("/completions") {
        json!({ "choices": [{ "message": { "content": text }, "finish_reason": "stop" }], "usage": usage })
    } else {
        json!({ "content": [{ "type": "text", "text": text }], "stop_reason": "end_turn", "usage": usage })
    };
    (200, body)
}

pub fn rsa_key() -> RsaKeyPair {
    RsaKeyPair::from_pkcs8(RSA_KEY).expect("an RSA key")
}

/// The RS256 signature that ends a token. The same text always gets the same one.
pub fn signature(signed: &str) -> String {
    let mut signature = vec![0; rsa_key().public().modulus_len()];
    let random = ring::rand::SystemRandom::new();
    rsa_key().sign(&RSA_PKCS1_SHA256, &random, signed.as_bytes(), &mut signature).expect("a signature");
    URL_SAFE_NO_PAD.encode(signature)
}
