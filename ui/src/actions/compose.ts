// What a person does from the composer.

import { size } from "../lib/format";
import { engine, type Params } from "../lib/ipc";
import { PROMPT_LIMIT_BYTES, promptBytes, readAttachment } from "../lib/prompt";
import type { Attachment, Entry } from "../lib/types";
import type { Conversation } from "../state/conversation.svelte";
import type { Draft } from "../state/draft.svelte";
import { report, toast } from "../state/overlays.svelte";
import { whenLoaded, workspace } from "../state/workspace.svelte";
import { clear } from "./plan";

/** The chat that each draft is getting, while it is being made or replaced. */
const arriving = new WeakMap<Draft, Promise<string>>();
/** Drafts whose chat could not be made. Only Send tries again, not every key. */
const refused = new WeakSet<Draft>();
/** The engine returns only the text of a queued message. */
const queuedAttachments = new Map<string, Attachment[]>();
let switching: Promise<unknown> = Promise.resolve();
/** Whether the agent or folder that was just chosen may be used. No message goes before that. */
let asking: Promise<boolean> | undefined;

export function whileSwitching(): Promise<unknown> {
  return switching;
}

function expectChat(draft: Draft, making: Promise<string>): Promise<string> {
  arriving.set(draft, making);
  return making.finally(() => arriving.delete(draft));
}

/** Gives the current draft a chat, unless it has or is getting one. Returns the chat's id. */
export async function startChat(params: Params<"chat_create"> = {}): Promise<string> {
  const draft = workspace.draft;
  if (!workspace.loaded) await whenLoaded;
  const known = arriving.get(draft) ?? workspace.ownerOf(draft);
  if (known) return known;
  const making = engine("chat_create", params).then((chat) => {
    workspace.add(chat);
    if (workspace.view.type === "new") workspace.show({ type: "chat", id: chat.id }, draft);
    workspace.adopt(chat.id, draft);
    return chat.id;
  });
  return expectChat(draft, making);
}

/** Call after every change that a person makes to the draft. */
export function edited(): void {
  const { draft, conversation } = workspace;
  draft.changed();
  if (conversation) {
    conversation.wake();
  } else if (!refused.has(draft)) {
    startChat().catch((error: unknown) => {
      refused.add(draft);
      report(error);
    });
  }
}

/** Goes on in a copy of the chat, with another agent. The draft moves there. */
function carryOver({ id, draft }: Conversation, agent: string): Promise<string> {
  const copying = engine("chat_create", { from: id, agent }).then((copy) => {
    workspace.add(copy);
    if (workspace.view.id !== id) return copy.id;
    const { text, attachments } = draft.take();
    workspace.show({ type: "chat", id: copy.id });
    workspace.draft.prepend(text, attachments);
    return copy.id;
  });
  return expectChat(draft, copying);
}

/** Opens a copy of the chat up to one of its messages, with that message as the draft. */
export async function editAsFork(
  chat: string,
  index: number,
  { text, attachments: names }: Extract<Entry, { type: "user" }>,
): Promise<void> {
  if (!(await clear({ from: chat }))) return;
  const [images, lost]: [Attachment[], string[]] = [[], []];
  for (const [position, name] of names.entries()) {
    const url = await engine("chat_sent_image", { chat, entry: index, position });
    const [, mime, data] = url?.split(/^data:|;base64,/) ?? [];
    if (mime && data) images.push({ type: "data", name, mime, data });
    else lost.push(name);
  }
  const fork = await engine("chat_fork", { chat, before: index });
  workspace.add(fork);
  workspace.show({ type: "chat", id: fork.id });
  workspace.draft.prepend(text, images);
  if (lost.length) toast({ text: `Attach again if you need it: ${lost.join(", ")}` });
}

