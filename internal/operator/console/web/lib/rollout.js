// Moves a proposal, or a pattern from the files, between stages.
import { post } from './api.js';
import { confirmChange } from './dialog.js';
import { h } from './dom.js';
import { button, field } from './parts.js';

const stages = {
  candidate: { title: 'Candidate', meaning: 'It has passed its tests, and does not run.' },
  disabled: { title: 'Disabled', meaning: 'It does not run, and records nothing.', verb: 'Disable', done: 'It is disabled.' },
  shadow: { title: 'Shadow', meaning: 'It records what it would do, and stops nothing.', verb: 'Run in shadow', done: 'It runs in shadow.' },
  canary: { title: 'Canary', meaning: 'It acts on a stable share of sessions.', verb: 'Start a canary', done: 'The canary runs.' },
  enforced: { title: 'Enforced', meaning: 'It acts on every session.', verb: 'Enforce', done: 'It is enforced.' },
};

function moveTo(stage, { path, subject, percent }) {
  const { meaning, verb, done } = stages[stage];
  const share = stage === 'canary' ? h('input', { name: 'percent', type: 'number', min: 1, max: 99, required: true, value: percent || 10 }) : null;
  confirmChange({
    title: [verb, ': ', subject], text: meaning, verb, done, danger: stage === 'disabled',
    fields: share && field('Percent of sessions', share, 'The others stay in shadow.'),
    act: (why) => post(`${path}/rollout`, { stage, percent: share?.valueAsNumber, why }),
  });
}

// `path` is the subject's route, `first` its stage when it does not run, and `open` the stages that it may go to.
export function stageTrack(rollout) {
  const { first, current, percent, open } = rollout;
  const order = [first, 'shadow', 'canary', 'enforced'];
  const suggested = order.slice(order.indexOf(current) + 1).find((stage) => open.includes(stage));
  return h('ol.track', order.map((stage) => {
    const here = stage === current;
    const verb = here ? 'Change the share' : stages[stage].verb;
    const movable = open.includes(stage) && (!here || stage === 'canary');
    return h('li', { 'aria-current': here && 'step' },
      h('strong', stages[stage].title, here && stage === 'canary' && ` ${percent}%`, here && h('span.here', 'now')),
      h('small.muted', stages[stage].meaning),
      movable && button(verb, () => moveTo(stage, rollout), stage === suggested ? 'small primary admin' : 'small admin'));
  }));
}

export function rollbackButton({ path, subject }, text) {
  return button('Roll back', () => confirmChange({
    title: ['Roll back ', subject, '?'], text, verb: 'Roll back', done: 'Rolled back.',
    act: (why) => post(`${path}/rollback`, { why }),
  }), 'admin');
}
