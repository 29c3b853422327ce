import { randomUUID } from "node:crypto";

import type { NatsConnection, Subscription } from "@nats-io/transport-node";

import type { Link } from "./link.js";
import { type Event, type Fields, type Outcome, Refused, encode, isAllowed, messageOf, subject } from "./wire.js";

export interface Deadlines {
  /** Milliseconds that a check waits for its verdict, and 1 more for each kB. Then it is denied. Default: 200. */
  timeout?: number;
  /** Allow such a check instead, and report it afterwards. Refused credentials never fail open. */
  failOpen?: boolean;
  /** Milliseconds that an `ask` waits for a person. Default: 0. It waits for the daemon's reviewer in any case. */
  askTimeout?: number;
}

export interface SessionOptions {
  /** Default: `CEPD_SESSION`, or a new one. */
  id?: string;
  role?: string;
  user?: Fields;
  env?: string;
  root?: string;
  /** Gets each command once and in order. Without it, they go to `takeNotices`. */
  onCommand?: (command: Outcome) => unknown;
}

/** What comes on a session's subjects: an outcome, or the answer to a request for missed ones. */
type Delivery = Outcome & { outcomes?: Outcome[]; cursor?: number; more?: boolean };

const MAX_REMEMBERED = 256;
const REVIEW_GRACE_MS = 2000;
const RESUME_AGAIN_MS = 2000;

/** One run of an agent. */
export class Session {
  readonly id: string;
  readonly #terminated = new AbortController();
  /** Aborted, with a `Refused`, when the session is terminated. */
  readonly signal = this.#terminated.signal;

  readonly #waiting = new Map<string, (verdict: Outcome) => void>();
  #subscriptions: Subscription[] = [];
  #seen: string[] = [];
  #notices: Outcome[] = [];
  #handling: Promise<unknown> = Promise.resolve();
  #cursor = 0;
  #resuming?: NodeJS.Timeout;

  /** @internal Use `Client.session`. */
  constructor(
    private readonly agent: string,
    private readonly link: Link,
    private readonly deadlines: Deadlines,
    private readonly options: SessionOptions,
  ) {
    this.id = options.id ?? process.env.CEPD_SESSION ?? randomUUID();
    link.listeners.add(this.#listen);
    if (link.connection) this.#listen(link.connection);
  }

  /** Reports what has happened. It never waits. */
  emit(event: Event): void {
    this.link.send({ subject: this.#subject("events"), data: this.#encode(event, randomUUID()) });
  }

  /** Asks before an act. It never throws: what cannot be judged is denied. */
  async check(event: Event): Promise<Outcome> {
    const id = randomUUID();
    const over = new AbortController();
    try {
      const data = this.#encode(event, id, true);
      this.link.send({ subject: this.#subject("events"), data, withdrawn: over.signal });
      return this.#note((await this.#verdict(id, data.length)) ?? this.#unanswered(event));
    } catch (error) {
      return { action: "deny", reason: `cepd could not check this: ${messageOf(error)}`, error: messageOf(error) };
    } finally {
      over.abort();
      this.#waiting.delete(id);
    }
  }

  /** Checks a call, runs the tool, and checks its result. A refusal is thrown as `Refused`. */
  async call<Args, Result>(tool: string, input: Args, run: (input: Args) => Result | PromiseLike<Result>, call_id: string = randomUUID()): Promise<Result> {
    const isObject = typeof input === "object" && input !== null && !Array.isArray(input);
    const before = await this.#require({ kind: "tool_call", tool, call_id, args: isObject ? (input as Fields) : { input } });
    if (before.tool !== undefined && before.tool !== tool) {
      throw new Refused({ ...before, action: "deny", reason: `${before.reason}. Call ${before.tool} in its place` });
    }
    let result: Result;
    try {
      result = await run(before.args ? ((isObject ? before.args : before.args.input) as Args) : input);
    } catch (error) {
      this.emit({ kind: "tool_result", call_id, error: messageOf(error) });
      throw error;
    }
    const isText = typeof result === "string";
    const after = await this.#require({ kind: "tool_result", call_id, text: isText ? (result as string) : JSON.stringify(result) });
    if (after.text === undefined) return result;
    return (isText ? after.text : JSON.parse(after.text)) as Result;
  }

  /** Wraps a tool with `call`. */
  guard<Args, Result>(tool: string, run: (input: Args) => Result | PromiseLike<Result>): (input: Args) => Promise<Result> {
    return (input) => this.call(tool, input, run);
  }

  /** Returns the warnings, modifications and commands that the model has yet to be told of. */
  takeNotices(): Outcome[] {
    return this.#notices.splice(0);
  }

  /** Reports the session's end, and stops listening. */
  end(): void {
    this.emit({ kind: "session_end" });
    this.link.listeners.delete(this.#listen);
    this.#subscriptions.forEach((subscription) => subscription.unsubscribe());
    clearInterval(this.#resuming);
  }

  async #require(event: Event): Promise<Outcome> {
    const verdict = await this.check(event);
    if (!isAllowed(verdict)) throw new Refused(verdict);
    if (verdict.action !== "allow") this.#keep(verdict);
    return verdict;
  }

  #subject(kind: string): string {
    return subject(kind, this.agent, this.id);
  }

  #encode(event: Event, id: string, check = false): Buffer {
    const { role, user, env, root } = this.options;
    const whole = { role, user, env, root, ...event, agent: this.agent, session: this.id, id, check };
    return encode(whole);
  }

  /** Gives the check's last verdict by its deadlines, if it has any. */
  #verdict(id: string, bytes: number): Promise<Outcome | undefined> {
    const { timeout = 200, askTimeout = 0 } = this.deadlines;
    const ended = this.link.ended.signal;
    return new Promise((resolve) => {
      let latest: Outcome | undefined;
      const settle = (): void => {
        clearTimeout(timer);
        ended.removeEventListener("abort", settle);
        resolve(latest);
      };
      let timer = setTimeout(settle, ended.aborted ? 0 : timeout + bytes / 1000);
      ended.addEventListener("abort", settle);
      this.#waiting.set(id, (verdict) => {
        latest = verdict;
        const { review, time = "" } = verdict;
        const reviewMs = review?.state === "pending" ? Date.parse(review.until ?? time) - Date.parse(time) + REVIEW_GRACE_MS : 0;
        clearTimeout(timer);
        if (verdict.action === "ask" && reviewMs + askTimeout > 0) timer = setTimeout(settle, reviewMs + askTimeout);
        else settle();
      });
    });
  }

  #unanswered(event: Event): Outcome {
    if (this.signal.aborted) return (this.signal.reason as Refused).verdict;
    this.link.ended.signal.throwIfAborted();
    const error = "the daemon gave no verdict in time";
    if (!this.deadlines.failOpen) throw new Error(error);
    process.emitWarning(`cepd did not check a ${event.kind}: ${error}`);
    this.emit({ ...event, attrs: { ...event.attrs, unchecked: true } });
    return { action: "allow", error };
  }

