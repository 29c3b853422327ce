import { fill, h } from './dom.js';
import { sentence } from './format.js';
import { refresh } from './live.js';
import { field, notice, toast } from './parts.js';

// Asks before a change, and for the reason that the ledger keeps. It stays open, with the cause, if act(why) fails.
export function confirmChange({ title, text, fields, verb, danger, done, act }) {
  const why = h('input', { name: 'why', autocomplete: 'off', maxlength: 1000 });
  const failure = h('div.state');
  const submit = h('button', { class: danger ? 'danger solid' : 'primary' }, verb);
  const dialog = h('dialog', { 'aria-labelledby': 'dialog-title', onclose: () => dialog.remove() },
    h('form.stack', { onsubmit },
      h('h2', { id: 'dialog-title' }, title), h('p.muted', text), fields,
      field('Why', why, 'Optional. It goes into the ledger with your name.'), failure,
      h('div.row.end', h('button', { type: 'button', onclick: () => dialog.close() }, 'Cancel'), submit)));

  async function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaBusy) return;
    submit.ariaBusy = 'true';
    try {
      await act(why.value);
      dialog.close();
      toast(done);
    } catch (error) {
      if (dialog.open) fill(failure, notice('bad', sentence(error.message)));
      else toast(sentence(error.message), 'bad');
    }
    submit.ariaBusy = null;
    refresh();
  }

  document.body.append(dialog);
  dialog.showModal();
}
