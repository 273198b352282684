<script lang="ts">
  import { startWithoutHooks } from "../actions/chats";
  import type { AddOn } from "../lib/types";
  import { system } from "../state/system.svelte";
  import PageBar from "../widgets/PageBar.svelte";

  const KINDS: Record<AddOn["kind"], string> = {
    hook: "Hook",
    plugin: "Plugin",
    server: "MCP server",
  };

  const addOns = $derived(system.status?.add_ons);
  const all = $derived(addOns?.all ?? []);
  const agents = $derived([...new Set(all.map(({ agent }) => agent))]);
</script>

<PageBar title="Hooks, plugins and MCP servers" />

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div class="scroll add-ons" tabindex="0">
  {#if addOns?.no_hooks}
    <p>This window started without them. That includes any hook that guards your files.</p>
  {:else if all.length}
    <p>
      These see your chats. What one writes to your project, to its own folder or to a server may
      stay when this window closes.
    </p>
    <div class="buttons">
      <button class="button" onclick={startWithoutHooks}>New window without them</button>
      <span class="hint">Hooks that guard your files stop too.</span>
    </div>
  {:else}
    <p>None was found for the agents in this window.</p>
  {/if}
  {#each addOns?.notices ?? [] as notice (notice)}
    <p class="callout warning verbatim">{system.short(notice)}</p>
  {/each}
  {#each agents as agent (agent)}
    <section>
      <h2>{system.agentTitle(agent)}</h2>
      <ul>
        {#each all.filter((addOn) => addOn.agent === agent) as addOn, index (index)}
          <li data-add-on={addOn.name}>
            <div class="name">
              <span class="grow verbatim">{KINDS[addOn.kind]}: <bdi>{addOn.name}</bdi></span>
              <span class={["state", { off: addOn.off }]}>{addOn.off ? "Off" : "On"}</span>
            </div>
            {#if addOn.command}<code class="verbatim">{system.short(addOn.command)}</code>{/if}
            <span class="hint verbatim">From {system.short(addOn.file)}</span>
          </li>
        {/each}
      </ul>
    </section>
  {/each}
  <p class="hint">
    This is read from the settings of the built-in agents when a tab starts. Other agents' are not
    listed, and can't be switched off here.
  </p>
</div>

<style>
  .add-ons {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 12px;
    font-size: 13px;
  }

  h2 {
    margin-bottom: 4px;
    font-size: 14px;
    font-weight: 600;
  }

  li {
    display: grid;
    padding-block: 8px;
    border-top: 1px solid var(--line);
  }

  .name {
    display: flex;
    gap: 8px;
  }

  .state {
    font-weight: 600;
  }

  .off {
    color: var(--muted);
    font-weight: 400;
  }

  code {
    font-size: 11.5px;
  }
</style>
