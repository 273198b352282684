import { expect, test } from "vitest";
import { diffLines, hunksBetween } from "./diff";

test("lines are numbered from where the part starts in its file", () => {
  const lines = diffLines(hunksBetween("a\nb\nc", "a\nx\ny\nc", 10));
  expect(lines.map(({ number, text }) => `${number}${text}`).join()).toBe("10a,11b,11x,12y,13c");
  expect(diffLines(hunksBetween("", "a\n", 1))).toEqual([{ kind: "added", text: "a", number: 1 }]);
});
