// The official client of the Agent Client Protocol starts `counsel acp`, and drives it as an editor does.
// `cargo test -p counsel clients:: -- --ignored` runs this in a scratch project, against a scripted model.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Readable, Writable } from "node:stream";
import { type TestContext, test } from "node:test";
import * as acp from "@agentclientprotocol/sdk";

const place: acp.NewSessionRequest = { cwd: process.cwd(), mcpServers: [] };

type Kind = acp.SessionUpdate["sessionUpdate"];
type Update<K extends Kind> = Extract<acp.SessionUpdate, { sessionUpdate: K }>;

/** A process of the binary's, with what it has told the editor. */
class Editor {
  readonly agent: acp.ClientContext;
  readonly updates: acp.SessionUpdate[] = [];
  readonly asked: acp.RequestPermissionRequest[] = [];
  readonly forms: acp.CreateElicitationRequest[] = [];
  /** Emits each update under its kind. */
  readonly news = new EventEmitter();
  /** How the name of the button starts that the user presses. */
  button = "Reject";
  sessionId = "";

  private constructor(context: TestContext) {
    const child = spawn("counsel", ["acp"], { stdio: ["pipe", "pipe", "inherit"] });
    const exit = once(child, "exit");
    const stream = acp.ndJsonStream(
      Writable.toWeb(child.stdin),
      Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>,
    );
    this.agent = acp
      .client()
      .onNotification("session/update", ({ params: { update } }) => {
        this.updates.push(update);
        this.news.emit(update.sessionUpdate);
      })
      .onRequest("session/request_permission", ({ params }) => this.press(params))
      .onRequest("elicitation/create", ({ params }) => {
        this.forms.push(params);
        return { action: "accept", content: { choice: this.button } };
      })
      .connect(stream).agent;
    context.after(async () => {
      child.stdin.end();
      assert.deepEqual(await exit, [0, null]);
    });
  }

  static async connect(context: TestContext, clientCapabilities: acp.ClientCapabilities = {}) {
    const editor = new Editor(context);
    await editor.agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities });
    return editor;
  }

  /** Connected, with a new session. */
  static async start(context: TestContext, clientCapabilities: acp.ClientCapabilities = {}) {
    const editor = await Editor.connect(context, clientCapabilities);
    editor.sessionId = (await editor.agent.request("session/new", place)).sessionId;
    return editor;
  }

  private press(request: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
    this.asked.push(request);
    const option = request.options.find(({ name }) => name.startsWith(this.button));
    return {
      outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" },
    };
  }

  async prompt(text: string): Promise<acp.StopReason> {
    const prompt: acp.ContentBlock[] = [{ type: "text", text }];
    return (await this.agent.request("session/prompt", { sessionId: this.sessionId, prompt })).stopReason;
  }

  all<K extends Kind>(kind: K): Update<K>[] {
    return this.updates.filter((update): update is Update<K> => update.sessionUpdate === kind);
  }

  text(kind: "agent_message_chunk" | "user_message_chunk" = "agent_message_chunk"): string {
    const texts = this.all(kind).map(({ content }) => (content.type === "text" ? content.text : ""));
    return texts.join("");
  }
}

test("a prompt gets its answer, and reports the context and the cost", async (context) => {
  const editor = await Editor.start(context);

  assert.equal(await editor.prompt("hello"), "end_turn");

  assert.equal(editor.text(), "Heard: hello");
  const usage = editor.all("usage_update").at(-1);
  assert.deepEqual([usage?.used, usage?.cost], [110, { amount: 0.00045, currency: "USD" }]);
});

test("another process lists, loads and continues a session", async (context) => {
  const first = await Editor.start(context);
  await first.prompt("one");
  const { sessionId } = first;
  const editor = await Editor.connect(context);

  const { sessions } = await editor.agent.request("session/list", { cwd: place.cwd });
  await editor.agent.request("session/load", { sessionId, ...place });

  assert.equal(sessions.find((session) => session.sessionId === sessionId)?.title, "one");
  assert.deepEqual([editor.text("user_message_chunk"), editor.text()], ["one", "Heard: one"]);
  editor.sessionId = sessionId;
  await editor.prompt("two");
  assert.match(editor.text(), /Heard: one, two$/);
});

test("text arrives before the answer ends, a cancel ends the turn, and the session goes on", async (context) => {
  const editor = await Editor.start(context);
  const turn = editor.prompt("hang on");
  while (editor.text() !== "Thinking") await once(editor.news, "agent_message_chunk");

  await editor.agent.notify("session/cancel", { sessionId: editor.sessionId });

  assert.equal(await turn, "cancelled");
  assert.equal(await editor.prompt("again"), "end_turn");
  assert.match(editor.text(), /again$/);
});

test("a command runs only once it is allowed", async (context) => {
  for (const button of ["Reject", "Allow"]) {
    const editor = await Editor.start(context);
    editor.button = button;

    await editor.prompt("run touch ran");

    assert.equal(editor.asked[0]?.toolCall.title, "touch ran");
    assert.equal(existsSync("ran"), button === "Allow");
  }
});

test("in the mode plan an edit fails, and in build it is a diff", async (context) => {
  const editor = await Editor.connect(context);
  const { sessionId, modes } = await editor.agent.request("session/new", place);
  editor.sessionId = sessionId;
  assert.deepEqual(
    modes?.availableModes.map(({ id }) => id),
    ["build", "plan"],
  );

  await editor.agent.request("session/set_mode", { sessionId, modeId: "plan" });
  await editor.prompt("fix calc.py");
  assert.equal(editor.all("tool_call_update").at(-1)?.status, "failed");
  await editor.agent.request("session/set_config_option", { sessionId, configId: "mode", value: "build" });
  await editor.prompt("fix calc.py");

  const [oldText, newText] = ["-", "+"].map((sign) => `def add(a, b):\n    return a ${sign} b\n`);
  const diff = { type: "diff", path: resolve("calc.py"), oldText, newText };
  assert.deepEqual(editor.all("tool_call_update").at(-1)?.content, [diff]);
});

test("the project's commands are offered and run", async (context) => {
  const editor = await Editor.start(context);

  await editor.prompt("/greet the team");

  const names = editor.all("available_commands_update")[0]?.availableCommands.map(({ name }) => name);
  assert.ok(names?.includes("greet") && names.includes("red-team"), `${names}`);
  assert.equal(editor.text(), "Heard: hello the team");
});

for (const [way, abilities] of Object.entries({ buttons: {}, "a form": { elicitation: { form: {} } } })) {
  test(`a decision shows both views, and is answered with ${way}`, async (context) => {
    const editor = await Editor.start(context, abilities);
    await editor.prompt("/auto-advisor lite");
    editor.button = "postgres";

    await editor.prompt("decide now");

    const shown = JSON.stringify(way === "buttons" ? editor.asked : editor.forms);
    assert.match(shown, /It needs no server.*There are many writers.*They disagree/);
    assert.match(editor.text(), /Result: .*postgres/);
    assert.match(editor.all("tool_call_update").at(-1)?.title ?? "", /^Decision: Which store\? · .*opus/);
  });
}
