// Pulls the engine's events and the shell's commands, for as long as the page lives.

import { tick } from "svelte";
import { newChat } from "./actions/chats";
import { closeWindow, deleteChat, quit } from "./actions/closing";
import { attachPaths, whileSwitching } from "./actions/compose";
import { summon } from "./actions/launcher";
import { showReceipt, showReview } from "./actions/receipts";
import { count } from "./lib/format";
import { desktop, engine, incognito } from "./lib/ipc";
import { sleep } from "./lib/tasks";
import type { Attention, Event, WindowCommand } from "./lib/types";
import { atRisk } from "./state/atRisk.svelte";
import { notifyEarlierChanged } from "./state/earlier";
import { announce, report, toast } from "./state/overlays.svelte";
import { system } from "./state/system.svelte";
import { whenLoaded, workspace } from "./state/workspace.svelte";

const RECONNECT_MS = 1000;
const REST_MS = { least: 40, most: 500 };

let closing = false;

export async function connect(): Promise<void> {
  void followEvents();
  const [first] = await Promise.all([desktop("first_commands", {}), whenLoaded]);
  // Before any key, since a command that came after one would undo what the key did.
  for (const command of first) await handleCommand(command).catch(report);
  document.body.dataset.ready = "";
  // The shell replays keys typed during start-up at the first call, so their target must exist.
  if (workspace.view.type === "terminal") await import("./pages/TerminalView.svelte");
  await tick();
  await followCommands();
}

async function load(): Promise<void> {
  await Promise.all([workspace.load(), system.load().catch(report)]);
  atRisk.refresh();
}

async function followEvents(): Promise<void> {
  while (!closing) {
    try {
      await engine("subscribe", {});
      await load();
      for (let events; (events = await engine("events", {})).length;) {
        const start = performance.now();
        for (const event of events) {
          // Waiting lets the page redraw, which a batch needs only once.
          const work = handleEvent(event);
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
      closing ||= incognito && event.space === system.info?.space;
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

async function followCommands(): Promise<void> {
  while (!closing) {
    const commands = await desktop("commands", {}).catch(() => sleep(RECONNECT_MS));
    for (const command of commands ?? []) void handleCommand(command);
  }
}

/** Resolves once the view is in place. It waits for no answer to a dialog. */
async function handleCommand(command: WindowCommand): Promise<unknown> {
  system.now = Date.now();
  switch (command.type) {
    case "focus_composer":
      return workspace.returnToComposer();
    case "summon":
      return summon();
    case "new_chat":
      return void newChat();
    case "show_chat":
      if (!workspace.chats.has(command.chat)) await workspace.loadOthers();
      return (
        workspace.chats.has(command.chat) && workspace.show({ type: "chat", id: command.chat })
      );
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
