//! The `webfetch` tool. Each hop of a redirect comes back to be judged.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_tools::Toolbox;
use counsel_tools::web::{self, Fetch, Fetched};
use serde_json::Value;

use crate::calls::{Batch, Call, CallError, Descriptor, Prepared, Ran, Tool};
use crate::guard::{Grant, Needs};

pub struct WebTool {
    descriptor: Descriptor,
    toolbox: Arc<Toolbox>,
}

impl WebTool {
    pub fn new(toolbox: &Arc<Toolbox>) -> Self {
        Self { descriptor: Descriptor::new(web::spec()).in_batch(Batch::Reads), toolbox: toolbox.clone() }
    }
}

#[async_trait]
impl Tool for WebTool {
    type Input = Value;
    type Plan = Fetch;

    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    async fn prepare(&self, input: Value, _: &Call) -> Result<Prepared<Fetch>, CallError> {
        let fetch = Fetch::prepare(&input)?;
        Ok(Prepared { needs: Needs::reading(fetch.need.clone()), title: fetch.title.clone(), plan: fetch })
    }

    async fn run(&self, fetch: Fetch, _: Grant, call: &Call) -> Result<Ran<Fetch>, CallError> {
        Ok(match fetch.run(&self.toolbox, &call.cancel).await? {
            Fetched::Done(output) => Ran::completed(output),
            Fetched::Ask(next) => Ran::AskAgain(Needs::reading(next.need.clone()), *next),
        })
    }
}
