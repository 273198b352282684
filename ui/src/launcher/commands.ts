// What the launcher can do at this moment, for its keys and its menu.

import {
  AppWindow,
  Clipboard,
  Code,
  Copy,
  HatGlasses,
  Plus,
  Sparkles,
  Square,
  TextSelect,
} from "lucide";
import { stop } from "../actions/compose";
import { copyLastAnswer, copyLastCode } from "../actions/launcher";
import type { Action } from "../state/overlays.svelte";
import { system } from "../state/system.svelte";
import { workspace } from "../state/workspace.svelte";
import { question } from "./question.svelte";

/** A second press must not open a second window. */
let isMoving = false;

async function move(how: () => Promise<void>): Promise<void> {
  if (isMoving) return;
  isMoving = true;
  await how().finally(() => (isMoving = false));
}

export const attachSelection: Action = {
  label: "Attach the selection",
  icon: TextSelect,
  shortcut: "Mod+S",
  run: () => question.attach("selection"),
};

export const toIncognito: Action = {
  label: "Ask in incognito",
  icon: HatGlasses,
  shortcut: "Mod+Shift+N",
  run: () => move(() => question.moveToIncognito()),
};

export const toMain: Action = {
  label: "Open in the main window",
  icon: AppWindow,
  shortcut: "Mod+O",
  run: () => move(() => question.moveToMain()),
};

export function prompts(): Action[] {
  return (system.settings?.prompts ?? []).map((prompt, index) => ({
    label: prompt.name,
    icon: Sparkles,
    shortcut: index < 9 ? `Mod+${index + 1}` : undefined,
    run: () => question.use(prompt),
  }));
}

export function commands(): Action[] {
  const { conversation, chat } = workspace;
  const attach: Action[] = [
    attachSelection,
    {
      label: "Attach the clipboard",
      icon: Clipboard,
      shortcut: "Mod+Shift+V",
      run: () => question.attach("clipboard"),
    },
  ];
  const fresh = {
    label: "New question",
    icon: Plus,
    shortcut: "Mod+N",
    run: () => question.putAside(),
  };
  if (!conversation || !question.asked) return [...attach, toIncognito, toMain, fresh];
  return [
    ...(chat?.running
      ? [{ label: "Stop", icon: Square, shortcut: "Mod+.", run: () => stop(conversation) }]
      : []),
    {
      label: "Copy the answer",
      icon: Copy,
      shortcut: "Mod+Shift+C",
      run: () => copyLastAnswer(conversation),
    },
    {
      label: "Copy its code",
      icon: Code,
      shortcut: "Mod+J",
      run: () => copyLastCode(conversation),
    },
    toMain,
    fresh,
    ...attach,
  ];
}
