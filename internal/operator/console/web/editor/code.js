// A text area with line numbers that show where the diagnostics are. Tab leaves it, as everywhere else.
import { fill, h } from '../lib/dom.js';

export function codeArea({ name, label, oninput }) {
  const area = h('textarea', { name, 'aria-label': label, spellcheck: 'false', autocapitalize: 'off', autocomplete: 'off' });
  // The text is laid out twice: the unseen copy behind the area gives it its height, and carries the numbers and marks.
  const backdrop = h('div.backdrop', { 'aria-hidden': 'true' });
  let marks = new Map();

  function layOut() {
    fill(backdrop, area.value.split('\n').map((text, i) => {
      const line = h('div', { class: marks.get(i + 1) });
      line.textContent = text;
      return line;
    }));
  }

  area.addEventListener('input', () => {
    layOut();
    oninput();
  });
  area.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.isComposing || event.ctrlKey || event.metaKey) return;
    const before = area.value.slice(0, area.selectionStart);
    const [indent] = before.slice(before.lastIndexOf('\n') + 1).match(/^ */);
    // Unlike setRangeText, this keeps the undo history.
    if (indent && document.execCommand('insertText', false, `\n${indent}`)) event.preventDefault();
  });

  return {
    node: h('div.code', h('div.sheet', backdrop, area)),
    text: () => area.value,
    setText(text) {
      area.value = text;
      layOut();
    },
    mark(tonesByLine) {
      marks = tonesByLine;
      layOut();
    },
    goTo(line, column = 1) {
      const offset = area.value.split('\n', line - 1).reduce((sum, text) => sum + text.length + 1, 0) + Math.max(column, 1) - 1;
      area.focus({ preventScroll: true });
      area.setSelectionRange(offset, offset);
      backdrop.children[line - 1]?.scrollIntoView({ block: 'nearest' });
    },
  };
}
