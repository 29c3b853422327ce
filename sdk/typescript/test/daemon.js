import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { Client } from "../dist/index.js";

export const root = fileURLToPath(new URL("../../..", import.meta.url));
export const patience = 60_000;
const binary = process.env.CEPD_BIN ?? join(root, "bin/cepd");
for (const name of Object.keys(process.env).filter((name) => name.startsWith("CEPD_"))) delete process.env[name];

export async function eventually(condition) {
  for (const deadline = Date.now() + patience; Date.now() < deadline; await sleep(20)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`it never held: ${condition}`);
}

/** A real `cepd serve` on free loopback ports, until the test ends. */
export async function startDaemon(t, patterns = join(root, "schemas/testdata/protocol.yaml")) {
  const data = mkdtempSync(join(tmpdir(), "cepd-"));
  const clients = [];
  let child;
  const daemon = {
    nats: "127.0.0.1:0",
    http: "127.0.0.1:0",
    async start() {
      child = spawn(binary, ["serve", "--data", data, "--patterns", patterns, "--clickhouse", "none", "--nats-listen", this.nats, "--http", this.http]);
      let log = "";
      child.stderr.on("data", (chunk) => (log += chunk));
      [, this.nats, this.http] = await eventually(() => log.match(/nats=nats:\/\/(\S+) http=http:\/\/(\S+) /));
      await eventually(async () => (await fetch(`http://${this.http}/readyz`)).ok);
    },
    async stop() {
      if (child.exitCode === null && child.kill()) await once(child, "exit");
    },
    client(options) {
      clients.push(new Client("support bot.é", { nats: this.nats, timeout: patience, ...options }));
      return clients.at(-1);
    },
    run(...args) {
      return execFileSync(binary, args, { env: { CEPD_DATA: data, CEPD_HTTP: this.http, CEPD_TOKEN: this.token }, encoding: "utf8", stdio: "pipe" });
    },
  };
  t.after(async () => {
    await Promise.allSettled(clients.map((client) => client.close()));
    await daemon.stop();
    rmSync(data, { recursive: true });
  });
  await daemon.start();
  daemon.token = daemon.run("creds", "operator", "tester").trim();
  return daemon;
}
