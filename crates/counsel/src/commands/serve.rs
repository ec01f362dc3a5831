//! `counsel serve`

use counsel_server::http;

use super::sandbox::SandboxFlags;
use crate::context::{Context, folder};
use crate::error::Result;
use crate::signals;

#[derive(clap::Args)]
#[command(
    after_help = "Clients give the password in OPENCODE_SERVER_PASSWORD; without it, one is made and printed."
)]
pub struct Args {
    /// The port; 0 takes any free one
    #[arg(long)]
    port: Option<u16>,
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long, value_name = "HOST")]
    hostname: Option<String>,
    /// Let web pages of these origins call the server
    #[arg(long, value_name = "ORIGIN", num_args = 1..)]
    cors: Vec<String>,
    /// Ask for no password (on loopback only)
    #[arg(long)]
    no_auth: bool,
    /// Trust the config of this folder's project until the server stops
    #[arg(long)]
    trust: bool,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let Args { port, hostname, cors, no_auth, trust, sandbox } = args;
    let directory = folder(None)?;
    let open = context.opener(if trust { Some(directory.clone()) } else { None }, sandbox.choice());
    let config_schema = counsel_config::schema;
    let options = http::Options { directory, hostname, port, cors, no_auth, config_schema };
    let signal = signals::first()?;
    let engine = context.engine.clone();
    let stopped = async move {
        signal.await;
        engine.shutdown().await;
    };
    Ok(http::serve(Box::new(open), options, stopped).await?)
}
