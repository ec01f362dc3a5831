// The official SDK launches the binary through a link named `opencode`, and drives it.
// `cargo test -p counsel clients:: -- --ignored` runs this in a scratch project, against a scripted model.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { after, test } from "node:test";
import { createOpencodeClient as createFirstClient } from "@opencode-ai/sdk";
import { createOpencode, type Event, type Part } from "@opencode-ai/sdk/v2";

const strict = { throwOnError: true } as const;

// The SDK's types do not know the advisor, but it passes the setting on.
const build = { advisor: { model: "anthropic/claude-opus-4-6" } };
const { client, server } = await createOpencode({
  port: 0,
  timeout: 60_000,
  config: { permission: { bash: "ask" }, agent: { build } },
});
const unsubscribe = new AbortController();
after(() => {
  unsubscribe.abort();
  server.close();
});

type Properties<T extends Event["type"]> = Extract<Event, { type: T }>["properties"];

/** A new session, with the events from now on. */
class Chat {
  readonly seen: Event[] = [];

  private constructor(
    readonly sessionID: string,
    private readonly stream: AsyncIterator<Event>,
  ) {}

  static async start(): Promise<Chat> {
    const session = await client.session.create({}, strict);
    const { stream } = await client.event.subscribe({}, { signal: unsubscribe.signal });
    const chat = new Chat(session.data.id, stream);
    await chat.until("server.connected");
    return chat;
  }

  async until<T extends Event["type"]>(type: T): Promise<Properties<T>> {
    for (;;) {
      const next = await this.stream.next();
      assert.ok(!next.done, `the stream ended before ${type}`);
      this.seen.push(next.value);
      if (next.value.type === type) {
        return next.value.properties as Properties<T>;
      }
    }
  }

  async prompt(text: string) {
    const parts = [{ type: "text" as const, text }];
    return (await client.session.prompt({ sessionID: this.sessionID, parts }, strict)).data;
  }
}

function said(message: { parts: Part[] }): string {
  return message.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}

test("a prompt is answered, and its text streams", async () => {
  const chat = await Chat.start();
  const reply = await chat.prompt("hello");
  await chat.until("session.idle");

  assert.equal(said(reply), "Heard: hello");
  const deltas = chat.seen.map((event) =>
    event.type === "message.part.delta" ? event.properties.delta : "",
  );
  assert.equal(deltas.join(""), "Heard: hello");
  assert.ok(reply.info.cost > 0);
});

test("a command waits for its permission", async () => {
  const chat = await Chat.start();
  const reply = chat.prompt("run touch allowed");
  const asked = await chat.until("permission.asked");
  assert.deepEqual([asked.patterns, existsSync("allowed")], [["touch allowed"], false]);

  await client.permission.reply({ requestID: asked.id, reply: "once" }, strict);
  await reply;
  assert.ok(existsSync("allowed"));
});

test("the model's question gets its answer", async () => {
  const chat = await Chat.start();
  const reply = chat.prompt("ask me");
  const asked = await chat.until("question.asked");

  await client.question.reply({ requestID: asked.id, answers: [["postgres"]] }, strict);
  assert.match(said(await reply), /^Result: .*postgres/s);
});

test("an abort ends the turn, and the session goes on", async () => {
  const chat = await Chat.start();
  const reply = chat.prompt("hang on");
  await chat.until("message.part.delta");

  await client.session.abort({ sessionID: chat.sessionID }, strict);
  assert.equal((await reply).info.error?.name, "MessageAbortedError");
  assert.match(said(await chat.prompt("again")), /again$/);
});

test("a fork holds what came before its message", async () => {
  const chat = await Chat.start();
  await chat.prompt("one");
  const messageID = (await chat.prompt("two")).info.parentID;

  const fork = await client.session.fork({ sessionID: chat.sessionID, messageID }, strict);
  const parts = [{ type: "text" as const, text: "three" }];
  const reply = await client.session.prompt({ sessionID: fork.data.id, parts }, strict);
  assert.equal(said(reply.data), "Heard: one, three");
});

test("a revert takes back files and conversation", async () => {
  const chat = await Chat.start();
  const { sessionID } = chat;
  const messageID = (await chat.prompt("write notes.txt")).info.parentID;

  await client.session.revert({ sessionID, messageID }, strict);
  assert.ok(!existsSync("notes.txt"));
  await client.session.unrevert({ sessionID }, strict);
  assert.ok(existsSync("notes.txt"));
  await client.session.revert({ sessionID, messageID }, strict);
  assert.equal(said(await chat.prompt("anew")), "Heard: anew");
});

test("advice is a tool part", async () => {
  const reply = await (await Chat.start()).prompt("consult first");

  const part = reply.parts.find((part) => part.type === "tool");
  assert.ok(part?.tool === "advisor" && part.state.status === "completed");
  assert.equal(part.state.output, "Use a queue.");
});

test("the first client prompts and answers a permission", async () => {
  const first = createFirstClient({ baseUrl: server.url, directory: process.cwd() });
  const chat = await Chat.start();
  const id = chat.sessionID;
  const parts = [{ type: "text" as const, text: "run echo first" }];
  const reply = first.session.prompt({ path: { id }, body: { parts }, ...strict });

  const permissionID = (await chat.until("permission.asked")).id;
  await first.postSessionIdPermissionsPermissionId({
    path: { id, permissionID },
    body: { response: "once" },
  });
  assert.match(JSON.stringify((await reply).data.parts), /Result: first/);
});

test("an error carries the server's message", async () => {
  await assert.rejects(client.session.get({ sessionID: "ses_none" }, strict), /ses_none/);
});
