import { expect, test } from "vitest";
import { splitAtMatches } from "./marks";

test("a query is literal text in any letter case", () => {
  expect(splitAtMatches("İ a.B axb A.b", "a.b")).toEqual(["İ ", "a.B", " axb ", "A.b", ""]);
  for (const query of ["(", "[a-", "\\", "a/{2}|$^*+?"]) {
    expect(splitAtMatches(`<${query}>`, query)).toEqual(["<", query, ">"]);
  }
});
