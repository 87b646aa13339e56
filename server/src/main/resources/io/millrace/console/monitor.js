// What the monitoring port shows to anyone. It stands in for an Account while there is no login.

import {remembered} from './remembered.js';
import {current} from './route.js';

export async function report(path) {
  const response = await fetch(new URL(`../${path}`, import.meta.url), {signal: AbortSignal.timeout(30000)})
    .catch(() => Promise.reject(new Error('The server does not answer.')));
  if (!response.headers.get('content-type')?.includes('json')) throw new Error(`${path} failed with ${response.status}.`);
  return response.json();
}

export const accountsHere = remembered(1500, async () => {
  const jsz = await report('jsz?consumers=1&config=1');
  return new Map((jsz.account_details ?? []).filter(account => account.stream_detail).map(account =>
    [account.name, new Map(account.stream_detail.map(stream => [stream.name, {...stream, ts: jsz.now}]))]));
});

async function streams() {
  const accounts = await accountsHere();
  return accounts.get(current().query.account ?? accounts.keys().next().value) ?? new Map();
}

function found(item, kind) {
  if (!item) throw new Error(`This server holds no such ${kind}.`);
  return item;
}

export const monitored = {
  streamNames: async () => [...(await streams()).keys()].sort(),
  allStreams: async () => [...(await streams()).values()],
  stream: async name => found((await streams()).get(name), 'stream'),
  consumers: async stream => (await monitored.stream(stream)).consumer_detail ?? [],
  consumer: async (stream, name) => found((await monitored.consumers(stream)).find(each => each.name === name), 'consumer'),
  allConsumers: async () => ({consumers: (await monitored.allStreams()).flatMap(stream => stream.consumer_detail ?? [])}),
};
