import { expect, test } from "vitest";
import { splitWords, startsWords } from "./words";

test("an agent's command keeps its quoted spaces and its backslashes", () => {
  expect(splitWords(String.raw` "C:\My Tools\agent.exe"  --name='a b' it's `)).toEqual([
    String.raw`C:\My Tools\agent.exe`,
    "--name=a b",
    "it's",
  ]);
});

test("a command is found by the starts of its words, in any order", () => {
  expect(startsWords("New incognito window", "WIN  new")).toBe(true);
  expect(startsWords("Export…", "")).toBe(true);
  expect(startsWords("Export…", "port")).toBe(false);
});
