import { expect, test } from "vitest";
import { lastAnswer, recentFolders } from "./launcher";
import type { Entry } from "./types";

const at = (minutes: number) => new Date(minutes * 60_000).toISOString();

test("the last answer is what the agent said after its last tool call", () => {
  const entries = (...types: string[]) =>
    types.map((type, index) => ({ type, text: `${index}` }) as Entry);
  expect(lastAnswer(entries("user", "agent", "tool", "agent", "notice", "agent"))).toBe("3\n\n5");
  expect(lastAnswer(entries("user", "thought", "agent", "user", "error"))).toBe("2");
  expect(lastAnswer(entries("user", "error"))).toBe("");
});

test("recent folders are the user's own, each once, latest first", () => {
  const chat = (folder: string, minutes: number, more = {}) => {
    return { folder, last_activity: at(minutes), scratch: false, tab: true, ...more };
  };
  const others = [chat("/scratch", 9, { scratch: true }), chat("/config", 9, { tab: false })];
  const chats = [chat("/a", 1), chat("/b", 2), chat("/a", 3), ...others];
  expect(recentFolders(chats)).toEqual(["/a", "/b"]);
});
