// Shows what the daemon says of a draft.
import { h, name } from '../lib/dom.js';
import { count, sentence } from '../lib/format.js';
import { button } from '../lib/parts.js';

const inDraft = (place) => place.file === 'draft.yaml' && place.line > 0;

// Each finding is {tone, text, details, file, line, column}.
export function findingsOf(review) {
  const passed = review.tests.filter((test) => !test.failures?.length).length;
  const { adds, replaces, changes, defines = [] } = review.effect;
  return [
    ...review.diagnostics.map((each) => ({ ...each, tone: each.warning ? 'warn' : 'bad', text: each.message })),
    ...review.tests.flatMap((test) => (test.failures ?? []).map((failure) => (
      { tone: 'bad', file: test.file, line: failure.line, text: `The test “${test.name}” fails: ${failure.message}`, details: failure.details }))),
    ...review.problems.map((problem) => ({ tone: 'bad', text: sentence(problem) })),
    passed > 0 && { tone: 'good', text: `${passed} of ${count(review.tests.length, 'test')} passed.` },
    adds.length + defines.length > 0 && { tone: 'info', text: ['It adds ', name([...adds, ...defines].join(', ')), '.'] },
    replaces.length > 0 && { tone: 'warn', text: ['It replaces ', name(replaces.join(', ')), '.'] },
    ...changes.map((change) => ({ tone: 'warn', text: `It ${change}.` })),
  ].filter(Boolean);
}

// An error outranks a warning on the same line.
export const marksOf = (findings) => new Map(['warn', 'bad'].flatMap((tone) => findings.filter((each) => inDraft(each) && each.tone === tone).map((each) => [each.line, tone])));

export function findingsView(findings, goTo) {
  const place = (each) => (inDraft(each) ? button(`Line ${each.line}`, () => goTo(each.line, each.column), 'small') : each.line > 0 && h('span.id', `${each.file}:${each.line}`));
  return findings.map((each) => h('li', { class: each.tone }, h('div', each.text, each.details?.map((detail) => h('div.muted', detail))), place(each)));
}
