// Builds elements. Every string becomes a text node, so no data is ever parsed as markup.

// Control, format (bidi, zero-width) and separator characters, which could hide or reorder text.
const UNSEEN = /((?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u;

export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? '' : value);
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

function nodes(children) {
  return children.flat(Infinity)
    .filter(child => child != null && child !== false && child !== '')
    .flatMap(child => child instanceof Node ? child : visible(String(child)));
}

function visible(text) {
  return text.split(UNSEEN).map((part, index) => index % 2
    ? el('span', {class: 'mark'}, 'U+' + part.codePointAt(0).toString(16).toUpperCase().padStart(4, '0'))
    : document.createTextNode(part));
}

/** Replaces an element's content, and keeps the keyboard's place and a selection if it can. */
export function fill(parent, ...children) {
  const fresh = el('div', null, children);
  const old = [...parent.childNodes];
  if (old.length === fresh.childNodes.length && old.every((node, i) => node.isEqualNode(fresh.childNodes[i]))) return;
  const stops = () => [...parent.querySelectorAll('a, button, summary')];
  const focused = stops().indexOf(document.activeElement);
  parent.replaceChildren(...fresh.childNodes);
  stops()[focused]?.focus({preventScroll: true});
}

/** A user's text, kept from affecting the direction of what surrounds it. */
export const data = text => el('bdi', null, text);
export const code = text => el('code', null, data(text));
export const dim = (...text) => el('span', {class: 'dim'}, text);
export const badge = (tone, text) => el('span', {class: `badge ${tone}`}, text);
export const note = (tone, ...content) => el('div', {class: `note ${tone}`}, content);
export const link = (href, text) => el('a', {href}, data(text));
export const button = (href, text) => el('a', {href, class: 'button'}, text);
