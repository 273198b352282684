/** The bar that finds text in a chat or a terminal. */
class Finder {
  /** The id of the view that shows it. */
  view = $state<string>();
  /** Counts requests to put the caret in it. */
  requests = $state(0);

  open(view: string): void {
    this.view = view;
    this.requests += 1;
  }
}

export const finder = new Finder();
