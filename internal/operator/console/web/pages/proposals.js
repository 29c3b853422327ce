import { get, put } from '../lib/api.js';
import { confirmChange } from '../lib/dialog.js';
import { h, name } from '../lib/dom.js';
import { relative } from '../lib/format.js';
import { live } from '../lib/live.js';
import { badge, button, card, empty, heading, link, linkButton, stageBadge, table } from '../lib/parts.js';

const levels = [
  ['None', 'Agents cannot propose patterns.'],
  ['Wait for approval', 'An agent’s proposal waits for an operator.'],
  ['Straight to shadow', 'An agent’s new pattern runs in shadow at once.'],
  ['Straight to enforced', 'An agent’s new pattern is enforced at once.'],
];

const subjectOf = ({ effect }) => [...effect.adds, ...effect.replaces, ...effect.changes, ...effect.defines ?? []].join(', ');

export const stateBadges = (each) => [
  stageBadge(each.stage ?? each.state, each.percent), each.unattended && badge('unattended', 'warn'),
];

const columns = [
  ['Proposal', (each) => [link('proposal', { id: each.id }, `#${each.id} `, h('span.id', name(subjectOf(each)))), h('div.muted.clamp', each.why)], 'lead'],
  ['State', (each) => h('div.row', stateBadges(each)), 'tight'],
  ['Author', (each) => name(each.author), 'who'],
  ['Submitted', (each) => relative(each.submitted), 'tight when'],
];

function autonomyCard({ level: current }) {
  const choose = (level) => confirmChange({
    title: `Set autonomy to level ${level}?`, text: levels[level][1], verb: 'Set the level', danger: level === 3, done: `Autonomy is at level ${level}.`,
    act: (why) => put('autonomy', { level, why }),
  });
  return card('Agents’ autonomy', h('ol.track', levels.map(([title, meaning], level) => h('li', { 'aria-current': level === current && 'step' },
    h('strong', `${level} · ${title}`, level === current && h('span.here', 'now')),
    h('small.muted', meaning),
    level !== current && button(`Set level ${level}`, () => choose(level), 'small admin')))),
  h('span.muted', 'At no level can an agent weaken or replace a pattern unattended.'));
}

function lists({ proposals: all }) {
  if (all.length === 0) {
    return h('section.card', empty('No proposals yet', 'A pattern that you or an agent submit waits here until it is rolled out or rejected.', linkButton('editor', {}, 'Write one')));
  }
  return [['candidate', 'Waiting for a decision'], ['active', 'Active'], ['rejected', 'Rejected']].map(([state, title]) => {
    const some = all.filter((each) => each.state === state);
    return some.length > 0 && card(title, table(columns, some));
  });
}

export function proposals({ signal }) {
  return [
    heading('Proposals', 'Patterns on their way from a draft to enforced.', linkButton('editor', {}, 'New pattern', 'primary')),
    live({ signal, every: 5000 }, () => get('proposals', {}, signal), lists),
    live({ signal, every: 5000 }, () => get('autonomy', {}, signal), autonomyCard),
  ];
}
