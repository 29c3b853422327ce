// Runs a backtest, and shows what the candidate would have done differently.
import { post } from './api.js';
import { fill, h, name } from './dom.js';
import { eventBody, eventTitle } from './event.js';
import { count, dateAndTime, moment, number, sentence } from './format.js';
import { actionBadge, badge, button, card, loading, notice, select, sessionLink, table, tile } from './parts.js';

function exampleView(example) {
  return h('div.example',
    h('div.row', eventTitle(example.event), sessionLink(example, example.event.position), h('span.muted', moment(example.event.time)), example.masked && badge('masked', 'warn')),
    eventBody(example.event), example.reason && h('div.reason.muted', example.reason));
}

function differenceView(difference, index) {
  return h('details.difference', { open: index === 0 },
    h('summary', h('span.row',
      actionBadge(difference.before), '→', actionBadge(difference.after), difference.pattern && h('span.id', name(difference.pattern)),
      h('span.muted', `${count(difference.count, 'event')} in ${count(difference.sessions, 'session')}`),
      difference.in_quarantine && badge('after a quarantine'), difference.masked > 0 && badge(`${number(difference.masked)} masked`, 'warn'))),
    difference.examples.map(exampleView));
}

function report(result) {
  return [
    h('p.muted', `${count(result.events, 'event')} of ${count(result.sessions, 'session')}, from ${dateAndTime(result.since)} to ${dateAndTime(result.until)}.`),
    h('div.tiles',
      tile('Stricter', number(result.stricter), 'answers'), tile('Looser', number(result.looser), 'answers', result.looser ? 'bad' : ''),
      tile('Altered', number(result.altered), 'same action, other detail'), tile('Sessions affected', number(result.sessions_affected), `of ${number(result.sessions)}`)),
    result.notes.length > 0 && notice(result.masking.patterns.length ? 'warn' : 'info', result.notes.map((note) => h('p', sentence(note)))),
    result.events > 0 && result.differences.length === 0 && h('p', 'Every event would have been answered as the set in force answers it.'),
    result.differences.map(differenceView),
    result.patterns.length > 0 && table([
      ['Pattern', (each) => h('span.id', name(each.id)), 'lead'],
      ['Matches now', (each) => number(each.before), 'number'],
      ['With the change', (each) => number(each.after), 'number'],
      ['Errors', (each) => (each.errors ? badge(number(each.errors), 'bad') : '0'), 'number'],
    ], result.patterns),
  ];
}

// candidate() gives what to test: {proposal} or {yaml}.
export function backtestCard({ signal, status }, candidate) {
  const archived = !['off', 'not installed'].includes(status().archive);
  const body = h('div.padded.stack', h('p.muted', archived
    ? 'Judge the archived events again with this change, and see what would have gone differently.'
    : `A backtest reads the archive, which is ${status().archive}. Start the daemon with --clickhouse.`));
  const since = select([['1h', 'The last hour'], ['24h', 'The last day'], ['7d', 'The last 7 days'], ['30d', 'The last 30 days']], '7d', { 'aria-label': 'Period' });

  async function run() {
    fill(body, loading('Judging the archived events…'));
    try {
      fill(body, report(await post('backtests', { ...candidate(), since: since.value }, signal)));
    } catch (error) {
      fill(body, notice('bad', sentence(error.message)));
    }
  }

  return card('Backtest', body, archived && [since, button('Run the backtest', run)]);
}
