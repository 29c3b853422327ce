// The latest matches, followed as they happen.
import { get } from './api.js';
import { h, keyedList } from './dom.js';
import { outcomeBadges, outcomeReason } from './event.js';
import { exemptButton } from './exemption.js';
import { relative } from './format.js';
import { loaded } from './live.js';
import { patternLink, sessionLink, severityMark, table, tableRow } from './parts.js';

const columns = [
  ['When', (match) => relative(match.time), 'tight when'],
  ['Severity', (match) => severityMark(match.severity), 'tight'],
  ['Action', (match) => h('div.row', outcomeBadges(match)), 'tight'],
  ['Pattern and reason', (match) => [patternLink(match.pattern), h('div.muted.clamp', outcomeReason(match))], 'lead'],
  ['Session', (match) => sessionLink(match, match.position), 'who'],
  ['', (match) => exemptButton(match), 'number'],
];

export function matchTable() {
  const body = h('tbody');
  const node = table(columns, [], body);
  const showRows = keyedList(body, (match) => tableRow(columns, match), (match) => match.id);
  return {
    node,
    show(matches) {
      node.hidden = matches.length === 0;
      showRows(matches);
    },
  };
}

// Calls changed with the last `keep` matches, newest first, and returns the content with its loading and error states.
export function followMatches(signal, keep, content, changed) {
  let matches = [];
  let cursor;
  return loaded({ signal, every: 400 }, content, async () => {
    const after = cursor;
    cursor = undefined; // after a failure, start again from the latest
    const answer = await get('matches', after === undefined ? { limit: keep } : { after, limit: 200, wait: '25s' }, signal);
    matches = [...answer.matches.reverse(), ...(after === undefined ? [] : matches)].slice(0, keep);
    // A full answer means that matches come faster than this reads them: skip to the latest.
    if (answer.matches.length < 200 || after === undefined) cursor = answer.cursor;
    changed(matches);
  });
}
