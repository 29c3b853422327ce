import { get } from '../lib/api.js';
import { h, name } from '../lib/dom.js';
import { compact, number, relative } from '../lib/format.js';
import { live, refresh } from '../lib/live.js';
import { address, badge, checkbox, empty, field, heading, mentions, searchBox, sessionLink, table } from '../lib/parts.js';
import { quarantineCause, releaseButton, terminateButton } from '../lib/quarantine.js';

const [maxRead, maxShown] = [1000, 100];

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
  const search = searchBox('Filter by agent, session or role', refresh);
  const quarantined = checkbox('Quarantined only', { onchange: refresh });

  async function load() {
    const answer = await get('sessions', { limit: maxRead, quarantined: quarantined.control.checked || null }, signal);
    const found = answer.sessions.filter((info) => mentions(search.value, info.agent, info.session, info.role));
    const heldAgents = new Set(answer.sessions.filter((info) => !info.session).map((info) => info.agent));
    const shown = found.slice(0, maxShown).map((info) => ({ ...info, withAgent: info.session !== '' && heldAgents.has(info.agent) }));
    return { shown, more: answer.more || found.length > maxShown, filtered: search.value !== '' || quarantined.control.checked };
  }

  function draw({ shown, more, filtered }) {
    const nothing = filtered
      ? empty('No session fits', 'Loosen the filters to see more.')
      : empty('No sessions yet', 'A session shows here with its agent’s first event. To send one:', h('pre.command', 'emit --agent demo --session s1 --tool search'));
    return [
      h('section.card', shown.length ? table(columns, shown) : nothing),
      more && h('p.muted', `There are more. The filter searches the first ${number(maxRead)}.`),
    ];
  }

  return [
    heading('Sessions', 'The sessions that the engine remembers: the quarantined first, then the most recent.'),
    h('div.row.filters', search, quarantined), live({ signal, every: 10000 }, load, draw), openByName(),
  ];
}
