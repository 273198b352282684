import { expect, test } from "vitest";
import { codeIn } from "./code";

test("an answer's code is its blocks, at any depth, or else what it has inline", () => {
  expect(codeIn("Run `a`:\n\n```sh\nb <c>\n```\n\n1. Then\n   ```\n   d\n   ```")).toBe(
    "b <c>\n\nd",
  );
  expect(codeIn("Use `a && b`.")).toBe("a && b");
  expect(codeIn("No code.")).toBe("");
});
