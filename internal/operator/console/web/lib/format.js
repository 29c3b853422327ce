// Numbers and times as people read them.
import { h } from './dom.js';

const formatter = (options) => new Intl.NumberFormat('en', options).format;
const significant = formatter({ maximumSignificantDigits: 3 });

export const number = formatter();
export const compact = formatter({ notation: 'compact', maximumSignificantDigits: 3 });
export const percent = formatter({ style: 'percent', maximumSignificantDigits: 2 });
export const milliseconds = (ms) => (ms >= 1000 ? `${significant(ms / 1000)} s` : `${significant(ms)} ms`);
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const clockFormat = (options) => {
  const { format } = new Intl.DateTimeFormat(undefined, { hourCycle: 'h23', ...options });
  return (time) => format(new Date(time));
};
export const clock = clockFormat({ hour: '2-digit', minute: '2-digit', second: '2-digit' });
export const shortClock = clockFormat({ hour: '2-digit', minute: '2-digit' });
export const day = clockFormat({ month: 'short', day: 'numeric' });
export const dateAndTime = clockFormat({ dateStyle: 'medium', timeStyle: 'medium' });

export function duration(seconds) {
  const [size, unit] = [[86400, 'd'], [3600, 'h'], [60, 'min']].find(([least]) => seconds >= least) ?? [1, 's'];
  return `${Math.floor(seconds / size)} ${unit}`;
}

function distance(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  if (Math.abs(seconds) < 2) return 'now';
  return seconds > 0 ? `${duration(seconds)} ago` : `in ${duration(-seconds)}`;
}

// A time as its distance from now, which startClock keeps true.
export const relative = (time) => h('time.relative', { datetime: time, title: `${dateAndTime(time)} (${time})` }, distance(time));
export const moment = (time, format = dateAndTime) => h('time', { datetime: time, title: time }, format(time));

export function startClock() {
  setInterval(() => {
    for (const element of document.querySelectorAll('time.relative')) {
      const text = distance(element.dateTime);
      if (element.textContent !== text) element.textContent = text;
    }
  }, 1000);
}
