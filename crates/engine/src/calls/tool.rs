//! What a tool is. It says what a call needs and does the work; the pipeline does all that lies between.

use async_trait::async_trait;
use counsel_session::ToolSpec;
use counsel_tools::{Output, parse_input};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::call::{Call, CallEnd, CallError};
use crate::guard::{Grant, Needs};

pub struct Descriptor {
    pub spec: ToolSpec,
    /// A rule that denies all of this permission takes the tool away.
    pub permission: String,
    pub batch: Option<Batch>,
    /// It hands on arguments that its schema does not have, so they are not said to be ignored.
    pub takes_any_argument: bool,
}

impl Descriptor {
    /// For a tool that runs alone, under a permission of its own name.
    pub fn new(spec: ToolSpec) -> Self {
        Self { permission: spec.name.clone(), spec, batch: None, takes_any_argument: false }
    }

    pub fn in_batch(self, batch: Batch) -> Self {
        Self { batch: Some(batch), ..self }
    }
}

/// Neighbouring calls of one batch run side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Batch {
    Reads,
    Tasks,
}

/// A call that is understood and has had no effect yet.
pub struct Prepared<Plan> {
    pub needs: Needs,
    pub title: String,
    pub plan: Plan,
}

pub enum Ran<Plan> {
    Ended(Box<CallEnd>),
    /// To go on it needs more, as after a redirect. That is judged, and the plan runs.
    AskAgain(Needs, Plan),
}

impl<Plan> Ran<Plan> {
    pub fn completed(output: Output) -> Self {
        Self::ended(CallEnd::completed(output))
    }

    pub fn ended(end: CallEnd) -> Self {
        Self::Ended(Box::new(end))
    }
}

#[async_trait]
pub trait Tool: Send + Sync + 'static {
    type Input: DeserializeOwned + Send;
    type Plan: Send + Sync;

    fn descriptor(&self) -> &Descriptor;

    /// The unlisted tool that this call names, and its arguments, if this tool is only a way to call others.
    fn stands_for(&self, _input: &Value) -> Option<(String, Value)> {
        None
    }

    /// Changes nothing.
    async fn prepare(&self, input: Self::Input, call: &Call) -> Result<Prepared<Self::Plan>, CallError>;

    /// What the call would destroy for good, if anything: a reason on the first line, and then any details.
    async fn at_stake(&self, _plan: &Self::Plan) -> Option<String> {
        None
    }

    /// Makes what clients must know of while the call runs, and returns it as the metadata of its start.
    fn begin(&self, _plan: &mut Self::Plan, _grant: &Grant) -> Result<Value, CallError> {
        Ok(Value::Null)
    }

    async fn run(&self, plan: Self::Plan, grant: Grant, call: &Call) -> Result<Ran<Self::Plan>, CallError>;
}

/// A tool whose types are hidden, so that the registry can hold any.
#[async_trait]
pub(super) trait AnyTool: Send + Sync {
    fn descriptor(&self) -> &Descriptor;
    fn stands_for(&self, input: &Value) -> Option<(String, Value)>;
    async fn prepare<'a>(&'a self, call: &Call) -> Result<Box<dyn Ready<'a> + 'a>, CallError>;
}

/// A prepared call of any tool.
#[async_trait]
pub trait Ready<'a>: Send + Sync {
    fn needs(&self) -> &Needs;
    fn title(&self) -> &str;
    /// See [`Tool::at_stake`].
    async fn at_stake(&self) -> Option<String>;
    fn begin(&mut self, grant: &Grant) -> Result<Value, CallError>;
    async fn run(self: Box<Self>, grant: Grant, call: &Call) -> Result<Progress<'a>, CallError>;
}

pub enum Progress<'a> {
    Ended(Box<CallEnd>),
    AskAgain(Box<dyn Ready<'a> + 'a>),
}

struct Bound<'a, T: Tool> {
    tool: &'a T,
    prepared: Prepared<T::Plan>,
}

#[async_trait]
impl<T: Tool> AnyTool for T {
    fn descriptor(&self) -> &Descriptor {
        Tool::descriptor(self)
    }

    fn stands_for(&self, input: &Value) -> Option<(String, Value)> {
        Tool::stands_for(self, input)
    }

    async fn prepare<'a>(&'a self, call: &Call) -> Result<Box<dyn Ready<'a> + 'a>, CallError> {
        let input = parse_input(&call.name, &call.input)?;
        Ok(Box::new(Bound { tool: self, prepared: Tool::prepare(self, input, call).await? }))
    }
}

#[async_trait]
impl<'a, T: Tool> Ready<'a> for Bound<'a, T> {
    fn needs(&self) -> &Needs {
        &self.prepared.needs
    }

    fn title(&self) -> &str {
        &self.prepared.title
    }

    async fn at_stake(&self) -> Option<String> {
        self.tool.at_stake(&self.prepared.plan).await
    }

    fn begin(&mut self, grant: &Grant) -> Result<Value, CallError> {
        self.tool.begin(&mut self.prepared.plan, grant)
    }

    async fn run(self: Box<Self>, grant: Grant, call: &Call) -> Result<Progress<'a>, CallError> {
        let Self { tool, prepared: Prepared { title, plan, .. } } = *self;
        Ok(match tool.run(plan, grant, call).await? {
            Ran::Ended(end) => Progress::Ended(end),
            Ran::AskAgain(needs, plan) => {
                Progress::AskAgain(Box::new(Self { tool, prepared: Prepared { needs, title, plan } }))
            }
        })
    }
}
