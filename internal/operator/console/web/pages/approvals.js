import { get, post } from '../lib/api.js';
import { fill, h, keyedList, name } from '../lib/dom.js';
import { eventParts, eventTitle, folded, planted } from '../lib/event.js';
import { count, relative } from '../lib/format.js';
import { loaded, refresh } from '../lib/live.js';
import { actionBadge, button, empty, heading, notice, padded, patternLink, sessionLink, severityMark } from '../lib/parts.js';
import { hasUnseen, mixedAlphabets } from '../lib/unseen.js';

const maxShown = 50;
const longPart = 4000;

function textsIn(value) {
  if (typeof value === 'string') return [value];
  return value && typeof value === 'object' ? Object.entries(value).flatMap(([key, inner]) => [key, ...textsIn(inner)]) : [];
}

function cautions({ agent, session, event, modified }) {
  const text = textsIn([agent, session, event]).join('\n');
  const mixed = mixedAlphabets(text);
  return [
    hasUnseen(text) && notice('warn', 'This request holds characters that are invisible or reorder text. Each is marked where it stands.'),
    mixed.length > 0 && notice('warn', ['These words mix alphabets, and may imitate others: ', name(mixed.join(', '))]),
    modified && notice('info', 'A pattern changed this call. What you see is what will run.'),
  ];
}

function reviewNotice(review) {
  const texts = {
    pending: () => 'The reviewer has not answered yet.',
    referred: () => `The reviewer (${review.model}) left this to you. A model wrote this reason, and may have been misled: ${review.reason}`,
    failed: () => `The reviewer (${review.model}) gave no opinion: ${review.reason}`,
  };
  return review && notice(review.state === 'referred' ? 'warn' : 'info', texts[review.state]());
}

// How a request ended that this tab did not answer.
function endingOf(answer) {
  if (!answer) return 'It no longer waits, and no answer is stored: its session may have been forgotten.';
  if (answer.type === 'match') return answer.reason;
  const verb = ['allow', 'modify'].includes(answer.action) ? 'Approved' : 'Refused';
  const by = answer.operator ? [verb, ' by ', name(answer.operator), '. '] : 'Nobody approved it. ';
  return [by, 'The agent was told ', actionBadge(answer.action), ' ', answer.reason];
}

function result(verdict, approved) {
  const stands = approved && !['allow', 'modify', 'warn'].includes(verdict.action);
  if (stands) return ['Approved, but a stronger action now applies: ', actionBadge(verdict.action), ' ', verdict.reason];
  return [approved ? 'Approved. ' : 'Refused. ', 'The agent was told ', actionBadge(verdict.action)];
}

// A settled request keeps its place and size, so that no other slides under the pointer.
function requestCard(approval) {
  const why = h('input', { name: 'why', placeholder: 'A note for the agent (optional)', 'aria-label': 'Note', autocomplete: 'off', maxlength: 1000 });
  const [body, hint, deadline] = [h('div.stack'), h('small.muted'), h('span', approval.expires && ['denied ', relative(approval.expires), ' if unanswered · '])];
  const opinion = h('div');
  const approve = button('Approve', () => answer('approve'), 'primary approver');
  const footer = h('footer.row', { tabindex: -1 }, why, hint, button('Refuse', () => answer('refuse'), 'danger approver'), approve);
  const node = h('article.card.approval',
    h('header', h('h2', eventTitle(approval.event)), h('span.muted', deadline, 'asked ', relative(approval.asked))),
    padded(
      h('div', h('p.question.reason', approval.reason || 'A pattern asks for a person.'),
        h('div.row', sessionLink(approval, approval.event.position), patternLink(approval.pattern), severityMark(approval.severity)), opinion),
      planted(approval, longPart),
      body),
    footer);
  let [state, missed] = ['waiting', 0];

  function show(request) {
    const parts = eventParts(request.event, true);
    let unread = parts.length;
    const allow = () => {
      approve.disabled = unread > 0;
      fill(hint, unread > 0 && 'Show all of it to approve.');
    };
    const read = () => {
      unread -= 1;
      allow();
    };
    const reveal = async () => show({ ...await get(`approvals/${approval.id}`, { reveal: true }), masked: false });
    fill(body, cautions(request),
      request.masked && notice('info', 'A secret in this request is hidden here. It will run with the real one.', button('Reveal', reveal, 'small approver')),
      parts.map(([part, value]) => h('div.part', h('small.muted', part === 'args' ? 'arguments' : part), folded(value, longPart, read))));
    allow();
  }

  function settle(text) {
    const focused = footer.contains(document.activeElement);
    state = 'settled';
    footer.style.minHeight = `${footer.offsetHeight}px`;
    node.classList.add('settled');
    deadline.style.visibility = 'hidden';
    fill(footer, h('p', { role: 'status' }, text));
    if (focused) footer.focus();
  }

  async function answer(verb) {
    if (state !== 'waiting') return;
    state = 'answering';
    try {
      const { verdict } = await post(`approvals/${approval.id}/${verb}`, { why: why.value });
      settle(result(verdict, verb === 'approve'));
    } finally {
      if (state === 'answering') state = 'waiting';
      refresh();
    }
  }

  show(approval);
  return {
    id: approval.id,
    showReview: (review) => fill(opinion, reviewNotice(review)),
    node,
    settled: () => state === 'settled',
    async gone() {
      if (state !== 'waiting') return;
      const { answer } = await get('answers', { agent: approval.agent, session: approval.session, position: approval.event.position });
      // The answer is stored a moment after the request stops waiting.
      if (state === 'waiting' && (answer || ++missed > 2)) settle(endingOf(answer));
    },
  };
}

export function approvals({ signal }) {
  const [list, more] = [h('div.stack'), h('p.muted.state')];
  const showCards = keyedList(list, (request) => request.node, (request) => request.id);
  const nothing = h('section.card', empty('No agent is waiting', 'When a pattern answers a check with “ask”, the call waits here until you approve or refuse it.'));
  let cards = [];

  const clear = button('Clear the answered', () => {
    cards = cards.filter((request) => !request.settled());
    show();
  });
  clear.disabled = true;

  function show() {
    showCards(cards);
    list.hidden = cards.length === 0;
    nothing.hidden = cards.length > 0;
    clear.disabled = !cards.some((request) => request.settled());
  }

  return [
    heading('Approvals', 'Calls that wait for a person, oldest first. An approval covers that one call, once.', clear),
    loaded({ signal, every: 1500 }, [list, nothing, more], async () => {
      const waiting = (await get('approvals', {}, signal)).approvals;
      const ids = new Set(waiting.map(({ id }) => id));
      await Promise.all(cards.filter((request) => !ids.has(request.id)).map((request) => request.gone()));
      const fresh = waiting.slice(0, maxShown).filter(({ id }) => !cards.some((request) => request.id === id));
      cards.push(...fresh.map(requestCard));
      for (const { id, review } of waiting) cards.find((request) => request.id === id)?.showReview(review);
      fill(more, waiting.length > maxShown && `${count(waiting.length - maxShown, 'more request')} will show as you answer these.`);
      show();
    }),
  ];
}
