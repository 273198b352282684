type Listener = (ids?: string[]) => void;

const listeners = new Set<Listener>();

/** Calls `listener` when Earlier chats change; with no ids, any may have. Returns its removal. */
export function onEarlierChanged(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function notifyEarlierChanged(ids?: string[]): void {
  for (const listener of listeners) listener(ids);
}
