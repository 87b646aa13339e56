// Numbers, sizes and times for people.

const whole = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', {notation: 'compact', maximumFractionDigits: 1});

export const count = value => value == null ? '–' : whole.format(value);
export const brief = value => value == null ? '–' : short.format(value);
export const words = name => name[0].toUpperCase() + name.slice(1).replaceAll('_', ' ');

export function bytes(value) {
  if (value == null) return '–';
  const power = Math.min(5, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${(value / 1024 ** power).toFixed(power ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'][power]}`;
}

export function duration(nanos) {
  const seconds = Math.max(0, nanos / 1e9);
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  const [size, unit] = [[86400, 'd'], [3600, 'h'], [60, 'min']].find(([size]) => seconds >= 2 * size) ?? [1, 's'];
  return `${Math.floor(seconds / size)} ${unit}`;
}

export function ago(timestamp) {
  if (!timestamp || Date.parse(timestamp) <= 0) return 'never';
  const millis = Date.now() - Date.parse(timestamp);
  return millis < 2000 ? 'just now' : `${duration(millis * 1e6)} ago`;
}

/** In the browser's zone. Swedish happens to write it as ISO 8601 does. */
export const time = timestamp => new Date(timestamp).toLocaleString('sv');

export const shellWord = word => /^[\w.,:/=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
