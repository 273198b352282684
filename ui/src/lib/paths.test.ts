import { expect, test } from "vitest";
import { fullPath, lineOf, looksLikePath } from "./paths";

test("code is a path only if it can hardly be anything else", () => {
  const paths = ["src/a.py", "a.rs:12", "/etc/né.conf", "../a.ts#L3-L9"];
  const others = ["os.path", "and/or", "1/2.5", "cat src/a.py", "https://a.example/b.js"];
  expect([...paths, ...others].filter(looksLikePath)).toEqual(paths);
});

test("a cited path is resolved in the chat's folder, without its line", () => {
  const cited = ["a.py:3:1", "/b/a.py#L2", "file:///b/a.py", "C:\\a.py:4"];
  const full = cited.map((path) => fullPath("/p", path));
  expect(full).toEqual(["/p/a.py", "/b/a.py", "/b/a.py", "C:\\a.py"]);
  expect(cited.map(lineOf)).toEqual([3, 2, undefined, 4]);
});
