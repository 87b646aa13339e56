// An account's JetStream, read through the API as any client would. It asks for nothing that changes anything.

import {Forbidden, parseHeaders} from './nats.js';
import {fromBase64} from './nkeys.js';
import {remembered} from './remembered.js';

const NO_MESSAGE = 10037;
/** Up to this many streams are each asked for their consumers. */
const FEW_STREAMS = 256;

export class Account {
  #connection;
  #getsDirectly = new Set();

  constructor(connection) {
    this.#connection = connection;
  }

  async call(operation, names = [], body) {
    if (names.some(name => !name || /[.*>]/.test(name))) throw new Error('That is not a valid name.');
    const {headers, payload} = await this.#connection.request(['$JS.API', operation, ...names].join('.'), body);
    if (parseHeaders(headers).status === 503) throw new Error('JetStream is not available to this account.');
    const reply = JSON.parse(new TextDecoder().decode(payload));
    if (!reply.error) return reply;
    const {description, err_code: code} = reply.error;
    throw Object.assign(new Error(`The server says: ${description}. ${reply.hint ?? ''}`), {code});
  }

  async #all(operation, names, member, body) {
    const items = [];
    for (;;) {
      const page = await this.call(operation, names, {...body, offset: items.length});
      items.push(...page[member] ?? []);
      if (!page[member]?.length || items.length >= page.total) return items;
    }
  }

  streamNames = remembered(4000, () => this.#all('STREAM.NAMES', [], 'streams'));
  allStreams = remembered(10000, () => this.#all('STREAM.LIST', [], 'streams'));
  checkup = remembered(4000, () => this.call('MILLRACE.CHECKUP', [], {skip_folder: true}));

  streamsCapturing = subject => this.#all('STREAM.NAMES', [], 'streams', {subject});
  stream = name => this.call('STREAM.INFO', [name]);
  consumers = stream => this.#all('CONSUMER.LIST', [stream], 'consumers');
  consumer = (stream, name) => this.call('CONSUMER.INFO', [stream, name]);
  explain = (stream, name) => this.call('MILLRACE.EXPLAIN', [stream, name]);

  /** In a large account, only those that have work to do, which the servers can tell without a request per stream. */
  allConsumers = remembered(1500, async () => {
    if ((await this.streamNames()).length <= FEW_STREAMS) {
      const streams = (await this.#all('STREAM.LIST', [], 'streams')).filter(info => info.state.consumer_count);
      const lists = await Promise.allSettled(streams.map(info => this.consumers(info.config.name)));
      const unread = lists.filter(list => list.reason);
      return {
        consumers: lists.flatMap(list => list.value ?? []),
        caveat: unread.length > 0 && `The consumers of ${unread.length} stream(s) are missing. ${unread[0].reason.message}`,
      };
    }
    const {servers} = await this.checkup();
    return {
      consumers: servers.flatMap(server => server.work ?? []).map(work => ({
        stream_name: work.stream.name, name: work.consumer, num_pending: work.undelivered,
        num_ack_pending: work.unacknowledged, paused: work.paused, dead_letters: work.dead_letters,
        push_bound: work.attended, config: {max_ack_pending: work.max_ack_pending},
        delivered: {consumer_seq: work.delivered},
      })),
      caveat: `With over ${FEW_STREAMS} streams, this shows only consumers that have work to do, up to 500 from each`
        + " server. A stream's page has all of its own.",
    };
  });

  /** The message that a get request finds, or null. */
  async message(stream, request) {
    if (this.#getsDirectly.has(stream)) return this.#directMessage(stream, request);
    try {
      const {subject, seq, time, hdrs = '', data = ''} = (await this.call('STREAM.MSG.GET', [stream], request)).message;
      return {subject, seq, time, headers: parseHeaders(fromBase64(hdrs)).pairs, payload: fromBase64(data)};
    } catch (error) {
      if (error.code === NO_MESSAGE) return null;
      if (!(error instanceof Forbidden)) throw error;
      const message = await this.#directMessage(stream, request).catch(() => Promise.reject(error));
      this.#getsDirectly.add(stream);
      return message;
    }
  }

  /** Users of buckets are often allowed only this, and only with the key in the subject. */
  async #directMessage(stream, request) {
    const subject = `$JS.API.DIRECT.GET.${stream}`;
    const {headers, payload} = await (request.last_by_subj
      ? this.#connection.request(`${subject}.${request.last_by_subj}`)
      : this.#connection.request(subject, request));
    const {status, pairs} = parseHeaders(headers);
    if (status === 404) return null;
    if (status) throw new Error(`A direct get failed with status ${status}.`);
    const last = Object.fromEntries(pairs);
    return {
      subject: last['Nats-Subject'], seq: Number(last['Nats-Sequence']), time: last['Nats-Time-Stamp'], payload,
      headers: pairs.filter(([name]) => !/^Nats-(Stream|Subject|Sequence|Time-Stamp)$/.test(name)),
    };
  }
}
