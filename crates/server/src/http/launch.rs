//! Where the server listens, with which password, and how it says so.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Deserialize;
use serde_json::Value;
use tokio::net::{TcpListener, lookup_host};
use url::Url;

use super::Options;
use super::guard::Guard;

/// Tried first when no port is given, since clients look there.
const USUAL_PORT: u16 = 4096;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Workspace(#[from] counsel_api::Error),
    #[error("Cannot listen on {address}: {cause}. Choose another address with --hostname and --port.")]
    Listen { address: String, cause: io::Error },
    #[error(
        "A server on {0} is open to other machines, so it needs a password. \
         Drop --no-auth and COUNSEL_NO_AUTH, or listen on 127.0.0.1."
    )]
    OpenToOthers(String),
    #[error(
        "\"{0}\" is not an origin. Name each site that may call the server, as in --cors https://example.com."
    )]
    Origin(String),
    #[error("Cannot make a password: {0}. Set OPENCODE_SERVER_PASSWORD.")]
    Password(getrandom::Error),
}

/// The config's `server` key.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Configured {
    hostname: Option<String>,
    port: Option<u16>,
    cors: Vec<String>,
}

pub async fn start(options: &Options, config: &Value) -> Result<(TcpListener, Guard), StartError> {
    let configured = Configured::deserialize(&config["server"]).unwrap_or_default();
    let hostname = options.hostname.as_deref().or(configured.hostname.as_deref()).unwrap_or("127.0.0.1");
    let hostname = hostname.trim_matches(['[', ']']);
    let port = options.port.or(configured.port);
    let origins =
        options.cors.iter().chain(&configured.cors).map(|text| origin(text)).collect::<Result<_, _>>()?;
    let address = (hostname, port.unwrap_or(USUAL_PORT));
    let cannot_listen = |cause| StartError::Listen { address: format!("{hostname}:{}", address.1), cause };

    let addresses: Vec<SocketAddr> = lookup_host(address).await.map_err(cannot_listen)?.collect();
    let loopback = addresses.iter().all(|address| address.ip().is_loopback());
    let no_auth = options.no_auth || variable("COUNSEL_NO_AUTH").is_some_and(|value| is_yes(&value));
    let given = variable("OPENCODE_SERVER_PASSWORD");
    let made = match (&given, no_auth) {
        (None, true) if !loopback => return Err(StartError::OpenToOthers(hostname.to_owned())),
        (None, false) => Some(new_password()?),
        _ => None,
    };
    let user = variable("OPENCODE_SERVER_USERNAME").unwrap_or_else(|| "opencode".into());

    let listener = bind(&addresses, port.is_none()).await.map_err(cannot_listen)?;
    let port = listener.local_addr().map_err(cannot_listen)?.port();
    let host = if hostname.contains(':') { format!("[{hostname}]") } else { hostname.to_owned() };
    let mut lines = format!("{} server listening on http://{host}:{port}\n", program_name());
    if let Some(password) = &made {
        lines += &format!("user: {user}\npassword: {password}\n");
    }
    // Whoever started the server may have closed its output, which is no reason to stop.
    let _ = io::stdout().write_all(lines.as_bytes());

    let credentials = given.or(made).map(|password| format!("{user}:{password}"));
    Ok((listener, Guard { credentials, hostname: hostname.to_owned(), loopback, origins }))
}

async fn bind(addresses: &[SocketAddr], any_port_will_do: bool) -> io::Result<TcpListener> {
    match (TcpListener::bind(addresses).await, addresses.first()) {
        (Err(_), Some(first)) if any_port_will_do => TcpListener::bind((first.ip(), 0)).await,
        (bound, _) => bound,
    }
}

fn origin(text: &str) -> Result<Url, StartError> {
    Url::parse(text.trim()).ok().filter(Url::has_host).ok_or_else(|| StartError::Origin(text.to_owned()))
}

fn new_password() -> Result<String, StartError> {
    let mut bytes = [0; 18];
    getrandom::fill(&mut bytes).map_err(StartError::Password)?;
    // A leading dash would read as a flag where the password is an argument.
    Ok(URL_SAFE_NO_PAD.encode(bytes).replace(['-', '_'], "x"))
}

/// The SDK's launcher starts `opencode`, and waits for a line that begins with that name.
fn program_name() -> &'static str {
    let started_as = std::env::args_os().next().unwrap_or_default();
    if Path::new(&started_as).file_stem().is_some_and(|name| name == "opencode") {
        "opencode"
    } else {
        "counsel"
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_yes(value: &str) -> bool {
    value == "1" || value.eq_ignore_ascii_case("true")
}
