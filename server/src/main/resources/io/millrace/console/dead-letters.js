// Dead letters: those that wait at their consumer, and the streams that store them.

import {consumerLink} from './consumers.js';
import {badge, code, dim, el, link, note} from './dom.js';
import {ago, count} from './format.js';
import {needsLogin} from './login.js';
import {messageRow, redrive} from './messages.js';
import {before} from './paging.js';
import {href} from './route.js';
import {session} from './session.js';
import {streamLink} from './streams.js';
import {paged, table} from './widgets.js';

const LATEST = 5;
const MOST_TARGETS = 20;

async function senders() {
  const {consumers, caveat} = await session.source.allConsumers();
  const all = consumers.filter(info => info.dead_letters).map(info => ({...info, ...info.dead_letters}));
  return {caveat, ...paged(all.sort((a, b) => b.waiting - a.waiting))};
}

export function deadLettersView(view) {
  view.show(el('h1', null, 'Dead letters'),
    el('h2', null, 'Waiting to be moved'),
    view.live(async () => {
      const {items, pager, caveat} = await senders();
      return [caveat && note('', caveat), table([
        {title: 'Consumer', cell: row => consumerLink(row.stream_name, row.name)},
        {title: 'Stream', cell: row => streamLink(row.stream_name)},
        {title: 'Sends to', cell: row => code(row.subject)},
        {title: 'Waiting', number: true, cell: row => count(row.waiting)},
        {title: 'Oldest', cell: row => row.oldest_seq
          ? [link(href(['messages', row.stream_name], {from: row.oldest_seq}), `#${row.oldest_seq}`), dim(` ${ago(row.oldest_since)}`)]
          : dim('–')},
        {title: 'State', cell: row => [row.last_refusal ? [badge('bad', 'held up'), ` ${row.last_refusal} `] : badge('good', 'ok'),
          row.dropped > 0 && badge('warn', `${count(row.dropped)} dropped`)]},
      ], items, 'No consumer here has a dead-letter subject. Its metadata sets one: millrace.dead_letter=<subject>'), pager];
    }),
    el('h2', null, 'Stored'),
    session.source === session.account ? view.once(stored) : needsLogin('Stored letters are shown only to a user of their account.'));
}

async function stored() {
  const subjects = new Set((await senders()).items.map(row => row.subject));
  const streams = [...new Set((await Promise.all([...subjects].map(session.account.streamsCapturing))).flat())];
  if (!streams.length) {
    return note('', dim("No stream captures the subjects above. Any stream's message browser shows where its dead letters are from."));
  }
  return [
    await Promise.all(streams.slice(0, MOST_TARGETS).map(stream => target(stream).catch(error => note('bad', error.message)))),
    streams.slice(MOST_TARGETS).map(stream => el('p', null, link(href(['messages', stream]), stream))),
  ];
}

async function target(stream) {
  const {state} = await session.account.stream(stream);
  const latest = await before(seq => session.account.message(stream, {seq, next_by_subj: '>'}), state.last_seq + 1, LATEST);
  const origin = message => Object.fromEntries(message.headers)['Millrace-Origin-Subject'] ?? message.subject;
  return [
    el('p', null, streamLink(stream), ` holds ${count(state.messages)}. `,
      state.messages > LATEST && link(href(['messages', stream]), 'Browse all')),
    latest.length > 0 && [
      el('div', {class: 'scroll'}, latest.map(message => messageRow(stream, message, origin(message)))),
      note('', dim('To list what a redrive would send back. Without --dry-run, it does so:'), redrive(stream, '--dry-run')),
    ],
  ];
}
