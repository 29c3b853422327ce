export type Kind = "session_start" | "input" | "plan" | "tool_call" | "tool_result" | "output" | "state" | "ack" | "session_end";
export type Action = "allow" | "warn" | "modify" | "ask" | "deny" | "redirect" | "terminate";
export type Fields = Record<string, unknown>;

/** What an agent says of an event. The session adds the rest. */
export interface Event {
  kind: Kind;
  tool?: string;
  call_id?: string;
  args?: Fields;
  calls?: { tool: string; args?: Fields }[];
  tools?: { name: string; description?: string; inputSchema?: unknown; annotations?: Fields }[];
  text?: string;
  error?: string;
  labels?: string[];
  usage?: { tokens?: number; cost?: number };
  attrs?: Fields;
}

/** A verdict or a command. `tool`, `args` and `text` are set only if they were modified. */
export interface Outcome {
  action: Action;
  type?: string;
  id?: string;
  time?: string;
  event_id?: string;
  pattern?: string;
  reason?: string;
  tool?: string;
  args?: Fields;
  text?: string;
  to?: string;
  error?: string;
  expires?: string;
  review?: { state: string; until?: string };
}

const MAX_EVENT_BYTES = 1_000_000;

export function isAllowed(verdict: Outcome): boolean {
  return ["allow", "warn", "modify"].includes(verdict.action);
}

/** Thrown by a guarded tool that may not run. Its message is for the model. */
export class Refused extends Error {
  override name = "Refused";

  constructor(readonly verdict: Outcome) {
    const openings: Partial<Record<Action, string>> = {
      ask: "Not done, as it needs a person's approval",
      redirect: `Redirected by policy to ${verdict.to}`,
      terminate: "The session was terminated by policy",
    };
    super(`${openings[verdict.action] ?? "Denied by policy"}${verdict.pattern ? ` (${verdict.pattern})` : ""}: ${verdict.reason}`);
  }
}

export function subject(kind: string, agent: string, session: string): string {
  const escape = (name: string): string =>
    name.replace(/[^A-Za-z0-9_-]/gu, (letter) => Buffer.from(letter).toString("hex").toUpperCase().replace(/../g, "%$&"));
  return `cep.${kind}.${escape(agent)}.${escape(session)}`;
}

/** Cuts a text that is too long, unless the event is yet to happen: that must be judged whole. */
export function encode(event: Event & { check?: boolean }): Buffer {
  let data = Buffer.from(JSON.stringify(event));
  const mayCut = !event.check || event.kind === "tool_result";
  const size = Buffer.byteLength(event.text ?? "");
  for (let text = event.text ?? ""; data.length > MAX_EVENT_BYTES && mayCut && text; ) {
    text = text.slice(0, Math.floor((0.99 * text.length * MAX_EVENT_BYTES) / data.length));
    data = Buffer.from(JSON.stringify({ ...event, text, size }));
  }
  if (data.length > MAX_EVENT_BYTES) throw new RangeError(`the event is over ${MAX_EVENT_BYTES} bytes`);
  return data;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
