<script lang="ts">
  import { HatGlasses, MessageSquare, Settings } from "lucide";
  import { isUsable } from "../lib/agents";
  import { countAddOns } from "../lib/format";
  import { incognito } from "../lib/ipc";
  import { alwaysIncognito } from "../state/folder.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";

  const conversation = $derived(workspace.conversation);
  const settings = $derived(workspace.chat?.kind === "settings");
  const agent = $derived(system.agent(workspace.chat?.agent ?? system.nextAgent));
  const needsSetup = $derived(agent !== undefined && !isUsable(agent));
  const addOns = $derived(system.status?.add_ons);
  const loaded = $derived(addOns?.all.filter((it) => !it.off && it.agent === agent?.name) ?? []);
  const rule = alwaysIncognito(() =>
    workspace.chat?.scratch ? undefined : workspace.chat?.folder,
  );
  const firstUse = $derived([...workspace.chats.values()].every(({ empty }) => empty));
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div class="scroll welcome" tabindex={incognito ? 0 : undefined}>
  <div class="intro">
    <span class="badge">
      <Icon icon={incognito ? HatGlasses : settings ? Settings : MessageSquare} size={22} />
    </span>
    {#if incognito}
      <h2>You're incognito</h2>
      <p>
        Closing this window deletes this chat from this computer. Project edits stay, and the
        agent's provider may keep its own copy.
      </p>
      {#if rule.why}<p class="verbatim">{rule.why}</p>{/if}
      {#if system.status?.sealed}
        <p>It is sealed: nothing outside the project changes until you keep it.</p>
      {/if}
      {#if addOns?.no_hooks || loaded.length}
        <button class="link" onclick={() => workspace.show({ type: "add-ons" })}>
          {loaded.length
            ? `${countAddOns(loaded)} can see this chat`
            : "Started without hooks, plugins and MCP servers"}
        </button>
      {/if}
      {#each addOns?.notices ?? [] as notice (notice)}
        <p class="verbatim">{system.short(notice)}</p>
      {/each}
    {:else if settings}
      <h2>Change a setting</h2>
      <p>Say what you want. The agent edits config.toml, and the change applies at once.</p>
    {:else if needsSetup && !system.agents.some(isUsable)}
      <h2>Set up an agent</h2>
      <p>Sennight chats through the coding agents on this computer.</p>
    {:else}
      <h2>Ask anything</h2>
      <p>A quick chat is deleted after seven idle days, unless you keep it.</p>
    {/if}
    {#if !incognito && !settings}
      {#if system.info?.shortcut}
        <p class="shortcut">
          <kbd>{system.info.shortcut}</kbd> brings up this window from anywhere.
        </p>
      {:else if firstUse && system.info?.shortcut_problem}
        <button class="link" onclick={() => workspace.show({ type: "settings" })}>
          Set up a shortcut for this window
        </button>
      {/if}
    {/if}
  </div>

  {#if conversation?.session?.problem}
    {#await import("./Problem.svelte") then { default: Problem }}<Problem {conversation} />{/await}
  {:else if !incognito && !settings}
    {#await import("./Suggestions.svelte") then { default: Suggestions }}
      <Suggestions {needsSetup} {firstUse} />
    {/await}
  {/if}
</div>

<style>
  .welcome {
    display: flex;
    flex-direction: column;
    gap: 16px;
  }

  .intro {
    display: grid;
    justify-items: center;
    gap: 4px;
    margin: auto;
    text-align: center;
  }

  .badge {
    display: grid;
    place-items: center;
    width: 48px;
    height: 48px;
    margin-bottom: 8px;
    border-radius: 14px;
    background: color-mix(in srgb, var(--accent) 12%, transparent);
    color: var(--accent);
  }

  h2 {
    font-size: 18px;
    font-weight: 600;
  }

  p {
    max-width: 340px;
    color: var(--muted);
    font-size: 13px;
    text-wrap: balance;
  }

  .shortcut {
    margin-top: 8px;
  }

  kbd {
    padding: 1px 5px;
    border: 1px solid var(--line-strong);
    border-radius: 5px;
    color: var(--text);
  }

  @media (max-height: 480px) {
    .badge {
      display: none;
    }
  }
</style>
