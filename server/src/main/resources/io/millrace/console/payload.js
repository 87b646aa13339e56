// Shows bytes as JSON, text or hex, cut to a size that a page can bear.

import {dim, el} from './dom.js';
import {bytes} from './format.js';

const MOST_TEXT_BYTES = 32 << 10;
const MOST_HEX_BYTES = 4 << 10;
const MOST_INDENT = 20;

/** Null unless it begins with UTF-8 text. A character that the cut divides is left out. */
function asText(payload, most) {
  try {
    const text = new TextDecoder('utf-8', {fatal: true, ignoreBOM: true})
      .decode(payload.subarray(0, most), {stream: payload.length > most});
    return text.includes('\0') ? null : text;
  } catch {
    return null;
  }
}

const hex = part => [...part].map(byte => byte.toString(16).padStart(2, '0')).join(' ');

export function preview(payload) {
  return payload.length ? asText(payload, 160)?.replace(/\s+/g, ' ') ?? hex(payload.subarray(0, 24)) : '';
}

export function payloadView(payload) {
  if (!payload.length) return el('p', null, dim('The payload is empty.'));
  const text = asText(payload, MOST_TEXT_BYTES);
  const most = text === null ? MOST_HEX_BYTES : MOST_TEXT_BYTES;
  const json = text !== null && indented(text);
  const save = () => {
    const url = URL.createObjectURL(new Blob([payload], {type: 'application/octet-stream'}));
    el('a', {href: url, download: 'payload.bin'}).click();
    URL.revokeObjectURL(url);
  };
  return [
    el('pre', {tabindex: 0}, json || (text ?? dump(payload.subarray(0, most)))),
    el('div', {class: 'bar'},
      dim(json ? 'JSON, ' : text === null ? 'Binary, ' : 'Text, ', bytes(payload.length),
        payload.length > most && `, cut to the first ${bytes(most)}`),
      el('button', {click: save}, 'Save payload')),
  ];
}

/** It moves only white space. Parsing and printing would round large numbers and drop repeated keys. */
function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return null;
  }
  let depth = 0;
  const newLine = () => '\n' + '  '.repeat(Math.min(depth, MOST_INDENT));
  return text.replace(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, token => {
    if (token === '{' || token === '[') return (depth++, token + newLine());
    if (token === '}' || token === ']') return (depth--, newLine() + token);
    return token === ',' ? ',' + newLine() : token === ':' ? ': ' : token.trim();
  });
}

function dump(payload) {
  const lines = [];
  for (let at = 0; at < payload.length; at += 16) {
    const row = payload.subarray(at, at + 16);
    const letters = String.fromCharCode(...row).replace(/[^ -~]/g, '.');
    lines.push(`${at.toString(16).padStart(4, '0')}  ${hex(row).padEnd(47)}  ${letters}`);
  }
  return lines.join('\n');
}
