// As much of a NATS client as it takes to make requests, over the monitoring port's WebSocket.

const PATIENCE_MILLIS = 10000;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

export class Forbidden extends Error {}
export class LoginRefused extends Error {}

export class Connection {
  #socket;
  #inbox;
  #unread = new Uint8Array();
  #waiting = new Map();
  #lastId = 0;
  #failure;
  #onLine;

  /** `login` is given the server's nonce, and returns the credentials of a CONNECT. */
  static open(login, inboxPrefix) {
    return new Promise((resolve, reject) => new Connection(login, inboxPrefix || '_INBOX', resolve, reject));
  }

  constructor(login, inboxPrefix, resolve, reject) {
    this.#inbox = `${checked(inboxPrefix)}.${crypto.getRandomValues(new Uint32Array(4)).join('')}.`;
    this.#socket = new WebSocket(new URL('socket', import.meta.url).href.replace(/^http/, 'ws'));
    this.#socket.binaryType = 'arraybuffer';
    this.#socket.onmessage = event => this.#read(new Uint8Array(event.data));
    const fail = error => {
      this.#failure ??= error;
      reject(error);
      for (const request of this.#waiting.values()) request.reject(error);
      this.close();
    };
    this.#socket.onclose = () => fail(new Error('The connection to the server is closed.'));
    this.#onLine = line => {
      if (line.startsWith('INFO ') && !this.info) {
        this.info = JSON.parse(line.slice(5));
        login(this.info.nonce ?? '').then(credentials => {
          const options = {...credentials, name: 'Millrace console', lang: 'javascript', verbose: false,
            protocol: 1, headers: this.info.headers, no_responders: this.info.headers};
          this.#socket.send(`CONNECT ${JSON.stringify(options)}\r\nSUB ${this.#inbox}* 1\r\nPING\r\n`);
        }).catch(error => fail(new LoginRefused(error.message)));
      } else if (line.startsWith('INFO ')) {
        Object.assign(this.info, JSON.parse(line.slice(5)));
      } else if (line === 'PING') {
        this.#socket.send('PONG\r\n');
      } else if (line === 'PONG') {
        resolve(this);
      } else if (line.startsWith("-ERR 'Permissions Violation for Publish")) {
        this.#forbid(line);
      } else if (line.startsWith("-ERR 'Permissions Violation for Subscription")) {
        fail(new LoginRefused(`This user may not subscribe to ${inboxPrefix}.>. Give an inbox prefix that it may use.`));
      } else if (line.startsWith('-ERR')) {
        const Kind = /auth/i.test(line) ? LoginRefused : Error;
        fail(new Kind(`The server says: ${line.slice(6, -1)}.`));
      }
    };
  }

  get isOpen() {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  close() {
    this.#socket.close();
  }

  /** Resolves to the reply's `headers` and `payload`, as bytes. */
  request(subject, body) {
    return new Promise((resolve, reject) => {
      if (!this.isOpen) throw this.#failure ?? new Error('The connection to the server is closed.');
      const reply = this.#inbox + ++this.#lastId;
      const payload = body ? JSON.stringify(body) : '';
      this.#socket.send(`PUB ${checked(subject)} ${reply} ${encoder.encode(payload).length}\r\n${payload}\r\n`);
      const timer = setTimeout(() => end(reject)(new Error(`Nothing answered ${subject} in time.`)), PATIENCE_MILLIS);
      const end = settle => outcome => {
        clearTimeout(timer);
        this.#waiting.delete(reply);
        settle(outcome);
      };
      this.#waiting.set(reply, {subject, resolve: end(resolve), reject: end(reject)});
    });
  }

  #forbid(line) {
    for (const {subject, reject} of this.#waiting.values()) {
      if (line.includes(JSON.stringify(subject))) reject(new Forbidden(`This user may not publish to ${subject}.`));
    }
  }

  #read(chunk) {
    let input = chunk;
    if (this.#unread.length) {
      input = new Uint8Array(this.#unread.length + chunk.length);
      input.set(this.#unread);
      input.set(chunk, this.#unread.length);
    }
    for (let lineEnd; (lineEnd = input.indexOf(10) + 1);) {
      const line = decoder.decode(input.subarray(0, lineEnd - 2));
      const fields = line.split(/ +/);
      if (fields[0] === 'MSG' || fields[0] === 'HMSG') {
        const end = lineEnd + Number(fields.at(-1));
        if (input.length < end + 2) break;
        const split = lineEnd + (fields[0] === 'HMSG' ? Number(fields.at(-2)) : 0);
        this.#waiting.get(fields[1])?.resolve({headers: input.slice(lineEnd, split), payload: input.slice(split, end)});
        input = input.subarray(end + 2);
      } else {
        this.#onLine(line);
        input = input.subarray(lineEnd);
      }
    }
    this.#unread = input;
  }
}

/** Subjects are made from links that others may have sent, and must not be able to add a line to the protocol. */
function checked(subject) {
  if (/[\0- \x7f]/.test(subject) || subject.length > 1000) throw new Error('That is not a valid subject.');
  return subject;
}

/** The status, or 0, and the [name, value] pairs of a header block. */
export function parseHeaders(block) {
  const [first, ...lines] = decoder.decode(block).split('\r\n');
  const pairs = lines.filter(Boolean).map(line => line.split(/: ?(.*)/s, 2)).map(([name, value = '']) => [name, value]);
  return {status: Number(first.slice(9, 12)), pairs};
}
