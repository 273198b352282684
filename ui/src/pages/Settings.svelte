<script lang="ts">
  import { Plus, Sparkles } from "lucide";
  import { onMount } from "svelte";
  import { createChat } from "../actions/chats";
  import { addFolder } from "../actions/folders";
  import { desktop, engine, incognito, type Params } from "../lib/ipc";
  import type { AccountOffer, AgentInfo } from "../lib/types";
  import { listSaved, newestFirst } from "../state/listed";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import ChatList from "../widgets/ChatList.svelte";
  import ChatSummary from "../widgets/ChatSummary.svelte";
  import Failure from "../widgets/Failure.svelte";
  import Icon from "../widgets/Icon.svelte";
  import MenuButton from "../widgets/MenuButton.svelte";
  import PageBar from "../widgets/PageBar.svelte";
  import AddAccount from "./AddAccount.svelte";
  import AddAgent from "./AddAgent.svelte";
  import AgentList from "./AgentList.svelte";
  import FolderList from "./FolderList.svelte";
  import ShortcutField from "./ShortcutField.svelte";

  /** Set while the dialog is open. */
  let offers = $state<AgentInfo[]>();
  let accounts = $state<AccountOffer[]>();

  const settings = $derived(system.settings);
  const chats = $derived(
    [...workspace.chats.values()].filter(({ kind, archived }) => kind === "settings" && !archived),
  );

  onMount(() => void Promise.all([workspace.loadOthers(), system.loadAgents()]));

  async function change(params: Params<"settings_set">) {
    system.settings = await engine("settings_set", params);
  }

  async function setAutostart({ currentTarget: box }: { currentTarget: HTMLInputElement }) {
    try {
      await desktop("set_autostart", { enabled: box.checked });
    } finally {
      await system.loadInfo();
      box.checked = system.info?.autostart ?? false;
    }
  }

  function defaultAgentMenu() {
    const actions = system.agents.map(({ name, title }) => ({
      label: title,
      checked: name === settings?.default_agent,
      run: () => change({ default_agent: name }),
    }));
    return [{ actions }];
  }

  async function askAgent() {
    const spare = chats.find(({ empty }) => empty);
    if (spare) workspace.show({ type: "chat", id: spare.id });
    else await createChat({ kind: "settings" });
  }
</script>

<PageBar title="Settings" />

<div class="scroll">
  {#if incognito}
    <div class="callout buttons">
      <span class="grow">Settings are changed in the main window.</span>
      <button class="button" onclick={() => engine("window_show", {})}>Open it</button>
    </div>
  {/if}
  {#if settings?.problem}
    <div role="alert"><Failure text={settings.problem} /></div>
  {/if}

  <section aria-labelledby="agents">
    <div class="heading">
      <h2 id="agents" class="section-title grow">Agents</h2>
      {#if !incognito}
        <button class="quiet" onclick={async () => (accounts = await engine("account_offers", {}))}>
          <Icon icon={Plus} size={13} />Add account
        </button>
        <button class="quiet" onclick={async () => (offers = await engine("agent_offers", {}))}>
          <Icon icon={Plus} size={13} />Add agent
        </button>
      {/if}
    </div>
    <AgentList checkAfterMs={incognito ? undefined : 300} />
  </section>

  {#if settings}
    <section aria-labelledby="general">
      <div class="heading"><h2 id="general" class="section-title">General</h2></div>
      <fieldset disabled={incognito}>
        <div class="setting">
          <span class="grow">Default agent</span>
          <MenuButton
            label="Default agent"
            text={system.agentTitle(settings.default_agent)}
            sections={defaultAgentMenu}
          />
        </div>
        <div class="setting">
          <ShortcutField
            label="Quick chat shortcut"
            value={settings.quick_shortcut}
            onchange={(quick_shortcut) => change({ quick_shortcut })}
          />
        </div>
        <div class="setting">
          <ShortcutField
            label="Incognito shortcut"
            value={settings.incognito_shortcut}
            onchange={(incognito_shortcut) => change({ incognito_shortcut })}
          />
        </div>
        <label class="setting">
          <span class="grow">Stay on top</span>
          {#if system.info?.can_stay_on_top === false}
            <span class="hint">On Wayland, use the title bar's menu</span>
          {:else}
            <input
              type="checkbox"
              checked={settings.stay_on_top}
              onchange={({ currentTarget }) => change({ stay_on_top: currentTarget.checked })}
            />
          {/if}
        </label>
        <label class="setting">
          <span class="grow">Tell me when a secret lands in a chat</span>
          <input
            type="checkbox"
            name="watch_secrets"
            checked={settings.watch_secrets}
            onchange={({ currentTarget }) => change({ watch_secrets: currentTarget.checked })}
          />
        </label>
        <label class="setting">
          <span class="grow">Start at login</span>
          <input type="checkbox" checked={system.info?.autostart} onchange={setAutostart} />
        </label>
      </fieldset>
      {#if system.info?.shortcut_problem}
        <p class="callout warning verbatim">{system.info.shortcut_problem}</p>
      {/if}
    </section>

    {#if !incognito}
      <section aria-labelledby="folders">
        <div class="heading">
          <h2 id="folders" class="section-title">Folders</h2>
          <button class="quiet" onclick={addFolder}>
            <Icon icon={Plus} size={13} />Add folder
          </button>
        </div>
        <FolderList folders={settings.folders} />
      </section>

      <section aria-labelledby="file">
        <div class="heading"><h2 id="file" class="section-title">Settings file</h2></div>
        <code class="verbatim">{settings.path}</code>
        <div>
          <button class="button" onclick={askAgent}>
            <Icon icon={Sparkles} size={14} />Ask an agent to change settings
          </button>
        </div>
        <ChatList chats={chats.map((chat) => listSaved(chat)).sort(newestFirst)}>
          {#snippet row(chat)}<ChatSummary {chat} />{/snippet}
        </ChatList>
      </section>
    {/if}
  {/if}

  <section aria-labelledby="limits">
    <div class="heading"><h2 id="limits" class="section-title">What deleting cannot reach</h2></div>
    <p class="hint">
      The model provider's copy, edits in your own folders, what other programs write elsewhere,
      swap, and freed disk blocks.
    </p>
    <p class="hint">Sennight {system.status?.version}</p>
  </section>
</div>

{#if offers}<AddAgent {offers} onclose={() => (offers = undefined)} />{/if}
{#if accounts}<AddAccount offers={accounts} onclose={() => (accounts = undefined)} />{/if}

<style>
  .scroll,
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 16px;
  }

  section {
    gap: 6px;
  }

  .heading {
    display: flex;
    align-items: center;
    justify-content: space-between;
  }

  fieldset {
    min-width: 0;
    margin: 0;
    padding: 0;
    border: 1px solid var(--line);
    border-radius: 10px;
    background: var(--raised);
  }

  .setting {
    display: flex;
    align-items: center;
    gap: 8px;
    min-height: 42px;
    padding: 5px 8px 5px 12px;
    font-size: 13px;
  }

  .setting + .setting {
    border-top: 1px solid var(--line);
  }

  .setting > :global([aria-haspopup]) {
    color: var(--text);
    font-size: 13px;
  }

  input {
    width: 16px;
    height: 16px;
    margin: 4px;
  }

  code {
    color: var(--muted);
    font-size: 12px;
  }

  @media (max-width: 360px) {
    .setting {
      flex-wrap: wrap;
    }

    .setting > :global(.grow) {
      flex-basis: 50%;
    }
  }
</style>
