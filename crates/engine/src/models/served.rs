//! What only a server can say about its models: which it has, and how large their windows really are.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use counsel_provider::served::{Served, Server};
use counsel_provider::{Client, Endpoint, Host, Model, Prices, Vendor, is_loopback};

/// One prompt resolves its models several times, and a server that is away takes a while to show it.
const KEPT_FOR: Duration = Duration::from_secs(10);
/// What Ollama gives a model unless it is told otherwise or has much video memory.
const OLLAMAS_WINDOW: u64 = 4096;

type Answer = Result<Vec<Served>, String>;

/// The latest answer from each base URL, and when it came.
static ANSWERS: Mutex<BTreeMap<String, (Instant, Answer)>> = Mutex::new(BTreeMap::new());

/// `None` if the endpoint has no list of its own. Blocks for as long as the server takes, within a limit.
pub(super) fn models(endpoint: &Endpoint) -> Option<Answer> {
    let server = match endpoint.quirks.vendor {
        Vendor::ChatGpt => Server::ChatGpt,
        _ => Server::local(&endpoint.provider)?,
    };
    let address = format!("{server:?} {}", endpoint.host.base_url);
    let answers = || ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((came, answer)) = answers().get(&address)
        && came.elapsed() < KEPT_FOR
    {
        return Some(answer.clone());
    }
    let answer = ask(server, &endpoint.host);
    answers().insert(address, (Instant::now(), answer.clone()));
    Some(answer)
}

/// On a thread of its own, since the caller may be on a runtime's.
fn ask(server: Server, host: &Host) -> Answer {
    let asking = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| error.to_string())?;
        let answer = runtime.block_on(server.models(&Client::new(), host));
        // A name that is still being looked up is not waited for.
        runtime.shutdown_background();
        answer
    };
    std::thread::scope(|scope| scope.spawn(asking).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Fills in what config leaves open about a model that is about to be used. Gives a warning, if one is due.
pub(super) fn complete(model: &mut Model, endpoint: &Endpoint) -> Option<String> {
    if endpoint.quirks.vendor == Vendor::ChatGpt {
        model.prices = Some(Prices::default());
        return None;
    }
    let server = Server::local(&endpoint.provider)?;
    let has_limit = model.limits.context.is_some();
    if has_limit && model.prices.is_some() {
        return None;
    }
    let listed = models(endpoint)?.ok()?;
    let is_named =
        |served: &&Served| served.id == model.wire_id || served.id == format!("{}:latest", model.wire_id);
    // llama.cpp answers to any name.
    let only = listed.first().filter(|_| server == Server::LlamaCpp && listed.len() == 1);
    let served = listed.iter().find(is_named).or(only)?;
    apply(model, served, endpoint);
    if server == Server::Ollama && !has_limit && !is_relayed(served) { ollama_warning(served) } else { None }
}

pub(super) fn apply(model: &mut Model, served: &Served, endpoint: &Endpoint) {
    model.limits.context = model.limits.context.or(served.context);
    let runs_here = is_loopback(&endpoint.host.base_url)
        && !is_relayed(served)
        && (served.context.is_some() || !served.is_loaded);
    if endpoint.quirks.vendor == Vendor::ChatGpt || (runs_here && model.prices.is_none()) {
        model.prices = Some(Prices::default());
    }
}

/// Ollama passes these on to its own cloud.
fn is_relayed(served: &Served) -> bool {
    served.id.ends_with("cloud")
}

fn ollama_warning(served: &Served) -> Option<String> {
    let fault = match served.context {
        Some(window) if window > OLLAMAS_WINDOW => return None,
        Some(window) => format!("Ollama gives {} a window of only {window} tokens", served.id),
        None => {
            format!("Ollama has not loaded {} yet, and may give it only {OLLAMAS_WINDOW} tokens", served.id)
        }
    };
    Some(format!(
        "{fault}. It cuts a longer prompt in silence. Start it with OLLAMA_CONTEXT_LENGTH=32768 or more."
    ))
}
