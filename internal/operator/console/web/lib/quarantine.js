// The buttons that end and free sessions.
import { post } from './api.js';
import { confirmChange } from './dialog.js';
import { name } from './dom.js';
import { button, checkbox } from './parts.js';

const target = (agent, session) => (session ? { agent, session } : { agent, whole_agent: true });
const named = (agent, session) => (session ? [name(agent), ' / ', name(session)] : ['every session of ', name(agent)]);

export function terminateButton({ agent, session }, size = '') {
  return button('Terminate', () => {
    const wholeAgent = checkbox(['Every session of ', name(agent), ', new ones too'], { name: 'whole-agent' });
    confirmChange({
      title: ['Terminate ', named(agent, session), '?'],
      text: 'The agent is told to stop, and every later check is refused until an operator releases it.',
      fields: wholeAgent, verb: 'Terminate', danger: true, done: 'Terminated.',
      act: (why) => post('sessions/terminate', { ...target(agent, wholeAgent.control.checked ? '' : session), why }),
    });
  }, `danger approver ${size}`);
}

export function releaseButton({ agent, session }, size = '') {
  return button('Release', () => confirmChange({
    title: ['Release ', named(agent, session), '?'],
    text: session ? 'Its checks are judged again, and the patterns forget what it did before.' : 'Its checks are judged again.',
    verb: 'Release', done: 'Released.',
    act: (why) => post('sessions/release', { ...target(agent, session), why }),
  }), `approver ${size}`);
}

export const quarantineCause = (info) => [info.operator ? ['By ', name(info.operator)] : name(info.pattern ?? 'Quarantined'), info.reason && [': ', info.reason]];
