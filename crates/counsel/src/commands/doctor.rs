//! `counsel doctor`

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use counsel_api::format::dollars;
use counsel_api::{AdvisorSeat, Lineup, SandboxStatus};
use counsel_config::{Config, mode};
use counsel_engine::models;
use counsel_store::Filter;
use serde::Serialize;

use super::auth::{self, KeyInUse};
use super::models::catalogue_age;
use crate::context::Context;
use crate::error::{Result, status};
use crate::output::Format;

/// A disk with less room than this cannot take a turn.
const PROBE_BYTES: usize = 1 << 20;

const TOOL_SEARCH: &str = "Every request holds the schema of every MCP tool. If your servers have many, set\n\
                           `\"mcpToolSearch\": true` in counsel.jsonc, and the model looks up those that it needs.";

#[derive(clap::Args)]
#[command(after_help = "It asks no model and starts no server. The exit status is 1 if it finds a problem.")]
pub struct Args {
    #[command(flatten)]
    format: Format,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Findings {
    version: &'static str,
    project: String,
    /// Config files and variables, lowest precedence first.
    sources: Vec<String>,
    instructions: Vec<String>,
    keys: Vec<KeyInUse>,
    agents: Vec<Lineup>,
    /// Where the requests for each model in use go.
    routes: Vec<String>,
    /// The day that the catalogue's prices are from.
    catalogue_date: String,
    /// The file that sets `autoAdvisorMode`.
    mode_source: Option<String>,
    sandbox: Option<SandboxStatus>,
    untrusted: Vec<String>,
    skipped: Vec<String>,
    /// Where OpenCode 2 reads this set-up otherwise.
    differences: Vec<String>,
    /// Whether each has counsel's advisor, and what counsel could take over from them.
    other_agents: Vec<String>,
    /// Settings that may help.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    offers: Vec<String>,
    /// What would stop a run.
    problems: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> Result<u8> {
    let mut findings = Findings { version: env!("CARGO_PKG_VERSION"), ..Findings::default() };
    if let Err(error) = findings.examine(context) {
        findings.problems.push(error.for_programs);
    }
    let data = context.environment.data_dir();
    if data.is_dir()
        && let Err(cause) = probe(&data)
    {
        findings.problems.push(format!(
            "no session can be saved in {}: {cause}\nhint: free some space on that disk, or make the folder writable", data.display()
        ));
    }
    args.format.print(&findings, Findings::readable)?;
    Ok(if findings.problems.is_empty() { status::OK } else { status::FAILED })
}

/// Writes a file that has no name, since free space, quotas and limits each stop a write in their own way.
fn probe(folder: &Path) -> io::Result<()> {
    let mut file = tempfile::tempfile_in(folder)?;
    file.write_all(&vec![0; PROBE_BYTES])?;
    file.sync_data()
}

impl Findings {
    fn examine(&mut self, context: &Context) -> Result {
        let shown = |path: &Path| path.display().to_string();
        let config = context.config()?;
        self.project = shown(&config.root);
        self.sources.clone_from(&config.sources);
        self.instructions =
            counsel_config::instructions(&config).iter().map(|(path, _)| shown(path)).collect();
        self.untrusted = config.untrusted.parts.iter().map(ToString::to_string).collect();
        self.skipped.clone_from(&config.notices);
        self.differences = counsel_config::opencode_2::differences(&config);
        self.other_agents = super::advisor::install::report(&config)?;
        for path in config.hooks_on_offer() {
            self.other_agents
                .push(format!(r#"{} has hooks; "hooksFrom": ["claude"] runs them in counsel"#, shown(&path)));
        }
        if !config.mcp_tool_search && config.mcp.values().any(|server| server.enabled) {
            self.offers.push(TOOL_SEARCH.to_owned());
        }

        let (keys, unused) = auth::keys(&config);
        self.keys = keys;
        self.skipped.extend(unused);
        self.add_agents(context.engine.lineups(&config.directory)?);
        self.add_routes(&config);
        self.catalogue_date = models::catalogue_date(&config);
        self.mode_source = mode::read(&config.origin.root, &config.origin.directory)?.1.as_deref().map(shown);
        self.add_sandbox(context.workspace()?.sandbox(None)?);
        context.engine.store()?.list(&Filter { limit: Some(1), ..Filter::default() })?;
        Ok(())
    }

    fn add_agents(&mut self, lineups: Vec<counsel_api::Result<Lineup>>) {
        for lineup in lineups {
            match lineup {
                Ok(lineup) => self.agents.push(lineup),
                Err(error) if self.problems.contains(&error.to_string()) => {}
                Err(error) => self.problems.push(error.to_string()),
            }
        }
    }

    fn add_sandbox(&mut self, status: SandboxStatus) {
        if status.on && status.level.is_none() {
            self.problems.push(status.summary());
        }
        self.sandbox = Some(status);
    }

    /// Of the agents' models, their advisors and their fallbacks.
    fn add_routes(&mut self, config: &Config) {
        let mut names = BTreeSet::new();
        for lineup in &self.agents {
            names.insert(lineup.model.to_string());
            names.extend(lineup.advisor.iter().map(|advisor| advisor.model.to_string()));
        }
        for agent in config.agents.values() {
            names.extend(agent.fallback.iter().cloned());
            names.extend(agent.advisor.iter().flat_map(|advisor| advisor.fallback.iter().cloned()));
        }
        for name in names {
            match models::parse(&name).and_then(|model| models::resolve(config, &model)) {
                Ok(target) => {
                    let notice =
                        target.notice.as_ref().map(|notice| format!("\n{notice}")).unwrap_or_default();
                    self.routes.push(format!("{name}: {}{notice}", target.route()));
                }
                Err(error) => self.skipped.push(format!("{name}: {error}")),
            }
        }
    }

    fn readable(&self) -> String {
        let keys = self.keys.iter().map(|key| format!("{}: {}", key.provider, key.source));
        let sections = [
            ("Config, lowest precedence first", self.sources.clone()),
            ("Instructions", self.instructions.clone()),
            ("Keys", keys.collect()),
            ("Agents", self.agents.iter().map(agent).collect()),
            ("Routes", self.routes.clone()),
            (
                "Prices",
                self.agents.first().map(|_| catalogue_age(&self.catalogue_date)).into_iter().collect(),
            ),
            ("Decisions and red team", self.agents.first().map(|it| self.decisions(it)).unwrap_or_default()),
            ("Sandbox", self.sandbox.as_ref().map(sandbox).unwrap_or_default()),
            ("Waiting for `counsel trust`", self.untrusted.clone()),
            ("Skipped", self.skipped.clone()),
            ("Different in OpenCode 2", self.differences.clone()),
            ("Other agents", self.other_agents.clone()),
            ("You could turn on", self.offers.clone()),
            ("Problems", self.problems.clone()),
        ];
        let mut report = format!("counsel {}  {}", self.version, self.project).trim_end().to_owned() + "\n";
        for (heading, items) in sections.iter().filter(|(_, items)| !items.is_empty()) {
            report += &format!("\n{heading}\n");
            report.extend(items.iter().map(|item| format!("  {}\n", item.replace('\n', "\n    "))));
        }
        if self.problems.is_empty() {
            report += "\nNo problem found.";
        }
        report
    }

    fn decisions(&self, lineup: &Lineup) -> Vec<String> {
        let source = match &self.mode_source {
            Some(path) => format!("set in {path}"),
            None => "the default".to_owned(),
        };
        let consultant =
            lineup.consultant.as_deref().unwrap_or("the executor's own model; set agent.advisor.model");
        vec![format!("mode: {}, {source}", lineup.mode.name()), format!("@advisor: {consultant}")]
    }
}

fn sandbox(status: &SandboxStatus) -> Vec<String> {
    [vec![status.summary()], status.remarks.clone()].concat()
}

fn agent(lineup: &Lineup) -> String {
    let advisor = lineup.advisor.as_ref().map(advisor).unwrap_or("no advisor".into());
    format!("{}: {}, {advisor}", lineup.agent, lineup.model)
}

fn advisor(seat: &AdvisorSeat) -> String {
    let mut lines = vec![format!("advised by {} ({})", seat.model, seat.transport.name())];
    if let Some(why) = &seat.why_not_native {
        lines.push(format!("not native: {why}"));
    }
    if seat.encrypted {
        lines.push(counsel_api::Consultation::ENCRYPTED.to_owned());
    }
    if let Some(budget) = seat.budget {
        lines.push(format!("budget: {} a session", dollars(budget)));
    }
    lines.join("\n")
}
