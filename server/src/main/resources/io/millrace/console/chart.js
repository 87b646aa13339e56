// Charts of what the page has seen since it was opened. The server keeps no history.

import {el} from './dom.js';
import {brief} from './format.js';

const MOST_MILLIS = 300000;
const LEAST_MILLIS = 20000;
const MOST_SERIES = 1000;
const histories = new Map();

/** Notes a value, and returns the series as [millis, value] points. */
export function levels(key, timestamp, value) {
  const id = JSON.stringify(key);
  const at = timestamp ? Date.parse(timestamp) : Date.now();
  const points = (histories.get(id) ?? []).filter(([earlier]) => earlier > at - MOST_MILLIS);
  if (!points.length || at - points.at(-1)[0] > 500) points.push([at, value]);
  histories.delete(id);
  histories.set(id, points);
  if (histories.size > MOST_SERIES) histories.delete(histories.keys().next().value);
  return points;
}

/** Notes a counter, and returns its growth per second. */
export function rates(key, timestamp, total) {
  const points = levels(key, timestamp, total);
  return points.slice(1).map(([at, value], i) => [at, Math.max(0, value - points[i][1]) * 1000 / (at - points[i][0])]);
}

export const forgetCharts = () => histories.clear();

export function chart(name, series, format = brief) {
  const all = Object.values(series);
  const {picture, top, span} = plot('plot', all);
  return el('figure', {class: 'card'},
    el('figcaption', null, el('b', null, name), Object.entries(series).map(([label, points], i) =>
      el('span', {class: `series-${i}`}, `${label} `, el('b', null, format(points.at(-1)?.[1]))))),
    el('div', {class: 'axis'}, all[0].length > 1 ? format(top) : 'Collecting…'),
    picture,
    el('div', {class: 'axis'}, el('span', null, `${Math.round(span / 1000)} s ago`), el('span', null, 'now')));
}

export const sparkline = points => [plot('spark', [points]).picture, el('span', {class: 'latest'}, brief(points.at(-1)?.[1]))];

function plot(kind, all) {
  const points = all.flat();
  const end = Math.max(0, ...points.map(([at]) => at));
  const span = Math.max(LEAST_MILLIS, ...points.map(([at]) => end - at));
  const most = Math.max(1, ...points.map(([, value]) => value));
  const unit = 10 ** Math.floor(Math.log10(most)) / 2;
  const top = Math.ceil(most / unit) * unit;
  const picture = shape('svg', {class: kind, viewBox: '0 0 100 100', preserveAspectRatio: 'none', 'aria-hidden': true});
  all.forEach((series, i) => {
    if (series.length < 2) return;
    const line = series.map(([at, value]) => [100 - 100 * (end - at) / span, 100 - 100 * value / top]);
    picture.append(
      shape('polygon', {class: `series-${i}`, points: [[line[0][0], 100], ...line, [line.at(-1)[0], 100]].join(' ')}),
      shape('polyline', {class: `series-${i}`, points: line.join(' ')}));
  });
  return {picture, top, span};
}

function shape(tag, attributes) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}
