import { expect, test } from "vitest";
import { changedWords, diffLines, hunksBetween } from "./diff";

test("lines are numbered from where the part starts in its file", () => {
  const lines = diffLines(hunksBetween("a\nb\nc", "a\nx\ny\nc", 10));
  expect(lines.map(({ number, text }) => `${number ?? ""}${text}`).join()).toBe(
    "10a,b,11x,12y,13c",
  );
  expect(diffLines(hunksBetween("", "a\n", 1))).toEqual([{ kind: "added", text: "a", number: 1 }]);
});

test("only the words that changed are marked, and none in a line that was rewritten", () => {
  const lines = diffLines(hunksBetween("get(url, 5)\nold\n", "get(url, 10)\nquite new\n", 1));
  const words = lines.map((line) => changedWords(line).map((range) => line.text.slice(...range)));
  expect(words).toEqual([["5"], [], ["10"], []]);
});
