// The health of this server and its cluster, and what damage has taken.

import {chart, rates} from './chart.js';
import {badge, data, dim, el, note} from './dom.js';
import {bytes, count, duration} from './format.js';
import {needsLogin} from './login.js';
import {accountsHere, report} from './monitor.js';
import {session} from './session.js';
import {replicaBadge, streamLink} from './streams.js';
import {faultOf, objectStores} from './tier.js';
import {figures, paged, table} from './widgets.js';

export function healthView(view) {
  view.show(el('h1', null, 'Health'), view.live(session.account ? checkup : lossesHere),
    el('h2', null, 'This server'), view.live(thisServer));
}

async function thisServer() {
  const [health, varz] = await Promise.all([report('healthz?details=true'), report('varz')]);
  const {stats, meta} = varz.jetstream ?? {};
  const rate = name => rates([name, varz.server_id], varz.now, varz[name]);
  const problems = health.errors ?? [];
  return [
    problems.length
      ? note('bad', el('strong', null, `${count(problems.length)} problem(s) on this server`),
        problems.slice(0, 20).map(problem => el('p', null, problem.error)))
      : el('p', null, badge('good', 'ok'), ' ', data(varz.server_name), ' passes its health probe.'),
    figures({
      'Uptime': varz.uptime, 'Connections': count(varz.connections), 'Slow consumers': count(varz.slow_consumers),
      'On disk': bytes(stats?.storage), 'In memory': bytes(stats?.memory),
    }),
    el('div', {class: 'charts'},
      chart('Messages/s', {in: rate('in_msgs'), out: rate('out_msgs')}),
      chart('Bytes/s', {in: rate('in_bytes'), out: rate('out_bytes')}, bytes)),
    meta && !session.account && cluster(meta, [{server: varz.server_name}], false),
  ];
}

/** Only the metadata's leader knows how current each member is. */
function cluster(meta, reports, askedAll) {
  const names = [...new Set([...reports.map(each => each.server), ...(meta.replicas ?? []).map(peer => peer.name)])].sort();
  const reportOf = name => reports.find(each => each.server === name);
  const peerOf = name => meta.replicas?.find(peer => peer.name === name);
  const state = name => {
    const peer = peerOf(name);
    if (peer?.offline) return badge('bad', 'offline');
    if (askedAll && !reportOf(name)) return badge('bad', 'no answer');
    return askedAll && meta.leader && peer && !peer.current ? badge('warn', 'behind') : badge('good', 'online');
  };
  return [
    el('h2', null, 'Cluster ', data(meta.name)),
    !meta.leader && note('bad', el('strong', null, 'The metadata has no leader. '),
      `It takes ${meta.quorum_needed} of ${meta.cluster_size} servers to elect one.`),
    table([
      {title: 'Server', cell: name => [data(name), ' ', name === meta.leader && badge('', 'metadata leader')]},
      {title: 'Streams led', number: true, cell: name => count(reportOf(name)?.streams)},
      {title: 'Consumers', number: true, cell: name => count(reportOf(name)?.consumers)},
      {title: 'Last heard', number: true, cell: name => peerOf(name)?.active ? `${duration(peerOf(name).active)} ago` : '–'},
      {title: 'State', cell: state},
    ], names),
  ];
}

