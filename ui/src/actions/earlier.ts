import { count } from "../lib/format";
import { desktop, engine } from "../lib/ipc";
import { groups } from "../lib/receipt";
import type { EarlierChat, Receipt } from "../lib/types";
import { browsing } from "../state/browsing.svelte";
import { preview, withProgress } from "../state/erasing.svelte";
import { confirm, type Outcome, toast } from "../state/overlays.svelte";
import { workspace } from "../state/workspace.svelte";
import { showKept } from "./receipts";

/** How the chats were chosen. */
interface Chosen {
  /** The search, and its results, which have their matches. */
  query?: string;
  found?: EarlierChat[];
  /** What this agent, or else every agent, has named after the folder goes too. */
  dir?: string;
  agent?: string;
}

/** `ticked` has chats' ids, and may have the folder. */
function request(ticked: string[], { dir, agent }: Chosen) {
  return { ids: ticked.filter((id) => id !== dir), dir: ticked.find((id) => id === dir), agent };
}

async function outcomeOf(
  ticked: string[],
  chosen: Chosen,
): Promise<Outcome & { copies: EarlierChat[] }> {
  const asked = request(ticked, chosen);
  const { chats, files, erases, edits, ...rest } = await withProgress(engine("forget_plan", asked));
  const found = new Map(chosen.found?.map((chat) => [chat.id, chat]));
  // What would be missed most is never below the fold.
  const worth = ({ kept, has_files }: EarlierChat) => Number(kept ?? 0) + Number(has_files ?? 0);
  chats.sort((a, b) => worth(b) - worth(a));
  const [only] = chats.length === 1 ? chats : [];
  const folder = asked.dir
    ? [{ id: asked.dir, title: "The agents' folders and entries for it", detail: asked.dir }]
    : [];
  return {
    ...rest,
    title: only ? `Forget “${only.title}”?` : `Forget ${count(chats.length, "chat")}?`,
    summary: `${count(chats.length, "chat")} and ${count(files, "file")}`,
    items: [...chats.map((chat) => found.get(chat.id) ?? chat), ...folder],
    changes: erases.map((note) =>
      edits.includes(note.path) ? { ...note, reason: `edited, to take out ${note.reason}` } : note,
    ),
  };
}

function aboutCopies(copies: EarlierChat[]) {
  const of = async (ticked: string[]) => ({
    ...(await outcomeOf(ticked, {})),
    title: `Also forget ${count(ticked.length, "continued copy", "continued copies")}?`,
  });
  const body = "A copy holds the same turns, and all that was said since. Cancel keeps it.";
  return of(copies.map(({ id }) => id)).then((first) =>
    preview({ body, confirm: "Forget", first, outcomeOf: of }),
  );
}

function summary({ chats, files }: Receipt): string {
  return `Removed ${count(chats, "chat")} and ${count(files, "file")}.`;
}

async function showReceipt(title: string, receipt: Receipt): Promise<void> {
  const notes = groups(receipt);
  const body = `${summary(receipt)} A saved receipt has ids and paths, and no chat text.`;
  if (!(await confirm({ title, body, notes, confirm: "Save receipt…" }))) return;
  const path = await desktop("save_receipt", { receipt });
  if (path) toast({ text: `Saved to ${path}` });
}

/** Those of `chats` that a search for whole words would not have found. */
async function onlyInLongerWords(chats: string[], text?: string): Promise<Set<string>> {
  if (!text) return new Set();
  const whole = await withProgress(
    engine("earlier_list", { text, whole_words: true, saved: true }),
  );
  const found = new Set(whole.chats.map(({ id }) => id));
  return new Set(chats.filter((id) => !found.has(id)));
}

export async function forget(chats: string[], chosen: Chosen = {}): Promise<void> {
  const first = await outcomeOf(chosen.dir ? [...chats, chosen.dir] : chats, chosen);
  // They go along, so that the receipt names them.
  const blocked = first.blocked.map(({ chat }) => chat.id);
  let last = first;
  const outcomeWith = async (ticked: string[]) =>
    (last = await outcomeOf([...ticked, ...blocked], chosen));
  const inLongerWord = await onlyInLongerWords(chats, chosen.query);
  const whole = first.items.map(({ id }) => id).filter((id) => !inLongerWord.has(id));
  // If all of them match so, a part of a word is what was meant.
  const isMixed = whole.length > 0 && whole.length < first.items.length;
  const ticked = await preview({
    body: "This erases what is ticked from this device, and cannot be undone. The provider may keep its own copy.",
    confirm: "Forget",
    query: chosen.query,
    first,
    inLongerWord,
    start: isMixed ? { unticked: inLongerWord, outcome: await outcomeWith(whole) } : undefined,
    outcomeOf: outcomeWith,
  });
  if (!ticked) return;
  const copies = (last.copies.length && (await aboutCopies(last.copies))) || [];
  const asked = request([...ticked, ...blocked, ...copies], chosen);
  const receipt = await withProgress(engine("forget", asked));
  const gone = receipt.space.split(" ");
  for (const id of gone) browsing.selected.delete(id);
  if (gone.some((id) => id === workspace.view.id)) workspace.show({ type: "earlier" });
  const title = `${receipt.chats === 1 ? "Chat" : "Chats"} forgotten`;
  if (receipt.held.length) showKept(`${title}.`, receipt);
  if (receipt.failed.length) return showReceipt("Some of it is left", receipt);
  if (asked.dir) return showReceipt("Folder forgotten", receipt);
  const label = receipt.kept.length ? "What stayed" : "Receipt";
  const action = { label, run: () => showReceipt(title, receipt) };
  toast({ text: `${title}. ${summary(receipt)}`, action });
}
