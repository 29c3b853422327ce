// One session's timeline.
import { get } from '../lib/api.js';
import { fill, h, keyedList, name } from '../lib/dom.js';
import { eventBody, eventTitle, outcomeLine, telling } from '../lib/event.js';
import { exemptButton } from '../lib/exemption.js';
import { clock, compact, count, day, moment, number, relative } from '../lib/format.js';
import { afterTyping, live, loaded, refresh } from '../lib/live.js';
import { actionBadge, backLink, badge, button, checkbox, empty, facts, heading, notice, searchBox, sourceNotice } from '../lib/parts.js';
import { quarantineCause, releaseButton, terminateButton } from '../lib/quarantine.js';

const pageSize = 200;
const maxPagesSought = 10;

function standing(signal, agent, session) {
  const load = async () => (await get('sessions', { agent, session }, signal)).sessions;
  return live({ signal, every: 15000 }, load, (found) => {
    const info = found.find((each) => each.session === session);
    // A whole agent's quarantine covers its sessions, and must be released first.
    const held = found.find((each) => each.session === '') ?? found.find((each) => each.quarantined);
    return [
      held && notice('bad', [h('strong', held.session ? 'Quarantined. ' : 'The whole agent is quarantined. '), quarantineCause(held)], releaseButton(held)),
      h('div.row.apart', info ? facts([
        ['Role', info.role && name(info.role)], ['Started', info.started && relative(info.started)], ['Last seen', relative(info.last_seen)],
        ['Calls', number(info.calls)], ['Tokens', compact(info.tokens)], ['Cost', info.cost.toFixed(2)],
      ]) : h('p.muted', 'The engine does not remember this session: it has been idle for long, or the name is mistyped.'), info && !held && terminateButton({ agent, session })),
    ];
  });
}

const releaseView = ({ whole_agent: whole, operator, reason }) => h('div.outcome',
  h('div.row', badge(whole ? 'the whole agent is released' : 'released', 'good'), operator && h('span', 'by ', h('strong', name(operator)))),
  reason && h('div.reason', reason));

function entryView(entry, trace, readWhole) {
  const { event, evidence_for: citedBy } = entry;
  const traceButton = (outcome) => outcome.type === 'match' && outcome.evidence_positions?.length > 1
    && button(`Trace ${count(outcome.evidence_positions.length, 'event')}`, () => trace(outcome.evidence_positions), 'small quiet');
  return h('li.entry', { class: citedBy.length > 0 && 'evidence', 'data-position': entry.position, 'data-status': entry.status },
    h('div.stamp', moment(entry.time, clock), day(entry.time) !== day(Date.now()) && h('div', day(entry.time))),
    h('div.happening',
      h('div.row', event ? eventTitle(event) : h('span.kind', entry.release || entry.outcomes.some((outcome) => outcome.operator) ? 'operator’s order' : 'timer'),
        entry.verdict && actionBadge(entry.verdict), entry.status === 'invalid' && badge('invalid', 'bad'),
        citedBy.length > 0 && h('span.cited', { title: citedBy.join(', ') }, 'evidence for ', citedBy.length > 2 ? count(citedBy.length, 'pattern') : name(citedBy.join(', ')))),
      entry.cause && h('div.failure', entry.cause),
      entry.release && releaseView(entry.release),
      event && eventBody(event, () => readWhole(entry.position)),
      telling(entry.outcomes).map((outcome) => outcomeLine(outcome, traceButton(outcome), outcome.type === 'match' && exemptButton(outcome)))));
}

// A result carries its call's arguments. Right after that call, they need no repeating.
function withoutEcho(entry, i, entries) {
  const [result, call] = [entry.event, entries[i - 1]?.event];
  const echo = result?.kind === 'tool_result' && call?.kind === 'tool_call' && JSON.stringify(call.args) === JSON.stringify(result.args);
  return echo ? { ...entry, event: { ...result, args: undefined } } : entry;
}

export function session({ signal, params }) {
  const [agent, id, sought] = [params.get('agent') ?? '', params.get('session') ?? '', Number(params.get('at'))];
  const [list, source] = [h('ol.timeline'), h('div.state')];
  const showEntries = keyedList(list, (entry) => entryView(entry, trace, readWhole));
  const search = searchBox('Search this session', afterTyping(refresh));
  const nothing = empty('No events found', 'The archive is about a second behind. Check the names, and any search, if nothing comes.');
  const onlyEvidence = checkbox('Only evidence and outcomes', { onchange: show });
  const earlier = button('Load earlier events', () => loadEarlier().then(show), 'small');
  const read = (before) => get('timeline', { agent, session: id, limit: pageSize, before, q: searched }, signal);
  let [entries, more, traced, arrived, searched] = [[], false, [], false, ''];

  async function readWhole(position) {
    const answer = await get('timeline', { agent, session: id, limit: 1, before: position + 1, whole: true }, signal);
    return answer.entries.find((entry) => entry.position === position).event.text;
  }

  function show() {
    showEntries(entries.filter((entry) => !onlyEvidence.control.checked || entry.evidence_for.length || entry.outcomes.length || entry.release).map(withoutEcho));
    for (const item of list.children) item.classList.toggle('traced', traced.includes(Number(item.dataset.position)));
    nothing.hidden = entries.length > 0;
    earlier.hidden = !more;
  }

  async function loadEarlier() {
    const answer = await read(entries[0].position);
    entries = [...answer.entries, ...entries];
    more = answer.more;
  }

  async function trace(positions, target = positions[0]) {
    for (let pages = 0; more && positions[0] < entries[0].position && pages < maxPagesSought; pages++) await loadEarlier();
    traced = positions;
    show();
    requestAnimationFrame(() => list.querySelector(`[data-position="${target}"]`)?.scrollIntoView({ block: 'nearest' }));
  }

  async function update() {
    if (searched !== search.value.trim()) [entries, searched] = [[], search.value.trim()];
    const answer = await read();
    // Earlier pages stay, unless so much has happened since that there would be a gap.
    const joint = entries.findIndex((entry) => entry.position === answer.entries[0]?.position);
    entries = [...entries.slice(0, Math.max(joint, 0)), ...answer.entries];
    if (joint <= 0) more = answer.more;
    fill(source, sourceNotice(answer));
    show();
    if (arrived || !sought || !(entries.at(-1)?.position >= sought)) return;
    arrived = true;
    await trace([sought]);
    const cited = entries.find((entry) => entry.position === sought)?.outcomes.flatMap((outcome) => outcome.evidence_positions ?? []) ?? [];
    await trace([...cited, sought].sort((a, b) => a - b), sought);
  }

  if (!agent || !id) return empty('No session is named', 'Choose one from the list of sessions.');
  return [
    h('div', backLink('sessions', 'Sessions'), heading([name(agent), h('span.muted', ' / '), name(id)])),
    standing(signal, agent, id),
    loaded({ signal, every: 3000 }, [h('section.card', h('header', h('h2', 'Timeline'), h('div.row', search, earlier, onlyEvidence)), list, nothing), source], update),
  ];
}
