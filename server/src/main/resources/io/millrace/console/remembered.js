/** Shares an answer for a while: ten times as long as it took to get, if that is longer. */
export function remembered(millis, load) {
  let answer;
  let staleAt = 0;
  return () => {
    const start = performance.now();
    if (start >= staleAt) {
      staleAt = Infinity;
      answer = load();
      answer.then(
        () => staleAt = performance.now() + Math.max(millis, 10 * (performance.now() - start)),
        () => staleAt = 0);
    }
    return answer;
  };
}
