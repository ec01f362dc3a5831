//! What the user can choose in the editor: the agent, which it calls a mode, the model and its effort.

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema as acp;
use counsel_api::{Agent, AgentMode, Lineup, Model, Provider, Selection};
use serde_json::{Value, json};

use super::chat::Chat;
use super::error::{invalid, refusal};
use crate::lock;

const MODE: &str = "mode";
const MODEL: &str = "model";
const EFFORT: &str = "effort";

impl Chat {
    /// Who would answer. If nobody could, the choices still have to be shown, so that the user can mend it.
    pub fn lineup(&self) -> Lineup {
        let selection = lock(&self.selection).clone();
        self.workspace.lineup(Some(self.id()), &selection).unwrap_or_else(|_| Lineup {
            agent: selection.agent.or_else(|| Some(self.agents().next()?.name)).unwrap_or_default(),
            model: selection.model.unwrap_or_default(),
            ..Lineup::default()
        })
    }

    /// Also answers a request to load or resume, whose response lacks only the id.
    pub fn description(&self) -> acp::NewSessionResponse {
        let lineup = self.lineup();
        let mode = |agent: Agent| {
            acp::SessionMode::new(agent.name.clone(), agent.name).description(agent.description)
        };
        acp::NewSessionResponse::new(self.editor.session.clone())
            .modes(acp::SessionModeState::new(lineup.agent.clone(), self.agents().map(mode).collect()))
            .config_options(self.options(&lineup))
    }

    pub fn set_mode(&self, agent: &str) -> Result<Value> {
        self.choose(MODE, agent)?;
        let options = acp::ConfigOptionUpdate::new(self.options(&self.lineup()));
        self.editor.update(acp::SessionUpdate::ConfigOptionUpdate(options));
        Ok(json!({}))
    }

    pub fn set_option(&self, request: &acp::SetSessionConfigOptionRequest) -> Result<Value> {
        let acp::SessionConfigOptionValue::ValueId { value } = &request.value else {
            return Err(invalid("Every option takes one of its listed values."));
        };
        self.choose(&request.config_id.0, &value.0)?;
        if &*request.config_id.0 == MODE {
            let mode = acp::CurrentModeUpdate::new(value.0.clone());
            self.editor.update(acp::SessionUpdate::CurrentModeUpdate(mode));
        }
        Ok(json!(acp::SetSessionConfigOptionResponse::new(self.options(&self.lineup()))))
    }

    /// A choice that could not answer is refused with the reason, and the one before stays.
    fn choose(&self, option: &str, value: &str) -> Result<()> {
        let before = lock(&self.selection).clone();
        let chosen = Some(value.to_owned());
        let is_effort =
            || efforts(&self.workspace.providers(), &self.lineup().model).iter().any(|name| name == value);
        let selection = match option {
            MODE if self.agents().any(|agent| agent.name == value) => Selection { agent: chosen, ..before },
            MODEL => Selection { model: chosen, variant: None, ..before },
            EFFORT if is_effort() => Selection { variant: chosen, ..before },
            _ => return Err(invalid(format!("There is no {option} \"{value}\"."))),
        };
        self.workspace.lineup(Some(self.id()), &selection).map_err(refusal)?;
        *lock(&self.selection) = selection;
        Ok(())
    }

    fn agents(&self) -> impl Iterator<Item = Agent> {
        self.workspace.agents().into_iter().filter(|agent| !agent.hidden && agent.mode != AgentMode::Subagent)
    }

    fn options(&self, lineup: &Lineup) -> Vec<acp::SessionConfigOption> {
        use acp::SessionConfigOptionCategory as Category;
        let select = |id, name, category, current: &str, choices: Vec<acp::SessionConfigSelectOption>| {
            acp::SessionConfigOption::select(id, name, current.to_owned(), choices).category(Some(category))
        };
        let named = |name: String| acp::SessionConfigSelectOption::new(name.clone(), name);
        let providers = self.workspace.providers();
        let agents = self.agents().map(|agent| named(agent.name).description(agent.description));
        let mut options = vec![
            select(MODE, "Agent", Category::Mode, &lineup.agent, agents.collect()),
            select(MODEL, "Model", Category::Model, &lineup.model, models(&providers, &lineup.model)),
        ];
        let efforts = efforts(&providers, &lineup.model);
        if efforts.len() > 1 {
            let current = lineup.variant.as_deref().unwrap_or(Model::USUAL_EFFORT);
            let choices = efforts.into_iter().map(named).collect();
            options.push(select(EFFORT, "Effort", Category::ThoughtLevel, current, choices));
        }
        options
    }
}

/// Those of the providers that have a key, and in any case the current one.
fn models(providers: &[Provider], current: &str) -> Vec<acp::SessionConfigSelectOption> {
    let mut models = Vec::new();
    for provider in providers.iter().filter(|provider| provider.connected) {
        for model in provider.models.values().filter(|model| model.status != "deprecated") {
            let name = format!("{} ({})", model.name, provider.name);
            models.push(acp::SessionConfigSelectOption::new(format!("{}/{}", provider.id, model.id), name));
        }
    }
    if !current.is_empty() && models.iter().all(|model| &*model.value.0 != current) {
        models.insert(0, acp::SessionConfigSelectOption::new(current.to_owned(), current));
    }
    models
}

fn efforts(providers: &[Provider], model: &str) -> Vec<String> {
    Model::find(providers, model).unwrap_or(&Model::default()).efforts()
}
