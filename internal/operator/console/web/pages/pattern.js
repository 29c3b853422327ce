// One pattern in force.
import { get } from '../lib/api.js';
import { h, name } from '../lib/dom.js';
import { yamlView } from '../lib/event.js';
import { exemptButton } from '../lib/exemption.js';
import { historyCard } from '../lib/history.js';
import { number, percent, relative } from '../lib/format.js';
import { live } from '../lib/live.js';
import { actionBadge, backLink, badge, card, facts, heading, link, linkButton, notice, padded, severityMark, stageBadge, table, tile } from '../lib/parts.js';
import { rollbackButton, stageTrack } from '../lib/rollout.js';

function rolloutCard(info, path) {
  if (info.proposal) return notice('info', ['This pattern comes from ', link('proposal', { id: info.proposal }, `proposal ${info.proposal}`), '. Move it or roll it back there.']);
  const rollout = { path, subject: name(info.id), first: 'disabled', current: info.stage, percent: info.canary, open: ['disabled', 'shadow', 'canary', 'enforced'] };
  return card('Rollout', stageTrack(rollout), info.moved && rollbackButton(rollout, 'It returns to the mode that the pattern files give it.'));
}

function placeOf({ source, file, line }) {
  const proposal = source.match(/^proposal:(\d+)$/)?.[1];
  return proposal ? link('proposal', { id: proposal }, `proposal ${proposal}`) : name(`${file}:${line}`);
}

function expiry({ until }) {
  if (!until) return 'never';
  return new Date(until) > Date.now() ? relative(until) : badge('expired', 'warn');
}

const exemptionsCard = (id, exemptions) => card('Exemptions', exemptions.length === 0 ? padded(h('p.muted', 'Nobody is exempt.')) : table([
  ['Where this holds', (each) => h('code', each.when), 'lead'], ['Expires', expiry, 'tight when'], ['Written in', placeOf, 'who'],
], exemptions), exemptButton({ pattern: id }, 'Add an exemption', 'small'));

function overridesCard(overrides) {
  const setting = overrides.filter((each) => Object.keys(each.sets).length > 0);
  return setting.length > 0 && card('Overrides', table([
    ['Sets', (each) => Object.entries(each.sets).map(([key, value]) => h('div', h('code', `${key}: ${value}`))), 'lead'],
    ['For', (each) => h('span.id', name(each.target)), 'tight'], ['Written in', placeOf, 'who'],
  ], setting));
}

export function pattern({ signal, params }) {
  const id = params.get('id') ?? '';
  const path = `patterns/${encodeURIComponent(id)}`;
  const load = async () => {
    const answer = await get(path, {}, signal);
    return { ...answer, pattern: { ...answer.pattern, tried: undefined, seconds: undefined } }; // they change all the time, and are not shown
  };
  const draw = ({ pattern: info, yaml, exemptions, overrides }) => [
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
    exemptionsCard(id, exemptions),
    overridesCard(overrides),
    card('Definition', padded(yamlView(yaml)), linkButton('editor', { pattern: id }, 'Edit as a draft', 'small')),
  ];
  return [h('div', backLink('patterns', 'Patterns'), heading(name(id))), live({ signal, every: 10000 }, load, draw), historyCard(path, signal)];
}
