// The page of a bucket: its keys with their latest values, or its objects.

import {badge, button, dim, el, link, note} from './dom.js';
import {ago, bytes, count, time} from './format.js';
import {needsLogin} from './login.js';
import {messageRow} from './messages.js';
import {fromBase64} from './nkeys.js';
import {remembered} from './remembered.js';
import {href} from './route.js';
import {session} from './session.js';
import {bucketOf, streamCharts} from './streams.js';
import {figures, matches, paged, search, table, title} from './widgets.js';

/** The subjects of the bucket last opened, so that a search does not ask for them at each letter. */
let known = {};

export function bucketView(view, stream) {
  const holdsKeys = stream.startsWith('KV_');
  view.show(
    title([link(href(['buckets']), 'Buckets')], bucketOf(stream) ?? stream,
      button(href(['messages', stream]), 'History'), button(href(['streams', stream]), 'Stream')),
    view.live(async () => {
      const info = await session.source.stream(stream);
      const {messages, bytes: size, last_ts} = info.state;
      return [figures({'Messages': count(messages), 'Size': bytes(size), 'Last change': ago(last_ts)}), streamCharts(info)];
    }),
    el('h2', null, holdsKeys ? 'Keys' : 'Objects'),
    session.account
      ? [search('Search by name'), view.once(() => entries(stream, holdsKeys, view.query))]
      : needsLogin("A bucket's contents are shown only to a NATS user."));
}

function subjectsOf(stream, filter) {
  const {account} = session;
  if (known.stream !== stream || known.account !== account) {
    known = {stream, account, load: remembered(3000, () => account.call('STREAM.INFO', [stream], {subjects_filter: filter}))};
  }
  return known.load();
}

const keyName = subject => subject.split('.').slice(2).join('.');

function objectName(subject) {
  try {
    return new TextDecoder().decode(fromBase64(subject.split('.')[3]));
  } catch {
    return subject;
  }
}

async function entries(stream, holdsKeys, query) {
  const info = await subjectsOf(stream, holdsKeys ? '$KV.>' : '$O.*.M.>');
  const subjects = Object.keys(info.state.subjects ?? {});
  const nameOf = holdsKeys ? keyName : objectName;
  const {items, pager} = paged(subjects.filter(subject => matches(nameOf(subject), query)).sort());
  const latest = await Promise.allSettled(items.map(subject => session.account.message(stream, {last_by_subj: subject})));
  const messages = latest.map(each => each.value).filter(Boolean);
  const unread = latest.filter(each => each.reason);
  return [
    info.total > subjects.length && note('', `These are the first ${count(subjects.length)} of ${count(info.total)}. History can filter all of them.`),
    unread.length > 0 && note('warn', `${unread.length} on this page could not be read. ${unread[0].reason.message}`),
    !items.length && note('', dim(query.q ? 'No name matches.' : 'The bucket is empty.')),
    messages.length > 0 && (holdsKeys ? keys(stream, messages) : objects(messages)),
    pager,
  ];
}

const keys = (stream, messages) => el('div', {class: 'scroll'}, messages.map(message => {
  const isDeleted = message.headers.some(([name]) => name === 'KV-Operation' || name === 'Nats-Marker-Reason');
  return messageRow(stream, message, keyName(message.subject), false, isDeleted ? badge('', 'deleted') : undefined);
}));

function objects(messages) {
  const described = message => {
    try {
      return {...JSON.parse(new TextDecoder().decode(message.payload)), message};
    } catch {
      return {message};
    }
  };
  return table([
    {title: 'Name', cell: object => [el('bdi', null, objectName(object.message.subject)), ' ', !!object.deleted && badge('', 'deleted')]},
    {title: 'Description', cell: object => typeof object.description === 'string' && dim(object.description.slice(0, 200))},
    {title: 'Size', number: true, cell: object => bytes(Number.isFinite(object.size) ? object.size : null)},
    {title: 'Changed', number: true, cell: object => time(object.message.time)},
  ], messages.map(described));
}
