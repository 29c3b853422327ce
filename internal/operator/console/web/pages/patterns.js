import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { count, dateAndTime, number, percent, relative } from '../lib/format.js';
import { loaded, redraw } from '../lib/live.js';
import {
  actionBadge, badge, empty, heading, linkButton, mentions, patternLink, periodChoice, searchBox, select, severityMark, sourceNotice, stageBadge, table,
} from '../lib/parts.js';

const orders = {
  'Most matches first': (a, b) => b.matches - a.matches,
  'Most errors first': (a, b) => b.errors - a.errors,
  'By name': () => 0,
};

// The costs change all the time, and are not shown.
const keyOf = (shown) => JSON.stringify(shown.map((info) => ({ ...info, tried: 0, seconds: 0 })));
const none = () => h('span.muted', '–');

function columns(highestRate) {
  const rate = (info) => [h('meter', { max: highestRate, value: info.hit_rate, 'aria-hidden': 'true' }), percent(info.hit_rate)];
  return [
    ['Pattern', (info) => [patternLink(info.id), h('div.muted', info.title)], 'lead'],
    ['Mode', (info) => stageBadge(info.stage, info.canary), 'tight'],
    ['Severity', (info) => severityMark(info.severity), 'tight'],
    ['Action', (info) => actionBadge(info.action), 'tight'],
    ['Matches', (info) => (info.matches ? number(info.matches) : none()), 'number'],
    ['Hit rate', (info) => (info.matches ? rate(info) : none()), 'number'],
    ['Errors', (info) => (info.errors ? badge(number(info.errors), 'bad') : none()), 'number'],
    ['Last match', (info) => (info.last_match ? relative(info.last_match) : none()), 'tight when'],
  ];
}

export function patterns({ signal, params }) {
  const [since, periods] = periodChoice('patterns', params, ['1h', '24h', '7d'], '24h');
  const search = searchBox('Filter by id, title or tag', show);
  const stage = select([['', 'Any mode'], 'enforced', 'canary', 'shadow', 'disabled'], '', { 'aria-label': 'Mode', onchange: show });
  const order = select(Object.keys(orders), '', { 'aria-label': 'Order', onchange: show });
  const [list, summary, source] = [h('section.card'), h('span.muted'), h('div.state')];
  let answer, drawn;

  function show() {
    if (!answer) return;
    const shown = answer.patterns
      .filter((info) => (!stage.value || info.stage === stage.value) && mentions(search.value, info.id, info.title, ...info.tags ?? []))
      .sort((a, b) => orders[order.value](a, b) || a.id.localeCompare(b.id));
    fill(summary, `${count(shown.length, 'pattern')} · ${count(answer.events, 'event')} since ${dateAndTime(answer.since)}`);
    fill(source, sourceNotice(answer));
    if (drawn === keyOf(shown)) return;
    drawn = keyOf(shown);
    const nothing = answer.patterns.length ? empty('No pattern fits', 'Loosen the filters to see more.') : empty('No patterns are loaded', 'Every check is allowed.');
    redraw(list, shown.length ? table(columns(Math.max(...shown.map((info) => info.hit_rate))), shown) : nothing);
  }

  return [
    heading('Patterns', 'What is in force, and how often it matches. The hit rate is matches per event.', periods, linkButton('editor', {}, 'New pattern', 'primary')),
    h('div.row.filters', search, stage, order, summary),
    loaded({ signal, every: 10000 }, [source, list], async () => {
      answer = await get('patterns', { since }, signal);
      show();
    }),
  ];
}
