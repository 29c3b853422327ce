// One proposal: what it does, its backtest, and its rollout.
import { get, post } from '../lib/api.js';
import { backtestCard } from '../lib/backtest.js';
import { confirmChange } from '../lib/dialog.js';
import { h, name } from '../lib/dom.js';
import { diffView, yamlView } from '../lib/event.js';
import { moment, number, percent, relative } from '../lib/format.js';
import { live, loaded, redraw } from '../lib/live.js';
import { backLink, bullets, button, card, facts, heading, link, linkButton, notice, padded, patternLink, stageBadge, table } from '../lib/parts.js';
import { rollbackButton, stageTrack } from '../lib/rollout.js';
import { hasUnseen } from '../lib/unseen.js';
import { stateBadges } from './proposals.js';

function rolloutCard(each, path) {
  const subject = `proposal ${each.id}`;
  const onlyEnforced = each.effect.changes.length > 0;
  const rollout = {
    path, subject, first: 'candidate', current: each.stage ?? 'candidate', percent: each.percent,
    open: onlyEnforced ? ['enforced'] : ['shadow', 'canary', 'enforced'],
  };
  const reject = () => confirmChange({
    title: `Reject ${subject}?`, text: 'It ends for good, and stops running if it is active.', verb: 'Reject', danger: true, done: 'Rejected.',
    act: (why) => post(`${path}/reject`, { why }),
  });
  return card('Rollout', stageTrack(rollout),
    onlyEnforced && h('span.muted', 'It changes more than patterns, so it cannot run in shadow.'),
    each.state === 'active' && rollbackButton(rollout, 'It becomes a candidate again, and what it replaced is back in force.'),
    button('Reject', reject, 'danger admin'));
}

function summary(each, path) {
  const { adds, replaces, changes, holds, defines = [] } = each.effect;
  const listed = (items, view) => items.length > 0 && items.map((item) => h('div', view(item)));
  return [
    each.why && h('p.question.prose.reason', each.why),
    facts([
      ['State', h('div.row', stateBadges(each))], ['Author', name(each.author)], ['Submitted', relative(each.submitted)],
      ['Adds', listed(adds, each.state === 'active' && !each.suspended ? patternLink : (id) => h('span.id', name(id)))],
      ['Replaces', listed(replaces, patternLink)], ['Defines', listed(defines, name)], ['Also', listed(changes, name)],
    ]),
    each.suspended && notice('bad', ['It is not running: ', each.suspended]),
    each.notes?.map((note) => notice('warn', note)),
    each.stage === 'mixed' && facts(each.running.map((one) => [name(one.id), stageBadge(one.stage, one.percent)])),
    hasUnseen(each.yaml) && notice('warn', 'Its text holds characters that are invisible or reorder text. Each is marked where it stands.'),
    each.state === 'candidate' && holds.length > 0 && notice('warn', ['Read it with care:', bullets(holds)]),
    each.diffs?.map(({ pattern, diff }) => card(['Against the ', name(pattern), ' that judges now'], padded(diffView(diff)))),
    card('Definition', padded(yamlView(each.yaml)), linkButton('editor', { proposal: each.id }, 'Edit as a draft', 'small')),
    each.state !== 'rejected' && rolloutCard(each, path),
  ];
}

const historyCard = (each) => card('History', table([
  ['When', (step) => moment(step.time), 'tight when'],
  ['Step', (step) => h('div.row', step.action, step.stage && stageBadge(step.stage, step.percent)), 'tight'],
  ['Who', (step) => name(step.who), 'who'],
  ['Why', (step) => step.why, 'lead'],
], each.history));

const runningCard = (running) => running.length > 0 && card('Recent matches', table([
  ['Pattern', (info) => patternLink(info.id), 'lead'],
  ['Matches', (info) => link('matches', { filter: info.id }, number(info.matches)), 'number'],
  ['In shadow', (info) => number(info.shadow_matches), 'number'],
  ['Hit rate', (info) => percent(info.hit_rate), 'number'],
  ['Errors', (info) => number(info.errors), 'number'],
], running));

export function proposal({ signal, params, status }) {
  const id = Number(params.get('id'));
  const path = `proposals/${id}`;
  const [above, below] = [h('div.stack'), h('div.stack')];
  const backtest = backtestCard({ signal, status }, () => ({ proposal: id }));
  const running = live({ signal, every: 10000 }, async () => (await get('patterns', {}, signal)).patterns.filter((info) => info.proposal === id), runningCard);
  let drawn;
  return [
    h('div', backLink('proposals', 'Proposals'), heading(`Proposal ${id}`)),
    loaded({ signal, every: 5000 }, [above, running, backtest, below], async () => {
      const each = await get(path, {}, signal);
      if (drawn === JSON.stringify(each)) return;
      drawn = JSON.stringify(each);
      running.hidden = each.state !== 'active' || each.effect.adds.length + each.effect.replaces.length === 0;
      backtest.hidden = each.state === 'rejected' || each.stage === 'enforced';
      redraw(above, summary(each, path));
      redraw(below, historyCard(each));
    }),
  ];
}
