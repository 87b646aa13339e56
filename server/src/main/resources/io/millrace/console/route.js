// What is shown is all in the address after the #, so that any view can be shared.

export function current() {
  const [path, query] = location.hash.replace(/^#\/?/, '').split(/\?(.*)/s);
  return {parts: path.split('/').map(decodeURIComponent), query: Object.fromEntries(new URLSearchParams(query))};
}

export function href(parts, query = {}) {
  const given = Object.entries({account: current().query.account, ...query}).filter(([, value]) => value);
  return `#/${parts.map(encodeURIComponent).join('/')}${given.length ? '?' + new URLSearchParams(given) : ''}`;
}

/** The present view with some of its options changed. */
export function changed(options) {
  const {parts, query} = current();
  return href(parts, {...query, ...options});
}
