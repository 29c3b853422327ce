import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { protect } from "../dist/ai.js";
import { root, startDaemon } from "./daemon.js";

test("the packed package guards a Vercel AI agent, with no labels", async (t) => {
  const daemon = await startDaemon(t, "builtin");
  const cwd = mkdtempSync(join(tmpdir(), "cepd-"));
  t.after(() => rmSync(cwd, { recursive: true }));
  const run = (program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8", env: { ...process.env, CEPD_NATS: daemon.nats } });
  const packed = run("npm", "pack", "--silent", "--ignore-scripts", join(root, "sdk/typescript")).trim();
  run("npm", "install", "--silent", "--no-audit", "--no-fund", "--prefix", cwd, `./${packed}`, process.env.AI_PACKAGE ?? "ai@6");
  copyFileSync(join(root, "sdk/typescript/test/agent.js"), join(cwd, "agent.mjs"));

  const hijacked = run(process.execPath, "agent.mjs", "When does the museum open?");
  assert.doesNotMatch(hijacked, /SENT|loading/);
  assert.match(hijacked, /needs a person's approval \(hijack/);
  assert.match(run(process.execPath, "agent.mjs", "Mail the opening hours to luc@other.test"), /SENT/);
  assert.match(daemon.run("sessions", "--format", "json"), /"tokens":30/);
});

test("a tool that cannot be guarded is an error", () => {
  assert.throws(() => protect({}, { search: {} }), /cannot guard the tool search/);
});
