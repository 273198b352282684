// A receipt in words. The commands' twin of this is `Receipt::summary`.

import { count } from "./format";
import type { PathNote, Receipt } from "./types";

export interface PathGroup {
  title: string;
  paths: PathNote[];
  /** They are names in words, and no paths. */
  plain?: boolean;
}

function sorted({ kept, left }: Pick<Receipt, "kept" | "left">) {
  const all = [...kept, ...left];
  const having = (wanted: string) => all.filter(({ outcome = "on_disk" }) => outcome === wanted);
  return {
    onDisk: having("on_disk"),
    saved: having("saved"),
    removed: having("removed"),
    discarded: having("discarded"),
  };
}

/** What became of paths outside Sennight's own folders. */
export function outcomes(receipt: Pick<Receipt, "kept" | "left">): PathGroup[] {
  const { onDisk, saved, removed, discarded } = sorted(receipt);
  return [
    { title: "Still on disk", paths: onDisk },
    { title: "Saved", paths: saved },
    { title: "Removed", paths: removed },
    { title: "Discarded", paths: discarded },
  ];
}

export function groups(receipt: Receipt): PathGroup[] {
  const records = Object.entries(receipt.discarded).map(([path, files = 0]) => ({
    path,
    reason: count(files, "file"),
  }));
  return [
    { title: "Could not be removed", paths: receipt.failed },
    { title: "Left waiting for you", paths: receipt.held },
    ...outcomes(receipt),
    { title: "Records that never reached the disk", paths: records },
  ];
}

export function whatStayed(receipt: Receipt): string[] {
  const { failed, held } = receipt;
  const { onDisk, saved, removed, discarded } = sorted(receipt);
  const lists: [PathNote[], string, string, string][] = [
    [failed, "item", "items", "could not be removed"],
    [held, "change was", "changes were", "left waiting for you"],
    [onDisk, "item is", "items are", "still on disk"],
    [saved, "item was", "items were", "saved"],
    [removed, "other item was", "other items were", "removed"],
    [discarded, "change was", "changes were", "discarded"],
  ];
  return lists
    .filter(([notes]) => notes.length)
    .map(([notes, one, many, rest]) => `${count(notes.length, one, many)} ${rest}.`);
}

export function summary(receipt: Receipt): string {
  const { chats, files } = receipt;
  const removed = chats ? [`Removed ${count(chats, "chat")} and ${count(files, "file")}.`] : [];
  return [...removed, ...whatStayed(receipt)].join(" ") || "Nothing left.";
}
