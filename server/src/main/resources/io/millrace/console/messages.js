// The message browser. It reads with gets, so it makes no consumer and takes no message from a work queue.

import {badge, button, code, data, dim, el, link, note} from './dom.js';
import {bytes, shellWord, time} from './format.js';
import {needsLogin} from './login.js';
import {after, before} from './paging.js';
import {payloadView, preview} from './payload.js';
import {changed, href} from './route.js';
import {session} from './session.js';
import {PAGE_SIZE, command, facts, step, title} from './widgets.js';

const MOST_HEADERS = 200;
const MOST_HEADER_LENGTH = 2000;

export const redrive = (stream, ...flags) =>
  command(['millrace redrive', ...flags, ...stream.startsWith('-') ? ['--'] : [], shellWord(stream)].join(' '));

export function messagesView(view, stream) {
  const heading = title([link(href(['streams']), 'Streams'), link(href(['streams', stream]), stream)], 'Messages');
  if (!session.account) return view.show(heading, needsLogin('Messages are shown only to a NATS user.'));
  const submit = event => {
    event.preventDefault();
    location.hash = changed({...Object.fromEntries(new FormData(event.target)), before: '', at: Date.now()});
  };
  view.show(heading,
    el('form', {class: 'bar', submit},
      el('label', null, 'Subject',
        el('input', {type: 'search', name: 'subject', value: view.query.subject, placeholder: 'Any, or a filter such as orders.*.eu'})),
      el('label', null, 'From sequence', el('input', {type: 'number', min: 1, name: 'from', value: view.query.from})),
      el('button', {class: 'primary'}, 'Show')),
    view.once(() => page(stream, view.query)));
}

async function page(stream, query) {
  const filter = query.subject?.trim() || '>';
  if (/\s|^\.|\.\.|\.$|(^|\.)>\./.test(filter)) {
    throw new Error('That is not a subject filter. Tokens are separated by dots; * is any one, and a final > is the rest.');
  }
  const next = seq => session.account.message(stream, {seq, next_by_subj: filter});
  const [from, end] = [query.from, query.before].map(text => Math.min(Number.MAX_SAFE_INTEGER, Math.max(0, parseInt(text) || 0)));
  const found = from ? await after(next, from, PAGE_SIZE + 1) : await before(next, end || Number.MAX_SAFE_INTEGER, PAGE_SIZE + 1);
  const shown = found.slice(0, PAGE_SIZE);
  const sequences = shown.map(message => message.seq);
  const hasMore = found.length > PAGE_SIZE;
  const hasOlder = shown.length > 0 && (from ? (await next(1))?.seq < shown[0].seq : hasMore);
  const hasNewer = shown.length > 0 && (from ? hasMore : end > 0);
  return [
    shown.length
      ? el('div', {class: 'scroll'}, shown.map(message => messageRow(stream, message, message.subject, message.seq === from)))
      : note('', dim(query.subject || from || end ? 'No message matches.' : 'The stream holds no messages.')),
    el('div', {class: 'bar'}, dim(from ? 'Oldest first' : 'Newest first'),
      button(changed({from: 1, before: ''}), 'Oldest'),
      step(hasOlder && {from: '', before: Math.min(...sequences)}, 'Older'),
      step(hasNewer && {from: Math.max(...sequences) + 1, before: ''}, 'Newer'),
      button(changed({from: '', before: '', at: Date.now()}), 'Newest')),
  ];
}

/** Its body is made when it is first opened. */
export function messageRow(stream, message, label, isOpen, gist = code(preview(message.payload))) {
  const headers = Object.fromEntries(message.headers);
  const reason = headers['Millrace-Origin-Stream'] && headers['Millrace-Reason'];
  const row = el('details', {class: 'message', open: !!isOpen}, el('summary', null,
    dim(`#${message.seq}`), code(label),
    dim(reason && [badge('warn', reason.slice(0, 40)), ' '], gist),
    el('span', {class: 'dim number'}, bytes(message.payload.length)), el('span', {class: 'dim number'}, time(message.time))));
  row.addEventListener('toggle', () => row.append(el('div', null,
    reason && origin(stream, message, headers),
    facts([
      ['Subject', code(message.subject)],
      ['Stored', link(href(['messages', stream], {from: message.seq}), message.time)],
      ...message.headers.slice(0, MOST_HEADERS).map(pair => pair.map(text =>
        [code(text.slice(0, MOST_HEADER_LENGTH)), text.length > MOST_HEADER_LENGTH && dim(' (cut)')])),
      message.headers.length > MOST_HEADERS && ['…', `${message.headers.length - MOST_HEADERS} more headers`],
    ]),
    payloadView(message.payload))), {once: true});
  return row;
}

function origin(stream, message, headers) {
  const [from, consumer, subject] = ['Stream', 'Consumer', 'Subject'].map(name => headers[`Millrace-Origin-${name}`] ?? '');
  return note('warn', el('strong', null, 'Dead letter. '), 'Consumer ', link(href(['consumers', from, consumer]), consumer),
    ' of ', link(href(['streams', from]), from), ' gave it up. To send it back to ', data(subject), ':',
    redrive(stream, `--seq ${message.seq}`));
}
