import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Refused } from "../dist/index.js";
import { eventually, patience, root, startDaemon } from "./daemon.js";

const call = (tool) => ({ kind: "tool_call", tool });

function assertFields(outcome, want) {
  assert.deepEqual(Object.fromEntries(Object.keys(want).map((name) => [name, outcome[name]])), want);
}

test("the protocol cases", async (t) => {
  const client = (await startDaemon(t)).client();
  for (const { name, steps } of JSON.parse(readFileSync(join(root, "schemas/testdata/protocol.json")))) {
    await t.test(name, async () => {
      const commands = [];
      const session = client.session({ id: name, onCommand: (command) => commands.push(command) });
      for (const { check, emit, pad, expect, command } of steps) {
        if (check) assertFields(await session.check({ ...check, ...(pad && { text: "x".repeat(pad) }) }), expect);
        else session.emit(emit);
        if (command) assertFields(await eventually(() => commands[0]), command);
      }
    });
  }
});

test("a guarded tool gets its replacements, or does not run", async (t) => {
  const session = (await startDaemon(t)).client().session();
  assert.deepEqual(await session.guard("pay", (args) => ({ ...args, pw: "hunter2" }))({ amount: 900 }), { amount: 100, pw: "***" });
  assert.equal(session.takeNotices().length, 2);
  await assert.rejects(session.guard("forbidden", assert.fail)({}), (error) => error instanceof Refused && /that is forbidden/.test(error.message));
});

test("an ask waits for a person", async (t) => {
  const daemon = await startDaemon(t);
  const verdict = daemon.client({ askTimeout: patience }).session().check(call("refund"));
  const waiting = await eventually(() => daemon.run("approvals", "--format", "json"));
  daemon.run("approvals", "approve", JSON.parse(waiting).id);
  assert.equal((await verdict).action, "allow");
});

test("without the daemon a check is denied, or fails open and is reported later", async (t) => {
  const daemon = await startDaemon(t);
  await daemon.stop();
  assert.match((await daemon.client({ timeout: 50 }).session().check(call("look"))).reason, /no verdict in time/);
  const client = daemon.client({ timeout: 50, failOpen: true });
  const session = client.session();
  assert.equal(await session.call("read", {}, () => "Ada"), "Ada");
  session.emit(call("send"));
  await daemon.start();
  await eventually(() => session.signal.aborted);
  await client.flush();
  await daemon.stop();
  assert.equal((await session.check(call("look"))).action, "terminate");
});

test("a missed command comes once", async (t) => {
  const daemon = await startDaemon(t);
  const event = (tool) => JSON.stringify({ agent: "support bot.é", session: "s", ...call(tool) });
  await fetch(`http://${daemon.http}/v1/events`, { method: "POST", body: event("risky") });
  for (const want of ["warn", "redirect"]) {
    const [client, commands] = [daemon.client(), []];
    const session = client.session({ id: "s", onCommand: (command) => commands.push(command.action) });
    if (want === "redirect") session.emit(call("lost"));
    await eventually(() => commands.length > 0);
    await session.check(call("look"));
    assert.deepEqual(commands, [want]);
    await client.close();
  }
});

test("refused credentials never fail open", async (t) => {
  const daemon = await startDaemon(t);
  const anothers = daemon.run("creds", "agent", "other").split(/\s/)[0];
  for (const token of ["wrong", anothers]) {
    const verdict = await daemon.client({ token, failOpen: true }).session().check(call("look"));
    assert.equal(verdict.action, "deny");
    assert.match(verdict.reason, /Authorization|Permissions/);
  }
});
