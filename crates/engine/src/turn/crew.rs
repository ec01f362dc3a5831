//! A lineup with all that it works with: its way to the models, its advisors and its tools.

use std::sync::{Arc, Mutex};

use counsel_provider::Encoder;
use counsel_session::{Context, Millis, NativeAdvisor};
use tokio_util::sync::CancellationToken;

use super::services::Services;
use crate::advice::Consultations;
use crate::calls::{Delegate, Pipeline};
use crate::exchange::Exchange;
use crate::lineup::system::{self, SystemInputs};
use crate::lineup::{Guidance, Lineup};
use crate::sessions::{Family, Journal};
use crate::toolset::{self, McpTools, ToolInputs};

pub struct Crew {
    pub lineup: Arc<Lineup>,
    pub exchange: Exchange,
    pub consultations: Arc<Consultations>,
    pub pipeline: Pipeline,
    pub delegate: Arc<dyn Delegate>,
    /// What the next request offers; empty until the turn needs one.
    pub context: Context,
    pub encoder: Mutex<Encoder>,
    mcp: McpTools,
}

/// What stays the same when a turn's lineup changes.
pub struct CrewInputs<'a> {
    pub services: &'a Services,
    pub journal: &'a Arc<Journal>,
    pub family: &'a Arc<Family>,
    pub cancel: &'a CancellationToken,
    pub delegate: Arc<dyn Delegate>,
}

/// What a context depends on besides the crew.
pub struct ContextInputs<'a> {
    pub began: Millis,
    pub budget_is_spent: bool,
    /// A client's addition to the system text.
    pub system: Option<&'a str>,
}

impl Crew {
    pub fn new(inputs: CrewInputs<'_>, lineup: Arc<Lineup>, mcp: &McpTools) -> Self {
        let CrewInputs { services, journal, family, cancel, delegate } = inputs;
        let consultations = Arc::new(services.consultations(lineup.clone(), journal, family, cancel));
        let (exchange, guard) = (consultations.exchange.clone(), consultations.guard.clone());
        let toolbox = Arc::new(services.toolbox(&lineup, journal.id(), family.root.id()));
        let tools = toolset::for_executor(&ToolInputs {
            consultations: &consultations,
            toolbox: &toolbox,
            delegate: &delegate,
            mcp,
        });
        let pipeline = Pipeline::new(tools, guard).in_turn(journal, family, toolset::checks(&consultations));
        Self {
            lineup,
            exchange,
            consultations,
            pipeline,
            delegate,
            context: Context::default(),
            encoder: Mutex::default(),
            mcp: mcp.clone(),
        }
    }

    pub fn make_context(&self, inputs: &ContextInputs<'_>) -> Context {
        let lineup = &self.lineup;
        let tools = self.pipeline.tools().specs();
        let native_advisor =
            if inputs.budget_is_spent { None } else { lineup.native_advisor().map(definition) };
        let system = system::text(
            &lineup.config,
            &SystemInputs {
                agent: &lineup.agent,
                rules: &lineup.rules,
                sandbox: lineup.sandbox.as_ref(),
                tools: &tools,
                mcp_instructions: &self.mcp.instructions_for(&tools),
                has_native_advisor: native_advisor.is_some(),
                max_uses: lineup.advisors.guidance.as_ref().map_or(0, |guidance| guidance.settings.max_uses),
                began: inputs.began,
                addition: inputs.system,
            },
        );
        let advice_blocks =
            !lineup.has_portable_advisor() && lineup.executor.endpoint.accepts_advice_blocks().is_ok();
        Context { system, tools, native_advisor, advice_blocks }
    }
}

fn definition(Guidance { settings, model }: &Guidance) -> NativeAdvisor {
    NativeAdvisor {
        model: model.wire_id.clone(),
        max_uses: settings.max_uses,
        max_tokens: settings.max_tokens,
        caching: settings.caching.map(|caching| caching.name().to_owned()),
    }
}
