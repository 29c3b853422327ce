import { request, token } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { field, notice } from '../lib/parts.js';
import { brand } from '../lib/shell.js';

const refusals = {
  401: 'The daemon does not know this token. It may be mistyped or revoked.',
  403: 'This is not an operator’s token. An agent’s token cannot open the console.',
};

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
    h('input', { hidden: true, autocomplete: 'username', value: 'cepd operator' }), // a password manager files the token under it
    field('Operator’s token', input, 'It is kept in this tab until you close it or sign out.'),
    failure,
    h('button.primary', 'Sign in'),
    h('p.muted', 'To make a token, run this beside the daemon’s data folder:'),
    h('pre.command', 'cepd creds operator YOUR-NAME')));
}
