//! OpenCode's HTTP API, over any number of workspaces.

mod error;
mod extract;
mod guard;
mod hub;
mod launch;
mod long_list;
mod openapi;
mod routes;
mod sites;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Request};
use axum::middleware::{self, Next};
use axum::serve::ListenerExt;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use self::guard::Guard;
pub use self::launch::StartError;
use self::sites::Sites;
use crate::Open;
use crate::blocking::may_block;

/// The largest request body, which leaves room for several images.
const BODY_LIMIT: usize = 32 << 20;
/// How long clients get to read their last bytes when the server stops.
const FAREWELL: Duration = Duration::from_secs(2);

/// What the command line says. It overrides the config's `server` key.
pub struct Options {
    /// For requests that name no directory.
    pub directory: PathBuf,
    pub hostname: Option<String>,
    pub port: Option<u16>,
    /// Origins whose pages may call the server.
    pub cors: Vec<String>,
    pub no_auth: bool,
    /// The config's JSON Schema, for `/doc`.
    pub config_schema: fn() -> Value,
}

/// What every request shares.
struct Server {
    sites: Sites,
    guard: Guard,
    config_schema: fn() -> Value,
}

type Shared = Arc<Server>;

/// Listens, says where on standard output, and serves until `stopped` resolves. Close running turns inside
/// `stopped`, so that their last events and responses still reach the clients.
pub async fn serve(
    open: Open,
    options: Options,
    stopped: impl Future<Output = ()>,
) -> Result<(), StartError> {
    let sites = Sites::new(open, options.directory.clone());
    let config = sites.get(None)?.workspace.config();
    let (listener, guard) = launch::start(&options, &config).await?;
    let server = Arc::new(Server { sites, guard, config_schema: options.config_schema });
    let app = routes::router()
        .layer(middleware::from_fn(|request: Request, next: Next| may_block(next.run(request))))
        .layer(DefaultBodyLimit::max(BODY_LIMIT))
        .layer(middleware::from_fn_with_state(server.clone(), guard::admit))
        .with_state(server.clone());

    let closing = CancellationToken::new();
    let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
    let serving = axum::serve(listener, app).with_graceful_shutdown(closing.clone().cancelled_owned());
    let serving = tokio::spawn(serving.into_future());
    stopped.await;
    closing.cancel();
    server.sites.close().await;
    let _ = tokio::time::timeout(FAREWELL, serving).await;
    Ok(())
}
