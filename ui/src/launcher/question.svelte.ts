// The launcher's one question, and the chat that it gets.

import { attachPaste, send, startChat } from "../actions/compose";
import { desktop, engine, isNotFound } from "../lib/ipc";
import type { SavedPrompt, Unsent } from "../lib/types";
import { Draft } from "../state/draft.svelte";
import { overlays, report, toast } from "../state/overlays.svelte";
import { system } from "../state/system.svelte";
import { workspace } from "../state/workspace.svelte";

/** It can still go to incognito, so nothing of it may reach the disk before it is sent. */
class UnsavedDraft extends Draft {
  override save(): void {}
}

const NOTHING: Unsent = { typed: "", pastes: [], attachments: [] };

function unsentOf({ typed, pastes, attachments }: Draft): Unsent {
  return {
    typed: typed.toWellFormed(),
    pastes: pastes.map((it) => it.toWellFormed()),
    attachments,
  };
}

/** Deletes a chat that was started for a question that never came. */
async function discardIfUnused(draft: Draft, starting: Promise<string>): Promise<void> {
  const id = await starting.catch(() => undefined);
  if (!id) return;
  await draft.saved();
  try {
    // The main window may have been given it meanwhile.
    const { chat, draft: text } = await engine("chat_open", { chat: id });
    const isUnused = chat.empty && chat.put_away && !chat.has_files && !chat.terminal && !text;
    if (isUnused) await engine("chat_delete", { chat: id });
  } catch (error) {
    if (!isNotFound(error)) throw error;
  }
}

class Question {
  /** Picked here, for this question. */
  #agent = $state<string>();
  #starting: Promise<string> | undefined;
  /** What was in the field each time it was put aside, oldest first. Up brings it back. */
  #drafts = $state.raw<Unsent[]>([]);
  /** The one of those that is in the field. */
  #recalled: Unsent | undefined;

  constructor() {
    workspace.looseDraft = new UnsavedDraft();
    // It lists no chats.
    workspace.loaded = true;
  }

  get agent(): string | undefined {
    return workspace.chat?.agent ?? this.#agent ?? system.nextAgent;
  }

  get left(): Unsent | undefined {
    return this.#drafts.at(-1);
  }

  /** Up and Down would lose nothing that was typed. */
  get canBrowse(): boolean {
    return workspace.draft.blank || workspace.draft.typed === this.#recalled?.typed;
  }

  /** Something has been sent. */
  get asked(): boolean {
    return workspace.chat?.empty === false || Boolean(workspace.conversation?.entries.total);
  }

  /** Has the agent start while the question is still being typed. */
  prepare(): void {
    if (workspace.conversation) return workspace.conversation.wake();
    // After a failure only Enter tries again, and not every key.
    if (!this.#starting) this.#start().catch(report);
  }

  #start(): Promise<string> {
    return (this.#starting = startChat({ agent: this.#agent, put_away: true }));
  }

  /** Leaves the chat to itself, whether or not it is running. */
  startAfresh(unsent = unsentOf(workspace.draft)): void {
    if (this.#starting) void discardIfUnused(workspace.draft, this.#starting);
    [this.#starting, this.#agent] = [undefined, undefined];
    workspace.looseDraft = Object.assign(new UnsavedDraft(), unsent);
    workspace.show({ type: "new" });
  }

  summoned(): void {
    if (this.asked) this.startAfresh();
    workspace.focus();
    // The main window may have moved on to another agent.
    void engine("settings_get", {}).then((settings) => (system.settings = settings));
  }

  /** Now, so that the last answer is not on screen for a moment when the launcher is back. */
  hidden(): void {
    [overlays.menu, overlays.toasts, overlays.announcement] = [undefined, [], ""];
    this.putAside();
  }

  putAside(): void {
    this.#dropRecalled();
    if (!workspace.draft.blank) this.#drafts = [...this.#drafts, unsentOf(workspace.draft)];
    this.startAfresh(NOTHING);
  }

  #dropRecalled(): void {
    this.#drafts = this.#drafts.filter((it) => it !== this.#recalled);
    this.#recalled = undefined;
  }

  chooseAgent(agent: string): void {
    this.startAfresh();
    this.#agent = agent;
    this.prepare();
  }

  async send(...how: Parameters<typeof send>): Promise<void> {
    if (workspace.draft.blank) return;
    // `send` reports a failure.
    if (!workspace.conversation) this.#start().catch(() => {});
    this.#dropRecalled();
    await send(...how);
  }

  /** With nothing to apply it to, the prompt waits in the field. */
  async use({ text }: SavedPrompt): Promise<void> {
    const { draft } = workspace;
    const hasSubject = !draft.blank;
    draft.typed = hasSubject ? [text, draft.typed].filter(Boolean).join("\n\n") : `${text} `;
    workspace.focus();
    if (hasSubject) await this.send();
    else this.prepare();
  }

  async attach(source: "selection" | "clipboard"): Promise<void> {
    const { draft } = workspace;
    const read = (selection: boolean) => desktop("read_text", { selection });
    const text = (source === "selection" && (await read(true))) || (await read(false));
    if (draft !== workspace.draft) return;
    if (!text?.trim()) return toast({ text: "No text is selected or copied." });
    this.prepare();
    if (!draft.pastes.includes(text)) await attachPaste(text);
  }

  /** Goes to the question before (-1) or after (1). After the last comes a fresh one. */
  async browse(step: number): Promise<void> {
    const [{ draft }, shown] = [workspace, this.asked ? workspace.chat?.id : undefined];
    if (!shown) {
      const at = this.#recalled ? this.#drafts.indexOf(this.#recalled) : this.#drafts.length;
      this.#recalled = this.#drafts[at + step];
      Object.assign(draft, this.#recalled ?? NOTHING);
      if (this.#recalled) return this.prepare();
      if (step > 0) return;
    }
    const all = await engine("chat_list", {});
    if (draft !== workspace.draft || !draft.blank) return;
    const asked = all.filter((it) => it.put_away && it.scratch && !it.empty && !it.terminal);
    const chat = asked[asked.findIndex(({ id }) => id === shown) - step];
    if (chat || step > 0) this.startAfresh();
    if (!chat) return;
    workspace.put(chat);
    workspace.show({ type: "chat", id: chat.id }, workspace.looseDraft);
  }

  async moveToMain(): Promise<void> {
    const { draft } = workspace;
    const chat = await (workspace.chat?.id ?? this.#start());
    await engine("chat_put_away", { chat, put_away: false });
    await this.#handOver(draft, { chat, space: null });
  }

  async moveToIncognito(): Promise<void> {
    const { draft } = workspace;
    const space = await engine("window_incognito", { agent: this.agent });
    await this.#handOver(draft, { chat: null, space });
  }

  async #handOver(draft: Draft, to: { chat: string | null; space: string | null }): Promise<void> {
    const unsent = unsentOf(draft);
    // No copy stays here for Up to find.
    draft.take();
    this.#dropRecalled();
    try {
      await desktop("hand_over", { ...to, unsent });
    } catch (error) {
      Object.assign(draft, unsent);
      throw error;
    }
  }
}

export const question = new Question();
