// Pulls the engine's events and the shell's commands, for as long as a page lives.

import { desktop, engine } from "../lib/ipc";
import { sleep } from "../lib/tasks";
import type { Event, WindowCommand } from "../lib/types";
import { report } from "./overlays.svelte";

const RECONNECT_MS = 1000;
const REST_MS = { least: 40, most: 500 };

let closing = false;

export function stopFollowing(): void {
  closing = true;
}

/** Actions let their errors rise to here, so that none fails in silence. */
export function reportRejections(): void {
  window.addEventListener("unhandledrejection", (event) => {
    // The console may be a log, and an error can quote a chat.
    event.preventDefault();
    report(event.reason);
  });
}

export async function followEvents(page: {
  load: () => Promise<void>;
  handle: (event: Event) => Promise<unknown> | undefined;
}): Promise<void> {
  while (!closing) {
    try {
      await engine("subscribe", {});
      await page.load();
      for (let events; (events = await engine("events", {})).length;) {
        const start = performance.now();
        for (const event of events) {
          // Waiting lets the page redraw, which a batch needs only once.
          const work = page.handle(event);
          if (work) await work;
        }
        if (events.some(({ type }) => type === "text")) await rest(start);
      }
    } catch (error) {
      if (!closing) report(error);
    }
    await sleep(RECONNECT_MS);
  }
}

/** Lets a stream gather in the engine for longer than it took to draw, to leave time for keys. */
async function rest(drawingSince: number): Promise<void> {
  // A hidden window has no frames.
  await Promise.race([new Promise(requestAnimationFrame), sleep(REST_MS.most)]);
  await sleep(0);
  const drawing = performance.now() - drawingSince;
  await sleep(Math.min(REST_MS.most, Math.max(REST_MS.least, 2 * drawing)));
}

export async function followCommands(handle: (command: WindowCommand) => unknown): Promise<void> {
  while (!closing) {
    const commands = await desktop("commands", {}).catch(() => sleep(RECONNECT_MS));
    for (const command of commands ?? []) void handle(command);
  }
}
