import { attachPaths, startChat } from "../actions/compose";
import { engine } from "../lib/ipc";
import type { Trigger } from "../lib/prompt";
import { coalesced } from "../lib/tasks";
import { workspace } from "../state/workspace.svelte";

export interface Completion {
  text: string;
  description?: string;
  picked?: () => void;
}

const LIMIT = 50;

/** What the `/` or `@` at the caret could become. Make it while a component starts. */
export class Completions {
  trigger = $state.raw<Trigger>();
  selected = $state(0);
  #files = $state.raw<string[]>([]);

  readonly items = $derived.by((): Completion[] => {
    if (!this.trigger) return [];
    const { sign, query } = this.trigger;
    return (sign === "/" ? commands(query.toLowerCase()) : this.#files.map(file)).slice(0, LIMIT);
  });

  constructor() {
    const findFiles = coalesced(() => this.#findFiles(), 60);
    $effect(() => {
      if (this.trigger?.sign === "@") findFiles();
      else this.#files = [];
    });
  }

  get active(): Completion | undefined {
    return this.items[Math.min(this.selected, this.items.length - 1)];
  }

  async #findFiles(): Promise<void> {
    if (this.trigger?.sign !== "@") return;
    const { query } = this.trigger;
    // With no files to offer, an @ is just a character.
    this.#files = await startChat()
      .then((chat) => engine("chat_files", { chat, query }))
      .catch(() => []);
  }
}

function commands(query: string): Completion[] {
  const rank = (name: string) => name.toLowerCase().indexOf(query);
  return (workspace.conversation?.session?.commands ?? [])
    .filter(({ name }) => rank(name) >= 0)
    .sort((a, b) => rank(a.name) - rank(b.name) || (query ? a.name.length - b.name.length : 0))
    .map(({ name, description, hint }) => ({
      text: `/${name}`,
      description: hint ? `${description} (${hint})` : description,
    }));
}

function file(path: string): Completion {
  return { text: `@${path}`, picked: () => attachPaths([`${workspace.chat?.folder}/${path}`]) };
}
