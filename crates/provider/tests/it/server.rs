//! A server on loopback that sends exactly the bytes it is told to.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use counsel_provider::{Client, Credential, Endpoint, Error, Event, Request, Stream};
use counsel_session::Protocol;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use url::Url;

use crate::support::{model, user};

pub const KEY: &str = "made-up-key";

#[derive(Clone)]
pub enum Act {
    Send(String),
    Wait(Duration),
    Close,
}

/// A response with its length, after which the connection stays open.
pub fn whole(status: u16, headers: &str, body: &str) -> Vec<Act> {
    vec![Act::Send(format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len()))]
}

/// The start of a response that ends when the connection does.
pub fn begun(body: &str) -> Act {
    Act::Send(format!("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{body}"))
}

#[derive(Default)]
pub struct Seen {
    /// Each request's connection number and head.
    pub requests: Mutex<Vec<(usize, String)>>,
    bodies: Mutex<Vec<serde_json::Value>>,
    pub hung_up: Notify,
    script: Mutex<VecDeque<Vec<Act>>>,
}

pub struct Server {
    pub url: Url,
    pub seen: Arc<Seen>,
}

impl Server {
    pub async fn start(script: impl IntoIterator<Item = Vec<Act>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1/", listener.local_addr().unwrap()).parse().unwrap();
        let seen = Arc::new(Seen { script: Mutex::new(script.into_iter().collect()), ..Seen::default() });
        let shared = seen.clone();
        tokio::spawn(async move {
            for number in 0.. {
                tokio::spawn(serve(listener.accept().await.unwrap().0, number, shared.clone()));
            }
        });
        Self { url, seen }
    }

    pub fn endpoint(&self) -> Endpoint {
        let mut endpoint = Endpoint::new("acme", Protocol::Messages, self.url.clone());
        endpoint.host.credential = Some(Credential::Key(KEY.into()));
        endpoint
    }

    pub fn bodies(&self) -> Vec<serde_json::Value> {
        self.seen.bodies.lock().unwrap().clone()
    }

    pub fn requests(&self) -> Vec<(usize, String)> {
        self.seen.requests.lock().unwrap().clone()
    }
}

async fn serve(socket: TcpStream, number: usize, seen: Arc<Seen>) -> std::io::Result<()> {
    let mut socket = BufReader::new(socket);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if socket.read_line(&mut head).await.unwrap_or(0) == 0 {
                seen.hung_up.notify_one();
                return Ok(());
            }
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        socket.read_exact(&mut body).await?;
        seen.bodies.lock().unwrap().push(serde_json::from_slice(&body).unwrap_or_default());
        seen.requests.lock().unwrap().push((number, head));
        let acts = seen.script.lock().unwrap().pop_front().unwrap();
        for act in acts {
            match act {
                Act::Send(text) => socket.write_all(text.as_bytes()).await?,
                Act::Wait(time) => tokio::time::sleep(time).await,
                Act::Close => return Ok(()),
            }
        }
    }
}

pub async fn open(client: &Client, endpoint: &Endpoint) -> Result<Stream, Error> {
    let mut encoded = Request::new(&model("acme/one"), "", &[user("Hi")]).encode(endpoint);
    encoded.betas.push("ours");
    client.open(endpoint, &encoded).await
}

/// All the events of one request, and the error that ended it, if any.
pub async fn ask(client: &Client, endpoint: &Endpoint) -> (Vec<Event>, Option<Error>) {
    let mut events = Vec::new();
    let outcome = async {
        let mut stream = open(client, endpoint).await?;
        while let Some(more) = stream.next().await? {
            events.extend(more);
        }
        Ok(())
    };
    let error = outcome.await.err();
    (events, error)
}

pub async fn failure(endpoint: &Endpoint) -> Error {
    ask(&Client::new(), endpoint).await.1.unwrap()
}
