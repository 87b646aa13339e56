// The login form, and what is shown in place of anything that needs one.

import {el, fill, link, note} from './dom.js';
import {keyLogin} from './nkeys.js';
import {href} from './route.js';
import {logIn, session} from './session.js';

export function needsLogin(what) {
  const {refusal, guest_refusal, asks_for_credentials} = session.access;
  const reason = refusal || session.ended || (!asks_for_credentials && guest_refusal);
  return note('warn', `${what} `, reason && `${reason} `, !refusal && link(loginHref(), 'Log in'));
}

export const loginHref = () => href(['login'], {then: location.hash.startsWith('#/login') ? '' : location.hash});

const field = (label, name, type, autocomplete = 'off') => el('label', null, label, el('input', {name, type, autocomplete}));

const METHODS = {
  'User and password': () => [field('User', 'user', 'text', 'username'), field('Password', 'pass', 'password', 'current-password')],
  'Token': () => [field('Token', 'token', 'password')],
  'Creds file or NKey seed': () => [field('File', 'file', 'file'), field('Or paste it', 'key', 'password')],
};

async function credentialsIn(form) {
  const {user, pass, token, file, key, inboxPrefix} = Object.fromEntries(new FormData(form));
  const login = file ? await keyLogin(key || await file.text()) : async () => ({user, pass, auth_token: token});
  return {login, inboxPrefix, user: user || (file ? 'key' : 'token')};
}

export function loginView(view) {
  if (session.access.refusal) return view.show(el('h1', null, 'Log in'), note('bad', session.access.refusal));
  const fields = el('div', null, Object.values(METHODS)[0]());
  const outcome = el('div', {role: 'alert'});
  const submit = async event => {
    event.preventDefault();
    try {
      await logIn(await credentialsIn(event.target));
      location.hash = view.query.then?.startsWith('#/') ? view.query.then : '#/streams';
    } catch (error) {
      fill(outcome, note('bad', error.message, !session.access.asks_for_credentials && ` ${session.access.guest_refusal}`));
    }
  };
  view.show(el('h1', null, 'Log in'), el('form', {class: 'card login', submit},
    el('p', {class: 'dim'}, 'Use the credentials of a NATS client. You see what that client may read. They are kept only until this page is closed or reloaded.'),
    !isSecureContext && note('warn', 'This page is plain HTTP, so credentials and messages travel in the clear.'),
    el('label', null, 'Method', el('select', {change: event => fill(fields, METHODS[event.target.value]())},
      Object.keys(METHODS).map(name => el('option', null, name)))),
    fields,
    el('details', null, el('summary', {class: 'dim'}, 'Inbox prefix'), field('If the user may not subscribe to _INBOX.>', 'inboxPrefix', 'text')),
    outcome,
    el('p', null, el('button', {class: 'primary'}, 'Log in'))));
}
