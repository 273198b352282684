// This window's chats and terminals, and which of them it shows.

import { SvelteMap, SvelteSet } from "svelte/reactivity";
import { isListed } from "../lib/chats";
import { engine, incognito, messageOf } from "../lib/ipc";
import type { Chat, Terminal } from "../lib/types";
import { Conversation } from "./conversation.svelte";
import { Countdown } from "./countdown.svelte";
import { Draft } from "./draft.svelte";
import { system } from "./system.svelte";

export type Tab = { type: "chat" | "terminal"; id: string };
export type View =
  | Tab
  | { type: "watch"; id: string; back?: "secrets" }
  | { type: "secrets"; id?: undefined; noticedIn?: string }
  | {
      type:
        "new" | "earlier" | "settings" | "chats" | "expiring" | "review" | "receipts" | "add-ons";
      id?: undefined;
    };

let markLoaded: () => void;
/** Resolves when the chats have first been listed. */
export const whenLoaded = new Promise<void>((resolve) => (markLoaded = resolve));

class Workspace {
  readonly chats = new SvelteMap<string, Chat>();
  readonly countdown = new Countdown(this.chats);
  terminals = $state.raw<string[]>([]);
  /** The terminals that have no layer. */
  readonly uncovered = new SvelteSet<string>();
  /** The terminals that existed before this page did. */
  firstTerminals: string[] = [];
  view = $state.raw<View>({ type: "new" });
  conversation = $state.raw<Conversation>();
  /** What is typed while no chat is shown. */
  looseDraft = $state.raw(new Draft());
  loaded = $state(false);
  listProblem = $state<string>();
  /** Counts requests to put the caret in the composer or the terminal. */
  focusRequests = $state(0);

  /** When a person last turned to a chat. Reading one is no activity, but it is use. */
  pickedAt = 0;

  /** Most recently active first when loaded. After that, tabs stay where they are. */
  #order = $state.raw<string[]>([]);
  readonly #drafts = new SvelteMap<string, Draft>();
  #lastTab: Tab | undefined;

  readonly tabs = $derived<Tab[]>([
    ...this.#order.map((id): Tab => ({ type: "chat", id })),
    ...this.terminals.map((id): Tab => ({ type: "terminal", id })),
  ]);

  /** The chats that have a tab, and after them those that were put away, latest first. */
  readonly listed = $derived([
    ...this.#order.flatMap((id) => this.chats.get(id) ?? []),
    ...[...this.chats.values()]
      .filter((chat) => chat.put_away)
      .sort((a, b) => Date.parse(b.last_activity) - Date.parse(a.last_activity)),
  ]);

  /** Soonest first. */
  readonly expiring = $derived(
    [...this.chats.values()]
      .flatMap((chat) => {
        const left = this.countdown.of(chat);
        return left?.soon ? [{ chat, left }] : [];
      })
      .sort((a, b) => Date.parse(a.left.until) - Date.parse(b.left.until)),
  );

  /** A draft would go with this page. A saved chat keeps its draft's text, but no attachment. */
  readonly unsent = $derived(
    !this.looseDraft.blank ||
      [...this.#drafts.values()].some((draft) =>
        incognito ? !draft.blank : draft.attachments.length > 0,
      ),
  );

  get chat(): Chat | undefined {
    return this.view.type === "chat" ? this.chats.get(this.view.id) : undefined;
  }

  /** The tab that is shown, or was before this page. */
  get lastTab(): Tab | undefined {
    return this.#lastTab;
  }

  get draft(): Draft {
    return this.conversation?.draft ?? this.looseDraft;
  }

  draftOf(chat: string): Draft | undefined {
    return this.#drafts.get(chat);
  }

