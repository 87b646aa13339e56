// The lists of streams and buckets, and the page of one stream.

import {chart, levels, rates, sparkline} from './chart.js';
import {consumerTable} from './consumers.js';
import {badge, button, code, data, dim, el, link, note} from './dom.js';
import {ago, bytes, count, duration, words} from './format.js';
import {href} from './route.js';
import {session} from './session.js';
import {tierFact, tierOf} from './tier.js';
import {configuration, facts, figures, matches, paged, search, table, title} from './widgets.js';

export const bucketOf = stream => stream.match(/^(?:KV|OBJ)_(.+)/s)?.[1];
export const streamLink = name => link(href(['streams', name]), name);
const storedRate = info => rates(['stored', info.config.name, info.created], info.ts, info.state.last_seq);

export const streamsView = view => list(view, 'Streams', name => !bucketOf(name) && name,
  'There are no streams yet. Make one with: nats stream add', [
    {title: 'Name', sort: 'name', cell: row => streamLink(row.name)},
    {title: 'Subjects', cell: ({config}) => config && subjects(config, 2)},
    {title: 'Consumers', number: true, sort: 'consumer_count', cell: row => count(row.state?.consumer_count)},
    {title: 'Messages', number: true, sort: 'messages', cell: row => count(row.state?.messages)},
  ]);

export const bucketsView = view => list(view, 'Buckets', bucketOf,
  'There are no buckets yet. Make one with: nats kv add', [
    {title: 'Name', sort: 'name', cell: row => link(href(['buckets', row.name]), bucketOf(row.name))},
    {title: 'Kind', cell: row => row.name.startsWith('KV_') ? 'Key-value' : 'Objects'},
    {title: 'Messages', number: true, sort: 'messages', cell: row => count(row.state?.messages)},
  ]);

/**
 * Names are cheap, so only the streams on the page are asked for more, unless the order depends on it.
 * `shownAs` gives the name that a stream goes by in this list, if it belongs there.
 */
function list(view, heading, shownAs, whenEmpty, columns) {
  const sort = view.query.sort ?? 'name';
  view.show(el('h1', null, heading), search('Search by name'), view.live(async () => {
    const names = sort === 'name' ? await session.source.streamNames() : (await session.source.allStreams())
      .toSorted((a, b) => b.state[sort] - a.state[sort]).map(info => info.config.name);
    const found = names.filter(name => shownAs(name) && matches(shownAs(name), view.query));
    if (sort === 'name') found.sort((a, b) => shownAs(a) < shownAs(b) ? -1 : 1);
    const {items, pager} = paged(found);
    const rows = await Promise.all(items.map(name =>
      session.source.stream(name).then(info => ({...info, name}), error => ({name, error}))));
    return [table([...columns,
      {title: 'Size', number: true, sort: 'bytes', cell: row => bytes(row.state?.bytes)},
      {title: 'Messages/s', number: true, cell: row => row.state && sparkline(storedRate(row))},
      {title: 'State', cell: row => row.error ? dim(row.error.message) : condition(row)},
    ], rows, view.query.q ? 'No name matches.' : whenEmpty, sort), pager];
  }));
}

function subjects(config, most) {
  const all = config.subjects ?? [];
  if (!all.length) return dim(config.mirror ? `mirror of ${config.mirror.name}` : 'from sources');
  return [code(all.slice(0, most).join('  ')), all.length > most && dim(` and ${all.length - most} more`)];
}

function condition({state, cluster}) {
  if (state.lost) return badge('bad', 'lost data');
  if (cluster?.name && !cluster.leader) return badge('bad', 'no leader');
  if (cluster?.replicas?.some(replica => replica.offline)) return badge('warn', 'replica offline');
  return badge('good', 'ok');
}

export function replicaBadge({name, offline, current, lag}) {
  if (offline) return badge('bad', `${name}: offline`);
  return current ? badge('good', name) : badge('warn', lag ? `${name}: ${count(lag)} behind` : `${name}: not current`);
}

export function streamCharts(info) {
  return el('div', {class: 'charts'},
    chart('Rate', {'messages/s': storedRate(info)}),
    chart('Stored', {size: levels(['size', info.config.name, info.created], info.ts, info.state.bytes)}, bytes));
}

export function streamView(view, name) {
  const load = () => session.source.stream(name);
  view.show(
    title([link(href(['streams']), 'Streams')], name, button(href(['messages', name]), 'Browse messages')),
    view.live(async () => summary(await load())),
    el('h2', null, 'Consumers'),
    view.live(async () => consumerTable(await session.source.consumers(name), view.query, 'This stream has no consumers.')),
    el('p'), configuration(view, load));
}

async function summary(info) {
  const {config, state, cluster} = info;
  const tier = await tierOf(info);
  const limits = [
    config.max_msgs > 0 && `${count(config.max_msgs)} messages`,
    config.max_bytes > 0 && bytes(config.max_bytes),
    config.max_age > 0 && duration(config.max_age),
    config.max_msgs_per_subject > 0 && `${count(config.max_msgs_per_subject)} per subject`,
  ].filter(Boolean);
  return [
    state.lost && note('bad', el('strong', null, 'Lost data. '),
      `Damage to the store took ${bytes(state.lost.bytes)}. `, link(href(['health']), 'See Health')),
    figures({
      'Messages': count(state.messages), 'Size': bytes(state.bytes), 'Subjects': count(state.num_subjects ?? 0),
      'Last sequence': count(state.last_seq), 'Last message': ago(state.last_ts),
    }),
    streamCharts(info),
    el('div', {class: 'card'}, facts([
      ['Subjects', subjects(config, 50)],
      ['Retention', `${words(config.retention)}, in ${config.storage} storage`],
      ['Limits', limits.length ? `${limits.join(', ')}; then discards ${config.discard}` : 'None'],
      tier && tierFact(tier),
      cluster?.name && ['Servers', [cluster.leader ? badge('good', `${cluster.leader}: leader`) : badge('bad', 'no leader'),
        cluster.replicas?.filter(replica => replica.name !== cluster.leader).map(replicaBadge)]],
      ...[info.mirror, ...info.sources ?? []].filter(Boolean).map(origin => ['Copies',
        [data(origin.name), `, ${count(origin.lag)} behind `, origin.error && badge('bad', origin.error.description)]]),
    ])),
  ];
}
