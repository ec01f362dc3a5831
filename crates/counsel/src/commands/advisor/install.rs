//! `counsel advisor install` and `uninstall`

use std::path::PathBuf;

use counsel_config::{Config, Environment};
use counsel_engine::{hosts_advisor, models};
use counsel_hosts::Host;
use counsel_hosts::install::{self, Launch, Plan, Presence};

use crate::context::Context;
use crate::error::Result;
use crate::output;

/// Where counsel's files are, and how it reaches the network.
const SURROUNDINGS: [&str; 17] = [
    "ALL_PROXY",
    "CODEX_HOME",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_CONTENT",
    "OPENCODE_CONFIG_DIR",
    "SSL_CERT_FILE",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "all_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

/// What a provider reads besides its key, by how its id begins.
const ROUTES: [(&str, &[&str]); 4] = [
    ("anthropic", &["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"]),
    (
        "amazon-bedrock",
        &["AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_REGION", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"],
    ),
    ("azure", &["AZURE_COGNITIVE_SERVICES_RESOURCE_NAME", "AZURE_RESOURCE_NAME"]),
    (
        "google-vertex",
        &[
            "GOOGLE_APPLICATION_CREDENTIALS",
            "GOOGLE_CLOUD_LOCATION",
            "GOOGLE_CLOUD_PROJECT",
            "GOOGLE_VERTEX_LOCATION",
            "GOOGLE_VERTEX_PROJECT",
            "VERTEX_LOCATION",
        ],
    ),
];

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = ["claude", "codex", "opencode"], ignore_case = true)]
    host: String,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    fn host(&self) -> Host {
        Host::ALL.into_iter().find(|host| host.id().eq_ignore_ascii_case(&self.host)).unwrap_or(Host::Claude)
    }

    /// Returns one line for each file.
    fn carry_out(&self, plan: &Plan, [done, planned]: [&str; 2]) -> Result<Vec<String>> {
        if !self.dry_run {
            plan.apply()?;
        }
        let verb = if self.dry_run { planned } else { done };
        let lines = plan
            .changes
            .iter()
            .map(|change| format!("{}: {verb} {}.", change.path.display(), change.things.join(", ")));
        Ok(lines.collect())
    }
}

pub fn install(args: &Args, context: &Context) -> Result {
    let host = args.host();
    let config = context.config()?;
    let advisor = hosts_advisor(&config)?;
    let plan = install::install(host, &context.environment, &launch(&config)?)?;
    let mut lines = args.carry_out(&plan, ["added", "would add"])?;
    if lines.is_empty() {
        return output::print(&format!("{} has counsel already. Nothing was changed.", host.name()));
    }
    if !args.dry_run {
        lines.push(format!("Restart {}. Its advisor in this project is {advisor}.", host.name()));
    }
    if host == Host::Codex {
        lines.push("Codex skips the hooks until you trust them: run /hooks in it.".to_owned());
    }
    if let Err(error) = models::resolve(&config, &advisor) {
        lines.push(format!("The advisor cannot be used yet: {error}"));
    }
    output::print(&lines.join("\n"))
}

/// It reads none of counsel's config, so it works where that is broken.
pub fn uninstall(args: &Args, context: &Context) -> Result {
    let host = args.host();
    let launch = Launch { program: program(&context.environment)?, variables: Vec::new() };
    let plan = install::uninstall(host, &context.environment, &launch)?;
    let lines = args.carry_out(&plan, ["removed", "would remove"])?;
    if lines.is_empty() {
        return output::print(&format!("{} does not have counsel. Nothing was changed.", host.name()));
    }
    output::print(&lines.join("\n"))
}

/// One line for each host, for `doctor`.
pub fn report(config: &Config) -> Result<Vec<String>> {
    let launch = launch(config)?;
    let mut lines = Vec::new();
    for host in Host::ALL {
        let command = format!("`counsel advisor install {}`", host.id());
        let state = match install::presence(host, &config.environment, &launch) {
            Ok(Presence::Whole) => "counsel is installed".to_owned(),
            Ok(Presence::Partial) => format!("counsel's set-up is incomplete or out of date; run {command}"),
            Ok(Presence::Absent) => format!("counsel is not installed; {command} adds it"),
            Err(error) => format!("{}: {}", error.place, error.message),
        };
        lines.push(format!("{}: {state}", host.name()));
    }
    Ok(lines)
}

fn launch(config: &Config) -> Result<Launch> {
    let mut variables = Vec::from(SURROUNDINGS.map(str::to_owned));
    variables.extend(config.variables.iter().cloned());
    if let Ok(advisor) = hosts_advisor(config) {
        let listed = models::list(config).into_iter().filter(|provider| provider.id == advisor.provider);
        variables.extend(listed.flat_map(|provider| provider.variables));
        let of_route = ROUTES.iter().filter(|(start, _)| advisor.provider.starts_with(start));
        variables.extend(of_route.flat_map(|(_, names)| *names).map(|name| (*name).to_owned()));
    }
    variables.sort();
    variables.dedup();
    Ok(Launch { program: program(&config.environment)?, variables })
}

/// A link in the `PATH` outlasts an upgrade, and the file that it leads to may not.
fn program(environment: &Environment) -> Result<PathBuf> {
    let running = std::env::current_exe()?.canonicalize()?;
    let in_path = std::env::split_paths(environment.var("PATH").unwrap_or_default())
        .map(|folder| folder.join("counsel"));
    let mut same = in_path
        .filter(|path| path.is_absolute() && path.canonicalize().is_ok_and(|target| target == running));
    Ok(same.next().unwrap_or(running.clone()))
}
