// Logs in with a creds file or an NKey seed. The seed stays in the browser, which signs the server's nonce.

const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';
const USER_PREFIX = 20 << 3;
const PKCS8_ED25519 = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];

export const fromBase64 = text => {
  const binary = atob(text.replaceAll('-', '+').replaceAll('_', '/'));
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
};

/** Returns what `Connection.open` takes as a login. */
export async function keyLogin(text) {
  const jwt = text.match(/eyJ[\w-]+\.[\w-]+\.[\w-]+/)?.[0];
  const seed = text.match(/\bSU[A-Z2-7]{56}\b/)?.[0];
  if (!seed && !jwt) throw new Error("That holds neither a JWT nor a user's seed, which begins with SU.");
  if (!seed) return async () => ({jwt});
  if (!crypto.subtle) throw new Error('A browser signs only on pages from https or localhost.');
  const secret = regroup([...seed].map(letter => BASE32.indexOf(letter)), 5, 8).slice(2, 34);
  const key = await crypto.subtle.importKey('pkcs8', Uint8Array.of(...PKCS8_ED25519, ...secret), 'Ed25519', true, ['sign']);
  const identity = jwt ? {jwt} : {nkey: publicKey(fromBase64((await crypto.subtle.exportKey('jwk', key)).x))};
  return async nonce => {
    const signature = new Uint8Array(await crypto.subtle.sign('Ed25519', key, new TextEncoder().encode(nonce)));
    const sig = btoa(String.fromCharCode(...signature)).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
    return {...identity, sig};
  };
}

function publicKey(raw) {
  const body = [USER_PREFIX, ...raw];
  const check = crc16(body);
  return regroup([...body, check & 0xff, check >> 8], 8, 5).map(value => BASE32[value]).join('');
}

function regroup(values, fromBits, toBits) {
  const bits = values.map(value => value.toString(2).padStart(fromBits, '0')).join('');
  return bits.match(new RegExp(`.{${toBits}}`, 'g')).map(group => parseInt(group, 2));
}

function crc16(bytes) {
  let crc = 0;
  for (const byte of bytes) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  return crc;
}
