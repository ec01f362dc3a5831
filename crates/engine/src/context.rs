//! The system text and the tools. They depend on nothing that changes in ordinary work, so caches hit.

use std::fmt::Write;

use counsel_advisor::transport::Carrier;
use counsel_advisor::{prompts, tools};
use counsel_config::permission::{evaluate, is_withheld};
use counsel_config::{Action, Config};
use counsel_session::{Context, Millis, NativeAdvisor, ToolSpec};

use crate::calls::{own, task};
use crate::lineup::Lineup;

/// What a context depends on besides the lineup.
pub struct Circumstances<'a> {
    /// When the session began. Today's date would break the cache at midnight.
    pub began: Millis,
    pub attended: bool,
    pub budget_is_spent: bool,
    /// A client's addition to the system text.
    pub system: Option<&'a str>,
    pub mcp_tools: Vec<ToolSpec>,
}

pub fn context(lineup: &Lineup, circumstances: Circumstances<'_>) -> Context {
    let guide = lineup.guide.as_ref().filter(|_| !circumstances.budget_is_spent);
    let is_native = |carrier: &Carrier| *carrier == Carrier::Native;
    // The portable tool stays when the budget is spent: its call is answered with the reason.
    let portable = lineup.guide.as_ref().is_some_and(|guide| !is_native(&guide.carrier));
    let native_advisor = guide.filter(|guide| is_native(&guide.carrier)).map(|guide| NativeAdvisor {
        model: guide.model.wire_id.clone(),
        max_uses: guide.settings.max_uses,
        max_tokens: guide.settings.max_tokens,
        caching: guide.settings.caching.map(|caching| caching.name().to_owned()),
    });
    let decides = lineup.consults() && lineup.depth == 0;

    let mut offered = counsel_tools::specs(counsel_tools::uses_patch(&lineup.target.model.wire_id));
    offered.extend(own::specs(circumstances.attended, skills(lineup).next().is_some()));
    offered.extend(task::spec(lineup));
    offered.extend(circumstances.mcp_tools.iter().cloned());
    offered.retain(|tool| {
        let is_primary = lineup.config.experimental.primary_tools.contains(&tool.name);
        let permission = counsel_tools::permission_of(&tool.name).unwrap_or(&tool.name);
        !(is_withheld(&lineup.rules, permission)
            || lineup.ceiling.withholds(permission)
            || is_primary && lineup.depth > 0)
    });
    offered.extend(portable.then(tools::advisor));
    offered.extend(decides.then(|| [tools::decide(), tools::red_team()]).into_iter().flatten());
    if !lineup.target.model.capabilities.tools {
        offered.clear();
    }

    let has = |name: &str| offered.iter().any(|tool| tool.name == name);
    let replaces_base = lineup.agent.prompt.is_some() && lineup.agent.name != "plan";
    let sections = [
        (!replaces_base).then_some(include_str!("prompts/executor.md")),
        lineup.agent.prompt.as_deref(),
        (lineup.depth > 0).then_some(include_str!("prompts/subagent.md")),
        (has(tools::ADVISOR) || native_advisor.is_some()).then_some(prompts::WHEN_TO_CONSULT),
        has(tools::DECIDE).then_some(prompts::WHEN_TO_DECIDE),
    ];
    let facts = [
        surroundings(&lineup.config, circumstances.began),
        if has("bash") { scratch(&lineup.config) } else { String::new() },
        if has(own::SKILL) { skill_list(lineup) } else { String::new() },
        instructions(&lineup.config),
    ];
    let all =
        sections.into_iter().flatten().chain(facts.iter().map(String::as_str)).chain(circumstances.system);
    Context {
        system: all.map(str::trim).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n"),
        tools: offered,
        native_advisor,
        advice_blocks: !portable && lineup.target.endpoint.accepts_advice_blocks().is_ok(),
    }
}

pub fn surroundings(config: &Config, began: Millis) -> String {
    let date = jiff::Timestamp::from_millisecond(began).unwrap_or_default().strftime("%F");
    let git =
        if config.is_git { format!("Git root: {}", config.root.display()) } else { "Not in git.".to_owned() };
    let (directory, platform) = (config.directory.display(), std::env::consts::OS);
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

pub fn skills(lineup: &Lineup) -> impl Iterator<Item = &counsel_config::Skill> {
    lineup
        .config
        .skills
        .values()
        .filter(|skill| evaluate(&lineup.rules, own::SKILL, &skill.name) != Action::Deny)
}

fn skill_list(lineup: &Lineup) -> String {
    let lines = skills(lineup).map(|skill| format!("- {}: {}\n", skill.name, skill.description));
    format!(
        "# Skills\nLoad one with the `skill` tool when the task matches it.\n{}",
        lines.collect::<String>()
    )
}

/// AGENTS.md and its like.
pub fn instructions(config: &Config) -> String {
    headed(counsel_config::instructions(config))
}

pub fn headed(files: Vec<(std::path::PathBuf, String)>) -> String {
    files.into_iter().fold(String::new(), |mut all, (path, text)| {
        writeln!(all, "# Instructions from {}\n{}\n", path.display(), text.trim()).ok();
        all
    })
}
