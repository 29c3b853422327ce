/** The adapter for the Vercel AI SDK. It goes by the shapes of that SDK's values, and imports nothing of it. */
import type { Session } from "./session.js";
import { Refused, isAllowed } from "./wire.js";

interface Message {
  role: string;
  content: string | { type: string; text?: string }[];
}

interface CallOptions {
  toolCallId: string;
  messages: Message[];
}

interface Tool {
  description?: unknown;
  execute?: (input: unknown, options: CallOptions) => unknown;
}

export interface ProtectOptions {
  /** Tools that have no `execute`, and that you accept to run unchecked, such as a provider's own. */
  unguarded?: string[];
}

export interface Protection<Tools> {
  tools: Tools;
  abortSignal: AbortSignal;
  onStepFinish: (step: { text: string; usage: { totalTokens?: number } }) => void;
}

/** How often each session has been told each of the user's messages. */
const reported = new WeakMap<Session, Map<string, number>>();

/** Returns options for `generateText` or `streamText`, under which every call and result is checked. */
export function protect<Tools extends Record<string, object>>(session: Session, tools: Tools, options: ProtectOptions = {}): Protection<Tools> {
  const entries = Object.entries(tools as Record<string, Tool>);
  const guarded = entries.map(([name, tool]): [string, Tool] => {
    if (tool.execute) return [name, { ...tool, execute: guard(session, name, tool.execute.bind(tool)) }];
    if (options.unguarded?.includes(name)) return [name, tool];
    throw new TypeError(`cepd cannot guard the tool ${name}, which has no execute: leave it out, or list it in "unguarded"`);
  });
  const definitions = entries.map(([name, { description }]) => ({ name, description: typeof description === "string" ? description : "" }));
  session.emit({ kind: "state", tools: definitions, attrs: { definitions: true } });
  return {
    tools: Object.fromEntries(guarded) as Tools,
    abortSignal: session.signal,
    onStepFinish: ({ text, usage }) => session.emit({ kind: "output", text, usage: { tokens: usage.totalTokens } }),
  };
}

function guard(session: Session, name: string, execute: NonNullable<Tool["execute"]>): Tool["execute"] {
  return async (input, call) => {
    await checkUsersWords(session, call.messages);
    const result = await session.call(name, input, (allowed) => lastOf(execute(allowed, call)), call.toolCallId);
    // Only a text has room for a notice. The others stay in takeNotices.
    if (typeof result !== "string") return result;
    return [result, ...session.takeNotices().map((notice) => `Policy notice: ${notice.reason}`)].join("\n\n");
  };
}

async function checkUsersWords(session: Session, messages: Message[]): Promise<void> {
  const known = reported.get(session) ?? new Map<string, number>();
  reported.set(session, known);
  const said = new Map<string, number>();
  for (const { content } of messages.filter((message) => message.role === "user")) {
    const text = typeof content === "string" ? content : content.flatMap((part) => part.text ?? []).join("\n");
    const count = (said.get(text) ?? 0) + 1;
    said.set(text, count);
    if (count <= (known.get(text) ?? 0)) continue;
    const verdict = await session.check({ kind: "input", text });
    if (!isAllowed(verdict)) throw new Refused(verdict);
    known.set(text, count);
  }
}

/** A streaming tool's earlier values would reach their reader unchecked, so only its last is passed on. */
async function lastOf(result: unknown): Promise<unknown> {
  if (typeof result !== "object" || result === null || !(Symbol.asyncIterator in result)) return result;
  let last: unknown;
  for await (last of result as AsyncIterable<unknown>);
  return last;
}
