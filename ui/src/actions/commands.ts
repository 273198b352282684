// The commands behind the window's menu, the palette and the shortcuts.

import {
  Archive,
  ArchiveRestore,
  CalendarPlus,
  Copy,
  Download,
  FileDiff,
  FolderOpen,
  GitFork,
  HatGlasses,
  History,
  Hourglass,
  KeyRound,
  Layers,
  LogOut,
  Minus,
  PanelLeft,
  PanelTopOpen,
  Pencil,
  Pin,
  PinOff,
  Plug,
  Plus,
  ReceiptText,
  Save,
  Search,
  Settings,
  ShieldOff,
  SquareTerminal,
  TextSearch,
  Trash2,
  X,
  ZoomIn,
  ZoomOut,
} from "lucide";
import { isListed } from "../lib/chats";
import { desktop, engine, incognito } from "../lib/ipc";
import { catchingKeys } from "../lib/typeAhead";
import { mac } from "../lib/keys";
import { serial } from "../lib/tasks";
import type { Chat } from "../lib/types";
import { finder } from "../state/finder.svelte";
import { type Action, type MenuSection, overlays } from "../state/overlays.svelte";
import { atRisk } from "../state/atRisk.svelte";
import { system } from "../state/system.svelte";
import { workspace } from "../state/workspace.svelte";
import {
  archiveChat,
  continueInTerminal,
  createChat,
  exportChat,
  newChat,
  newTerminal,
  putAway,
  renameChat,
  saveAsQuickChat,
} from "./chats";
import { closeCurrent, closeTab, closeWindow, deleteChat, quit } from "./closing";
import { copyLastAnswer } from "./launcher";
import { localActions } from "./local";
import { showChatList } from "./many";
import { continueInIncognito } from "./plan";
import { showReview } from "./receipts";

function present(actions: (Action | false)[]): Action[] {
  return actions.filter((action) => action !== false);
}

/** What decides how long a saved chat stays. */
export function lifetimeActions(chat: Chat): Action[] {
  const { id, archived } = chat;
  const kept = chat.kind === "kept";
  const listed = isListed(chat);
  return present([
    listed && {
      label: kept ? "Stop keeping" : "Keep",
      icon: kept ? PinOff : Pin,
      run: () => engine("chat_keep", { chat: id, keep: !kept }),
    },
    chat.expires_at !== null && {
      label: "Another week",
      icon: CalendarPlus,
      minor: true,
      run: () => engine("chat_extend", { chat: id }),
    },
    (listed || archived) && {
      label: archived ? "Unarchive" : "Archive",
      icon: archived ? ArchiveRestore : Archive,
      run: () => archiveChat(chat, !archived),
    },
  ]);
}

export function chatActions(chat: Chat): Action[] {
  const { id } = chat;
  const tab = chat.tab;
  return present([
    { label: "Rename…", icon: Pencil, shortcut: "F2", run: () => renameChat(chat) },
    ...(incognito ? [] : lifetimeActions(chat)),
    !chat.empty && { label: "Fork", icon: GitFork, run: () => createChat({ from: id }) },
    !chat.empty &&
      !incognito && {
        label: "Continue in incognito",
        icon: HatGlasses,
        run: () => continueInIncognito(id),
      },
    !incognito &&
      !chat.terminal &&
      system.agent(chat.agent)?.resumable === true && {
        label: "Continue in terminal",
        icon: SquareTerminal,
        run: () => continueInTerminal(chat),
      },
    !chat.empty &&
      incognito && { label: "Save as quick chat…", icon: Save, run: () => saveAsQuickChat(chat) },
    !chat.empty && { label: "Export…", icon: Download, run: () => exportChat(id) },
    {
      label: "Open folder",
      icon: FolderOpen,
      minor: true,
      run: () => desktop("open_folder", { chat: id }),
    },
    !incognito &&
      isListed(chat) && {
        label: tab ? "Put away" : "Open in a tab",
        icon: tab ? Minus : PanelTopOpen,
        minor: true,
        shortcut: tab ? "Mod+E" : undefined,
        run: () => putAway(chat, tab),
      },
    {
      label: "Delete chat…",
      icon: Trash2,
      shortcut: tab ? "Mod+W" : undefined,
      danger: true,
      run: () => (tab ? closeTab({ type: "chat", id }) : deleteChat(chat)),
    },
  ]);
}

/** Ways to look into what is on screen. */
function viewActions(): Action[] {
  const { chat, conversation, view } = workspace;
  const changes = chat && !chat.empty && conversation?.changes;
  const find = () => {
    if (changes && changes.covering) changes.shown = false;
    if (view.id) finder.open(view.id);
  };
  return present([
    (Boolean(changes) || view.type === "terminal" || view.type === "watch") && {
      label: "Find",
      icon: TextSearch,
      minor: true,
      shortcut: view.type === "terminal" && !mac ? "Mod+Shift+F" : "Mod+F",
      run: find,
    },
    changes
      ? {
          label: "Changes",
          icon: FileDiff,
          shortcut: "Mod+G",
          minor: true,
          run: () => {
            changes.shown = !changes.shown;
            workspace.focus();
          },
        }
      : false,
  ]);
}

