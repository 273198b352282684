import { expect, test } from "vitest";
import { summary } from "./receipt";
import type { Receipt } from "./types";

const lists = { ended: [], kept: [], failed: [], held: [], left: [], discarded: {} };
const unused: Receipt = { space: "", chats: 0, processes: 3, files: 163, ...lists };
const note = { path: "/a", reason: "" };

test("a window in which nothing happened counts neither files nor processes", () => {
  expect(summary(unused)).toBe("Nothing left.");
});

test("what is still on disk is told apart from what was saved and removed", () => {
  const kept = (["saved", "removed", "on_disk"] as const).map((outcome) => ({ ...note, outcome }));
  expect(summary({ ...unused, kept, left: [note] })).toBe(
    "2 items are still on disk. 1 item was saved. 1 other item was removed.",
  );
  expect(summary({ ...unused, failed: [note] })).toBe("1 item could not be removed.");
});
