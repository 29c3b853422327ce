import { get, parse } from '../lib/api.js';
import { fill, h, keyedList, name } from '../lib/dom.js';
import { folded } from '../lib/event.js';
import { count, moment, number, sentence } from '../lib/format.js';
import { afterTyping, loaded, refresh } from '../lib/live.js';
import { badge, bullets, button, card, empty, facts, field, heading, link, notice, padded, searchBox, stageBadge } from '../lib/parts.js';

const pageSize = 100;
const tones = { approve: 'good', release: 'good', refuse: 'bad', reject: 'bad', terminate: 'worst', rollback: 'warn', rollout: 'info', propose: 'ask', void: 'warn', erase: 'worst' };

// A damaged entry must still show, as it is.
function detailOf(entry) {
  try {
    return parse(entry.detail);
  } catch {
    return entry.detail;
  }
}

function entryView(entry) {
  const detail = detailOf(entry);
  const proposal = entry.subject.match(/^proposal:(\d+)$/)?.[1];
  const body = h('div.padded.stack');
  const open = () => fill(body,
    detail && folded(detail, 3000),
    facts([['Hash', h('code', entry.hash)], ['Previous hash', entry.previous_hash && h('code', entry.previous_hash)]]),
    h('div.row', proposal && link('proposal', { id: proposal }, 'Open the proposal'), entry.subject && link('ledger', { subject: entry.subject }, 'Every entry on this subject')));
  return h('details.record', { ontoggle: open },
    h('summary',
      h('span.muted', `#${entry.number}`), h('span.muted', moment(entry.time)), h('span', name(entry.who)),
      h('span.row', badge(entry.action || 'unreadable', tones[entry.action]), h('span.id', name(entry.subject)),
        detail?.stage && stageBadge(detail.stage, detail.percent), entry.why && h('span.muted.reason', entry.why))),
    body);
}

function verification(result) {
  const archived = result.archived ? ` The archive holds ${number(result.archived)} of them.` : '';
  return [
    result.ok
      ? notice('good', [h('strong', 'The chain is intact. '), `Checked ${count(result.entries, 'entry', 'entries')}.${archived}`])
      : notice('bad', [h('strong', 'The ledger does not verify.'), bullets(result.problems)]),
    result.notes.map((note) => h('p.muted', sentence(note))),
    result.head && facts([['Head: keep it elsewhere, to check later that nothing before it was rewritten', h('code', result.head)]]),
  ];
}

function verifier(signal) {
  const head = h('input.id', { name: 'head', autocomplete: 'off', spellcheck: 'false' });
  const result = h('div.state.stack');
  const verify = button('Verify', async () => {
    fill(result);
    fill(result, verification(await get('ledger/verify', { head: head.value.trim() }, signal)));
  }, 'primary');
  const onsubmit = (event) => {
    event.preventDefault();
    verify.click();
  };
  return h('section.card', padded(h('form.row.bottom', { onsubmit }, field('A head that you noted earlier (optional)', head), verify), result));
}

export function ledger({ signal, params }) {
  const subject = params.get('subject');
  const list = h('div');
  const search = searchBox('Search the ledger', afterTyping(refresh));
  const showEntries = keyedList(list, entryView);
  const nothing = empty('No entries', 'Every change to the patterns, and every operator’s decision, is entered here.');
  const read = (before) => get('ledger', { limit: pageSize, before, subject, q: searched }, signal);
  let [entries, more, searched] = [[], false, ''];

  const older = button('Load older entries', async () => {
    const answer = await read(entries.at(-1).number);
    [entries, more] = [[...entries, ...answer.entries], answer.more];
    show();
  });

  function show() {
    showEntries(entries);
    nothing.hidden = entries.length > 0;
    older.hidden = !more;
  }

  const entriesCard = card(subject ? ['Entries on ', name(subject)] : 'Entries', [list, nothing], search, subject && link('ledger', {}, 'Show all'));
  return [
    heading('Ledger', 'Who changed what, when and why. Each entry’s hash covers all those before it.'),
    verifier(signal),
    loaded({ signal, every: 5000 }, [entriesCard, h('div', older)], async () => {
      if (searched !== search.value.trim()) [entries, searched] = [[], search.value.trim()];
      const answer = await read();
      const joint = entries.findIndex((entry) => entry.number === answer.entries.at(-1)?.number);
      const kept = joint < 0 ? [] : entries.slice(joint + 1);
      entries = [...answer.entries, ...kept];
      if (kept.length === 0) more = answer.more;
      show();
    }),
  ];
}
