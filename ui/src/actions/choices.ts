// What can be chosen for a chat or the app, in a menu or by name in the palette.

import { FolderOpen, Settings } from "lucide";
import { isUsable, STATE_LABELS } from "../lib/agents";
import { baseName } from "../lib/format";
import { desktop, engine, incognito } from "../lib/ipc";
import { recentFolders } from "../lib/launcher";
import type { SessionOption } from "../lib/types";
import type { Action, MenuSection } from "../state/overlays.svelte";
import { system } from "../state/system.svelte";
import { workspace } from "../state/workspace.svelte";
import { choose } from "./compose";

export const THEMES = { system: "System", light: "Light", dark: "Dark" } as const;

export function themeChoices(): Action[] {
  return (["system", "light", "dark"] as const).map((theme) => ({
    label: THEMES[theme],
    checked: theme === system.settings?.theme,
    run: () => engine("settings_set", { theme }),
  }));
}

export function optionSection(chat: string, option: SessionOption): MenuSection {
  const actions = option.choices.map(({ name, description, value }) => ({
    label: name,
    description,
    checked: value === option.value,
    run: () => engine("chat_set_option", { chat, option: option.id, value }),
  }));
  return { title: option.name, actions };
}

export function agentMenu(): MenuSection[] {
  const agent = workspace.chat?.agent ?? system.nextAgent;
  const actions = system.agents.map((info): Action => {
    const state = isUsable(info) ? undefined : STATE_LABELS[info.state];
    return {
      label: info.title,
      description: incognito && system.lacksPrivacy(info) ? "Has no privacy recipe" : state,
      checked: info.name === agent,
      run: () => info.name !== agent && choose({ agent: info.name }),
    };
  });
  const manage = {
    label: "Manage agents",
    icon: Settings,
    run: () => workspace.show({ type: "settings" }),
  };
  const title = workspace.conversation?.entries.answered ? "Continue in a copy, with" : "Agent";
  return [{ title, actions }, { actions: [manage] }];
}

async function pickFolder() {
  const dir = await desktop("pick_folder", {});
  if (dir) await choose({ dir });
}

export function folderMenu(): MenuSection[] {
  const { chat } = workspace;
  const scratch = chat?.scratch ?? true;
  const actions: Action[] = [
    {
      label: "Scratch folder",
      description: incognito ? "Deleted with this window" : "Deleted with the chat",
      checked: scratch,
      run: () => scratch || choose({ scratch: true }),
    },
    {
      label: "Project folder…",
      description: chat && !scratch ? system.short(chat.folder) : "Yours, and never deleted",
      checked: !scratch,
      run: pickFolder,
    },
  ];
  const recent = recentFolders(workspace.chats.values())
    .filter((dir) => dir !== chat?.folder)
    .map((dir) => ({
      label: baseName(dir),
      description: system.short(dir),
      run: () => choose({ dir }),
    }));
  const open: Action[] = chat
    ? [
        {
          label: "Open in file manager",
          icon: FolderOpen,
          run: () => desktop("open_folder", { chat: chat.id }),
        },
      ]
    : [];
  const title = workspace.conversation?.entries.answered ? "Start a new chat in" : "Work in";
  return [{ title, actions }, { title: "Recent", actions: recent }, { actions: open }];
}

/** Each is named with its subject, as in "Model: Opus". */
export function paletteChoices(): Action[] {
  const { conversation, view } = workspace;
  const options = conversation?.session?.options ?? [];
  const named = (title: string, sections: MenuSection[]) => ({
    title,
    actions: sections.flatMap(({ actions }) => actions.filter((action) => !action.icon)),
  });
  const sections = [
    ...(conversation ? options.map((option) => optionSection(conversation.id, option)) : []),
    ...(view.type === "chat" || view.type === "new"
      ? [named("Agent", agentMenu()), named("Folder", folderMenu())]
      : []),
    ...(incognito ? [] : [{ title: "Theme", actions: themeChoices() }]),
  ];
  return sections.flatMap(({ title, actions }) =>
    actions.map((action) => ({ ...action, label: `${title}: ${action.label}` })),
  );
}
