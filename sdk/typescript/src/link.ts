import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import {
  AuthorizationError,
  type ConnectionOptions,
  type NatsConnection,
  PermissionViolationError,
  connect,
  credsAuthenticator,
} from "@nats-io/transport-node";

export interface Address {
  /** Default: `CEPD_NATS`, or loopback. Commas part several servers. */
  nats?: string;
  /** Default: `CEPD_TOKEN`. */
  token?: string;
  /** A NATS `.creds` file. Default: `CEPD_CREDS`. */
  creds?: string;
  /** PEM files. Default: `CEPD_CA`, `CEPD_CLIENT_CERT` and `CEPD_CLIENT_KEY`. */
  ca?: string;
  cert?: string;
  key?: string;
}

interface Letter {
  subject: string;
  data: Buffer;
  /** A check that nobody waits for any more is not sent. */
  withdrawn?: AbortSignal;
}

const RETRY_MS = 200;
const STORE_MS = 5000;
const MAX_WAITING_BYTES = 64 << 20;

function optionsOf(address: Address): ConnectionOptions {
  const env = process.env;
  const creds = address.creds ?? env.CEPD_CREDS;
  const tls = { caFile: address.ca ?? env.CEPD_CA, certFile: address.cert ?? env.CEPD_CLIENT_CERT, keyFile: address.key ?? env.CEPD_CLIENT_KEY };
  return {
    servers: (address.nats ?? env.CEPD_NATS ?? "127.0.0.1:4222").split(","),
    token: address.token ?? env.CEPD_TOKEN,
    ...(creds && { authenticator: credsAuthenticator(readFileSync(creds)) }),
    ...((tls.caFile ?? tls.certFile) && { tls }),
    maxReconnectAttempts: -1,
    reconnectTimeWait: RETRY_MS,
    pingInterval: 2000,
  };
}

/** One connection, which stores events in order and outlasts the daemon's absence. */
export class Link {
  /** Aborted, with the cause, once the daemon has refused the credentials or the link is closed. */
  readonly ended = new AbortController();
  /** Each is called once connected, and again after every reconnection. */
  readonly listeners = new Set<(connection: NatsConnection) => void>();
  connection?: NatsConnection;

  readonly #connected: Promise<void>;
  #delivered: Promise<void>;
  #waitingBytes = 0;

  constructor(address: Address) {
    setMaxListeners(0, this.ended.signal); // each waiting check listens
    this.#delivered = this.#connected = this.#connect(optionsOf(address));
  }

  async #connect(options: ConnectionOptions): Promise<void> {
    while (!this.connection && !this.ended.signal.aborted) {
      try {
        this.connection = await connect(options);
        void this.#watch(this.connection);
      } catch (error) {
        await this.#survive(error);
      }
    }
  }

  async #watch(connection: NatsConnection): Promise<void> {
    const announce = (): void => this.listeners.forEach((listener) => listener(connection));
    void connection.closed().then((error) => this.ended.abort(error));
    announce();
    for await (const status of connection.status()) {
      if (status.type === "reconnect") announce();
      if (status.type === "error" && status.error instanceof PermissionViolationError) this.ended.abort(status.error);
    }
  }

  async #survive(error: unknown): Promise<void> {
    if (error instanceof AuthorizationError) this.ended.abort(error);
    else await sleep(RETRY_MS);
  }

  send(letter: Letter): void {
    if (this.#waitingBytes > MAX_WAITING_BYTES) throw new RangeError("too many events wait for the daemon");
    this.#waitingBytes += letter.data.length;
    this.#delivered = this.#delivered.then(() => this.#deliver(letter));
  }

  async #deliver({ subject, data, withdrawn }: Letter): Promise<void> {
    while (this.connection && !this.ended.signal.aborted && !withdrawn?.aborted) {
      try {
        const answer = await this.connection.request(subject, data, { timeout: STORE_MS });
        if (!answer.json<{ error?: unknown }>().error) break;
        await sleep(RETRY_MS); // the log is full
      } catch (error) {
        await this.#survive(error);
      }
    }
    this.#waitingBytes -= data.length;
  }

  /** Waits until the log has every event. */
  async flush(): Promise<void> {
    await this.#delivered;
    this.ended.signal.throwIfAborted();
  }

  async close(waitMs: number): Promise<void> {
    await Promise.race([this.#delivered, sleep(waitMs, undefined, { ref: false })]);
    const unsent = this.#waitingBytes > 0;
    this.ended.abort(new Error("the client is closed"));
    await this.#connected;
    await this.connection?.close();
    if (unsent) throw new Error("cepd: some events did not reach the daemon");
  }
}
