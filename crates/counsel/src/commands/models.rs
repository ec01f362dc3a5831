//! `counsel models`

use counsel_api::format::{counted, tokens, two_to_four_decimals};
use counsel_api::{Notice, dollars};
use counsel_engine::models::{self, Listing};
use counsel_provider::Model;
use serde::Serialize;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, Format};
use crate::table::Column::{Number, Text};
use crate::table::Table;

#[derive(clap::Args)]
#[command(after_help = "Prices are US dollars per million tokens, at the lowest tier.")]
pub struct Args {
    /// List this provider's models; by default those of every provider that has a key
    provider: Option<String>,
    /// Include providers that have no key
    #[arg(long)]
    all: bool,
    /// Download the current catalogue first
    #[arg(long)]
    refresh: bool,
    /// Accepted as OpenCode does; prices and limits are always shown
    #[arg(long, hide = true)]
    verbose: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    /// As `--model` takes it.
    model: String,
    name: &'a str,
    /// Its provider has a key, or needs none.
    ready: bool,
    context: Option<u64>,
    max_output: Option<u64>,
    price: Option<Price>,
    variants: Vec<&'a String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
struct Price {
    input: f64,
    cache_read: f64,
    cache_write: f64,
    output: f64,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let config = context.config()?;
    if args.refresh {
        let count = counted(models::refresh(&config).await.map_err(counsel_api::Error::from)?, "model");
        output::report_notices(&[Notice::info(format!("the new catalogue has {count}"))]);
    }
    let mut providers = models::list(&config);
    let has_keys = providers.iter().any(Listing::is_set_up);
    let named =
        args.provider.as_deref().map(|name| find(&providers, name)).transpose()?.map(|it| it.id.clone());
    providers.retain(|provider| match &named {
        Some(id) => provider.id == *id,
        None => provider.is_set_up() || args.all || !has_keys,
    });
    for provider in providers.iter_mut().filter(|provider| named.is_some() || provider.is_set_up()) {
        if let Err(error) = provider.ask_server(&config) {
            output::report_notices(&[Notice::warning(error.to_string())]);
        }
    }
    let entries =
        providers.iter().flat_map(|provider| provider.models.iter().map(|model| entry(model, provider)));
    args.format.print(&entries.collect::<Vec<_>>(), |entries| {
        let columns = [
            Text("Model"),
            Number("Context"),
            Number("Input $/M"),
            Number("Cached $/M"),
            Number("Output $/M"),
        ];
        let table = Table::new(columns, entries.iter().map(row)).or("No models.");
        format!("{}\n\n{}", table.trim_end(), catalogue_age(&models::catalogue_date(&config)))
    })?;
    if !has_keys {
        output::report_notices(&[Notice::info(
            "no provider has a key yet; add one with `counsel auth login`",
        )]);
    }
    Ok(())
}

pub fn catalogue_age(date: &str) -> String {
    format!("The catalogue's prices are from {date}. `counsel models --refresh` fetches today's.")
}

/// The provider with this id or name, in any letter case.
pub fn find<'a>(providers: &'a [Listing], name: &str) -> Result<&'a Listing> {
    let name = name.trim();
    let is_called =
        |provider: &&Listing| [&provider.id, &provider.name].iter().any(|it| it.eq_ignore_ascii_case(name));
    let exact = providers.iter().find(|provider| provider.id == name);
    exact.or_else(|| providers.iter().find(is_called)).ok_or_else(|| {
        // The name is not repeated, since a key is easily typed in its place.
        let known = providers.iter().map(|provider| provider.id.as_str()).collect::<Vec<_>>().join(", ");
        Error::new(
            "there is no such provider",
            format!("choose from {known}, or add one under `provider` in the config"),
        )
    })
}

fn entry<'a>(model: &'a Model, provider: &Listing) -> Entry<'a> {
    Entry {
        model: model.reference.to_string(),
        name: &model.name,
        ready: provider.is_ready(),
        context: model.limits.context,
        max_output: model.limits.output,
        price: model.price(0).map(|price| Price {
            input: dollars(price.input),
            cache_read: dollars(price.cache_read),
            cache_write: dollars(price.cache_write),
            output: dollars(price.output),
        }),
        variants: model.variants.keys().collect(),
    }
}

fn row(entry: &Entry) -> [String; 5] {
    let [input, cached, output] = match entry.price {
        Some(price) => [price.input, price.cache_read, price.output].map(two_to_four_decimals),
        None => ["?", "?", "?"].map(str::to_owned),
    };
    let context = entry.context.map(tokens).unwrap_or("?".into());
    [entry.model.clone(), context, input, cached, output]
}
