// Keeps parts of a page up to date.
import { fill, h } from './dom.js';
import { sentence } from './format.js';
import { button, loading, notice } from './parts.js';

const changes = new EventTarget();

// Makes every poll run now: after the operator changed something, or came back to the tab.
export const refresh = () => changes.dispatchEvent(new Event('change'));
document.addEventListener('visibilitychange', refresh);

// Calls act once the typing has paused.
export function afterTyping(act) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(act, 300);
  };
}

// Runs work again and again, one run at a time, until the signal ends. Only with `hidden` does it go on in a background tab.
export async function poll({ signal, every, hidden = false, failed }, work) {
  let stale, wake;
  changes.addEventListener('change', () => {
    stale = true;
    wake?.();
  }, { signal });
  for (let first = true; !signal.aborted; first = false) {
    let pause = every;
    stale = false;
    try {
      if (first || hidden || !document.hidden) await work();
    } catch (error) {
      if (signal.aborted) return;
      failed(error);
      pause = Math.max(every, 3000);
    }
    if (stale) continue;
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, pause);
    });
  }
}

// Like poll, but returns an element that shows the content once it has loaded, and any failure above it.
export function loaded(options, content, work) {
  const state = h('div.state', loading());
  const body = h('div.stack', { hidden: true }, content);
  let shown;
  const failed = (error) => {
    if (shown === error.message) return;
    shown = error.message;
    fill(state, notice('bad', [sentence(error.message), !body.hidden && ' What you see may be out of date.'], button('Try again', refresh, 'small')));
  };
  poll({ ...options, failed }, async () => {
    await work();
    shown = undefined;
    fill(state);
    body.hidden = false;
  });
  return h('div.stack', state, body);
}

// Redraws an element without taking the keyboard's place away.
export function redraw(element, ...children) {
  const controls = () => [...element.querySelectorAll('a, button, summary, [tabindex]')];
  const identity = (control) => `${control.tagName} ${control.getAttribute('href')} ${control.ariaLabel ?? control.textContent}`;
  const focused = element.contains(document.activeElement) && document.activeElement;
  const alike = () => controls().filter((control) => identity(control) === identity(focused));
  const place = focused && alike().indexOf(focused);
  fill(element, children);
  if (focused) alike()[place]?.focus({ preventScroll: true });
}

// An element that shows draw(await load()), again whenever the data changes.
export function live(options, load, draw) {
  const content = h('div.stack');
  const held = h('div.state');
  document.addEventListener('selectionchange', () => held.hasChildNodes() && getSelection().isCollapsed && refresh(), { signal: options.signal });
  let drawn;
  return loaded(options, [held, content], async () => {
    const data = await load();
    const key = JSON.stringify(data);
    const selection = getSelection();
    const copying = !selection.isCollapsed && content.contains(selection.anchorNode);
    fill(held, key !== drawn && copying && h('p.toast.held', { role: 'status' }, 'This has changed. It is redrawn once you clear your selection.'));
    if (key === drawn || copying) return;
    redraw(content, draw(data));
    drawn = key;
  });
}
