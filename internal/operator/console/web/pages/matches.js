import { fill, h } from '../lib/dom.js';
import { count } from '../lib/format.js';
import { followMatches, matchTable } from '../lib/match-feed.js';
import { button, checkbox, empty, heading, mentions, searchBox, select } from '../lib/parts.js';

const keep = 200;
const severities = ['info', 'low', 'medium', 'high', 'critical'];

export function matches({ signal, params }) {
  const rows = matchTable();
  const [nothing, summary] = [h('div.state'), h('span.muted')];
  const search = searchBox('Filter by pattern, agent or reason', show, params.get('filter'));
  const least = select(severities.map((severity, i) => [severity, i ? `${severity} and above` : 'Any severity']), 'info', { 'aria-label': 'Severity', onchange: show });
  const shadow = checkbox('Shadow matches', { checked: true, onchange: show });
  let latest = [];
  let frozen = null;

  const pause = button('Pause', () => {
    frozen = frozen ? null : latest;
    fill(pause, frozen ? 'Resume' : 'Pause');
    show();
  });

  const wanted = (match) => severities.indexOf(match.severity ?? 'info') >= severities.indexOf(least.value)
    && (shadow.control.checked || match.mode !== 'shadow')
    && mentions(search.value, match.pattern, match.agent, match.session, match.reason, match.action);

  function show() {
    const all = frozen ?? latest;
    const shown = all.filter(wanted);
    rows.show(shown);
    fill(summary, frozen ? 'Paused' : h('span.health', { 'data-tone': 'good' }, 'Live'), all.length > 0 && ` · ${shown.length < all.length ? `${shown.length} of ` : ''}the last ${count(all.length, 'match', 'matches')}`);
    if (shown.length) fill(nothing);
    else if (all.length) fill(nothing, empty('No recent match fits', 'Loosen the filters to see more.'));
    else fill(nothing, empty('No matches yet', 'When a pattern matches what an agent does, it shows here at once.'));
  }

  return [
    heading('Matches', 'Every match as it happens, newest first. Open a session to see the evidence.', pause),
    h('div.row.filters', search, least, shadow, summary),
    followMatches(signal, keep, h('section.card', rows.node, nothing), (found) => {
      latest = found;
      show();
    }),
  ];
}
