// The button that exempts someone from a pattern.
import { post } from './api.js';
import { confirmChange } from './dialog.js';
import { h, name } from './dom.js';
import { button, field } from './parts.js';

// From a match, it starts with that match's agent.
export function exemptButton({ pattern, agent = '' }, text = 'Exempt', kind = 'small quiet') {
  return !pattern.startsWith('cepd.') && button(text, () => {
    const inputs = Object.fromEntries(Object.entries({ agent, session: '', user: '', when: '', for: '30d' })
      .map(([key, value]) => [key, h('input', { name: `exempt-${key}`, value, autocomplete: 'off', spellcheck: 'false' })]));
    confirmChange({
      title: ['Exempt from ', name(pattern)], verb: 'Add the exemption', done: 'The exemption is in force.',
      text: 'The pattern will not match events that fit all that you fill in. An agent chooses its own sessions’ names.',
      fields: [
        h('div.fields.two', field('Agent', inputs.agent), field('Session', inputs.session), field('User', inputs.user), field('For how long', inputs.for, 'Empty is for ever.')),
        field('Condition', inputs.when, 'CEL, such as event.tool == "export"'),
      ],
      act: (why) => post(`patterns/${encodeURIComponent(pattern)}/exemptions`, { ...Object.fromEntries(Object.entries(inputs).map(([key, input]) => [key, input.value])), why }),
    });
  }, `admin ${kind}`);
}
