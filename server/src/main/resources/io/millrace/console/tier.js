// What streams have in the object store, and how the servers fare with it.

import {badge, code, data, el} from './dom.js';
import {bytes, count} from './format.js';
import {session} from './session.js';
import {table} from './widgets.js';

export const faultOf = trouble => `object store: ${trouble.fault.replaceAll('_', ' ')}`;

/** The monitoring port has it in a stream's details. A NATS user learns it from a checkup, if it may ask for one. */
export async function tierOf({config, tier}) {
  const isTiered = config.metadata?.['millrace.local_bytes'] || config.metadata?.['millrace.local_age'];
  if (tier || !isTiered || session.source !== session.account) return tier;
  const {servers} = await session.account.checkup().catch(() => ({servers: []}));
  return servers.flatMap(server => server.tiered ?? []).find(each => each.stream.name === config.name)?.tier;
}

export const tierFact = tier => ['Object store', [
  tier.folder
    ? [`${bytes(tier.tiered_bytes)} in ${count(tier.objects)} object(s) under `, code(tier.folder),
      `; ${bytes(tier.local_bytes)} on disk `]
    : 'Nothing uploaded yet ',
  tier.troubles?.map(trouble => badge('bad', faultOf(trouble))),
]];

export function objectStores(servers) {
  const rows = servers.filter(server => server.object_store);
  const sum = (server, member) => (server.tiered ?? []).reduce((total, each) => total + each.tier[member], 0);
  return rows.length > 0 && [
    el('h2', null, 'Object store'),
    table([
      {title: 'Server', cell: server => data(server.server)},
      {title: 'Place', cell: server => server.object_store.place ? code(server.object_store.place) : '–'},
      {title: 'Streams led', number: true, cell: server => count(server.tiered?.length ?? 0)},
      {title: 'Objects', number: true, cell: server => count(sum(server, 'objects'))},
      {title: 'Tiered', number: true, cell: server => bytes(sum(server, 'tiered_bytes'))},
      {title: 'State', cell: server => server.object_store.troubles ? badge('bad', 'trouble') : badge('good', 'ok')},
    ], rows),
  ];
}
