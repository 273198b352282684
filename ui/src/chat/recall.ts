import { unqueue } from "../actions/compose";
import { matches } from "../lib/keys";
import type { Conversation } from "../state/conversation.svelte";
import type { Draft } from "../state/draft.svelte";

/** The message that each draft was last filled with. */
const recalled = new WeakMap<Draft, { index: number; text: string }>();

/** Up or down may replace this draft: it is empty, or a recalled message that was not edited. */
function canRecall({ draft }: Conversation, step: number): boolean {
  if (draft.attachments.length) return false;
  return draft.text ? draft.text === recalled.get(draft)?.text : step < 0;
}

/** Fills the draft with the message before (-1) or after (1). After the last, it is empty again. */
async function recall({ draft, entries }: Conversation, step: number): Promise<void> {
  const shown = draft.text;
  let index = (shown ? recalled.get(draft)?.index : undefined) ?? entries.total;
  let text = "";
  for (index += step; index >= 0 && index < entries.total; index += step) {
    if (!entries.at(index)) await entries.loadAround(index);
    const entry = entries.at(index);
    if (entry?.type === "user" && entry.text !== shown) text = entry.text;
    if (text) break;
  }
  if (index < 0 || draft.text !== shown) return;
  draft.take();
  draft.prepend(text);
  recalled.set(draft, { index, text: draft.text });
}

/** Handles the composer's keys that reach into the conversation. Returns whether this is one. */
export function reachBack(event: KeyboardEvent, conversation: Conversation): boolean {
  if (!(event.target instanceof HTMLTextAreaElement)) return false;
  const { value, selectionStart, selectionEnd } = event.target;
  const stepOf = (up: string, down: string) =>
    Number(matches(event, down)) - Number(matches(event, up));
  const [page, step] = [stepOf("PageUp", "PageDown"), stepOf("ArrowUp", "ArrowDown")];
  if (page) conversation.entries.turnPage?.(page);
  const passed = step < 0 ? value.slice(0, selectionStart) : value.slice(selectionEnd);
  if (!step || passed.includes("\n") || !canRecall(conversation, step)) return page !== 0;
  const queued = value ? undefined : conversation.session?.queue.at(-1);
  void (queued ? unqueue(conversation, queued.turn) : recall(conversation, step));
  return true;
}
