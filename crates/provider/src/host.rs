//! Where a request goes, and how it shows who sends it.

use counsel_session::Protocol;
use percent_encoding::utf8_percent_encode;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::credential::{Proof, sigv4};
use crate::http::RESERVED;
use crate::mask::Mask;
use crate::{Credential, Encoded, Error, ErrorKind};

/// The version that gateways know, and that still takes sampling settings.
const ANTHROPIC_VERSION: &str = "2023-06-01";

#[derive(Clone, Debug)]
pub struct Host {
    /// Includes the version, as in `https://api.anthropic.com/v1`.
    pub base_url: Url,
    pub service: Service,
    /// A local server needs none.
    pub credential: Option<Credential>,
    /// They replace counsel's own, except `anthropic-beta`, which is added to.
    pub headers: Vec<(String, SecretString)>,
}

/// Who runs a host, where that changes its addresses or headers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Service {
    Plain,
    /// OpenCode's Zen and Go.
    Zen,
    Azure {
        /// The older addresses, which name the deployment.
        by_deployment: bool,
    },
    Bedrock {
        region: String,
        /// The service that a signature names: `bedrock` or `bedrock-mantle`.
        signed_as: &'static str,
    },
    Vertex,
}

/// One request, on its way to a host.
pub(crate) struct Outgoing<'a> {
    pub protocol: Protocol,
    pub request: &'a Encoded,
    /// As it is sent, which may be a rewrite of the request's own.
    pub body: &'a [u8],
    pub conversation: &'a str,
}

impl Host {
    pub fn new(base_url: Url) -> Self {
        Self { base_url, service: Service::Plain, credential: None, headers: Vec::new() }
    }

    /// The address for a model's id on the wire. It keeps the base URL's query, which some gateways need.
    pub fn url(&self, protocol: Protocol, model: &str) -> Url {
        let base = self.base_url.path().trim_end_matches('/');
        let id = utf8_percent_encode(model, RESERVED).to_string();
        let is_raw_predict =
            self.service == Service::Vertex && (protocol == Protocol::Messages || base.ends_with("/models"));
        let base = match self.service {
            Service::Azure { by_deployment: true } => format!("{base}/deployments/{id}"),
            _ => base.to_owned(),
        };
        let path = match protocol {
            Protocol::Gemini => format!("{}:streamGenerateContent", google_model(&base, &id)),
            _ if is_raw_predict => format!("{}:streamRawPredict", google_model(&base, &id)),
            Protocol::Messages => format!("{base}/messages"),
            Protocol::Chat => format!("{base}/chat/completions"),
            Protocol::Responses => format!("{base}/responses"),
            Protocol::Converse => format!("{base}/model/{id}/converse-stream"),
        };
        let mut url = self.base_url.clone();
        url.set_path(&path);
        if protocol == Protocol::Gemini {
            url.query_pairs_mut().append_pair("alt", "sse");
        }
        url
    }

    pub(crate) fn headers(
        &self,
        url: &Url,
        outgoing: &Outgoing<'_>,
        proof: &Proof,
    ) -> Result<HeaderMap, Error> {
        let protocol = outgoing.protocol;
        let mut headers = Headers::default();
        headers.set("content-type", "application/json")?;
        let framing = match protocol {
            Protocol::Converse => "application/vnd.amazon.eventstream",
            _ => "text/event-stream",
        };
        headers.set("accept", framing)?;
        if protocol == Protocol::Messages && self.service != Service::Vertex {
            headers.set("anthropic-version", ANTHROPIC_VERSION)?;
        }
        if self.service == Service::Zen {
            headers.set("x-opencode-session", outgoing.conversation)?;
        }
        self.identify(&mut headers, protocol, proof)?;
        if let (Proof::Aws(keys), Service::Bedrock { region, signed_as }) = (proof, &self.service) {
            let scope = sigv4::Scope { region, service: signed_as, time: jiff::Timestamp::now() };
            for (name, value) in sigv4::sign(keys, &scope, url, outgoing.body) {
                headers.set(name, &value)?;
            }
        }
        self.add_own(&mut headers, &outgoing.request.betas)?;
        Ok(headers.0)
    }

    /// For a page beside the models' addresses, such as their list.
    pub(crate) fn page_headers(&self, proof: &Proof) -> Result<HeaderMap, Error> {
        let mut headers = Headers::default();
        self.identify(&mut headers, Protocol::Chat, proof)?;
        self.add_own(&mut headers, &[])?;
        Ok(headers.0)
    }

    fn identify(&self, headers: &mut Headers, protocol: Protocol, proof: &Proof) -> Result<(), Error> {
        let key_header = match (protocol, &self.service) {
            (Protocol::Gemini, _) | (_, Service::Vertex) => Some("x-goog-api-key"),
            (Protocol::Messages, _) => Some("x-api-key"),
            (_, Service::Azure { .. }) => Some("api-key"),
            _ => None,
        };
        match (proof, key_header) {
            (Proof::Key(key), Some(name)) => headers.set(name, key.expose_secret()),
            (Proof::Key(token) | Proof::Bearer(token), _) => headers.set_bearer(token),
            (Proof::Google(token), _) => {
                if let Some(project) = &token.quota_project {
                    headers.set("x-goog-user-project", project)?;
                }
                headers.set_bearer(&token.secret)
            }
            (Proof::Aws(_) | Proof::Nothing, _) => Ok(()),
        }
    }

    /// Adds the headers from config.
    fn add_own(&self, headers: &mut Headers, betas: &[&str]) -> Result<(), Error> {
        let mut betas = betas.to_vec();
        for (name, value) in &self.headers {
            if name.eq_ignore_ascii_case("anthropic-beta") {
                betas.push(value.expose_secret());
            } else {
                headers.set(name, value.expose_secret())?;
            }
        }
        if !betas.is_empty() {
            headers.set("anthropic-beta", &betas.join(","))?;
        }
        Ok(())
    }

    /// Hides whatever a server may echo of the headers and of the URL's own secrets.
    pub(crate) fn mask(&self) -> Mask {
        let mut mask = Mask::default();
        for (_, value) in self.headers.iter().filter(|(name, _)| !name.starts_with("anthropic-")) {
            mask.add(value.expose_secret());
        }
        mask.add(self.base_url.password().unwrap_or_default());
        let query = self.base_url.query().unwrap_or_default();
        for parameter in query.split('&').filter(|parameter| !parameter.starts_with("api-version=")) {
            for half in parameter.split('=') {
                mask.add(half);
            }
        }
        mask
    }
}

/// Google's ids keep their `@`, and may come with their collection, as in `tunedModels/mine`.
fn google_model(base: &str, encoded_id: &str) -> String {
    let id = encoded_id.replace("%40", "@");
    for collection in ["models", "tunedModels"] {
        if let Some(name) = id.strip_prefix(&format!("{collection}%2F")) {
            return format!("{base}/{collection}/{name}");
        }
    }
    format!("{}/models/{id}", base.trim_end_matches("/models"))
}

#[derive(Default)]
struct Headers(HeaderMap);

impl Headers {
    fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value.trim()))
        else {
            let message = format!(
                "cannot be sent the header {name:?}, which holds a line break or another character that HTTP \
                 forbids. Check the key and the provider's options.headers"
            );
            return Err(Error::new(ErrorKind::Other, message));
        };
        value.set_sensitive(true);
        self.0.insert(name, value);
        Ok(())
    }

    fn set_bearer(&mut self, token: &SecretString) -> Result<(), Error> {
        self.set("authorization", &format!("Bearer {}", token.expose_secret().trim()))
    }
}
