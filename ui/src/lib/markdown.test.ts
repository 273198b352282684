import { expect, test } from "vitest";
import { lex, MarkdownStream } from "./markdown";

const PIECES = [
  "# Title\n",
  "Some *text* here.",
  "\n",
  "\n\n",
  "\r\n",
  "- item\n",
  "1. one\n",
  "2. two\n",
  "   indented\n",
  "```js\n",
  "```\n",
  "> quote\n",
  "| a | b |\n|---|---|\n",
  "| 1 | 2 |\n",
  "===\n",
  "[x]",
  "\n[x]: https://example.org\n",
  "<div>\n",
  "$$\n",
];

function seeded(seed: number): (below: number) => number {
  return (below) => (seed = (seed * 48271) % 2147483647) % below;
}

test("a reply that streamed in any chunks looks the same as one that came whole", () => {
  for (let seed = 1; seed <= 500; seed++) {
    const random = seeded(seed);
    const text = Array.from({ length: 25 }, () => PIECES[random(PIECES.length)]).join("");
    const stream = new MarkdownStream();
    for (let end = 0; end < text.length; end += 1 + random(12)) stream.blocks(text.slice(0, end));
    expect([...stream.blocks(text)], JSON.stringify(text)).toEqual([...lex(text)]);
  }
}, 60_000);

test("finished paragraphs are not redrawn as the reply grows", () => {
  const stream = new MarkdownStream();
  const [first] = stream.blocks("one\n\ntwo\n\nthree");
  expect(stream.blocks("one\n\ntwo\n\nthree and more")[0]).toBe(first);
});
