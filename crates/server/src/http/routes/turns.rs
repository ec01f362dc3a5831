//! The routes that start and stop a turn.

use axum::Json;
use axum::response::NoContent;
use counsel_api::{
    AssistantMessage, CommandInput, ErrorName, Message, MessageError, MessagePath, MessageTime,
    MessageWithParts, ModelChoice, Outcome, PartInput, PromptInput, Selection, ShellInput, Turn, ids,
};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::http::error::{Refusal, Reply};
use crate::http::extract::{Body, InSession};
use crate::http::openapi::Routes;

pub fn add(routes: &mut Routes) {
    routes.add(
        "POST /session/{sessionID}/message",
        "session.prompt",
        "Prompt, and wait for the reply",
        prompt,
    );
    routes.add(
        "POST /session/{sessionID}/prompt_async",
        "session.prompt_async",
        "Prompt, and do not wait",
        send,
    );
    routes.add("POST /session/{sessionID}/command", "session.command", "Run a slash command", command);
    routes.add("POST /session/{sessionID}/shell", "session.shell", "Run the user's shell command", shell);
    routes.add("POST /session/{sessionID}/summarize", "session.summarize", "Compact the context", summarize);
    routes.add("POST /session/{sessionID}/init", "session.init", "Run the command `init`", init);
    routes.add("POST /session/{sessionID}/abort", "session.abort", "Stop the running turn", abort);
    routes.add(
        "POST /session/{sessionID}/withdraw",
        "session.withdraw",
        "Take back the queued prompts",
        withdraw,
    );
}

/// The fields that say who answers, and under which id the user's message goes.
#[derive(Deserialize, JsonSchema)]
struct Address<Model> {
    #[serde(rename = "messageID")]
    message: Option<String>,
    agent: Option<String>,
    model: Option<Model>,
    variant: Option<String>,
}

impl<Model: ToString> Address<Model> {
    /// The id is made here if the client chose none, so that the reply to it can be found.
    fn resolve(self) -> Result<(String, Selection), Refusal> {
        let id = self.message.unwrap_or_else(ids::message);
        ids::validate("msg", &id)?;
        let model = self.model.map(|model| model.to_string());
        Ok((id, Selection { agent: self.agent, model, variant: self.variant }))
    }
}

#[derive(Deserialize, JsonSchema)]
struct PromptBody {
    parts: Vec<PartInput>,
    #[serde(flatten)]
    address: Address<ModelChoice>,
    /// An addition to the system text.
    system: Option<String>,
    /// Tools to switch on or off.
    #[serde(default)]
    tools: IndexMap<String, bool>,
    /// Adds the prompt to the conversation, and asks no model.
    #[serde(default, rename = "noReply")]
    no_reply: bool,
    /// Only `text` is supported.
    format: Option<Format>,
}

#[derive(Deserialize, JsonSchema)]
struct Format {
    r#type: String,
}

async fn start(at: &InSession, body: PromptBody) -> Result<(String, Turn), Refusal> {
    let PromptBody { parts, address, system, tools, no_reply, format } = body;
    if format.is_some_and(|format| format.r#type != "text") {
        return Err(Refusal::bad_request(
            "counsel has no structured output. Drop `format`, and ask for JSON in the prompt.",
        ));
    }
    for id in parts.iter().filter_map(PartInput::id) {
        ids::validate("prt", id)?;
    }
    let (id, selection) = address.resolve()?;
    let input = PromptInput { message_id: Some(id.clone()), parts, selection, system, tools, no_reply };
    Ok((id, at.workspace.prompt(at.id(), input).await.map_err(|error| at.refusal(error))?))
}

async fn prompt(at: InSession, Body(body): Body<PromptBody>) -> Reply<MessageWithParts> {
    let (id, turn) = start(&at, body).await?;
    reply(&at, &id, turn).await
}

async fn send(at: InSession, Body(body): Body<PromptBody>) -> Result<NoContent, Refusal> {
    start(&at, body).await?;
    Ok(NoContent)
}

#[derive(Deserialize, JsonSchema)]
struct CommandBody {
    /// Its name, such as `review`, `auto-advisor` or `red-team`.
    command: String,
    #[serde(default)]
    arguments: String,
    /// Attached files.
    #[serde(default)]
    parts: Vec<PartInput>,
    #[serde(flatten)]
    address: Address<String>,
}

async fn command(at: InSession, Body(body): Body<CommandBody>) -> Reply<MessageWithParts> {
    let CommandBody { command, arguments, parts, address } = body;
    let (id, selection) = address.resolve()?;
    let input = CommandInput { message_id: Some(id.clone()), command, arguments, parts, selection };
    let turn = at.workspace.command(at.id(), input).await.map_err(|error| at.refusal(error))?;
    reply(&at, &id, turn).await
}

#[derive(Deserialize, JsonSchema)]
struct ShellBody {
    command: String,
    #[serde(flatten)]
    address: Address<ModelChoice>,
}

