// The text that a search result was opened at, for all that its row shows.

import { getContext, setContext } from "svelte";

type Sought = () => string | undefined;

const KEY = Symbol();

export function provideSought(sought: Sought): void {
  setContext(KEY, sought);
}

export function useSought(): Sought {
  return getContext<Sought | undefined>(KEY) ?? (() => undefined);
}
