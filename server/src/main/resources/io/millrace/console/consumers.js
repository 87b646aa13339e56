// The list of consumers, and the page of one: its lag, and why it is stuck.

import {chart, levels, rates, sparkline} from './chart.js';
import {badge, button, code, dim, el, link, note} from './dom.js';
import {ago, count, duration, words} from './format.js';
import {needsLogin} from './login.js';
import {href} from './route.js';
import {session} from './session.js';
import {configuration, facts, figures, matches, paged, search, table, title} from './widgets.js';

const TONES = {delivering: 'good', caught_up: 'good', awaiting_acks: 'good', no_leader: 'bad', stream_offline: 'bad'};

export const consumerLink = (stream, name) => link(href(['consumers', stream, name]), name);
const key = (what, info) => [what, info.stream_name, info.name, info.created];
const lag = info => levels(key('lag', info), info.ts, info.num_pending);
const deliveries = info => rates(key('delivered', info), info.ts, info.delivered.consumer_seq);

export function consumersView(view) {
  view.show(el('h1', null, 'Consumers'), search('Search by consumer or stream'), view.live(async () => {
    const {consumers, caveat} = await session.source.allConsumers();
    const chosen = consumers.filter(info => matches(`${info.stream_name} ${info.name}`, view.query));
    return [caveat && note('', caveat),
      await consumerTable(chosen, view.query, view.query.q ? 'No name matches.' : 'There are no consumers to show.', true)];
  }));
}

export async function consumerTable(consumers, query, whenEmpty, showsStream) {
  const sort = query.sort ?? 'name';
  const {items, pager} = paged(consumers.toSorted((a, b) => b[sort] - a[sort] || a.name.localeCompare(b.name)));
  const rows = await Promise.all(items.map(async info =>
    ({...info, why: await explainer()?.explain(info.stream_name, info.name).catch(() => null)})));
  return [table([
    {title: 'Name', sort: 'name', cell: info => consumerLink(info.stream_name, info.name)},
    showsStream && {title: 'Stream', cell: info => link(href(['streams', info.stream_name]), info.stream_name)},
    {title: 'Lag', number: true, sort: 'num_pending', cell: info => sparkline(lag(info))},
    {title: 'Unacknowledged', number: true, sort: 'num_ack_pending', cell: info => count(info.num_ack_pending)},
    {title: 'Deliveries/s', number: true, cell: info => sparkline(deliveries(info))},
    {title: 'State', cell: state},
  ].filter(Boolean), rows, whenEmpty, sort), pager];
}

function state(info) {
  const cause = info.why?.cause;
  if (!cause) return dim('–');
  // A busy worker is often caught between two pulls.
  if (cause === 'no_pull_requests' && deliveries(info).at(-1)?.[1] > 0) return badge('good', 'between pulls');
  return badge(TONES[cause] ?? 'warn', cause.replaceAll('_', ' '));
}

/** The system account has a connection, but no consumers to ask about. */
const explainer = () => session.source === session.account ? session.account : null;

export function consumerView(view, stream, name) {
  const load = () => session.source.consumer(stream, name);
  view.show(
    title([link(href(['streams']), 'Streams'), link(href(['streams', stream]), stream)], name,
      button(href(['messages', stream]), 'Browse messages')),
    explainer()
      ? view.live(async () => explanation(stream, await session.account.explain(stream, name)))
      : needsLogin("It takes a user of the stream's account to ask why a consumer is stuck."),
    view.live(async () => summary(await load())),
    el('p'), configuration(view, load));
}

function explanation(stream, {cause, detail, blocking}) {
  return [
    note(TONES[cause] ?? 'warn', el('strong', null, words(cause)), el('p', null, detail)),
    blocking?.length > 0 && table([
      {title: 'Held up by', cell: ({seq}) => link(href(['messages', stream], {from: seq}), `#${seq}`)},
      {title: 'Subject', cell: ({subject}) => subject ? code(subject) : dim('not shown to this user')},
      {title: 'Deliveries', number: true, cell: blocker => count(blocker.deliveries)},
      {title: 'Age', number: true, cell: blocker => duration(blocker.age)},
    ], blocking),
  ];
}

function summary(info) {
  const {config, dead_letters: dead} = info;
  const filters = config.filter_subjects ?? [config.filter_subject || '>'];
  return [
    figures({
      'Lag: not yet delivered': count(info.num_pending), 'Unacknowledged': count(info.num_ack_pending),
      'Redelivered': count(info.num_redelivered), 'Waiting pulls': count(info.num_waiting),
      'Last delivery': ago(info.delivered.last_active),
    }),
    el('div', {class: 'charts'},
      chart('Lag', {undelivered: lag(info), unacknowledged: levels(key('unacked', info), info.ts, info.num_ack_pending)}),
      chart('Rate', {'deliveries/s': deliveries(info)})),
    el('div', {class: 'card'}, facts([
      ['Filter', code(filters.join('  '))],
      ['Delivery', config.deliver_subject ? ['Push, to ', code(config.deliver_subject)] : 'Pull'],
      ['Acks', [words(config.ack_policy), config.ack_wait > 0 && `, within ${duration(config.ack_wait)}`,
        config.max_ack_pending > 0 && `, at most ${count(config.max_ack_pending)} outstanding`,
        config.max_deliver > 0 && `, up to ${count(config.max_deliver)} deliveries`]],
      dead && ['Dead letters', [link(href(['dead-letters']), dead.subject), `, ${count(dead.waiting)} waiting `,
        dead.last_refusal && dim(`(${dead.last_refusal})`)]],
    ])),
  ];
}
