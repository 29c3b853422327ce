import { get } from '../lib/api.js';
import { fill, h, keyedList, name } from '../lib/dom.js';
import { compact, number, relative } from '../lib/format.js';
import { afterTyping, loaded, redraw, refresh } from '../lib/live.js';
import { address, badge, button, card, checkbox, empty, field, heading, searchBox, sessionLink, table, tableRow } from '../lib/parts.js';
import { quarantineCause, releaseButton, terminateButton } from '../lib/quarantine.js';

const pageSize = 100;

function order(info) {
  if (info.withAgent) return h('span.muted', 'held with its agent');
  return (info.quarantined ? releaseButton : terminateButton)(info, 'small');
}

const columns = [
  ['Session', (info) => [sessionLink(info), info.role && [' ', h('span.tag', name(info.role))], info.quarantined && h('div.muted.clamp', quarantineCause(info))], 'lead'],
  ['State', (info) => (info.quarantined ? badge('quarantined', 'worst') : h('span.muted', 'free')), 'tight'],
  ['Calls', (info) => number(info.calls), 'number'],
  ['Tokens', (info) => compact(info.tokens), 'number'],
  ['Cost', (info) => info.cost.toFixed(2), 'number'],
  ['Last seen', (info) => relative(info.last_seen), 'tight when'],
  ['', order, 'number'],
];

// The engine forgets idle sessions long before the archive does.
function openByName() {
  const [agent, session] = ['agent', 'session'].map((part) => h('input', { name: part, required: true, autocomplete: 'off' }));
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = address('session', { agent: agent.value, session: session.value });
  };
  return h('details', h('summary', 'Open an older session by name'),
    h('form.row.bottom', { onsubmit }, field('Agent', agent), field('Session', session), h('button', 'Open')));
}

export function sessions({ signal }) {
  let offset = 0;
  const turnTo = (next) => {
    offset = next;
    refresh();
  };
  const search = searchBox('Search by agent, session or role', afterTyping(() => turnTo(0)));
  const quarantined = checkbox('Quarantined only', { onchange: () => turnTo(0) });
  const [newer, older] = [button('Previous', () => turnTo(offset - pageSize)), button('Next', () => turnTo(offset + pageSize))];
  const [body, nothing, forgotten] = [h('tbody'), h('div.state'), h('div.state')];
  const rows = table(columns, [], body);
  // A row that has not changed keeps its element, and any selection in it.
  const showRows = keyedList(body, (info) => tableRow(columns, info));

  async function update() {
    const answer = await get('sessions', { limit: pageSize, offset, q: search.value, quarantined: quarantined.control.checked || null }, signal);
    const held = await get('sessions', { limit: pageSize, quarantined: true }, signal);
    const heldAgents = new Set(held.sessions.filter((info) => !info.session).map((info) => info.agent));
    showRows(answer.sessions.map((info) => ({ ...info, withAgent: info.session !== '' && heldAgents.has(info.agent) })));
    rows.hidden = answer.sessions.length === 0;
    [newer.hidden, older.hidden] = [offset === 0, !answer.more];
    fill(nothing, rows.hidden && (search.value || quarantined.control.checked || offset
      ? empty('No remembered session fits', 'Loosen the filters to see more.')
      : empty('No sessions yet', 'A session shows here with its agent’s first event. To send one:', h('pre.command', 'emit --agent demo --session s1 --tool search'))));
    redraw(forgotten, answer.forgotten?.length > 0 && card('Only in the archive', table([
      ['Session', (info) => sessionLink(info), 'lead'], ['Last seen', (info) => relative(info.last_seen), 'tight when'],
    ], answer.forgotten)));
  }

  return [
    heading('Sessions', 'The sessions that the engine remembers: the quarantined first, then the most recent.'),
    h('div.row.filters', search, quarantined),
    loaded({ signal, every: 10000 }, [h('section.card', rows, nothing), h('div.row', newer, older), forgotten], update), openByName(),
  ];
}
