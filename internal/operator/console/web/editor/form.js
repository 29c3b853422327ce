// The form for the common shapes. It edits `answers` in place.
import { fill, h } from '../lib/dom.js';
import { field, select } from '../lib/parts.js';
import { comparisons, hasTool, kinds, maxLimit, partOf, parts, shapes } from './shapes.js';

const blankCondition = { kind: 'tool_call', tool: '', label: '', part: 'text', argument: '', comparison: 'is', value: '' };

export const firstAnswers = () => ({
  shape: 'when', id: 'payments.large', title: 'A large payment', severity: 'high', action: 'ask', reason: 'A payment over 1000 needs a person',
  within: '10m', by: 'session', limit: '5', flow: 'human', setArgument: '', setValue: '', setAs: 'text',
  conditions: [{ ...blankCondition, tool: 'pay', argument: 'amount', comparison: 'is over', value: '1000' }, { ...blankCondition, label: 'external' }],
});

const actions = [
  ['log', 'log: only record it'], ['warn', 'warn: tell the model'], ['modify', 'modify: change an argument'], ['ask', 'ask: wait for a person'],
  ['deny', 'deny: refuse it'], ['redirect', 'redirect: send the agent to another flow'], ['terminate', 'terminate: end the session'],
];

export function patternForm(answers, changed) {
  const [details, actionDetails, labels] = [h('div.stack'), h('div.fields.state'), h('datalist', { id: 'known-labels' })];

  const bound = (owner, key, prefix = '') => ({
    name: prefix + key,
    oninput(event) {
      owner[key] = event.target.value.trim();
      if (['shape', 'kind', 'part', 'action'].includes(key)) {
        drawDetails();
        details.querySelector(`[name="${prefix}${key}"]`)?.focus();
      }
      changed();
    },
  });
  const input = (owner, key, attributes, prefix) => h('input', { value: owner[key], autocomplete: 'off', spellcheck: 'false', ...attributes, ...bound(owner, key, prefix) });
  const choice = (owner, key, options, prefix) => select(options, owner[key], bound(owner, key, prefix));

  function conditionFields(title, index) {
    const [condition, prefix] = [answers.conditions[index], `step${index + 1}-`];
    const tool = hasTool(condition.kind);
    return h('fieldset.condition', h('legend', title), h('div.fields',
      field('Event', choice(condition, 'kind', Object.entries(kinds), prefix)),
      tool && field('Tools', input(condition, 'tool', { placeholder: 'any, or pay, crm_*' }, prefix)),
      field('Label', input(condition, 'label', { placeholder: 'any', list: 'known-labels' }, prefix)),
      condition.kind === 'tool_result' && field('Look at', choice(condition, 'part', Object.entries(parts), prefix)),
      partOf(condition) === 'args' && field('Argument', input(condition, 'argument', { placeholder: 'any' }, prefix)),
      field(tool ? 'Test' : 'Its text', choice(condition, 'comparison', Object.keys(comparisons), prefix)),
      field('Value', input(condition, 'value', {}, prefix))));
  }

  function drawDetails() {
    const shape = shapes[answers.shape];
    fill(actionDetails, answers.action === 'redirect' && field('Flow', input(answers, 'flow')), answers.action === 'modify' && [
      field('Argument to change', input(answers, 'setArgument')),
      field('It becomes', choice(answers, 'setAs', ['text', 'number', 'removed'])), field('New value', input(answers, 'setValue')),
    ]);
    fill(details, shape.steps.map(conditionFields), shape.timed && h('div.fields',
      shape.limit && field(shape.limit, input(answers, 'limit', { type: 'number', min: 1, max: maxLimit })),
      field('Within', input(answers, 'within', { placeholder: '30s, 10m, 1h' })),
      field('For each', choice(answers, 'by', ['session', 'agent']))));
  }

  drawDetails();
  const node = h('fieldset.stack',
    h('div.shapes', { role: 'radiogroup', 'aria-label': 'Shape' }, Object.entries(shapes).map(([key, shape]) => h('label',
      h('input', { type: 'radio', value: key, checked: key === answers.shape, ...bound(answers, 'shape') }),
      h('strong', shape.label), h('small.muted', shape.example)))),
    h('div.fields.two', field('Id', input(answers, 'id')), field('Title', input(answers, 'title'))),
    details,
    h('div.fields.two', field('Action', choice(answers, 'action', actions)), field('Severity', choice(answers, 'severity', ['info', 'low', 'medium', 'high', 'critical']))),
    actionDetails,
    field('Reason', input(answers, 'reason'), 'The agent and the approver read this. ${event.tool} and other CEL is filled in.'),
    labels);
  return { node, offerLabels: (known) => fill(labels, known.map((value) => h('option', { value }))) };
}
