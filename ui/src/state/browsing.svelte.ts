// What the Earlier page shows. It outlasts the page, for as long as one of its results is open.

import { SvelteSet } from "svelte/reactivity";
import { workspace } from "./workspace.svelte";

class Browsing {
  text = $state("");
  wholeWords = $state(false);
  agent = $state<string>();
  folder = $state<string>();
  olderThanDays = $state<number>();
  readonly selected = new SvelteSet<string>();
  /** The result that was opened last, with the query that found it. */
  opened = $state.raw<{ id: string; query?: string; snippet?: string; foundIn?: string }>();

  get filtered(): boolean {
    return Boolean(this.agent ?? this.folder ?? this.olderThanDays);
  }

  clearFilters(): void {
    this.agent = this.folder = this.olderThanDays = undefined;
  }
}

export const browsing = new Browsing();

// A query is often a secret, so it does not wait for the next visit.
$effect.root(() => {
  $effect(() => {
    const { type, id } = workspace.view;
    if (type === "earlier" || (id && id === browsing.opened?.id)) return;
    browsing.text = "";
    browsing.wholeWords = false;
    browsing.opened = undefined;
    browsing.clearFilters();
    browsing.selected.clear();
  });
});