/** Until an agent has answered, the choice replaces this chat. After that it starts another. */
export async function choose(choice: { agent?: string; dir?: string; scratch?: boolean }) {
  await arriving.get(workspace.draft)?.catch(() => {});
  const { chat, conversation } = workspace;
  const answered = conversation?.entries.answered;
  let agent = choice.agent ?? chat?.agent;
  async function ask(): Promise<boolean> {
    const { dir } = choice;
    if (dir) agent = (await engine("folder_rule", { dir })).agent ?? agent;
    // What has been said goes along, except from an answered chat to another folder.
    const goesAlong = choice.agent ?? (dir && !answered);
    return clear({ agent, dir, from: goesAlong && !chat?.empty ? chat?.id : undefined });
  }
  asking = ask();
  const isCleared = await asking.catch(report);
  asking = undefined;
  if (!isCleared) return;
  if (choice.agent && answered) {
    await carryOver(conversation, choice.agent);
    return;
  }
  if (!chat || !conversation || answered) {
    const dir = chat?.scratch || choice.scratch ? undefined : chat?.folder;
    workspace.show({ type: "new" });
    await startChat({ agent, dir: choice.dir ?? dir });
    return;
  }
  const { draft } = conversation;
  const replacing = engine("chat_switch", { chat: chat.id, ...choice }).then((switched) => {
    const { chat: next, unanswered } = switched;
    draft.prepend(unanswered);
    workspace.add(next);
    if (workspace.view.id === chat.id) workspace.show({ type: "chat", id: next.id }, draft);
    workspace.adopt(next.id, draft);
    if (next.id !== chat.id) workspace.remove(chat.id);
    return next.id;
  });
  switching = replacing.catch(() => {});
  await expectChat(draft, replacing);
}

function refuseIfTooLarge(bytes: number): void {
  if (bytes <= PROMPT_LIMIT_BYTES) return;
  throw new Error(
    `A message can hold 32 MB with its attachments, and this one would be ${size(bytes)}. Attach a large file by its path instead.`,
  );
}

/** What to do with the secrets in a message. */
export type KeyChoice = "file" | "typed";

/**
 * With no choice, a message that holds a secret returns to the draft with an offer.
 * With `steer`, it goes to the running turn if it can.
 */
export async function send(choice?: KeyChoice, steer = false): Promise<void> {
  const { draft } = workspace;
  if (draft.blank || (asking && !(await asking))) return;
  refuseIfTooLarge(promptBytes(draft.text, draft.attachments));
  if (workspace.conversation) workspace.conversation.entries.endRequests += 1;
  const target = startChat();
  const { text, attachments } = draft.take();
  await draft.inOrder(async () => {
    try {
      const chat = await target;
      const message = { chat, text: text.toWellFormed() };
      const offer = choice ? undefined : await engine("chat_key_offer", message);
      if (offer?.keys.length) {
        draft.prepend(text, attachments);
        draft.offer = offer;
        return;
      }
      if (choice === "file") message.text = await engine("chat_file_keys", message);
      const turn = await engine("chat_send", { ...message, attachments });
      draft.sent();
      if (attachments.length && workspace.chats.get(chat)?.running) {
        queuedAttachments.set(`${chat} ${turn}`, attachments);
      }
      // The message is safe in the queue, whatever comes of this.
      if (steer) engine("chat_steer", { chat, turn }).catch(report);
    } catch (error) {
      draft.prepend(text, attachments);
      throw error;
    }
  });
  draft.save();
}

export async function unqueue({ id, draft }: Conversation, turn: number): Promise<void> {
  const text = await engine("chat_unqueue", { chat: id, turn });
  draft.prepend(text, queuedAttachments.get(`${id} ${turn}`));
  queuedAttachments.delete(`${id} ${turn}`);
  workspace.focus();
}

export async function stop(conversation: Conversation): Promise<void> {
  // Last first, so that they return in order. One that has just begun is stopped below.
  for (const { turn } of conversation.session?.queue.toReversed() ?? []) {
    await unqueue(conversation, turn).catch(() => {});
  }
  await engine("chat_stop", { chat: conversation.id });
}

export function attachPaths(paths: string[]): void {
  if (!paths.length || !["chat", "new"].includes(workspace.view.type)) return;
  const { draft } = workspace;
  const others = draft.attachments.filter(
    (file) => file.type !== "path" || !paths.includes(file.path),
  );
  draft.attachments = [...others, ...paths.map((path): Attachment => ({ type: "path", path }))];
  edited();
  workspace.focus();
}

export async function attachFiles(files: File[]): Promise<void> {
  if (!files.length) return;
  const { draft } = workspace;
  const base64Bytes = files.reduce((sum, file) => sum + Math.ceil(file.size / 3) * 4, 0);
  refuseIfTooLarge(promptBytes(draft.text, draft.attachments) + base64Bytes);
  const read = await Promise.all(files.map(readAttachment));
  draft.attachments = [...draft.attachments, ...read];
  edited();
}

export async function attachPaste(text: string): Promise<void> {
  const { draft } = workspace;
  refuseIfTooLarge(promptBytes(draft.text + text, draft.attachments));
  draft.pastes = [...draft.pastes, text];
  edited();
  draft.save();
}