  ownerOf(draft: Draft): string | undefined {
    return [...this.#drafts].findLast(([, owned]) => owned === draft)?.[0];
  }

  /** Shows a view. A chat takes `draft` as its own, if given. */
  show(view: View, draft?: Draft): void {
    this.draft.save();
    if (view.type === "chat" && this.conversation?.id !== view.id) {
      const own = draft ?? this.#drafts.get(view.id) ?? new Draft();
      if (own === this.looseDraft) this.looseDraft = new Draft();
      this.#drafts.set(view.id, own);
      this.conversation = new Conversation(view.id, own);
      void this.conversation.load();
    } else if (view.type !== "chat") {
      this.conversation = undefined;
    }
    if (this.loaded && view.type === "chat" && view.id !== this.#lastTab?.id) {
      this.pickedAt = Date.now();
    }
    this.view = view;
    this.#lastTab = this.tabs.find(({ id }) => id === view.id) ?? this.#lastTab;
    this.focus();
  }

  /** Leaves a page for the tab that was shown before it. */
  showTabs(draft?: Draft): void {
    const tab = this.tabs.find(({ id }) => id === this.#lastTab?.id) ?? this.tabs[0];
    this.show(tab ?? { type: "new" }, draft);
  }

  /** Puts the caret in the composer, leaving a page for it if need be. */
  returnToComposer(): void {
    if (["chat", "new"].includes(this.view.type)) this.focus();
    else this.showTabs();
  }

  showNeighbour(step: number): void {
    const index = this.tabs.findIndex(({ id }) => id === this.view.id);
    const tab = this.tabs.at((index + step) % this.tabs.length);
    if (tab) this.show(tab);
  }

  /** Gives a draft to a chat that was just made for it. */
  adopt(chat: string, draft: Draft): void {
    if (draft === this.looseDraft) this.looseDraft = new Draft();
    this.#drafts.set(chat, draft);
    draft.bind(chat, "");
  }

  focus(): void {
    this.focusRequests += 1;
  }

  put(chat: Chat): void {
    const known = this.chats.get(chat.id);
    this.chats.set(chat.id, chat);
    if (chat.expires_at !== known?.expires_at || chat.deletes_at !== known.deletes_at) {
      this.countdown.refresh();
    }
    if (chat.tab === Boolean(known?.tab)) return;
    if (chat.tab) this.#order = [chat.id, ...this.#order];
    else this.#closeTab(chat.id);
  }

  /** Adds a chat that a call returned. An event that came first is at least as new. */
  add(chat: Chat): void {
    if (!this.chats.has(chat.id)) this.put(chat);
  }

  addTerminal({ id, no_layer }: Terminal): void {
    if (no_layer) this.uncovered.add(id);
    this.terminals = [...this.terminals, id];
  }

  remove(id: string): void {
    this.#closeTab(id);
    this.chats.delete(id);
    this.#drafts.delete(id);
  }

  #closeTab(id: string): void {
    const index = this.tabs.findIndex((tab) => tab.id === id);
    this.#order = this.#order.filter((other) => other !== id);
    this.terminals = this.terminals.filter((other) => other !== id);
    if (this.view.id !== id) return;
    this.show(this.tabs[index] ?? this.tabs[index - 1] ?? this.tabs[0] ?? { type: "new" });
  }

  async load(): Promise<void> {
    try {
      const [chats, terminals] = await Promise.all([
        engine("chat_list", {}),
        incognito ? engine("terminal_list", {}) : [],
      ]);
      for (const { id } of this.listed) this.chats.delete(id);
      for (const chat of chats) this.chats.set(chat.id, chat);
      this.countdown.refresh();
      this.#order = chats.filter(({ tab }) => tab).map(({ id }) => id);
      this.terminals = [];
      for (const terminal of terminals) this.addTerminal(terminal);
      if (!this.loaded) this.firstTerminals = this.terminals;
      this.listProblem = undefined;
    } catch (error) {
      this.listProblem = messageOf(error);
    }
    if (!this.loaded && this.view.type === "new") this.showTabs(this.looseDraft);
    else if (this.view.type === "chat" && !this.chat) this.showTabs();
    else void this.conversation?.load();
    this.loaded = true;
    markLoaded();
  }

  /** Adds the saved chats that are not listed: archived, settings and automation ones. */
  async loadOthers(): Promise<void> {
    if (incognito || system.status?.store_problem) return;
    for (const chat of await engine("chat_list", { all: true })) {
      if (!isListed(chat)) this.add(chat);
    }
  }
}

export const workspace = new Workspace();
