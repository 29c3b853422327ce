import { testBench } from '../editor/bench.js';
import { codeArea } from '../editor/code.js';
import { firstAnswers, patternForm } from '../editor/form.js';
import { findingsOf, findingsView, marksOf } from '../editor/review.js';
import { writePattern } from '../editor/shapes.js';
import { get, post } from '../lib/api.js';
import { backtestCard } from '../lib/backtest.js';
import { confirmChange } from '../lib/dialog.js';
import { fill, h, name } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { loaded } from '../lib/live.js';
import { address, badge, button, card, facts, heading, notice, padded } from '../lib/parts.js';
import { hasUnseen } from '../lib/unseen.js';

const typingPause = 350;

// `yaml` and `events` are set once they were typed by hand. Until then the form writes them.
const newDraft = () => ({ answers: firstAnswers(), yaml: null, events: null });

function namesView(definitions) {
  const listed = (names) => names.length > 0 && h('span.id', name(names.join(', ')));
  return h('details', h('summary', 'Names that a draft can use'), facts([
    ['Labels', listed(definitions.labels)], ['lists.…', listed(definitions.lists)], ['values.…', listed(definitions.values)],
    ['Roles', listed(definitions.roles)], ['Macros', listed(Object.keys(definitions.macros))],
  ]));
}

function workbench(context, storageKey, draft, definitions) {
  const { signal } = context;
  const [findings, verdict] = [h('ul.findings', { 'aria-live': 'polite' }), h('span')];
  const code = codeArea({ name: 'yaml', label: 'The draft, in YAML', oninput: () => edit({ yaml: code.text() }) });
  const form = patternForm(draft.answers, () => edit({}));
  const bench = testBench(signal, code.text, () => save({ events: bench.events.text() }));
  const backtest = h('div');
  const detached = notice('info', 'The YAML no longer comes from the form.', button('Discard it and use the form', () => edit({ yaml: null }), 'small'));
  const submit = button('Submit as a proposal', propose, 'primary approver');
  let checking = new AbortController();
  let timer;

  function save(change) {
    Object.assign(draft, change);
    sessionStorage.setItem(storageKey, JSON.stringify(draft));
  }

  function edit(change) {
    save(change);
    update();
  }

  function report(found, ok) {
    code.mark(marksOf(found));
    fill(findings, findingsView(found, code.goTo));
    fill(verdict, ok ? badge('ready to submit', 'good') : badge('not ready', 'bad'));
    submit.disabled = !ok;
  }

  async function check() {
    const current = checking = new AbortController();
    try {
      const review = await post('test', { yaml: code.text() }, AbortSignal.any([signal, current.signal]));
      const unseen = hasUnseen(code.text()) ? [{ tone: 'warn', text: 'The draft holds characters that are invisible or reorder text.' }] : [];
      report([...unseen, ...findingsOf(review)], review.ok);
    } catch (error) {
      if (error.name === 'AbortError') return;
      report([{ tone: 'bad', text: [sentence(error.message), ' ', button('Check again', update, 'small')] }], false);
    }
  }

  function update() {
    clearTimeout(timer);
    checking.abort();
    form.node.disabled = draft.yaml !== null;
    detached.hidden = draft.yaml === null;
    submit.disabled = true;
    bench.reset();
    fill(backtest, backtestCard(context, () => ({ yaml: code.text() })));
    if (draft.yaml === null) {
      try {
        const written = writePattern(draft.answers);
        code.setText(written.yaml);
        bench.events.setText(draft.events ?? written.events);
      } catch (error) {
        code.setText(''); // the last text no longer says what the form does
        report([{ tone: 'bad', text: error.message }], false);
        return;
      }
    }
    fill(verdict, badge('checking…'));
    timer = setTimeout(check, typingPause);
  }

  function propose() {
    confirmChange({
      title: 'Submit this draft?', text: 'It becomes a candidate. Nothing changes for agents until it is rolled out.', verb: 'Submit', done: 'The proposal is submitted.',
      async act(why) {
        const { id } = await post('proposals', { yaml: code.text(), why });
        sessionStorage.removeItem(storageKey);
        location.hash = address('proposal', { id });
      },
    });
  }

  form.offerLabels(definitions.labels);
  code.setText(draft.yaml ?? '');
  bench.events.setText(draft.events ?? '{"tool": "some_tool", "args": {}, "check": true}\n');
  update();
  return [
    h('div.halves.workbench', { class: draft.copied && 'copied' },
      !draft.copied && card('Form', padded(detached, form.node)),
      card('YAML', [code.node, findings, h('footer.row.apart', verdict, submit)])),
    bench.node, backtest, namesView(definitions),
  ];
}

export function editor(context) {
  const { signal, params } = context;
  const [pattern, proposal] = [params.get('pattern'), params.get('proposal')];
  const source = pattern ? `patterns/${encodeURIComponent(pattern)}` : proposal && `proposals/${Number(proposal)}`;
  const storageKey = `cepd.draft.${source ?? 'new'}`;
  const content = h('div.stack');

  async function open() {
    const definitions = await get('definitions', {}, signal);
    const saved = JSON.parse(sessionStorage.getItem(storageKey));
    const origin = source ? (await get(source, {}, signal)).yaml : undefined;
    const isEdited = saved && (!source || saved.yaml !== saved.origin);
    const draft = isEdited ? saved : { ...newDraft(), ...(source && { copied: true, yaml: origin, origin }) };
    const outdated = draft.origin !== origin && notice('warn', 'The text that you began from has changed since. Start over to edit the present one.');
    fill(content, outdated, workbench(context, storageKey, draft, definitions));
  }

  const startOver = button('Start over', () => {
    if (sessionStorage.getItem(storageKey) && !window.confirm('Discard this draft?')) return undefined;
    sessionStorage.removeItem(storageKey);
    return open();
  });
  const lead = source ? ['A draft made from ', name(pattern ?? `proposal ${proposal}`), '.'] : 'Fill in the form, or write YAML.';
  return [
    heading('Editor', [lead, ' It is linted and tested as you type, and kept in this tab.'], startOver),
    loaded({ signal, every: 3000 }, content, () => content.hasChildNodes() || open()),
  ];
}
