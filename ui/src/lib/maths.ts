// Finds TeX in Markdown. A dollar is more often a price or a shell's variable, so the rules are strict.

import type { TokenizerExtension } from "marked";

/** No blank line, or an unclosed formula would swallow the paragraphs that stream in after it. */
const BODY = String.raw`((?:[^\n\x60]|\n(?! *\n)){1,4000}?)`;
const DISPLAY = String.raw`(?:\$\$${BODY}\$\$|\\\[(?=\s|[^\]\n]{0,200}(?:[=^]|\\[a-z]))${BODY}\\\])`;
const BLOCK = new RegExp(String.raw`^ {0,3}${DISPLAY} *(?=\n|$)`);
const IN_PARAGRAPH = new RegExp(`^${DISPLAY}`);
const INLINE = /^(?:\\\(([^\n`]{1,1000}?)\\\)|\$(?!\s)([^\n`$]{1,1000})(?<![\s\\])\$(?![\w{($]))/;

function token(match: RegExpExecArray | null, display: boolean) {
  if (!match) return undefined;
  const text = match[1] ?? match[2] ?? "";
  return text.includes("$$") ? undefined : { type: "maths", raw: match[0], text, display };
}

export const MATHS: TokenizerExtension[] = [
  { name: "maths", level: "block", tokenizer: (source) => token(BLOCK.exec(source), true) },
  {
    name: "maths",
    level: "inline",
    start: (source) => /\$|\\[([]/.exec(source)?.index,
    tokenizer: (source) =>
      token(IN_PARAGRAPH.exec(source), true) ?? token(INLINE.exec(source), false),
  },
];
