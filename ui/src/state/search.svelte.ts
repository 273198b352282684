import { engine, incognito, messageOf } from "../lib/ipc";
import { coalesced } from "../lib/tasks";
import type { ChatHit, EarlierList } from "../lib/types";
import { onEarlierChanged } from "./earlier";
import { system } from "./system.svelte";

const PAUSE_MS = 150;
const CHANGE_PAUSE_MS = 400;

/** A live search over Earlier chats and saved ones. Make it while a component starts. */
export class Search {
  text = $state("");
  limit = $state(0);
  /** The text that the results are for. */
  answered = $state<string>();
  earlier = $state.raw<EarlierList>({ chats: [], total: 0, unreadable: [] });
  saved = $state.raw<ChatHit[]>([]);
  problem = $state<string>();

  constructor(limit: number) {
    this.limit = limit;
    const run = coalesced(() => this.#run(), PAUSE_MS);
    $effect(() => {
      void [this.query, this.limit];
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

  async #run(): Promise<void> {
    const { query: text, limit } = this;
    const searchSaved = text && !incognito && !system.status?.store_problem;
    try {
      [this.earlier, this.saved] = await Promise.all([
        engine("earlier_list", { text: text || undefined, limit, skip_open: true }),
        searchSaved ? engine("chat_search", { text, limit }) : [],
      ]);
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
    }
    this.answered = text;
  }
}