async function checkup() {
  const {servers, unanswered, account} = await session.account.checkup();
  const meta = (servers.find(each => each.meta?.leader === each.server) ?? servers.find(each => each.meta))?.meta;
  const all = member => servers.flatMap(each => (each[member] ?? []).map(item => ({...item, server: each.server})));
  const named = stream => account ? streamLink(stream.name) : data(`${stream.account} / ${stream.name}`);
  const finding = (tone, what, about, detail) => ({tone, what, about, detail});
  const findings = [
    ...servers.filter(each => each.refusal).map(each => finding('bad', 'cannot store', each.server, each.refusal)),
    ...all('unled').map(each => finding('bad', 'no leader', named(each.stream), `Its servers are ${each.servers.join(', ')}.`)),
    ...all('troubles').map(each => finding(each.serves ? 'bad' : 'warn', each.serves ? 'offline' : 'unusable replica',
      named(each.stream), `On ${each.server}: ${each.reason}`)),
    ...servers.flatMap(each => (each.machine?.damage ?? []).map(damage =>
      finding(damage.mendable ? 'warn' : 'bad', 'damage', damage.stream || each.server, damage.problem))),
    ...servers.flatMap(each => (each.object_store?.troubles ?? []).map(trouble =>
      finding(trouble.operation === 'get' ? 'bad' : 'warn', faultOf(trouble), each.server, trouble.problem))),
    ...all('tiered').flatMap(each => (each.tier.troubles ?? []).map(trouble =>
      finding('bad', faultOf(trouble), named(each.stream), `On ${each.server}: ${trouble.problem}`))),
    ...all('lags').filter(({replica}) => replica.offline || replica.lag > 64)
      .map(each => finding('warn', 'lagging replica', named(each.stream), replicaBadge(each.replica))),
    ...all('limits').filter(({used, most}) => most > 0 && used >= 0.9 * most).map(each => finding('warn', 'near limit',
      each.stream || each.account || each.server, `${count(each.used)} of ${count(each.most)} (${each.setting})`)),
  ];
  const {items, pager} = paged(findings);
  const omitted = servers.reduce((sum, each) => sum + each.omitted, 0);
  const offline = meta?.replicas?.filter(peer => peer.offline).length;
  const concerns = [
    meta && !meta.leader && 'no metadata leader',
    offline > 0 && `${offline} server(s) offline`,
    all('losses').length > 0 && 'lost data',
    findings.length > 0 && `${count(findings.length)} finding(s)`,
  ].filter(Boolean);
  return [
    concerns.length > 0 && note('bad', el('strong', null, 'Needs attention: '), `${concerns.join(', ')}.`),
    !concerns.length && !unanswered && note('good', el('strong', null, 'The servers report no trouble.')),
    unanswered > 0 && note('warn', `${unanswered} server(s) did not answer, so what follows may be incomplete.`),
    omitted > 0 && note('warn', `A server reports at most 500 streams or consumers of a kind, so ${count(omitted)} are left out.`),
    meta && cluster(meta, servers, true),
    objectStores(servers),
    losses(all('losses').map(loss => ({...loss, stream: named(loss.stream)}))),
    el('h2', null, 'Findings'),
    table([
      {title: 'Finding', cell: each => badge(each.tone, each.what)},
      {title: 'About', cell: each => each.about},
      {title: 'Detail', cell: each => each.detail},
    ], items, 'No stream is offline, without a leader, behind or near a limit.'),
    pager,
    el('p', null, dim('For fixes and further checks, run: millrace doctor')),
  ];
}

async function lossesHere() {
  const lost = [...await accountsHere()].flatMap(([account, streams]) => [...streams.values()]
    .filter(stream => stream.state.lost).map(({name, state: {lost}}) => ({
      stream: data(`${account} / ${name}`), server: 'this one', bytes: lost.bytes, messages: lost.msgs?.length,
      sequences: lost.msgs?.slice(0, 10).join(', ') + (lost.msgs?.length > 10 ? ', …' : ''),
    })));
  return [losses(lost), needsLogin("The other servers' losses and findings are shown only to a NATS user.")];
}

const losses = rows => [
  el('h2', null, 'Lost data'),
  table([
    {title: 'Stream', cell: loss => [loss.stream, ' ', badge('bad', 'lost data')]},
    {title: 'Server', cell: loss => loss.server},
    {title: 'Messages', number: true, cell: loss => count(loss.messages)},
    {title: 'Size', number: true, cell: loss => bytes(loss.bytes)},
    {title: 'Sequences', cell: loss => loss.sequences},
  ], rows, 'No loss has been found.'),
];
