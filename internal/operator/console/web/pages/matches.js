import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { count, sentence } from '../lib/format.js';
import { afterTyping } from '../lib/live.js';
import { followMatches, matchTable } from '../lib/match-feed.js';
import { button, checkbox, empty, heading, link, mentions, notice, searchBox, select, sourceNotice } from '../lib/parts.js';

const keep = 200;
const severities = ['info', 'low', 'medium', 'high', 'critical'];

export function matches({ signal, params }) {
  const rows = matchTable();
  const hash = params.get('hash');
  const [nothing, summary, source] = [h('div.state'), h('span.muted'), h('div.state')];
  const search = searchBox('Search by pattern, agent, session, user or reason', () => searchLater(), params.get('filter'));
  const least = select(severities.map((severity, i) => [severity, i ? `${severity} and above` : 'Any severity']), 'info', { 'aria-label': 'Severity', onchange: searchAnew });
  const shadow = checkbox('Shadow matches', { checked: true, onchange: searchAnew });
  const older = button('Load older matches', () => read(found));
  const searchLater = afterTyping(searchAnew);
  // The daemon searches all matches. Those that come meanwhile are filtered here.
  let found = { matches: [] };
  let asked = found;
  let [latest, frozen] = [[], null];
  const pause = button('Pause', () => {
    frozen = frozen ? null : latest;
    fill(pause, frozen ? 'Resume' : 'Pause');
    show();
  });
  const isFiltered = () => search.value.trim() || least.value !== 'info' || !shadow.control.checked || hash;
  const wanted = (match) => severities.indexOf(match.severity ?? 'info') >= severities.indexOf(least.value)
    && (shadow.control.checked || match.mode !== 'shadow') && (!hash || hash.split(',').includes(match.pattern_hash))
    && mentions(search.value, match.pattern, match.agent, match.session, match.user, match.reason, match.action);

  async function read(into) {
    const answer = await get('matches/search', { q: search.value, severity: least.value, enforced: !shadow.control.checked, hash, page: into.next, limit: keep }, signal);
    if (into !== asked) return;
    found = Object.assign(into, { matches: [...into.matches, ...answer.matches], next: answer.next, done: true });
    fill(source, sourceNotice(answer));
    show();
  }

  function searchAnew() {
    read(asked = { matches: [] }).catch((error) => signal.aborted || fill(source, notice('bad', sentence(error.message), button('Search again', searchAnew, 'small'))));
  }

  function show() {
    const byID = new Map([...(frozen ?? latest).filter(wanted), ...found.matches].map((match) => [match.id, match]));
    const shown = [...byID.values()].sort((a, b) => new Date(b.time) - new Date(a.time));
    const live = [h('span.health.when-ready', { 'data-tone': 'good' }, 'Live'), h('span.health.when-away', { 'data-tone': 'bad' }, 'Not live')];
    rows.show(shown);
    older.hidden = !found.next;
    fill(summary, frozen ? 'Paused' : live, shown.length > 0 && ` · ${count(shown.length, 'match', 'matches')} shown`);
    if (shown.length || !found.done) fill(nothing);
    else if (isFiltered()) fill(nothing, empty('No match fits', 'Loosen the filters to see more.'));
    else fill(nothing, empty('No matches yet', 'When a pattern matches what an agent does, it shows here at once.'));
  }

  searchAnew();
  return [
    heading('Matches', 'Every match as it happens, newest first. Open a session to see the evidence.', pause),
    hash && notice('info', ['These are the matches of one version of a pattern. ', link('matches', {}, 'Show all')]),
    h('div.row.filters', search, least, shadow, summary),
    followMatches(signal, keep, [h('section.card', rows.node, nothing), h('div', older), source], (arrived) => {
      // Once the live ones no longer reach back to those that were found, there would be a gap between them.
      const overflowed = latest.length === keep && arrived.at(-1).id !== latest.at(-1).id && !found.matches.some(({ id }) => id === arrived.at(-1).id);
      latest = arrived;
      if (overflowed && !frozen && found === asked && found.matches.length <= keep) searchAnew();
      show();
    }),
  ];
}
