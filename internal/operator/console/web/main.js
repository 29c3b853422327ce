// Starts the console: signs in, then shows the page that the address names.
import { get, onUnauthorized, probe, token } from './lib/api.js';
import { fill } from './lib/dom.js';
import { sentence, startClock } from './lib/format.js';
import { poll } from './lib/live.js';
import { button, empty } from './lib/parts.js';
import { applyTheme, shell } from './lib/shell.js';
import { approvals } from './pages/approvals.js';
import { editor } from './pages/editor.js';
import { ledger } from './pages/ledger.js';
import { matches } from './pages/matches.js';
import { overview } from './pages/overview.js';
import { pattern } from './pages/pattern.js';
import { patterns } from './pages/patterns.js';
import { proposal } from './pages/proposal.js';
import { proposals } from './pages/proposals.js';
import { session } from './pages/session.js';
import { sessions } from './pages/sessions.js';
import { finishSignIn, signIn } from './pages/sign-in.js';

// A page takes {params, signal, status} and returns its nodes. The signal ends when the page is left.
const pages = new Map(Object.entries({ overview, matches, approvals, sessions, session, patterns, pattern, editor, proposals, proposal, ledger }));
const notFound = () => empty('There is no such page', 'Choose one from the menu.');

const app = document.getElementById('app');
let visit = new AbortController();

function enter(firstStatus) {
  visit = new AbortController();
  const { signal } = visit;
  const frame = shell(() => {
    sessionStorage.clear();
    leave();
  });
  let status = firstStatus;
  let page = new AbortController();

  function route() {
    page.abort();
    document.querySelector('dialog')?.close();
    page = new AbortController();
    const [, name, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
    const context = { params: new URLSearchParams(query), signal: AbortSignal.any([signal, page.signal]), status: () => status };
    frame.show(name || 'overview', (pages.get(name || 'overview') ?? notFound)(context));
  }

  fill(app, frame.node);
  frame.setStatus(status);
  route();
  window.addEventListener('hashchange', route, { signal });
  poll({ signal, every: 3000, hidden: true, failed: frame.setUnreachable }, async () => {
    await probe(signal);
    status = await get('status', {}, signal);
    frame.setStatus(status);
  });
}

function leave(cause) {
  visit.abort();
  token.forget();
  document.querySelector('dialog')?.close();
  document.title = 'Sign in · cepd';
  fill(app, signIn(enter, cause));
  app.querySelector('[name=token]').focus();
}

async function resume() {
  try {
    enter(await get('status'));
  } catch (error) {
    if (token.get()) fill(app, empty('The console cannot start', error.message, button('Try again', resume, 'primary')));
  }
}

applyTheme();
startClock();
onUnauthorized(() => leave('Your token is no longer accepted. It may have expired or been revoked.'));
finishSignIn().then(() => (token.get() ? resume() : leave()), (error) => leave(sentence(error.message)));
