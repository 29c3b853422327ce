// A pattern's versions: their matches, how two differ, and the way back to any.
import { get, post } from './api.js';
import { confirmChange } from './dialog.js';
import { fill, h, name } from './dom.js';
import { diffView } from './event.js';
import { moment, number } from './format.js';
import { live } from './live.js';
import { button, card, field, link, padded, select, sourceNotice, stageBadge, table } from './parts.js';

function restoreButton(path, version) {
  const isProposed = version.state === 'candidate';
  const verb = isProposed ? 'Enforce this' : 'Go back to this';
  return !version.judges && button(verb, () => confirmChange({
    title: [verb, ': ', name(version.origin)], verb, done: 'That version judges now.',
    text: 'It takes the place of the version that judges now. No other pattern changes.',
    act: (why) => post(`${path}/restore`, { version: version.version, why }),
  }), 'small admin');
}

function matchesOf({ matches, hashes }) {
  if (matches === null) return h('span.muted', '–');
  return matches ? link('matches', { hash: hashes.join(',') }, number(matches)) : '0';
}

function comparison(path, versions, signal) {
  const options = versions.map((each) => [each.version, each.version]);
  const [from, to] = [select(options, options[1][0], { name: 'from' }), select(options, options[0][0], { name: 'to' })];
  const result = h('div.state');
  const compare = async () => fill(result, diffView((await get(`${path}/diff`, { from: from.value, to: to.value }, signal)).diff));
  return padded(h('div.row.bottom', field('From', from), field('To', to), button('Compare', compare)), result);
}

export function historyCard(path, signal) {
  return live({ signal, every: 10000 }, () => get(`${path}/versions`, {}, signal), (answer) => card('Versions', [
    table([
      ['Version', (each) => [each.proposal ? link('proposal', { id: each.proposal }, each.version) : each.version, h('div.muted', name(each.author ?? each.origin))], 'lead'],
      ['State', (each) => stageBadge(each.state, each.percent), 'tight'],
      ['Since', (each) => each.time && moment(each.time), 'tight when'],
      ['Matches', matchesOf, 'number'],
      ['', (each) => restoreButton(path, each), 'number'],
    ], answer.versions),
    answer.versions.length > 1 && comparison(path, answer.versions, signal),
    answer.notice && padded(sourceNotice(answer)),
  ]));
}
