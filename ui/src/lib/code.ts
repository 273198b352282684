import { Lexer, walkTokens } from "marked";

/** A reply's code blocks, or its inline code if it has no block. */
export function codeIn(markdown: string): string {
  const [blocks, spans]: [string[], string[]] = [[], []];
  void walkTokens(Lexer.lex(markdown), (token) => {
    if (token.type === "code") blocks.push(String(token.text));
    if (token.type === "codespan") spans.push(String(token.text));
  });
  return blocks.length ? blocks.join("\n\n") : spans.join("\n");
}
