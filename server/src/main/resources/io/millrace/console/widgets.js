// The parts that views are made of.

import {button, data, dim, el, link, note} from './dom.js';
import {count} from './format.js';
import {changed, current} from './route.js';

export const PAGE_SIZE = 25;

/** A column has a `title` and a `cell(row)`, and may be a `number` or have a `sort` key. */
export function table(columns, rows, whenEmpty, sortedBy) {
  if (!rows.length) return note('', dim(whenEmpty));
  const heading = ({title, number, sort}) => el('th',
    {scope: 'col', class: number && 'number', 'aria-sort': !!sort && sort === sortedBy && (number ? 'descending' : 'ascending')},
    sort ? link(changed({sort, page: ''}), title) : title);
  return el('div', {class: 'scroll'}, el('table', null,
    el('thead', null, el('tr', null, columns.map(heading))),
    el('tbody', null, rows.map(row =>
      el('tr', null, columns.map(({cell, number}) => el('td', {class: number && 'number'}, cell(row))))))));
}

/** The items on the page that the address names, and links to its neighbours. */
export function paged(all) {
  const last = Math.max(1, Math.ceil(all.length / PAGE_SIZE));
  const page = Math.min(last, Math.max(1, parseInt(current().query.page) || 1));
  const items = all.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const first = (page - 1) * PAGE_SIZE + 1;
  const pager = last > 1 && el('div', {class: 'bar'},
    dim(`${count(first)}–${count(first + items.length - 1)} of ${count(all.length)}`),
    step(page > 1 && {page: page - 1}, 'Previous'), step(page < last && {page: page + 1}, 'Next'));
  return {items, pager};
}

export const step = (options, text) => options ? button(changed(options), text) : el('button', {disabled: true}, text);

/** Its text goes into the address as `q`, after a pause in typing. */
export function search(label) {
  let timer;
  const input = el('input', {type: 'search', placeholder: label, 'aria-label': label, value: current().query.q, input() {
    clearTimeout(timer);
    timer = setTimeout(() => input.isConnected && location.replace(changed({q: input.value, page: ''})), 250);
  }});
  return el('div', {class: 'bar'}, input);
}

export const matches = (text, query) => text.toLowerCase().includes((query.q ?? '').trim().toLowerCase());

export const title = (trail, name, ...actions) => [
  el('div', {class: 'dim'}, trail.map(step => [step, ' / '])),
  el('div', {class: 'title'}, el('h1', null, data(name)), actions),
];

export const figures = pairs => el('dl', {class: 'figures'}, Object.entries(pairs).map(([name, value]) =>
  el('div', {class: 'card'}, el('dt', null, name), el('dd', null, value))));

export const facts = pairs => el('dl', {class: 'facts'}, pairs.filter(Boolean).map(([name, value]) =>
  [el('dt', null, name), el('dd', null, value)]));

export const configuration = (view, load) => el('details', null, el('summary', {class: 'dim'}, 'Configuration as JSON'),
  view.once(async () => el('pre', {class: 'card'}, JSON.stringify((await load()).config, null, 2))));

export function command(text) {
  const shown = el('pre', null, text);
  const copy = async event => {
    getSelection().selectAllChildren(shown);
    event.target.textContent = await navigator.clipboard?.writeText(text).then(() => 'Copied', () => '') || 'Selected';
  };
  return el('div', {class: 'command'}, shown, el('button', {click: copy}, 'Copy'));
}
