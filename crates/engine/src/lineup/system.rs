//! The executor's system text. It depends on nothing that changes in ordinary work, so caches hit.

use std::path::PathBuf;

use counsel_advisor::{prompts, tools};
use counsel_config::{Agent, Config, SandboxSettings, Skill};
use counsel_session::{Millis, ToolSpec};

use super::rules::Rules;
use super::sandbox::{is_link_to_hidden, without_hidden};

/// The name of the tool that loads a skill, and of its permission.
pub const SKILL: &str = "skill";

pub struct SystemInputs<'a> {
    pub agent: &'a Agent,
    pub rules: &'a Rules,
    pub sandbox: Option<&'a SandboxSettings>,
    pub tools: &'a [ToolSpec],
    pub mcp_instructions: &'a str,
    pub has_native_advisor: bool,
    /// How often the executor can ask for guidance in a turn.
    pub max_uses: u32,
    /// When the session began. Today's date would break the cache at midnight.
    pub began: Millis,
    /// A client's addition.
    pub addition: Option<&'a str>,
}

pub fn text(config: &Config, inputs: &SystemInputs<'_>) -> String {
    let SystemInputs { agent, rules, sandbox, .. } = *inputs;
    let offers = |name: &str| inputs.tools.iter().any(|tool| tool.name == name);
    let mut sections: Vec<String> = Vec::new();
    if agent.prompt.is_none() || agent.name == "plan" {
        sections.push(include_str!("executor.md").into());
    }
    sections.extend(agent.prompt.clone());
    if rules.depth > 0 {
        sections.push(include_str!("subagent.md").into());
    }
    if offers(tools::ADVISOR) || inputs.has_native_advisor {
        sections.push(prompts::when_to_consult(inputs.max_uses));
    }
    if offers(tools::DECIDE) {
        sections.push(prompts::WHEN_TO_DECIDE.into());
    }
    sections.push(surroundings(config, inputs.began));
    if offers("bash") {
        sections.push(scratch(config));
    }
    if offers(SKILL) {
        sections.push(skill_list(config, rules, sandbox));
    }
    sections.push(inputs.mcp_instructions.to_owned());
    sections.push(instructions(config, sandbox));
    sections.extend(inputs.addition.map(str::to_owned));
    let filled: Vec<&str> = sections.iter().map(|text| text.trim()).filter(|text| !text.is_empty()).collect();
    filled.join("\n\n")
}

pub fn surroundings(config: &Config, began: Millis) -> String {
    let date = jiff::Timestamp::from_millisecond(began).unwrap_or_default().strftime("%F");
    let git =
        if config.is_git { format!("Git root: {}", config.root.display()) } else { "Not in git.".to_owned() };
    let directory = config.directory.display();
    let platform = std::env::consts::OS;
    format!(
        "# Environment\nWorking directory: {directory}\n{git}\nPlatform: {platform}\nSession began: {date}"
    )
}

fn scratch(config: &Config) -> String {
    let folder = config.environment.scratch_dir();
    format!(
        "Put temporary files in {} (create it first). Other paths outside the project need approval.",
        folder.display()
    )
}

/// The skills that the model may load.
pub fn skills<'a>(config: &'a Config, rules: &Rules, sandbox: Option<&SandboxSettings>) -> Vec<&'a Skill> {
    let allowed = config.skills.values().filter(|skill| !rules.denies(SKILL, &skill.name));
    allowed.filter(|skill| !is_link_to_hidden(config, sandbox, &skill.path, &skill.real_path)).collect()
}

fn skill_list(config: &Config, rules: &Rules, sandbox: Option<&SandboxSettings>) -> String {
    let mut list = "# Skills\nLoad one with the `skill` tool when the task matches it.\n".to_owned();
    for skill in skills(config, rules, sandbox) {
        list.push_str(&format!("- {}: {}\n", skill.name, skill.description));
    }
    list
}

/// AGENTS.md and its like.
pub fn instructions(config: &Config, sandbox: Option<&SandboxSettings>) -> String {
    headed(&without_hidden(config, sandbox, counsel_config::instructions(config)))
}

pub fn headed(files: &[(PathBuf, String)]) -> String {
    let mut all = String::new();
    for (path, text) in files {
        all.push_str(&format!("# Instructions from {}\n{}\n\n", path.display(), text.trim()));
    }
    all
}
