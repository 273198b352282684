import { expect, test } from "vitest";
import { HOUR_MS, timeLeft, unfenced } from "./format";

const at = (hours: number) => new Date(hours * HOUR_MS).toISOString();

test("a chat says how long it has left, down to its last hour", () => {
  const label = (expires: number, deletes?: number) =>
    timeLeft({ expires_at: at(expires), deletes_at: deletes ? at(deletes) : null }, 0)?.long;
  expect(label(167.9)).toBe("Expires in 7 days");
  expect(label(3)).toBe("Expires in 3 hours");
  expect(label(-100, 0.5)).toBe("Will be deleted in 30 minutes");
  expect(label(-1)).toBe("About to be deleted");
  expect(timeLeft({ expires_at: null, deletes_at: null }, 0)).toBeUndefined();
});

test("a tool's output is shown without the fence around it", () => {
  expect(unfenced("```console\nok\n```\n")).toBe("ok");
  expect(unfenced("```js\nunclosed")).toBe("```js\nunclosed");
});
