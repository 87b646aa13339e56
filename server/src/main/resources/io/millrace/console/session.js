// Who the page is to the server. Credentials are kept in memory only, to connect again after a break.

import {Account} from './account.js';
import {monitored} from './monitor.js';
import {Connection, LoginRefused} from './nats.js';

let connection;
let credentials;
let resuming;

export const session = {
  /** The server's word on who may connect from here. */
  access: {},
  /** Null without a connection. */
  account: null,
  /** Where streams and consumers are read from. */
  source: monitored,
  user: '',
  info: () => connection?.info ?? {},
  /** Why the last login ended, if the server ended it. */
  ended: '',
};

export async function start() {
  session.access = await (await fetch(new URL('access', import.meta.url))).json();
  const {refusal, guest_refusal, asks_for_credentials} = session.access;
  if (refusal || guest_refusal || asks_for_credentials) return;
  await logIn({login: async () => ({}), user: ''}).catch(error => session.ended = error.message);
}

export async function logIn(given) {
  const opened = await Connection.open(given.login, given.inboxPrefix);
  const account = new Account(opened);
  // The answer follows the INFO that names the account.
  await account.call('INFO').catch(() => {});
  connection?.close();
  connection = opened;
  credentials = given;
  const source = opened.info.acc_is_sys ? monitored : account;
  Object.assign(session, {account, source, user: given.user, ended: ''});
}

export function logOut(why = '') {
  connection?.close();
  connection = credentials = null;
  Object.assign(session, {account: null, source: monitored, user: '', ended: why});
  dispatchEvent(new Event('loggedout'));
}

export async function resume() {
  if (!connection || connection.isOpen) return;
  resuming ??= logIn(credentials).finally(() => resuming = null);
  await resuming.catch(error => {
    if (!(error instanceof LoginRefused)) throw error;
    logOut(error.message);
  });
}
