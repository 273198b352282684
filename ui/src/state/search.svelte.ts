import { engine, incognito, messageOf } from "../lib/ipc";
import { coalesced } from "../lib/tasks";
import type { ChatHit, EarlierFilter, EarlierList } from "../lib/types";
import { onEarlierChanged } from "./earlier";
import { system } from "./system.svelte";

const CHANGE_PAUSE_MS = 400;

/** A live search over Earlier chats and saved ones. Make it while a component starts. */
export class Search {
  text = $state("");
  wholeWords = $state(false);
  limit = $state(0);
  /** The text that the results are for. */
  answered = $state<string>();
  earlier = $state.raw<EarlierList>({
    chats: [],
    total: 0,
    agents: [],
    folders: [],
    elsewhere: [],
    unreadable: [],
    stores: [],
    passed_over: [],
  });
  saved = $state.raw<ChatHit[]>([]);
  problem = $state<string>();

  readonly #filter: (() => EarlierFilter) | undefined;

  /** With a `filter`, the saved chats are in the one list of `earlier`, and not in `saved`. */
  constructor(limit: number, filter?: () => EarlierFilter) {
    this.limit = limit;
    this.#filter = filter;
    const run = coalesced(() => this.#run());
    $effect(() => {
      void [this.query, this.wholeWords, this.limit, filter?.()];
      run();
    });
    // A chat that runs elsewhere changes its file many times a second.
    const runSoon = coalesced(async () => run(), CHANGE_PAUSE_MS);
    $effect(() => onEarlierChanged(runSoon));
  }

  get query(): string {
    return this.text.trim();
  }

  get busy(): boolean {
    return this.answered !== this.query;
  }

  /** All that the present query and filter find, or the newest `limit`. */
  list(limit?: number): Promise<EarlierList> {
    const filter = this.#filter?.();
    const text = this.query || undefined;
    return engine("earlier_list", {
      text,
      whole_words: this.wholeWords,
      limit,
      filter,
      skip_open: true,
      saved: Boolean(filter),
    });
  }

  async #run(): Promise<void> {
    const { query: text, limit } = this;
    const searchSaved = text && !this.#filter && !incognito && !system.status?.store_problem;
    try {
      [this.earlier, this.saved] = await Promise.all([
        this.list(limit),
        searchSaved ? engine("chat_search", { text, limit }) : [],
      ]);
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
    }
    this.answered = text;
  }
}
