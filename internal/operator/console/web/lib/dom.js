// Builds elements. Every string becomes a text node, with its unseen characters marked.
import { describeUnseen, spelledOut, splitUnseen } from './unseen.js';

// Past this many marks in one string, the rest is spelled out as plain text, to keep the page quick.
const maxMarks = 300;

function textNodes(text, isName) {
  const parts = splitUnseen(text, isName);
  const nodes = parts.slice(0, 2 * maxMarks).map((part, i) => {
    if (i % 2 === 0) return part;
    return h('span.unseen', { title: 'This would not show, or would change how the text around it shows' }, describeUnseen(part));
  });
  return [...nodes, spelledOut(parts.slice(2 * maxMarks).join(''))].filter((node) => node !== '');
}

function toNodes(children) {
  return children.flat(Infinity).flatMap((child) => {
    if (child instanceof Node) return child;
    return child === undefined || child === null || child === false ? [] : textNodes(String(child));
  });
}

export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const node of toNodes(children)) fragment.append(node);
  element.replaceChildren(fragment);
  return element;
}

function build(create, selector, children) {
  const [tag, ...classes] = selector.split('.');
  const element = create(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  element.classList.add(...classes, ...(attributes.class || '').split(' ').filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name === 'class' || value === undefined || value === null || value === false) continue;
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, name === 'title' ? spelledOut(value) : value === true ? '' : value);
  }
  return fill(element, children);
}

// h('a.button', {href}, 'Open'): a tag with its classes, attributes if any, and children.
export const h = (selector, ...children) => build((tag) => document.createElement(tag), selector, children);
export const svg = (selector, ...children) => build((tag) => document.createElementNS('http://www.w3.org/2000/svg', tag), selector, children);

// A name that someone else chose. It stays on its line, and cannot reorder its neighbours.
export function name(text) {
  const element = h('bdi');
  element.append(...textNodes(text, true));
  return element;
}

// Shows items as a list's children. An unchanged item keeps its element, and so its focus and selection.
export function keyedList(list, draw, keyOf = JSON.stringify) {
  let drawn = new Map();
  return (items) => {
    const next = new Map(items.map((item) => {
      const key = keyOf(item);
      return [key, drawn.get(key) ?? draw(item)];
    }));
    for (const [key, element] of drawn) if (!next.has(key)) element.remove();
    let place = list.firstChild;
    for (const element of next.values()) {
      if (element === place) place = place.nextSibling;
      else list.insertBefore(element, place);
    }
    drawn = next;
  };
}
