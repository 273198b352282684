import { expect, test } from "vitest";
import { INLINE_LIMIT_CHARS, joinPrompt, splitPrompt, triggerAt } from "./prompt";

const LONG = "x".repeat(INLINE_LIMIT_CHARS + 1);

test("a long draft comes back exactly, with little of it in the text field", () => {
  for (const text of [
    "",
    "hi",
    LONG,
    `\n\n${LONG}`,
    `${LONG}\n\n`,
    `hi\n\n\n${LONG}`,
    `${LONG}\n\nhi`,
  ]) {
    const parts = splitPrompt(text);
    expect(joinPrompt(parts)).toBe(text);
    expect(parts.typed.length).toBeLessThanOrEqual(INLINE_LIMIT_CHARS);
  }
});

test("what was typed beside a large paste is editable again after a restart", () => {
  const draft = { typed: "Explain this", pastes: [LONG] };
  expect(splitPrompt(joinPrompt(draft))).toEqual(draft);
});

test("an address or a path in a sentence opens no suggestions", () => {
  expect(triggerAt("mail me@example.org", 19)).toBeUndefined();
  expect(triggerAt("look in /etc", 12)).toBeUndefined();
  expect(triggerAt("/rev", 4)).toEqual({ sign: "/", query: "rev", start: 0 });
  expect(triggerAt("see @src/m now", 10)).toEqual({ sign: "@", query: "src/m", start: 4 });
});
