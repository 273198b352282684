// The preview that Forget and Redact ask with, and the progress of whatever takes long.

import { engine } from "../lib/ipc";
import type { Work } from "../lib/types";
import { overlays, type Preview } from "./overlays.svelte";

const QUIET_MS = 1000;
const TICK_MS = 250;

export const erasing = $state<{ work?: Work }>({});

/** Resolves to the ids that are ticked, or to undefined if the dialog is dismissed. */
export function preview(question: Preview): Promise<string[] | undefined> {
  overlays.preview?.settle(undefined);
  overlays.menu = undefined;
  return new Promise((resolve) => {
    overlays.preview = {
      ...question,
      settle(ticked) {
        overlays.preview = undefined;
        resolve(ticked);
      },
    };
  });
}

/** Shows how far an engine's call has come, once it has taken a second. */
export async function withProgress<T>(call: Promise<T>): Promise<T> {
  let running = true;
  const look = async () => {
    const work = await engine("work_progress", {}).catch(() => null);
    if (!running) return;
    erasing.work = work ?? undefined;
    timer = setTimeout(() => void look(), TICK_MS);
  };
  let timer = setTimeout(() => void look(), QUIET_MS);
  try {
    return await call;
  } finally {
    running = false;
    clearTimeout(timer);
    erasing.work = undefined;
  }
}
