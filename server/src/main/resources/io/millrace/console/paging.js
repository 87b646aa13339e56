// Finds a page of messages. `next(seq)` gives the first that matches at or after a sequence, or null.

export async function after(next, from, most) {
  const found = [];
  for (let message; found.length < most && (message = await next(from)); from = message.seq + 1) found.push(message);
  return found;
}

/** Newest first. The API only looks forward, so this halves the range, and skips each half that holds nothing. */
export async function before(next, end, most) {
  const found = [];
  const collect = async (first, end) => {
    if (!first || first.seq >= end || found.length === most) return;
    if (first.seq === end - 1) return void found.push(first);
    const middle = first.seq + Math.ceil((end - first.seq) / 2);
    await collect(await next(middle), end);
    await collect(first, middle);
  };
  await collect(await next(1), end);
  return found;
}
