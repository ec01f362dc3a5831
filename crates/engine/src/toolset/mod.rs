//! One type for each tool, and which of them a lineup gets.

mod local;
mod mcp;
mod question;
mod skill;
mod task;
mod todo;
mod web;

use std::sync::Arc;

use counsel_api::Notice;
use counsel_config::Config;
use counsel_tools::Toolbox;

use self::local::LocalTool;
pub use self::mcp::{Asker, Mcp, McpTools, log_in_to_mcp, log_out_of_mcp};
use self::question::QuestionTool;
use self::skill::SkillTool;
pub use self::task::TASK;
use self::task::TaskTool;
use self::todo::{TodoAnnouncer, TodoTool};
use self::web::WebTool;
use crate::advice::{AdvisorTool, Consultations, DecideTool, Gate, OutsideReview, PlanCheck, RedTeamTool};
use crate::calls::{Check, Delegate, Registry};
use crate::hooks::{CallHooks, Hooks};
use crate::lineup::system;

/// What the tools of one turn are made from.
pub struct ToolInputs<'a> {
    pub consultations: &'a Arc<Consultations>,
    pub toolbox: &'a Arc<Toolbox>,
    pub delegate: &'a Arc<dyn Delegate>,
    pub mcp: &'a McpTools,
}

/// The executor's tools. A change of their order costs every stored session its cache.
pub fn for_executor(inputs: &ToolInputs<'_>) -> Registry {
    let ToolInputs { consultations, toolbox, delegate, mcp } = *inputs;
    let Consultations { lineup, journal, .. } = &**consultations;
    let (config, rules) = (&lineup.config, &lineup.rules);
    let mut tools = Registry::default();
    for spec in toolbox.specs(counsel_tools::uses_patch(&lineup.executor.model.wire_id)) {
        tools.add(LocalTool::new(spec, config, toolbox, Some(journal)));
    }
    tools.add(WebTool::new(toolbox));
    tools.add(TodoTool::new());
    if journal.clients.attend() {
        tools.add(QuestionTool::new(journal));
    }
    if !system::skills(config, rules, lineup.sandbox.as_ref()).is_empty() {
        tools.add(SkillTool::new(lineup, toolbox));
    }
    tools.add(TaskTool::new(lineup, journal, toolbox, delegate));
    mcp.add_to(&mut tools, toolbox, journal, config.mcp_tool_search);
    tools.withhold(|tool| {
        rules.withholds(&tool.permission)
            || tool.spec.name == TASK && !task::is_offered(lineup)
            || rules.depth > 0 && config.experimental.primary_tools.contains(&tool.spec.name)
    });
    if config.mcp_tool_search {
        mcp.add_search(&mut tools, toolbox);
    }

    // It stays when the budget is spent, and its call is then answered with the reason.
    if lineup.has_portable_advisor() {
        tools.add(AdvisorTool::new(consultations));
    }
    if lineup.advisors.consults && rules.depth == 0 {
        tools.add(DecideTool::new(consultations));
        tools.add(RedTeamTool::new(consultations, delegate));
    }
    if !lineup.executor.model.capabilities.tools {
        tools.withhold(|_| true);
    }
    if let Some(most) = lineup.executor.endpoint.most_tools() {
        let from_servers = mcp.names();
        let left_out = tools.trim_to(most, |name| from_servers.iter().any(|it| it == name));
        if !left_out.is_empty() {
            consultations.family.root.notify_once(Notice::warning(format!(
                "{} takes {most} tools, so these are left out: {}. Set `mcpToolSearch` to true, or switch some off.",
                lineup.executor.endpoint.provider,
                left_out.join(", ")
            )));
        }
    }
    tools
}

/// What looks at each of the executor's calls, in this order.
pub fn checks(consultations: &Arc<Consultations>) -> Vec<Arc<dyn Check>> {
    let Consultations { lineup, journal, family, .. } = &**consultations;
    let hooks = Hooks::of(&lineup.config, &family.root);
    vec![
        Arc::new(CallHooks {
            hooks,
            journal: journal.clone(),
            family: family.clone(),
            agent: lineup.agent.name.clone(),
        }),
        Arc::new(PlanCheck(consultations.clone())),
        Arc::new(Gate(consultations.clone())),
        Arc::new(OutsideReview(consultations.clone())),
        Arc::new(TodoAnnouncer(consultations.journal.clone())),
    ]
}

/// The advisor's tools, which only read.
pub fn for_advisor(config: &Arc<Config>, toolbox: &Arc<Toolbox>) -> Registry {
    outside_a_session(config, toolbox, &["read", "glob", "grep"])
}

/// The tools behind the insertions of a command's template.
pub fn for_templates(config: &Arc<Config>, toolbox: &Arc<Toolbox>) -> Registry {
    outside_a_session(config, toolbox, &["bash", "read"])
}

fn outside_a_session(config: &Arc<Config>, toolbox: &Arc<Toolbox>, names: &[&str]) -> Registry {
    let mut tools = Registry::default();
    for spec in toolbox.specs(false) {
        if names.contains(&spec.name.as_str()) {
            tools.add(LocalTool::new(spec, config, toolbox, None));
        }
    }
    tools
}
