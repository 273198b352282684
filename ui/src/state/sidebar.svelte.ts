import { MediaQuery } from "svelte/reactivity";
import { incognito } from "../lib/ipc";

/** The list of chats stands beside the page in a wide window. In a narrow one it is a page. */
class Sidebar {
  readonly #wide = new MediaQuery("min-width: 760px");
  wanted = $state(true);
  /** Set to have the list take the focus. */
  called = $state(false);

  get fits(): boolean {
    return !incognito && this.#wide.current;
  }

  get shown(): boolean {
    return this.fits && this.wanted;
  }
}

export const sidebar = new Sidebar();
