// The test bench: judges sample events with the draft enforced.
import { post } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { eventTitle, outcomeLine, telling } from '../lib/event.js';
import { sentence } from '../lib/format.js';
import { actionBadge, badge, button, card, checkbox, notice } from '../lib/parts.js';
import { codeArea } from './code.js';

function stepView(step) {
  return h('li',
    h('div.row', h('span.muted', `${step.number}.`), step.event && eventTitle(step.event), step.cause ? badge('invalid', 'bad') : actionBadge(step.action)),
    step.cause && h('div.failure', step.cause),
    telling(step.outcomes).map((outcome) => outcomeLine(outcome)));
}

export function testBench(signal, draft, edited) {
  const results = h('div.results', { 'aria-live': 'polite' });
  const reset = () => fill(results, h('p.muted', 'One JSON event a line. Each is a tool call unless it has a kind, and comes a second after the one before. Nothing here reaches an agent or the archive.'));
  const events = codeArea({
    name: 'events', label: 'Sample events',
    oninput() {
      reset();
      edited();
    },
  });
  const others = checkbox('With the patterns in force', { name: 'others', onchange: reset });

  async function run() {
    try {
      const { steps } = await post('try', { yaml: draft(), events: events.text(), alone: !others.control.checked }, signal);
      fill(results, steps.length ? h('ol.steps', steps.map(stepView)) : h('p.muted', 'There are no events to judge.'));
    } catch (error) {
      fill(results, notice('bad', sentence(error.message)));
    }
  }

  reset();
  return { node: card('Test bench', h('div.padded.halves', events.node, results), others, button('Judge the events', run)), events, reset };
}
