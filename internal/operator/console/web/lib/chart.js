// Charts of activity over time, as SVG. The pointer or the arrow keys pick a moment to read.
import { fill, h, svg } from './dom.js';
import { clock, dateAndTime, day, shortClock } from './format.js';

const height = 170;
const margin = { top: 10, right: 10, bottom: 24, left: 54 };

// An axis has its ticks, and gives a value's share of the height. This one ends at twice a round number, so its middle is round too.
function linearAxis(values) {
  const half = Math.max(...values, 2) / 2;
  const power = 10 ** Math.floor(Math.log10(half));
  const middle = power * [1, 2, 3, 4, 5, 6, 8, 10].find((step) => step * power >= half);
  return { ticks: [0, middle, 2 * middle], share: (value) => value / (2 * middle) };
}

// By powers of ten, so that one slow moment does not flatten all the others.
function logarithmicAxis(values) {
  const low = Math.floor(Math.log10(Math.min(...values)));
  const powers = Math.max(1, Math.ceil(Math.log10(Math.max(...values))) - low);
  return { ticks: Array.from({ length: powers + 1 }, (_, i) => 10 ** (low + i)), share: (value) => Math.max(0, Math.log10(value) - low) / powers };
}

const emptyAxis = { ticks: [0], share: () => 0 };

function bars(points, series, { x, y, slot }) {
  return points.map((point, i) => {
    let below = 0;
    return series.filter(({ key }) => point[key] > 0).map(({ key, tone }) => {
      const base = y(below);
      below += point[key];
      const size = Math.max(1.5, base - y(below));
      return svg('rect.bar', { class: tone, x: x(i) - slot * 0.4, width: slot * 0.8, y: base - size, height: size });
    });
  });
}

function lines(points, series, { x, y }) {
  return series.map(({ key, tone }) => {
    const known = (i) => typeof points[i]?.[key] === 'number';
    // With its round cap, a stroke of no length is a dot: a lone value shows too.
    const steps = points.map((point, i) => (known(i) ? `${known(i - 1) ? 'L' : 'M'}${x(i)} ${y(point[key])}h0` : ''));
    return svg('path.trace', { class: tone, d: steps.join('') });
  });
}

function timeAxis(points, width, x) {
  const hours = (new Date(points.at(-1).time) - new Date(points[0].time)) / 3600e3;
  const format = hours > 48 ? day : shortClock;
  const labels = Math.max(2, Math.min(6, Math.floor(width / 110)));
  return Array.from({ length: labels }, (_, n) => {
    const i = Math.floor(((n + 0.5) * points.length) / labels);
    return svg('text', { x: x(i), y: height - 6, 'text-anchor': 'middle' }, format(points[i].time));
  });
}

// A series is {key, label, tone}. Counts are stacked bars, and measures are lines.
export function chart({ label, series, format, counts, nothing }) {
  const picture = svg('svg', { height, 'aria-hidden': 'true' });
  const cursor = svg('line.cursor', { y1: margin.top, y2: height - margin.bottom });
  const legend = h('figcaption.row', { 'aria-live': 'polite' });
  const node = h('figure.chart', { tabindex: 0, 'aria-label': `${label}. The arrow keys read the values.` }, picture, legend);
  let [points, picked, scale] = [[], null, null];

  function pick(index) {
    picked = index === null || !scale ? null : Math.max(0, Math.min(points.length - 1, index));
    const point = points[picked];
    cursor.setAttribute('visibility', point ? 'visible' : 'hidden');
    if (point) for (const end of ['x1', 'x2']) cursor.setAttribute(end, scale.x(picked));
    const reading = (key) => point && h('strong', point[key] === null ? ' none' : ` ${format(point[key])}`);
    const when = point && (day(point.time) === day(Date.now()) ? clock : dateAndTime)(point.time);
    fill(legend, series.map(({ key, label: text, tone }) => h('span.legend', { class: tone }, text, reading(key))), h('span.muted', when));
  }

  function draw() {
    const width = picture.clientWidth;
    if (!width || !points.length) return;
    const readings = (point) => series.map(({ key }) => point[key] ?? 0);
    const values = points.flatMap((point) => (counts ? readings(point).reduce((a, b) => a + b) : readings(point))).filter((value) => value > 0);
    const axis = values.length ? (counts ? linearAxis : logarithmicAxis)(values) : emptyAxis;
    const slot = (width - margin.left - margin.right) / points.length;
    scale = { slot, x: (i) => margin.left + slot * (i + 0.5), y: (value) => margin.top + (height - margin.top - margin.bottom) * (1 - axis.share(value)) };
    fill(picture,
      axis.ticks.map((value) => [
        svg('line.grid', { x1: margin.left, x2: width - margin.right, y1: scale.y(value), y2: scale.y(value) }),
        svg('text', { x: margin.left - 8, y: scale.y(value) + 4, 'text-anchor': 'end' }, format(value)),
      ]),
      timeAxis(points, width, scale.x), cursor, (counts ? bars : lines)(points, series, scale),
      axis === emptyAxis && svg('text.nothing', { x: (width + margin.left) / 2, y: height / 2 - 6, 'text-anchor': 'middle' }, nothing));
    pick(picked);
  }

  node.addEventListener('pointermove', (event) => scale && pick(Math.floor((event.clientX - picture.getBoundingClientRect().left - margin.left) / scale.slot)));
  for (const type of ['pointerleave', 'blur']) node.addEventListener(type, () => pick(null));
  node.addEventListener('keydown', (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) pick((picked ?? points.length) + step);
  });
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(node);

  return {
    node,
    show(latest) {
      points = latest;
      draw();
    },
  };
}
