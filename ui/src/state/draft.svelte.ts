import { engine, isNotFound } from "../lib/ipc";
import { joinPrompt, splitPrompt } from "../lib/prompt";
import { serial } from "../lib/tasks";
import type { Attachment, KeyOffer } from "../lib/types";
import { report } from "./overlays.svelte";

const SAVE_DELAY_MS = 200;
/** Saving megabytes takes long enough to be felt, so it waits for a pause in the typing. */
const LARGE_SAVE_DELAY_MS = 1500;

/** An unsent message. It can exist before its chat does, and follows the chat to another agent. */
export class Draft {
  typed = $state("");
  pastes = $state.raw<string[]>([]);
  attachments = $state.raw<Attachment[]>([]);
  /** Set when sending found a secret in it, or for a preview, until the person chooses or edits. */
  offer = $state.raw<KeyOffer>();
  /** What is unticked in the offer, by id. */
  unmasked = $state.raw<string[]>([]);
  /** Orders this draft's saves and sends. */
  readonly inOrder = serial();

  /** Set once the saved draft has been merged in. Saving any sooner would overwrite it. */
  #chat: string | undefined;
  #saved: string | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  get text(): string {
    return joinPrompt(this);
  }

  get blank(): boolean {
    return !this.typed.trim() && !this.pastes.length && !this.attachments.length;
  }

  /** Ties the draft to a chat whose stored draft is `saved`. */
  bind(chat: string, saved: string): void {
    if (this.#chat === chat) return;
    const first = this.#chat === undefined;
    this.#chat = chat;
    // What the engine moved over from a replaced chat is unknown, so it is saved again.
    this.#saved = first ? saved : undefined;
    if (first) this.prepend(saved);
    this.changed();
  }

  /** Puts text back in front of whatever has been typed since. */
  prepend(text: string, attachments: Attachment[] = []): void {
    const { typed, pastes } = splitPrompt(text);
    this.typed = [typed, this.typed].filter(Boolean).join("\n");
    this.pastes = [...pastes, ...this.pastes];
    this.attachments = [...attachments, ...this.attachments];
    this.changed();
  }

  take(): { text: string; attachments: Attachment[] } {
    const taken = { text: this.text, attachments: this.attachments };
    this.typed = "";
    this.pastes = [];
    this.attachments = [];
    this.offer = undefined;
    this.unmasked = [];
    return taken;
  }

  /** The engine clears its copy as it takes a message. */
  sent(): void {
    this.#saved = "";
  }

  changed(): void {
    this.offer = undefined;
    this.unmasked = [];
    if (this.pastes.length) {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.save(), LARGE_SAVE_DELAY_MS);
    } else {
      this.#timer ??= setTimeout(() => this.save(), SAVE_DELAY_MS);
    }
  }

  /** Resolves once the engine has the text, and any message that was being sent. */
  async saved(): Promise<void> {
    this.save();
    await this.inOrder(() => Promise.resolve());
  }

  save(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    void this.inOrder(async () => {
      const text = this.text;
      if (!this.#chat || text === this.#saved) return;
      try {
        await engine("chat_set_draft", { chat: this.#chat, text: text.toWellFormed() });
        this.#saved = text;
      } catch (error) {
        if (!isNotFound(error)) report(error);
      }
    });
  }
}
