// Chooses the view for the address, and keeps the page's frame up to date.

import {bucketView} from './bucket.js';
import {forgetCharts} from './chart.js';
import {consumerView, consumersView} from './consumers.js';
import {deadLettersView} from './dead-letters.js';
import {button, data, el, fill, link, note} from './dom.js';
import {healthView} from './health.js';
import {loginHref, loginView, needsLogin} from './login.js';
import {messagesView} from './messages.js';
import {accountsHere} from './monitor.js';
import {current, href} from './route.js';
import {logOut, session, start} from './session.js';
import {bucketsView, streamView, streamsView} from './streams.js';
import {View} from './view.js';

/** By the first part of the address, and the number of names that follow it. */
const VIEWS = new Map(Object.entries({
  'streams 0': streamsView, 'streams 1': streamView, 'messages 1': messagesView,
  'consumers 0': consumersView, 'consumers 2': consumerView, 'buckets 0': bucketsView, 'buckets 1': bucketView,
  'dead-letters 0': deadLettersView, 'health 0': healthView, 'login 0': loginView,
}));

const main = document.querySelector('main');
let view;

function render() {
  view?.end();
  const typing = document.activeElement.matches('input[type=search]') && document.activeElement;
  try {
    const {parts: [first, ...names], query} = current();
    const section = first || 'streams';
    const show = VIEWS.get(`${section} ${names.length}`);
    if (!show) throw new Error('The console has no such page.');
    view = new View(main, query);
    show(view, ...names);
    document.title = `${names.at(-1) ?? main.querySelector('h1').textContent} · Millrace`;
    frame(section, names);
  } catch (error) {
    fill(main, note('bad', error.message));
  }
  const input = typing && main.querySelector('input[type=search]');
  (input || main).focus({preventScroll: true});
  if (input) input.setSelectionRange(typing.selectionStart, typing.selectionEnd);
}

function frame(section, names) {
  for (const tab of document.querySelectorAll('nav a')) {
    const name = tab.hash.match(/[a-z-]+/)[0];
    tab.href = href([name]);
    tab.ariaCurrent = name === (section === 'messages' ? 'streams' : section) ? 'page' : null;
  }
  const {remote_account: account, cluster} = session.info();
  fill(document.querySelector('#who'),
    session.account && el('span', null, session.user && [data(session.user), ' · '], 'account ', data(account ?? 'unknown'),
      cluster && [' · cluster ', data(cluster)]),
    session.user
      ? el('button', {click: () => logOut()}, 'Log out')
      : !session.access.refusal && section !== 'login' && button(loginHref(), 'Log in'));
  const listsFromMonitor = session.source !== session.account && !names.length && ['streams', 'consumers', 'buckets'].includes(section);
  document.querySelector('#banner').replaceChildren(...listsFromMonitor ? [
    needsLogin("This is only what this server holds, without contents. A user of the account sees more."),
    view.once(() => accountChoice(section)),
  ] : []);
}

async function accountChoice(section) {
  const accounts = [...(await accountsHere()).keys()];
  const chosen = current().query.account ?? accounts[0];
  return accounts.length > 1 && el('div', {class: 'bar'}, 'Account:', accounts.map(account =>
    account === chosen ? el('b', null, data(account)) : link(href([section], {account}), account)));
}

addEventListener('keydown', event => {
  const input = main.querySelector('input[type=search]');
  if (event.key === '/' && input && !event.target.matches('input')) {
    event.preventDefault();
    input.focus();
  }
});
await start().catch(() => session.ended = 'The server does not answer.');
addEventListener('hashchange', render);
addEventListener('loggedout', () => {
  forgetCharts();
  render();
});
render();
