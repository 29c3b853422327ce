import { type Address, Link } from "./link.js";
import { type Deadlines, Session, type SessionOptions } from "./session.js";

export type { Session, SessionOptions };
export { type Action, type Event, type Kind, type Outcome, Refused, isAllowed } from "./wire.js";
export type ClientOptions = Address & Deadlines;

const CLOSE_MS = 2000;

/** An agent's connection to the daemon. It keeps trying while the daemon is away. */
export class Client {
  readonly #link: Link;

  constructor(
    readonly agent: string,
    private readonly options: ClientOptions = {},
  ) {
    if (!agent) throw new TypeError("cepd: the agent needs a name");
    this.#link = new Link(options);
  }

  /** Takes up a session, or starts one. */
  session(options: SessionOptions = {}): Session {
    return new Session(this.agent, this.#link, this.options, options);
  }

  /** Waits until it is connected and the log has every event. It throws if the credentials are refused. */
  flush(): Promise<void> {
    return this.#link.flush();
  }

  /** Delivers what is left, for up to two seconds, and disconnects. */
  close(): Promise<void> {
    return this.#link.close(CLOSE_MS);
  }
}
