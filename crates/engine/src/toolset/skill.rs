//! The `skill` tool, which loads one of the skills that the system text lists.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_tools::{Need, Output, Toolbox, spec};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::calls::{Batch, Call, CallError, Descriptor, Prepared, Ran, Tool, output};
use crate::guard::{Grant, Needs};
use crate::lineup::Lineup;
use crate::lineup::sandbox::is_link_to_hidden;
use crate::lineup::system::{self, SKILL};

#[derive(Deserialize, JsonSchema)]
pub struct Skill {
    name: String,
}

pub struct SkillTool {
    descriptor: Descriptor,
    lineup: Arc<Lineup>,
    toolbox: Arc<Toolbox>,
}

impl SkillTool {
    pub fn new(lineup: &Arc<Lineup>, toolbox: &Arc<Toolbox>) -> Self {
        let spec = spec::<Skill>(SKILL, "Load the instructions of one of the listed skills.");
        let descriptor = Descriptor::new(spec).in_batch(Batch::Reads);
        Self { descriptor, lineup: lineup.clone(), toolbox: toolbox.clone() }
    }
}

#[async_trait]
impl Tool for SkillTool {
    type Input = Skill;
    type Plan = counsel_config::Skill;

    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    async fn prepare(&self, Skill { name }: Skill, _: &Call) -> Result<Prepared<Self::Plan>, CallError> {
        let Lineup { config, rules, .. } = &*self.lineup;
        let sandbox = self.lineup.sandbox.as_ref();
        let found = config.skills.get(&name);
        let Some(skill) =
            found.filter(|skill| !is_link_to_hidden(config, sandbox, &skill.path, &skill.real_path))
        else {
            let known: Vec<&str> =
                system::skills(config, rules, sandbox).iter().map(|skill| skill.name.as_str()).collect();
            return Err(CallError::failed(format!(
                "There is no skill named `{name}`. The skills: {}.",
                known.join(", ")
            )));
        };
        let need = Need { always: vec![name.clone()], ..Need::new(SKILL, vec![name.clone()]) };
        Ok(Prepared { needs: Needs::reading(need), title: name, plan: skill.clone() })
    }

    async fn run(&self, skill: Self::Plan, _: Grant, _: &Call) -> Result<Ran<Self::Plan>, CallError> {
        let folder = skill.path.parent().unwrap_or(&skill.path).to_string_lossy();
        let text = format!("{}\n\nRelative paths in this skill start at {folder}", skill.content.trim());
        let metadata = json!({"name": skill.name, "dir": folder});
        Ok(Ran::completed(Output { metadata, ..output(&skill.name, self.toolbox.bound(&text).text) }))
    }
}