async fn shell(at: InSession, Body(body): Body<ShellBody>) -> Reply<MessageWithParts> {
    let (id, selection) = body.address.resolve()?;
    let input = ShellInput { message_id: Some(id.clone()), command: body.command, selection };
    let turn = at.workspace.shell(at.id(), input).await.map_err(|error| at.refusal(error))?;
    reply(&at, &id, turn).await
}

/// Names the model in two fields of the body itself.
#[derive(Deserialize, JsonSchema)]
struct ModelBody {
    #[serde(flatten)]
    model: Option<ModelChoice>,
    #[serde(rename = "messageID")]
    message: Option<String>,
}

async fn summarize(at: InSession, Body(body): Body<ModelBody>) -> Reply<bool> {
    let selection = Selection { model: body.model.map(|model| model.to_string()), ..Selection::default() };
    let turn = at.workspace.compact(at.id(), selection, "").await.map_err(|error| at.refusal(error))?;
    match ended(turn).await {
        Outcome::Failed(error) => Err(Refusal::internal(error)),
        outcome => Ok(Json(outcome == Outcome::Finished)),
    }
}

async fn init(at: InSession, Body(ModelBody { model, message }): Body<ModelBody>) -> Reply<bool> {
    let address =
        Address { message, agent: None, model: model.map(|model| model.to_string()), variant: None };
    let body = CommandBody { command: "init".into(), arguments: String::new(), parts: Vec::new(), address };
    let Json(reply) = command(at, Body(body)).await?;
    Ok(Json(reply.info.assistant().is_some_and(|reply| reply.error.is_none())))
}

async fn abort(at: InSession) -> Reply<bool> {
    at.workspace.abort(at.id()).await.map_err(|error| at.refusal(error))?;
    Ok(Json(true))
}

async fn withdraw(at: InSession) -> Reply<Vec<String>> {
    at.workspace.withdraw(at.id()).await.map(Json).map_err(|error| at.refusal(error))
}

/// The engine drops a turn only when it shuts down.
async fn ended(turn: Turn) -> Outcome {
    turn.await.unwrap_or(Outcome::Cancelled)
}

/// Waits for the turn, and gives the message that ends the answer to the user message `asked`.
async fn reply(at: &InSession, asked: &str, turn: Turn) -> Reply<MessageWithParts> {
    let outcome = ended(turn).await;
    let messages = at.messages()?;
    at.hub.head_start().await;
    let mut since = messages.into_iter().skip_while(|message| message.info.id() != asked);
    let Some(prompt) = since.next() else {
        return Err(match outcome {
            Outcome::Failed(error) => Refusal::bad_request(error.data.message),
            _ => Refusal::not_found(
                "The prompt is not in the session: it was cancelled while it waited, or undone.",
            ),
        });
    };
    let mut replies: Vec<_> = since.filter(|message| message.info.assistant().is_some()).collect();
    // A prompt that came in mid-turn takes over the steps after it, so a reply that stopped is preferred.
    let concludes = |reply: &AssistantMessage| {
        reply.parent_id == asked && !reply.summary && reply.finish.as_deref() == Some("stop")
    };
    let own = replies.iter().rposition(|message| message.info.assistant().is_some_and(concludes));
    if let Some(own) = own
        && outcome == Outcome::Finished
    {
        replies.truncate(own + 1);
    }
    let Some(mut last) = replies.pop() else { return Ok(Json(unanswered(at, prompt, outcome))) };
    // The store lacks the end of a turn that could not be saved.
    if let (Message::Assistant(info), Outcome::Failed(error)) = (&mut last.info, outcome) {
        info.error.get_or_insert(error);
    }
    Ok(Json(last))
}

/// For a prompt that got no reply: the prompt itself if none was wanted, else a reply that says why.
fn unanswered(at: &InSession, prompt: MessageWithParts, outcome: Outcome) -> MessageWithParts {
    let Message::User(user) = &prompt.info else { return prompt };
    let error = match outcome {
        Outcome::Finished => return prompt,
        Outcome::Failed(error) => error,
        Outcome::Cancelled => MessageError::interrupted(),
        Outcome::Capped(cap) => MessageError::capped(cap),
        Outcome::Stopped(why) => MessageError::new(ErrorName::Unknown, why),
    };
    let place = at.workspace.place();
    let info = AssistantMessage {
        id: ids::message(),
        session_id: user.session_id.clone(),
        parent_id: user.id.clone(),
        time: MessageTime { completed: Some(user.time.created), ..user.time },
        provider_id: user.model.provider_id.clone(),
        model_id: user.model.model_id.clone(),
        agent: user.agent.clone(),
        mode: user.agent.clone(),
        path: MessagePath { cwd: place.directory, root: place.worktree },
        error: Some(error),
        ..AssistantMessage::default()
    };
    MessageWithParts { info: Message::Assistant(info), parts: Vec::new() }
}
