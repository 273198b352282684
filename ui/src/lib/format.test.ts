import { expect, test } from "vitest";
import { longTimeLeft, unfenced, withTilde } from "./format";

test("a chat says how long it has left, down to its last hour", () => {
  const [quick, overdue] = [{ deletes_at: null }, { deletes_at: "2027-01-01T00:00:00Z" }];
  expect(longTimeLeft(quick, { amount: 7, unit: "day" })).toBe("Expires in 7 days");
  expect(longTimeLeft(quick, { amount: 3, unit: "hour" })).toBe("Expires in 3 hours");
  expect(longTimeLeft(overdue, { amount: 30, unit: "minute" })).toBe(
    "Will be deleted in 30 minutes",
  );
  expect(longTimeLeft(quick, { amount: 0, unit: "minute" })).toBe("About to be deleted");
});

test("only the home folder itself is written as a tilde", () => {
  expect(withTilde("/home/a.b", "/home/a.b/x in /home/a.b")).toBe("~/x in ~");
  for (const other of ["/home/a.bc/x", "/mnt/home/a.b/x", "/home/axb/x"])
    expect(withTilde("/home/a.b", other)).toBe(other);
});

test("a tool's output is shown without the fence around it", () => {
  expect(unfenced("```console\nok\n```\n")).toBe("ok");
  expect(unfenced("```js\nunclosed")).toBe("```js\nunclosed");
});
