//! The models of an [`App`](crate::App)'s user config, with their prices in dollars per million tokens.

/// The default model. Messages, with the native advisor; $3 in, $15 out.
pub const SONNET: &str = "anthropic/claude-sonnet-4-6";
/// Gives [`SONNET`] readable advice; $5 in, $25 out.
pub const OPUS: &str = "anthropic/claude-opus-4-6";
/// Binds its thinking to the prefix; $2 in, $10 out.
pub const NEW_SONNET: &str = "anthropic/claude-sonnet-5-5";
/// Gives [`NEW_SONNET`] encrypted advice; $4 in, $20 out.
pub const NEW_OPUS: &str = "anthropic/claude-opus-5-5";
/// Messages through a gateway that does not know the advisor; $1 in, $5 out.
pub const PROXIED: &str = "proxy/relayed";
/// Chat Completions; $1 in, $2 out.
pub const SMALL: &str = "local/small";
/// Chat Completions; $10 in, $40 out.
pub const LARGE: &str = "local/large";
/// Responses; $2 in, $8 out.
pub const REASONER: &str = "remote/reasoner";
/// The API key of every provider.
pub const KEY: &str = "made-up-key";

const PRICES: [(&str, u32, u32); 8] = [
    (SONNET, 3, 15),
    (OPUS, 5, 25),
    (NEW_SONNET, 2, 10),
    (NEW_OPUS, 4, 20),
    (PROXIED, 1, 5),
    (SMALL, 1, 2),
    (LARGE, 10, 40),
    (REASONER, 2, 8),
];

/// The id that a request carries for `provider/model`. A bare id stays as it is.
pub fn wire_id(model: &str) -> &str {
    match model.split_once('/') {
        Some((_, id)) => id,
        None => model,
    }
}

/// The input and output price of a model above.
pub(crate) fn price(id: &str) -> Option<(u32, u32)> {
    PRICES.iter().find(|(model, ..)| wire_id(model) == id).map(|&(_, input, output)| (input, output))
}