  #note(outcome: Outcome): Outcome {
    if (outcome.action === "terminate") this.#terminated.abort(new Refused(outcome));
    return outcome;
  }

  #keep(notice: Outcome): void {
    this.#notices = [...this.#notices.slice(1 - MAX_REMEMBERED), notice];
  }

  readonly #listen = (connection: NatsConnection): void => {
    if (connection.isClosed()) return;
    if (this.#subscriptions.length === 0) {
      this.#subscriptions = ["verdicts", "control", "missed"].map((kind) =>
        connection.subscribe(this.#subject(kind), { callback: (error, message) => void (error ?? this.#receive(message.string())) }),
      );
    }
    // The server may be back before the daemon is, so this is asked until it is answered.
    clearInterval(this.#resuming);
    this.#resuming = setInterval(() => this.#askForMissed(), RESUME_AGAIN_MS).unref();
    this.#askForMissed();
  };

  #askForMissed(): void {
    this.#tellDaemon({ id: randomUUID(), after: this.#cursor, verdicts: true });
  }

  #tellDaemon(request: Fields): void {
    if (!this.link.ended.signal.aborted) this.link.connection?.publish(this.#subject("resume"), JSON.stringify(request));
  }

  #receive(text: string): void {
    let delivery: Delivery | null;
    try {
      delivery = JSON.parse(text) as Delivery | null;
    } catch {
      return; // it is none of the daemon's
    }
    if (delivery?.type !== undefined) {
      this.#dispatch(delivery);
    } else if (delivery && !delivery.error) {
      delivery.outcomes?.forEach((outcome) => this.#dispatch(outcome));
      this.#cursor = delivery.cursor ?? this.#cursor;
      if (delivery.more) this.#askForMissed();
      else clearInterval(this.#resuming);
    }
  }

  #dispatch(outcome: Outcome): void {
    const { id = "", event_id = "", expires } = outcome;
    if (outcome.type === "verdict") this.#waiting.get(event_id)?.(outcome);
    if (outcome.type !== "command" || this.#seen.includes(id) || (expires && Date.parse(expires) < Date.now())) return;
    this.#seen = [...this.#seen.slice(1 - MAX_REMEMBERED), id];
    this.#note(outcome);
    this.#handling = this.#handling
      .then(async () => {
        await (this.options.onCommand ? this.options.onCommand(outcome) : this.#keep(outcome));
        this.emit({ kind: "ack", attrs: { command: id, action: outcome.action } });
        this.#tellDaemon({ handled: id });
      })
      .catch((error: unknown) => process.emitWarning(`cepd: a command was not handled: ${messageOf(error)}`));
  }
}
