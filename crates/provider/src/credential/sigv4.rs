//! AWS's Signature Version 4, for a POST.

use jiff::Timestamp;
use percent_encoding::utf8_percent_encode;
use ring::hmac;
use secrecy::ExposeSecret;
use url::{Position, Url};

use super::aws::Keys;
use crate::digest::{hex, sha256_hex};
use crate::http::RESERVED;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

pub(crate) struct Scope<'a> {
    pub region: &'a str,
    pub service: &'a str,
    pub time: Timestamp,
}

/// The headers to add to the request.
pub(crate) fn sign(keys: &Keys, scope: &Scope<'_>, url: &Url, body: &[u8]) -> Vec<(&'static str, String)> {
    let stamp = scope.time.strftime("%Y%m%dT%H%M%SZ").to_string();
    let mut headers = vec![("x-amz-date", stamp.clone())];
    if let Some(token) = &keys.session {
        headers.push(("x-amz-security-token", token.expose_secret().trim().to_owned()));
    }

    let mut names = "host".to_owned();
    let mut lines = format!("host:{}\n", &url[Position::BeforeHost..Position::AfterPort]);
    for (name, value) in &headers {
        names += &format!(";{name}");
        lines += &format!("{name}:{value}\n");
    }
    let request = format!("POST\n{}\n{}\n{lines}\n{names}\n{}", path(url), query(url), sha256_hex(body));

    let day = scope.time.strftime("%Y%m%d").to_string();
    let steps = [day.as_str(), scope.region, scope.service, "aws4_request"];
    let mut key = format!("AWS4{}", keys.secret.expose_secret()).into_bytes();
    for step in steps {
        key = mac(&key, step);
    }
    let scope = steps.join("/");
    let signature =
        hex(&mac(&key, &format!("{ALGORITHM}\n{stamp}\n{scope}\n{}", sha256_hex(request.as_bytes()))));
    let id = &keys.id;
    headers.push((
        "authorization",
        format!("{ALGORITHM} Credential={id}/{scope}, SignedHeaders={names}, Signature={signature}"),
    ));
    headers
}

/// The path is escaped once more than on the wire, so that `%3A` is signed as `%253A`.
fn path(url: &Url) -> String {
    url.path().split('/').map(escape).collect::<Vec<_>>().join("/")
}

fn query(url: &Url) -> String {
    let mut pairs: Vec<_> = url.query_pairs().map(|(name, value)| (escape(&name), escape(&value))).collect();
    pairs.sort();
    pairs.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("&")
}

fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn mac(key: &[u8], text: &str) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), text.as_bytes()).as_ref().to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected signature was made by botocore.
    #[test]
    fn a_signature_is_the_one_that_amazons_own_library_makes() {
        let keys = Keys {
            id: "MADEUPID".into(),
            secret: "made-up-secret".into(),
            session: Some("made-up-token".into()),
        };
        let scope =
            Scope { region: "eu-west-1", service: "bedrock", time: "2026-01-02T03:04:05Z".parse().unwrap() };
        let url = "https://bedrock.example.com:8443/model/eu.nova-v1%3A0/converse-stream?b=x%20y&a=1"
            .parse()
            .unwrap();
        let headers = sign(&keys, &scope, &url, "{\"é\":1}".as_bytes());
        assert_eq!(
            headers[2].1,
            "AWS4-HMAC-SHA256 Credential=MADEUPID/20260102/eu-west-1/bedrock/aws4_request, \
             SignedHeaders=host;x-amz-date;x-amz-security-token, \
             Signature=9175dc0a4a743408e6669bca187373d8814394666a5f9bfee484d0821afd60d5"
        );
    }
}
