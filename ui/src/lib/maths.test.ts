import { expect, test } from "vitest";
import { lex } from "./markdown";

function formulas(text: string): string[] {
  const found: string[] = [];
  JSON.stringify(lex(text), (_, value: { type?: string; text: string } | null) => {
    if (value?.type === "maths") found.push(value.text.trim());
    return value;
  });
  return found;
}

test("each usual way to write a formula is found", () => {
  expect(formulas(String.raw`So $a_1 * b_2$, \(c\) and $$d$$.`)).toEqual(["a_1 * b_2", "c", "d"]);
  expect(formulas("$$\na\n- b\n$$\n\n\\[\nc\n\\]")).toEqual(["a\n- b", "c"]);
});

test("prices, variables, code and escaped brackets stay text", () => {
  const texts = ["$5 or $10", "$5-$10", "$HOME/$USER", "${A}${B}", "`$a$`", "\\[1\\]", "\\$a\\$"];
  expect(texts.filter((text) => formulas(text).length)).toEqual([]);
});
