import { request, token } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { button, field, notice } from '../lib/parts.js';
import { brand } from '../lib/shell.js';

const refusals = {
  401: 'The daemon does not know this token. It may be mistyped, expired or revoked.',
  403: 'This is not an operator’s token. An agent’s token cannot open the console.',
};

const departureKey = 'cepd.sign-in';
const withoutToken = (method, path, body) => request(method, path, { body, bearer: 'none' });

async function depart() {
  const { url, ...kept } = await withoutToken('POST', 'sign-in/start');
  sessionStorage.setItem(departureKey, JSON.stringify({ ...kept, page: location.hash }));
  location.assign(url);
}

// Takes the provider's answer from the address, if there is one. Only the tab that left can use it.
export async function finishSignIn() {
  const answer = new URLSearchParams(location.search);
  if (!answer.has('state')) return;
  const kept = JSON.parse(sessionStorage.getItem(departureKey));
  sessionStorage.removeItem(departureKey);
  history.replaceState(null, '', location.pathname + (kept?.page ?? ''));
  if (kept?.state !== answer.get('state')) throw new Error('This sign-in did not begin in this tab. Try again.');
  if (!answer.has('code')) throw new Error(`The provider did not sign you in: ${answer.get('error_description') ?? answer.get('error')}`);
  token.keep((await withoutToken('POST', 'sign-in/finish', { code: answer.get('code'), verifier: kept.verifier, nonce: kept.nonce })).token);
}

function providerButton() {
  const place = h('div.state');
  // Without an answer there is only the token, whose form then says what is wrong.
  withoutToken('GET', 'sign-in').then(({ oidc }) => fill(place, oidc && button('Sign in with your organisation', depart, 'primary')), () => {});
  return place;
}

export function signIn(enter, cause) {
  const input = h('input', { name: 'token', type: 'password', required: true, autocomplete: 'current-password', placeholder: 'cepd_…' });
  const failure = h('div.state', cause && notice('warn', cause));

  async function onsubmit(event) {
    event.preventDefault();
    const bearer = input.value.trim();
    try {
      if (!/^[!-~]+$/.test(bearer)) throw new Error('A token is one word of plain letters, digits and signs. Paste it again.');
      const status = await request('GET', 'status', { bearer });
      token.keep(bearer);
      if (input.isConnected) enter(status);
    } catch (error) {
      const wrongKind = error.status === 403 && error.message.includes('token');
      fill(failure, notice('bad', error.status === 401 || wrongKind ? refusals[error.status] : sentence(error.message)));
      input.select();
    }
  }

  return h('main.sign-in', h('form.card.padded.stack', { onsubmit },
    brand(),
    h('h1', 'Sign in to the console'),
    !window.isSecureContext && notice('warn', 'This connection is not encrypted, so others on the network can read your token. Start the daemon with --tls-cert.'),
    providerButton(),
    h('input', { hidden: true, autocomplete: 'username', value: 'cepd operator' }), // a password manager files the token under it
    field('Operator’s token', input, 'It is kept in this tab until you close it or sign out.'),
    failure,
    h('button.primary', 'Sign in'),
    h('p.muted', 'To make a token, run this beside the daemon’s data folder:'),
    h('pre.command', 'cepd creds operator YOUR-NAME')));
}
