// Shows events and outcomes.
import { Digits } from './api.js';
import { fill, h, name } from './dom.js';
import { number } from './format.js';
import { actionBadge, badge, button, patternLink, sessionLink, severityMark } from './parts.js';

const isPlain = (value) => value === null || typeof value !== 'object' || value instanceof Digits;

// Each value has a cell of its own, so a text cannot pose as further arguments.
function valueView(value, depth = 0) {
  if (typeof value === 'string' && value !== '') return h('div.text', value);
  if (value instanceof Digits) return h('div.literal', value.source);
  if (isPlain(value) || Object.keys(value).length === 0) return h('div.literal', JSON.stringify(value));
  if (depth >= 3) return h('div.text', JSON.stringify(value));
  const term = (key) => (Array.isArray(value) ? `${Number(key) + 1}.` : name(key));
  return h('dl.values', Object.entries(value).map(([key, inner]) => [h('dt', term(key)), h('dd', valueView(inner, depth + 1))]));
}

// A value, or if it is long its beginning and a button for the rest. `whole` is called once all of it shows.
export function folded(value, limit, whole = () => {}) {
  const element = h('div.folded');
  const json = JSON.stringify(value);
  const lineCost = 60; // so that a run of blank lines counts as long
  const unfold = () => {
    fill(element, valueView(value));
    whole();
  };
  if (json.length + lineCost * json.split('\\n').length <= limit) {
    unfold();
    return element;
  }
  const text = typeof value === 'string' ? value : json;
  const beginning = text.slice(0, limit / 3).split('\n', 4).join('\n').toWellFormed();
  return fill(element, h('div.text', beginning, '…'), button(`Show all ${number(text.length)} characters`, unfold, 'small'));
}

export function eventTitle(event) {
  return h('span.event-title',
    h('span.kind', (event.kind || 'event').replace('_', ' ')),
    event.tool && h('strong.id', name(event.tool)),
    event.labels?.map((label) => h('span.tag', name(label))));
}

// An event's content by part. With `all`, also the parts that say who acts.
export function eventParts(event, all) {
  const names = ['args', 'calls', 'text', 'error', ...(all ? ['targets', 'role', 'user', 'attrs'] : [])];
  return names.filter((part) => event[part] !== undefined).map((part) => [part, event[part]]);
}

// `readWhole` fetches the rest of a text that was cut.
export function eventBody(event, readWhole) {
  const parts = eventParts(event, ['session_start', 'state', 'ack'].includes(event.kind));
  return parts.map(([part, value]) => {
    const element = h('div.part', { 'data-part': part });
    const showWhole = async () => fill(element, valueView(await readWhole()));
    const rest = part === 'text' && event.cut && h('small.muted', 'Only the beginning of this text is shown. ', readWhole && button('Read all of it', showWhole, 'small'));
    return fill(element, part !== 'args' && part !== 'text' && h('small.muted', part), folded(value, 900), rest);
  });
}

// The text that asked for a call, and where it stood.
export function planted({ agent, session, passage }, limit) {
  if (!passage) return null;
  const reader = passage.session ? passage : { agent, session };
  return h('div.part.passage',
    h('small.muted', 'The passage that asked for it, from ', name(passage.tool || 'an input'), ' in ', sessionLink(reader, passage.position)),
    folded(passage.text, limit));
}

export function outcomeBadges(outcome) {
  return [
    outcome.mode === 'shadow' ? badge(`would ${outcome.action}`, 'shadow') : actionBadge(outcome.action),
    outcome.suppressed && badge('in cooldown'),
    outcome.error && badge('error', 'bad'),
  ];
}

export function outcomeReason(outcome) {
  return [
    outcome.reason && h('div.reason', outcome.reason),
    outcome.error && outcome.error !== outcome.reason && h('div.reason.failure', outcome.error),
  ];
}

export function outcomeLine(outcome, ...actions) {
  const changes = Object.fromEntries(['tool', 'args', 'text'].filter((part) => outcome[part] !== undefined).map((part) => [part, outcome[part]]));
  return h('div.outcome',
    h('div.row', h('span.kind', outcome.type), outcomeBadges(outcome), outcome.pattern && patternLink(outcome.pattern), severityMark(outcome.severity),
      outcome.to && h('span', 'to ', name(outcome.to)), outcome.operator && h('span', 'by ', h('strong', name(outcome.operator))), actions),
    outcomeReason(outcome),
    planted(outcome, 900),
    Object.keys(changes).length > 0 && h('div.part', h('small.muted', 'changed to'), folded(changes, 900)));
}

const strength = ({ action }) => ['allow', 'log', 'warn', 'modify', 'ask', 'deny', 'redirect', 'terminate'].indexOf(action);

// The matches, strongest first, then the verdicts and commands that do more than repeat one.
export function telling(outcomes) {
  const repeats = (outcome) => outcomes.some((match) => match.type === 'match' && match.pattern === outcome.pattern && match.action === outcome.action);
  const adds = (outcome) => outcome.operator || outcome.tool || outcome.args || outcome.text !== undefined;
  return [
    ...outcomes.filter(({ type }) => type === 'match').sort((a, b) => strength(b) - strength(a)),
    ...outcomes.filter((outcome) => outcome.type !== 'match' && (!repeats(outcome) || (outcome.type === 'verdict' && adds(outcome)))),
  ];
}

export function yamlView(text) {
  return h('pre.yaml', { tabindex: 0 }, text.trimEnd().split('\n').map((line) => {
    const [, indent, key, rest] = line.match(/^([ -]*)([\w+]+:(?= |$))?(.*)$/s);
    return h('span.line', indent, key && h('span.key', key), rest, '\n');
  }));
}

export function diffView(diff) {
  if (!diff) return h('p.muted', 'The texts are the same.');
  const kinds = { '+': 'added', '-': 'removed' };
  return h('pre.yaml.diff', { tabindex: 0 }, diff.trimEnd().split('\n').map((line) => h('span.line', { class: kinds[line[0]] }, line, '\n')));
}
