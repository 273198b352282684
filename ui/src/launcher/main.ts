// The launcher's page. Its field is in the HTML, and what shows an answer loads once there is a question.

import { mount, tick } from "svelte";
import "../styles/theme.css";
import "../styles/base.css";
import "./launcher.css";
import { attachPaths } from "../actions/compose";
import { desktop } from "../lib/ipc";
import type { Event, WindowCommand } from "../lib/types";
import { followCommands, followEvents, reportRejections } from "../state/following";
import { announce, report } from "../state/overlays.svelte";
import { system } from "../state/system.svelte";
import { followTheme } from "../state/theme.svelte";
import { workspace } from "../state/workspace.svelte";
import Launcher from "./Launcher.svelte";
import { question } from "./question.svelte";

function handleEvent(event: Event): Promise<unknown> | undefined {
  const { conversation } = workspace;
  if (event.type === "chat_updated") {
    if (event.chat.put_away || workspace.chats.has(event.chat.id)) workspace.put(event.chat);
  } else if (event.type === "chat_deleted") {
    if (event.chat === conversation?.id) question.startAfresh();
    workspace.remove(event.chat);
  } else if (event.type === "entry" || event.type === "text" || event.type === "session") {
    if (event.chat === conversation?.id) conversation.apply(event);
  } else if (event.type === "attention" && event.chat === conversation?.id) {
    const last = conversation.entries.last;
    const said = last && "text" in last ? last.text.slice(0, 2000) : "";
    announce(event.reason === "needs_answer" ? "The agent needs your answer." : said);
  } else if (event.type === "agent_updated") {
    system.putAgent(event.agent);
  } else if (event.type === "settings_changed" || event.type === "resync") {
    return load();
  }
}

async function load(): Promise<void> {
  await Promise.all([system.load().catch(report), workspace.conversation?.load()]);
}

function handleCommand(command: WindowCommand): void {
  if (command.type === "summon") {
    question.summoned();
  } else if (command.type === "hidden") {
    question.hidden();
  } else if (command.type === "files_dropped") {
    question.prepare();
    attachPaths(command.paths);
  }
}

followTheme();
reportRejections();
mount(Launcher, { target: document.body });
void followEvents({ load, handle: handleEvent });
// A page that has just loaded is fresh, whatever it was told before.
void desktop("first_commands", {}).then(async () => {
  await tick();
  document.body.dataset.ready = "";
  await followCommands(handleCommand);
});
