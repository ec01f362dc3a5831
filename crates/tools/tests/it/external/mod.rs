//! Snapshots, the web and MCP.
#![allow(clippy::unwrap_used)]

mod mcp;
mod snapshots;
mod tidying;
mod undo;
mod web;

use counsel_tools::Toolbox;
use tempfile::TempDir;
use tokio::net::TcpListener;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01";

fn toolbox() -> (TempDir, Toolbox) {
    let folder = TempDir::new().unwrap();
    let toolbox = Toolbox::new(folder.path(), folder.path(), &folder.path().join("spill"));
    (folder, toolbox)
}

/// Serves on a free loopback port until the test ends, and returns the URL.
async fn serve(routes: axum::Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    url
}
