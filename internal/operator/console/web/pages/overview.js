import { get, post } from '../lib/api.js';
import { chart } from '../lib/chart.js';
import { fill, h, name } from '../lib/dom.js';
import { compact, count, milliseconds, number, percent, relative } from '../lib/format.js';
import { live, loaded, redraw, refresh } from '../lib/live.js';
import { followMatches, matchTable } from '../lib/match-feed.js';
import { badge, button, card, empty, heading, link, periodChoice, severityMark, sourceNotice, table, tile, toast } from '../lib/parts.js';

function tiles(points, status) {
  const total = (key) => points.reduce((sum, point) => sum + point[key], 0);
  const [checks, refusals] = [total('checks'), total('refusals')];
  const latest = points.findLast((point) => point.p50_ms !== null);
  return [
    tile('Events', number(total('events')), `${count(checks, 'check')} among them`),
    tile('Refused', number(refusals), checks ? `${percent(refusals / checks)} of checks` : 'no checks yet'),
    tile('Latest latency', latest ? milliseconds(latest.p50_ms) : '–', latest ? `median; p99 ${milliseconds(latest.p99_ms)}` : 'no checks yet'),
    tile('Waiting for a person', status.approvals ?? '–', link('approvals', {}, 'Open the queue'), status.approvals ? 'ask' : ''),
  ];
}

function activity({ signal, status }, since) {
  const charts = [
    { label: 'Checks', counts: true, format: compact, nothing: 'No checks in this period', series: [{ key: 'checks', label: 'checks', tone: 'info' }] },
    {
      label: 'Refusals', counts: true, format: compact, nothing: 'Nothing was refused',
      series: [{ key: 'refusals', label: 'refused in the end', tone: 'bad' }, { key: 'asks', label: 'sent to a person', tone: 'ask' }],
    },
    {
      label: 'Decision latency', format: milliseconds, nothing: 'No checks in this period',
      series: [{ key: 'p50_ms', label: 'median', tone: 'info' }, { key: 'p99_ms', label: 'p99', tone: 'warn' }],
    },
  ].map((options) => ({ label: options.label, ...chart(options) }));
  const [source, totals] = [h('div.state'), h('div.tiles')];
  return loaded({ signal, every: 5000 }, [totals, h('div.charts', charts.map(({ label, node }) => card(label, node))), source], async () => {
    const answer = await get('activity', { since }, signal);
    fill(source, sourceNotice(answer));
    redraw(totals, tiles(answer.points, status()));
    for (const each of charts) each.show(answer.points);
  });
}

function latestMatches(signal) {
  const rows = matchTable();
  const nothing = empty('No matches yet', 'When a pattern matches what an agent does, it shows here at once.');
  return card('Latest matches', followMatches(signal, 8, [rows.node, nothing], (matches) => {
    nothing.hidden = matches.length > 0;
    rows.show(matches);
  }), link('matches', {}, 'All matches'));
}

async function testWebhooks() {
  const { results } = await post('alerts/test');
  for (const result of results) toast([name(result.name), ': ', result.error ?? 'the test message was delivered.'], result.error && 'bad');
  refresh();
}

function webhooks(signal) {
  return live({ signal, every: 15000 }, () => get('alerts', {}, signal), (answer) => answer.webhooks.length > 0 && card('Alerts', table([
    ['Webhook', (hook) => [name(hook.name), ' ', badge(hook.format), hook.error && h('div.failure', hook.error)], 'lead'],
    ['From severity', (hook) => severityMark(hook.severity)],
    ['Sent', (hook) => number(hook.sent), 'number'],
    ['Dropped', (hook) => number(hook.dropped), 'number'],
    ['Last sent', (hook) => (hook.last_sent ? relative(hook.last_sent) : 'never'), 'tight'],
  ], answer.webhooks), button('Send a test', testWebhooks, 'small')));
}

export function overview(context) {
  const [since, periods] = periodChoice('overview', context.params, ['15m', '1h', '24h', '7d'], '1h');
  return [
    heading('Overview', 'What the agents asked to do, and what they were told.', periods),
    activity(context, since), latestMatches(context.signal), webhooks(context.signal),
  ];
}
