//! Which of the environment's variables, and which files, hold a provider's key.

use std::fs;
use std::path::PathBuf;

use counsel_config::Config;
use secrecy::ExposeSecret;

use super::catalogue::catalogue;

/// Variables that the catalogue does not list, and counsel's config given as text.
const OTHERS: [&str; 9] = [
    "ANTHROPIC_AUTH_TOKEN",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "OPENCODE_AUTH_CONTENT",
    "OPENCODE_CONFIG_CONTENT",
];
/// The catalogue also lists variables that name a region or a project, which other tools need.
const SECRET_WORDS: [&str; 5] = ["KEY", "TOKEN", "SECRET", "CREDENTIALS", "PAT"];
/// A shorter value that a header holds is a coincidence.
const SHORTEST_KEY: usize = 8;

/// Their names: those that any known provider reads, and any whose value the config uses as a key.
pub fn key_variables(config: &Config) -> Vec<String> {
    let mut names: Vec<String> =
        catalogue(config).providers().into_values().flat_map(|listed| listed.env).collect();
    names.retain(|name| name.split('_').any(|word| SECRET_WORDS.iter().any(|secret| word.ends_with(secret))));
    names.extend(OTHERS.map(str::to_owned));
    for provider in config.providers.values() {
        names.extend(provider.env.iter().flatten().cloned());
    }
    let keys = configured_keys(config);
    names.retain(|name| config.environment.var(name).is_some());
    for (name, value) in std::env::vars_os() {
        if !value.is_empty() && keys.contains(&value.to_string_lossy().trim()) {
            names.push(name.to_string_lossy().into_owned());
        }
    }
    names
}

/// The files from which `{file:}` has taken a key.
pub fn key_files(config: &Config) -> Vec<PathBuf> {
    let keys = configured_keys(config);
    let holds_a_key = |text: String| {
        text.split_whitespace().last().is_some_and(|word| keys.contains(&word.trim_start_matches('\u{feff}')))
    };
    config
        .named_files
        .iter()
        .filter(|file| fs::read_to_string(file).is_ok_and(holds_a_key))
        .cloned()
        .collect()
}

fn configured_keys(config: &Config) -> Vec<&str> {
    let mut keys = Vec::new();
    for provider in config.providers.values() {
        let options = &provider.options;
        keys.extend(options.api_key.iter().chain(&options.auth_token).map(ExposeSecret::expose_secret));
        for header in options.headers.values() {
            // As in `Bearer KEY`.
            keys.extend(header.split_whitespace().last().filter(|word| word.len() >= SHORTEST_KEY));
        }
    }
    keys
}
