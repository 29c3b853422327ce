// The frame around every page: the menu, who is signed in, and how the daemon is.
import { fill, h, name, svg } from './dom.js';
import { sentence } from './format.js';
import { address, button, notice } from './parts.js';

const menu = [
  { page: 'overview', label: 'Overview', icon: 'M2 10h3.5l2.5-6 4 12 2.5-6H18' },
  { page: 'approvals', label: 'Approvals', waiting: 'approvals', icon: 'M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15M6.8 10.2l2.2 2.2 4.2-4.6' },
  { page: 'matches', label: 'Matches', icon: 'M11 2 4 11.5h5.5L9 18l7-9.5h-5.5z' },
  { page: 'sessions', label: 'Sessions', detail: 'session', icon: 'M3.5 5h.5M3.5 10h.5M3.5 15h.5M8 5h9M8 10h9M8 15h6' },
  { page: 'patterns', label: 'Patterns', detail: 'pattern', icon: 'M10 2.5 4 4.5v5c0 4 2.5 6.5 6 8 3.5-1.5 6-4 6-8v-5z' },
  { page: 'editor', label: 'Editor', icon: 'M7 6l-4 4 4 4M13 6l4 4-4 4' },
  { page: 'proposals', label: 'Proposals', detail: 'proposal', waiting: 'candidates', icon: 'M3 12v4.5h14V12M10 13V3.5M6.5 7 10 3.5 13.5 7' },
  { page: 'ledger', label: 'Ledger', icon: 'M4.5 2.5h11v15h-11zM7.5 6.5h5M7.5 10h5M7.5 13.5h3' },
];

const themeKey = 'cepd.theme';
const themes = ['auto', 'light', 'dark'];
const theme = () => localStorage.getItem(themeKey) ?? 'auto';

export function applyTheme() {
  document.documentElement.dataset.theme = theme();
}

function themeButton() {
  const element = button(`Theme: ${theme()}`, () => {
    localStorage.setItem(themeKey, themes[(themes.indexOf(theme()) + 1) % themes.length]);
    applyTheme();
    fill(element, `Theme: ${theme()}`);
  }, 'small quiet');
  return element;
}

export const brand = () => h('span.brand', h('img', { src: 'console/icon.svg', alt: '', width: 26, height: 26 }), 'cepd');

function banners(status) {
  return [
    status.problems.map((problem) => notice('bad', `Not ready: ${problem}`)),
    status.warnings.map((warning) => notice('warn', sentence(warning))),
    status.observe && notice('warn', 'The daemon only observes: it records matches and stops nothing.'),
  ];
}

export function shell(signOut) {
  const items = menu.map((item) => {
    const counter = h('span.counter');
    const icon = svg('svg.icon', { viewBox: '0 0 20 20', 'aria-hidden': 'true' }, svg('path', { d: item.icon }));
    return { ...item, counter, anchor: h('a', { href: address(item.page) }, icon, item.label, counter) };
  });
  const [health, operator, trouble, content] = [h('p.health'), h('p.operator'), h('div.state.stack'), h('div.stack')];
  let [section, waiting, shown] = ['', 0, ''];

  const retitle = () => {
    document.title = `${waiting ? `(${waiting}) ` : ''}${section} · cepd`;
  };
  const focusPage = () => content.querySelector('h1')?.focus({ preventScroll: true });

  return {
    node: h('div.shell',
      button('Skip to the page', focusPage, 'skip'),
      h('aside', brand(), h('nav', { 'aria-label': 'Pages' }, items.map((item) => item.anchor)),
        h('footer', health, operator, h('div.row', themeButton(), button('Sign out', signOut, 'small quiet')))),
      h('main.stack', trouble, content)),

    show(page, nodes) {
      const current = items.find((item) => page === item.page || page === item.detail);
      for (const item of items) item.anchor.ariaCurrent = item === current ? 'page' : null;
      section = current?.label ?? 'Not found';
      retitle();
      fill(content, nodes);
      current?.anchor.scrollIntoView({ block: 'nearest', inline: 'center' });
      window.scrollTo(0, 0);
      focusPage();
    },

    setStatus(status) {
      if (shown === JSON.stringify(status)) return;
      shown = JSON.stringify(status);
      for (const item of items) fill(item.counter, status[item.waiting] || null);
      health.dataset.tone = status.ready ? 'good' : 'bad';
      fill(health, status.ready ? 'Ready' : 'Not ready', h('span.muted', ` · archive ${status.archive}`));
      fill(operator, h('span.muted', 'Signed in as '), name(status.operator), h('span.muted', ` (${status.role})`));
      Object.assign(document.body.dataset, { role: status.role, daemon: status.ready ? 'ready' : 'away' });
      fill(trouble, banners(status));
      waiting = status.approvals;
      retitle();
    },

    setUnreachable(error) {
      if (shown === error.message) return;
      shown = error.message;
      health.dataset.tone = 'bad';
      document.body.dataset.daemon = 'away';
      fill(health, 'No answer');
      fill(trouble, notice('bad', `${sentence(error.message)} The console keeps trying.`));
    },
  };
}
