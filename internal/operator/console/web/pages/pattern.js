// One pattern in force.
import { get } from '../lib/api.js';
import { h, name } from '../lib/dom.js';
import { yamlView } from '../lib/event.js';
import { number, percent, relative } from '../lib/format.js';
import { live } from '../lib/live.js';
import { actionBadge, backLink, card, facts, heading, link, linkButton, notice, padded, severityMark, stageBadge, tile } from '../lib/parts.js';
import { rollbackButton, stageTrack } from '../lib/rollout.js';

function rolloutCard(info, path) {
  if (info.proposal) return notice('info', ['This pattern comes from ', link('proposal', { id: info.proposal }, `proposal ${info.proposal}`), '. Move it or roll it back there.']);
  const rollout = { path, subject: name(info.id), first: 'disabled', current: info.stage, percent: info.canary, open: ['disabled', 'shadow', 'canary', 'enforced'] };
  return card('Rollout', stageTrack(rollout), info.moved && rollbackButton(rollout, 'It returns to the mode that the pattern files give it.'));
}

export function pattern({ signal, params }) {
  const id = params.get('id') ?? '';
  const path = `patterns/${encodeURIComponent(id)}`;
  const draw = ({ pattern: info, yaml }) => [
    h('div.stack.prose', info.title && h('p.question', info.title), info.description && h('p.muted', info.description)),
    facts([
      ['Mode', stageBadge(info.stage, info.canary)], ['Action', actionBadge(info.action)], ['Severity', severityMark(info.severity)],
      ['Keyed by', info.by], ['Defined in', `${info.file}:${info.line}`], ['Tags', info.tags?.join(', ')],
    ]),
    h('div.tiles',
      tile('Matches', number(info.matches), `${number(info.shadow_matches)} in shadow`),
      tile('Hit rate', percent(info.hit_rate), 'matches per event'),
      tile('Errors', number(info.errors), 'conditions that failed', info.errors ? 'bad' : ''),
      tile('Last match', info.last_match ? relative(info.last_match) : '–', link('matches', { filter: id }, 'Recent matches'))),
    info.last_error && notice('bad', ['The last error: ', info.last_error]),
    rolloutCard(info, path),
    card('Definition', padded(yamlView(yaml)), linkButton('editor', { pattern: id }, 'Edit as a draft', 'small')),
  ];
  return [h('div', backLink('patterns', 'Patterns'), heading(name(id))), live({ signal, every: 10000 }, () => get(path, {}, signal), draw)];
}
