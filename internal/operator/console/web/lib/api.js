// The operator API. The token travels in a header and never in a cookie, so no other site can make use of it.
const tokenKey = 'cepd.token';

export const token = {
  get: () => sessionStorage.getItem(tokenKey),
  keep: (value) => sessionStorage.setItem(tokenKey, value),
  forget: () => sessionStorage.removeItem(tokenKey),
};

let unauthorized = () => {};
export function onUnauthorized(handler) {
  unauthorized = handler;
}

// A number that a double would round, such as a long account number, as it was written.
export class Digits {
  constructor(source) {
    this.source = source;
  }

  toJSON() {
    return JSON.rawJSON?.(this.source) ?? this.source;
  }
}

export function parse(text) {
  return JSON.parse(text, (_, value, context) => {
    const rounded = typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
    return rounded ? new Digits(context?.source ?? `about ${value} (this browser rounds it)`) : value;
  });
}

export function query(params) {
  const given = Object.entries(params).filter(([, value]) => value !== undefined && value !== null && value !== '');
  return given.length ? `?${new URLSearchParams(given)}` : '';
}

// A failure is an Error with the daemon's words, the HTTP status and the answer's body.
export async function request(method, path, { body, signal, bearer } = {}) {
  let response, text;
  try {
    response = await fetch(`v1/${path}`, {
      method, signal, mode: 'same-origin', cache: 'no-store',
      headers: { Authorization: `Bearer ${bearer ?? token.get()}`, ...(body && { 'Content-Type': 'application/json' }) },
      body: body && JSON.stringify(body),
    });
    text = await response.text();
  } catch (error) {
    throw signal?.aborted ? error : new Error('The daemon does not answer.');
  }
  if (response.ok) return parse(text);
  if (response.status === 401 && !bearer) unauthorized();
  const answer = response.headers.get('Content-Type')?.includes('json') ? parse(text) : {};
  throw Object.assign(new Error(answer.error ?? `The daemon answered with status ${response.status}.`), { status: response.status, answer });
}

// A paused daemon accepts a request and never answers it, which only a deadline shows.
export async function probe(signal) {
  const patience = 3000;
  try {
    await fetch('healthz', { cache: 'no-store', signal: AbortSignal.any([signal, AbortSignal.timeout(patience)]) });
  } catch (error) {
    throw signal.aborted ? error : new Error('The daemon does not answer.');
  }
}

export const get = (path, params = {}, signal) => request('GET', path + query(params), { signal });
export const post = (path, body = {}, signal) => request('POST', path, { body, signal });
export const put = (path, body) => request('PUT', path, { body });
