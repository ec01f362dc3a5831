//! The loopback address to which the browser is sent after a login.

use std::net::{IpAddr, Ipv4Addr};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use url::{Host, Url};

const MAX_REQUEST_BYTES: u64 = 64 << 10;

pub struct Callback {
    /// Spelled as it was configured, since a login service compares it letter by letter.
    pub address: String,
    url: Url,
    /// Absent if the address is not this machine's. The user then pastes where the browser went.
    listener: Option<TcpListener>,
}

impl Callback {
    /// Port 0 stands for any free one.
    pub async fn listen(address: &str) -> Result<Self, String> {
        let mut url = Url::parse(address).map_err(|_| "its \"redirectUri\" is not a URL")?;
        let host: IpAddr = match (url.scheme(), url.host()) {
            ("http", Some(Host::Domain("localhost"))) => Ipv4Addr::LOCALHOST.into(),
            ("http", Some(Host::Ipv4(host))) if host.is_loopback() => host.into(),
            ("http", Some(Host::Ipv6(host))) if host.is_loopback() => host.into(),
            _ => return Ok(Self { address: address.to_owned(), url, listener: None }),
        };
        let port = url.port().unwrap_or(80);
        let listener = TcpListener::bind((host, port)).await.map_err(|error| {
            format!("port {port} cannot be opened for the browser ({error}); \"callbackPort\" names another")
        })?;
        let mut address = address.to_owned();
        if port == 0 {
            url.set_port(listener.local_addr().ok().map(|bound| bound.port())).ok();
            address = url.to_string();
        }
        Ok(Self { address, url, listener: Some(listener) })
    }

    /// The address of the first request that carries `state`. Browsers also open connections that stay silent.
    pub async fn wait(&self, state: &str) -> String {
        let Some(listener) = &self.listener else { return std::future::pending().await };
        let mut visits = FuturesUnordered::new();
        loop {
            tokio::select! {
                Ok((stream, _)) = listener.accept() => visits.push(self.answer(stream, state)),
                Some(visit) = visits.next() => if let Some(address) = visit {
                    return address;
                },
                else => tokio::task::yield_now().await,
            }
        }
    }

    async fn answer(&self, mut stream: TcpStream, state: &str) -> Option<String> {
        let mut lines = BufReader::new((&mut stream).take(MAX_REQUEST_BYTES)).lines();
        let request = lines.next_line().await.ok()??;
        while !lines.next_line().await.ok()??.is_empty() {}
        let address = self.url.join(request.split(' ').nth(1)?).ok()?;
        let is_ours = address.query_pairs().any(|(key, value)| key == "state" && value == state);
        let (status, text) = if is_ours {
            ("200 OK", "You can close this page and go back to counsel.")
        } else {
            ("404 Not Found", "This is not the login that counsel is waiting for.")
        };
        let headers =
            format!("Content-Type: text/plain\r\nContent-Length: {}\r\nConnection: close", text.len());
        stream.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{text}").as_bytes()).await.ok();
        if is_ours { Some(address.into()) } else { None }
    }
}
