import { expect, test } from "vitest";
import { splitWords } from "./words";

test("an agent's command keeps its quoted spaces and its backslashes", () => {
  expect(splitWords(String.raw` "C:\My Tools\agent.exe"  --name='a b' it's `)).toEqual([
    String.raw`C:\My Tools\agent.exe`,
    "--name=a b",
    "it's",
  ]);
});