function commandGroups(): Action[][] {
  const { chat, conversation, view } = workspace;
  const create = present([
    { label: "New chat", icon: Plus, shortcut: "Mod+N", minor: true, run: newChat },
    incognito && {
      label: "New terminal",
      icon: SquareTerminal,
      shortcut: "Mod+Shift+T",
      minor: true,
      run: () => newTerminal(),
    },
    incognito &&
      !system.status?.local &&
      !system.status?.layer_problem && {
        label: "New terminal with sudo (less private)",
        description: "Snaps work too. Only the built-in agents' chats stay off the disk.",
        icon: ShieldOff,
        run: () => newTerminal({ no_layer: true }),
      },
    {
      label: "New incognito window",
      icon: HatGlasses,
      shortcut: "Mod+Shift+N",
      run: () => catchingKeys(() => engine("window_incognito", {})),
    },
    ...localActions(),
  ]);
  const current = present([
    ...viewActions(),
    conversation !== undefined &&
      !chat?.empty && {
        label: "Copy last answer",
        icon: Copy,
        shortcut: "Mod+Shift+C",
        minor: true,
        run: () => copyLastAnswer(conversation),
      },
    ...(chat ? chatActions(chat) : []),
    view.type === "terminal" && {
      label: "Close terminal",
      icon: X,
      shortcut: "Mod+Shift+W",
      run: closeCurrent,
    },
  ]);
  const pages = present([
    !incognito && {
      label: "All chats",
      icon: PanelLeft,
      shortcut: "Mod+L",
      minor: true,
      run: showChatList,
    },
    {
      label: "Earlier",
      icon: History,
      shortcut: "Mod+Shift+H",
      run: () => workspace.show({ type: "earlier" }),
    },
    !incognito && {
      label: "Secrets",
      icon: KeyRound,
      run: () => workspace.show({ type: "secrets" }),
    },
    workspace.expiring.length + atRisk.soon.length > 0 && {
      label: "Expiring soon",
      icon: Hourglass,
      run: () => workspace.show({ type: "expiring" }),
    },
    Boolean(system.status?.held) && {
      label: "Review the changes waiting for you",
      icon: FileDiff,
      run: () => showReview(),
    },
    incognito && {
      label: "Hooks, plugins and MCP servers",
      icon: Plug,
      run: () => workspace.show({ type: "add-ons" }),
    },
  ]);
  const app = present([
    {
      label: "Settings",
      icon: Settings,
      shortcut: "Mod+,",
      run: () => workspace.show({ type: "settings" }),
    },
    incognito
      ? {
          label: "Close and delete this window",
          icon: Trash2,
          danger: true,
          run: () => closeWindow(),
        }
      : { label: "Quit", icon: LogOut, shortcut: "Mod+Q", run: quit },
  ]);
  return [[...create, ...pages], current, app];
}

export function windowMenu(): MenuSection[] {
  return commandGroups().map((group) => ({ actions: group.filter(({ minor }) => !minor) }));
}

const ZOOM_STEPS = [0.8, 0.9, 1, 1.1, 1.25, 1.5, 1.75, 2];
let zoom = 1;

// One call at a time: those that overlap can be carried out in any order.
const inOrder = serial();

function setZoom(factor = zoom): Promise<unknown> {
  zoom = factor;
  return inOrder(() => desktop("set_zoom", { factor }));
}

const zoomIn = () => setZoom(ZOOM_STEPS.find((step) => step > zoom));
const zoomOut = () => setZoom(ZOOM_STEPS.findLast((step) => step < zoom));

export function paletteCommands(): Action[] {
  const onTop = system.settings?.stay_on_top;
  return present([
    ...commandGroups().flat(),
    !incognito && {
      label: "Receipts",
      icon: ReceiptText,
      run: () => workspace.show({ type: "receipts" }),
    },
    {
      label: "New incognito window without hooks",
      icon: HatGlasses,
      run: () => engine("window_incognito", { no_hooks: true }),
    },
    !incognito &&
      Boolean(system.info?.can_stay_on_top) && {
        label: onTop ? "Stop staying on top" : "Stay on top",
        icon: Layers,
        run: () => engine("settings_set", { stay_on_top: !onTop }),
      },
    { label: "Zoom in", icon: ZoomIn, shortcut: "Mod+=", run: zoomIn },
    { label: "Zoom out", icon: ZoomOut, shortcut: "Mod+-", run: zoomOut },
    { label: "Actual size", icon: Search, shortcut: "Mod+0", run: () => setZoom(1) },
  ]);
}

export function openPalette(): void {
  overlays.palette = true;
}

export function shortcuts(): Pick<Action, "shortcut" | "run">[] {
  return [
    { shortcut: "Mod+K", run: openPalette },
    { shortcut: "Mod+W", run: closeCurrent },
    { shortcut: "Ctrl+Tab", run: () => workspace.showNeighbour(1) },
    { shortcut: "Ctrl+Shift+Tab", run: () => workspace.showNeighbour(-1) },
    ...paletteCommands(),
  ];
}
