// What the main window and an incognito one do with the engine's events and the shell's commands.

import { tick } from "svelte";
import { newChat } from "./actions/chats";
import { closeWindow, deleteChat, quit } from "./actions/closing";
import { attachPaths, whileSwitching } from "./actions/compose";
import { takeOver } from "./actions/launcher";
import { showReceipt, showReview } from "./actions/receipts";
import { earlyField } from "./chat/earlyField";
import { count } from "./lib/format";
import { desktop, incognito } from "./lib/ipc";
import type { Attention, Event, WindowCommand } from "./lib/types";
import { atRisk } from "./state/atRisk.svelte";
import { notifyEarlierChanged } from "./state/earlier";
import { followCommands, followEvents, stopFollowing } from "./state/following";
import { announce, report, toast } from "./state/overlays.svelte";
import { system } from "./state/system.svelte";
import { whenLoaded, workspace } from "./state/workspace.svelte";

export async function connect(): Promise<void> {
  void followEvents({ load, handle: handleEvent });
  const [first] = await Promise.all([desktop("first_commands", {}), whenLoaded]);
  // Before any key, since a command that came after one would undo what the key did.
  for (const command of first) await handleCommand(command).catch(report);
  // What was typed goes after a saved draft, and Enter must send both.
  await workspace.conversation?.opened;
  // The shell replays keys typed during start-up at the first call, so their target must exist.
  if (workspace.view.type === "terminal") await import("./pages/TerminalView.svelte");
  await tick();
  earlyField.handOver(typeInComposer);
  document.body.dataset.ready = "";
  await followCommands(handleCommand);
}

function typeInComposer(text: string, [start, end]: [number, number]): void {
  const field = document.querySelector<HTMLTextAreaElement>("#composer");
  workspace.focus();
  // A chat that is open in a terminal has no composer, but has a draft.
  if (!field) return text ? workspace.draft.prepend(text) : undefined;
  field.focus();
  if (!text) return;
  const at = field.value.length;
  field.value += text;
  field.setSelectionRange(at + start, at + end);
  field.dispatchEvent(new InputEvent("input", { bubbles: true }));
}

async function load(): Promise<void> {
  await Promise.all([workspace.load(), system.load().catch(report)]);
  atRisk.refresh();
}

function handleEvent(event: Event): Promise<unknown> | undefined {
  switch (event.type) {
    case "chat_updated":
      workspace.put(event.chat);
      if (!event.chat.running) atRisk.refresh();
      break;
    case "chat_deleted":
      atRisk.refresh();
      // A chat that is being replaced hands its place on screen to the new one first.
      return whileSwitching().then(() => workspace.remove(event.chat));
    case "entry":
    case "text":
    case "session":
      if (workspace.conversation?.id === event.chat) workspace.conversation.apply(event);
      break;
    case "attention":
      announceAttention(event.chat, event.reason);
      break;
    case "expiry_warning":
      system.now = Date.now();
      break;
    case "expired":
      toast({ text: `${count(event.chats, "quick chat has", "quick chats have")} expired.` });
      break;
    case "space_closing":
      if (incognito && event.space === system.info?.space) stopFollowing();
      break;
    case "purged":
      if (!incognito) showReceipt("Incognito window deleted.", event.receipt);
      break;
    case "status_changed":
      return system.loadStatus();
    case "agent_updated":
      system.putAgent(event.agent);
      break;
    case "settings_changed":
      system.settings = event.settings;
      return system.loadAgents();
    case "earlier_changed":
      notifyEarlierChanged(event.ids);
      atRisk.refresh();
      break;
    case "resync":
      notifyEarlierChanged();
      return load();
  }
}

function announceAttention(id: string, reason: Attention): void {
  const chat = workspace.chats.get(id);
  if (!chat) return;
  const agent = system.agentTitle(chat.agent);
  const shown = workspace.conversation?.id === id;
  const last = shown ? workspace.conversation?.entries.last : undefined;
  const text = last && "text" in last ? last.text.slice(0, 2000) : "";
  const where = shown ? "" : ` in ${chat.name}`;
  if (reason === "needs_answer") announce(`${agent} needs your answer${where}.`);
  else announce(`${agent} ${reason === "failed" ? "failed" : "replied"}${where}. ${text}`);
}

/** Resolves once the view is in place. It waits for no answer to a dialog. */
async function handleCommand(command: WindowCommand): Promise<unknown> {
  system.now = Date.now();
  switch (command.type) {
    case "focus_composer":
      return workspace.returnToComposer();
    case "take_over":
      return takeOver(command.chat, command.unsent);
    case "new_chat":
      return void newChat();
    case "show_chat":
      return workspace.showChat(command.chat);
    case "show_earlier":
      return workspace.show({ type: "watch", id: command.id });
    case "show_expiring":
      return workspace.show({ type: "expiring" });
    case "show_secrets":
      return workspace.show({ type: "secrets", noticedIn: command.chat });
    case "show_receipts":
      return workspace.show({ type: "receipts" });
    case "review":
      return void showReview(command.left);
    case "confirm_delete": {
      const chat = workspace.chats.get(command.chat);
      return void (chat && deleteChat(chat, { alwaysAsk: true }));
    }
    case "confirm_close":
      return void closeWindow();
    case "confirm_quit":
      return void quit();
    case "files_dropped":
      return void attachPaths(command.paths);
    case "info_changed":
      return void system.loadInfo();
  }
}
