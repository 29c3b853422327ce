// The small parts that every page is made of.
import { query } from './api.js';
import { fill, h, name } from './dom.js';
import { sentence } from './format.js';

export const address = (page, params = {}) => `#/${page}${query(params)}`;
export const link = (page, params, ...text) => h('a', { href: address(page, params) }, text);
export const linkButton = (page, params, text, kind) => h('a.button', { href: address(page, params), class: kind }, text);

// The engine's own matches (cepd.limit and the like) have no page.
export const patternLink = (id) => h('span.id', id.startsWith('cepd.') ? name(id) : link('pattern', { id }, name(id)));

export function sessionLink({ agent, session }, at) {
  if (!agent) return h('span.muted', 'the engine');
  if (!session) return h('span', name(agent), h('span.muted', ' / every session'));
  return link('session', { agent, session, at }, name(agent), h('span.muted', ' / '), name(session));
}

export const heading = (title, lead, ...actions) =>
  h('header.heading', h('div', h('h1', { tabindex: -1 }, title), lead && h('p.muted', lead)), h('div.row', actions));
export const backLink = (page, text) => h('a.back', { href: address(page) }, `← ${text}`);

export const card = (title, body, ...actions) => h('section.card', h('header', h('h2', title), h('div.row', actions)), body);
export const padded = (...children) => h('div.padded.stack', children);
export const empty = (title, text, ...actions) => h('div.empty', h('h3', title), h('p.muted', text), actions);
export const loading = (text = 'Loading…') => h('p.loading', { role: 'status' }, text);
export const notice = (tone, text, ...actions) => h('div.notice', { class: tone, role: tone === 'bad' ? 'alert' : null }, h('div', text), actions);
export const sourceNotice = (answer) => answer.notice && notice('info', sentence(answer.notice));
export const bullets = (items) => h('ul.bullets', items.map((item) => h('li', item)));
export const facts = (pairs) => h('dl.facts', pairs.filter((pair) => pair?.[1]).map(([term, value]) => h('div', h('dt', term), h('dd', value))));
export const tile = (label, value, note, tone) => h('div.tile', { class: tone }, h('span.muted', label), h('strong', value), h('small.muted', note));

export const badge = (text, tone) => h('span.badge', { class: tone }, text);
const actionTones = { allow: 'good', warn: 'warn', modify: 'info', ask: 'ask', deny: 'bad', redirect: 'bad', terminate: 'worst' };
export const actionBadge = (action) => badge(action, actionTones[action]);
export const severityMark = (severity) => severity && h('span.severity', { 'data-severity': severity }, severity);

const stageTones = { shadow: 'info', canary: 'warn', enforced: 'good', candidate: 'ask', suspended: 'bad', mixed: 'warn' };
export const stageBadge = (stage, share) => badge(stage === 'canary' ? `canary ${share}%` : stage, stageTones[stage]);

export function toast(text, tone) {
  const element = h('div.toast', { class: tone }, text);
  document.getElementById('toasts').append(element);
  setTimeout(() => element.remove(), tone === 'bad' ? 10000 : 4000);
}

// While its action runs, a button takes no second press. A failure is shown, never swallowed.
export function button(text, action, kind) {
  const element = h('button', { type: 'button', class: kind }, text);
  element.addEventListener('click', async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = 'true';
    try {
      await action();
    } catch (error) {
      if (error.name !== 'AbortError') toast(sentence(error.message), 'bad');
    } finally {
      element.ariaBusy = null;
    }
  });
  return element;
}

export const field = (label, control, hint) => h('label.field', h('span', label), control, hint && h('small.muted', hint));

// Options are [value, label] pairs, or values that are their own labels.
export function select(options, chosen, attributes = {}) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return h('select', attributes, pairs.map(([value, label]) => h('option', { value, selected: value === chosen }, label)));
}

export const searchBox = (label, oninput, value) => h('input', { type: 'search', placeholder: label, 'aria-label': label, value, oninput });
export const mentions = (wanted, ...texts) => texts.some((text) => text?.toLowerCase().includes(wanted.trim().toLowerCase()));
export const checkbox = (label, attributes) => h('label.check', h('input', { type: 'checkbox', ...attributes }), label);

// A choice of period, which the address remembers.
export function periodChoice(page, params, periods, usual) {
  const since = periods.includes(params.get('since')) ? params.get('since') : usual;
  const option = (period) => h('a', { href: address(page, { ...Object.fromEntries(params), since: period }), 'aria-current': period === since && 'true' }, period);
  return [since, h('nav.segments', { 'aria-label': 'Period' }, periods.map(option))];
}

// A column is [title, cell(item), class]. On a phone each row becomes a block, labelled by the titles.
export const tableRow = (columns, item) => h('tr', columns.map(([title, cell, kind]) => h('td', { class: kind, 'data-title': title }, h('div', cell(item)))));

export function table(columns, items, body = h('tbody')) {
  const head = h('thead', h('tr', columns.map(([title, , kind]) => h('th', { scope: 'col', class: kind }, title))));
  return h('table', head, fill(body, items.map((item) => tableRow(columns, item))));
}
