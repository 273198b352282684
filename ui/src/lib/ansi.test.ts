import { expect, test } from "vitest";
import { plainText, runsOf } from "./ansi";

test("any colour becomes the nearest of the theme's, and grey becomes none", () => {
  const codes = ["31", "1;92", "38;5;21", "38;2;250;240;10", "35", "36", "90", "37"];
  const runs = runsOf(codes.map((code) => `\x1b[${code}mx\x1b[0m`).join(""));
  expect(runs.map(({ colour }) => colour)).toEqual([
    ...["danger", "added", "syntax-name", "warning", "syntax-keyword", "syntax-cyan"],
    ...[undefined, undefined],
  ]);
  expect(runs.map(({ bold }) => bold).indexOf(true)).toBe(1);
});

test("only what a terminal would leave on its screen is kept", () => {
  const link = "\x1b]8;;https://a.example\x1b\\<b>\x1b]8;;\x07";
  expect(plainText(`\x1b[?25l 1%\r\x1b[K99%\r\n${link}\x1b(B\x1b[m done\r\n`)).toBe(
    "99%\n<b> done\n",
  );
});
