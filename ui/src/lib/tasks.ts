export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Runs tasks one at a time, in order. Concurrent calls to the engine can overtake each other. */
export function serial(): <T>(task: () => Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (task) => {
    const result = last.then(task);
    last = result.catch(() => {});
    return result;
  };
}

/** Runs `task` on request. Requests made while it runs share one further run. It must not throw. */
export function coalesced(task: () => Promise<void>, pauseMs = 0): () => void {
  let running = false;
  let wanted = false;
  async function drain() {
    // Leaves the caller's effect, so that the task's reads are not tracked.
    await Promise.resolve();
    while (wanted) {
      wanted = false;
      await task();
      if (pauseMs) await sleep(pauseMs);
    }
    running = false;
  }
  return () => {
    wanted = true;
    if (running) return;
    running = true;
    void drain();
  };
}
