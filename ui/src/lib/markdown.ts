import { Marked, type Token } from "marked";
import { MATHS } from "./maths";

const marked = new Marked({ extensions: MATHS });

export function lex(text: string): Token[] {
  return marked.lexer(text);
}

/** Splits growing Markdown into blocks. Settled blocks keep their identity, so they are not redrawn. */
export class MarkdownStream {
  #text = "";
  #blocks: Token[] = [];

  blocks(source: string): Token[] {
    const text = source.replace(/\r\n?/g, "\n");
    this.#blocks = this.#extended(text) ?? lex(text);
    this.#text = text;
    return this.#blocks;
  }

  #extended(text: string): Token[] | undefined {
    if (!text.startsWith(this.#text)) return undefined;
    // New text can merge the last two blocks, as when "2" becomes "2." after a list.
    const gaps = this.#blocks.flatMap((block, index) => (block.type === "space" ? [index] : []));
    const settled = this.#blocks.slice(0, (gaps.at(-2) ?? -1) + 1);
    const head = settled.map((block) => block.raw).join("");
    // A link definition reaches into other blocks.
    if (!text.startsWith(head) || text.includes("]:")) return undefined;
    return [...settled, ...lex(text.slice(head.length))];
  }
}
