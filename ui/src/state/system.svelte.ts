// What is known of the app around the chats: agents, settings, status and the time.

import { baseName, withTilde } from "../lib/format";
import { desktop, engine, incognito } from "../lib/ipc";
import type { AgentInfo, Chat, DesktopInfo, EngineStatus, Settings } from "../lib/types";

class System {
  agents = $state.raw<AgentInfo[]>([]);
  settings = $state.raw<Settings>();
  status = $state.raw<EngineStatus>();
  info = $state.raw<DesktopInfo>();
  now = $state(Date.now());
  /** The window is in front, so what it shows counts as seen. */
  focused = $state(document.hasFocus());

  /** The agent that a new chat in this window gets. */
  get nextAgent(): string | undefined {
    return incognito ? this.settings?.default_agent : this.settings?.next_agent;
  }

  agent(name: string | undefined): AgentInfo | undefined {
    return this.agents.find((agent) => agent.name === name);
  }

  agentTitle(name: string): string {
    return this.agent(name)?.title ?? this.settings?.tools[name] ?? name;
  }

  /** A chat's agent or account, and its project. */
  whereIs({ agent, scratch, folder }: Chat): string {
    return this.agentTitle(agent) + (scratch ? "" : ` · ${baseName(folder)}`);
  }

  /** Shortens the paths in a text. */
  short(text: string): string {
    return withTilde(this.info?.home, text);
  }

  /** Where there is a layer, an agent needs no recipe. */
  lacksPrivacy(agent: AgentInfo): boolean {
    return !agent.private && Boolean(this.status?.layer_problem);
  }

  putAgent(changed: AgentInfo): void {
    this.agents = this.agents.map((agent) => (agent.name === changed.name ? changed : agent));
  }

  async loadAgents(): Promise<void> {
    this.agents = await engine("agent_list", {});
  }

  async loadStatus(): Promise<void> {
    this.status = await engine("status", {});
  }

  async loadInfo(): Promise<void> {
    this.info = await desktop("info", {});
  }

  async load(): Promise<void> {
    const settings = engine("settings_get", {}).then((loaded) => (this.settings = loaded));
    await Promise.all([settings, this.loadAgents(), this.loadStatus(), this.loadInfo()]);
  }
}

export const system = new System();
