<!-- What the launcher offers before anything is sent. -->
<script lang="ts">
  import { History } from "lucide";
  import { isUsable } from "../lib/agents";
  import { shortcutLabel } from "../lib/keys";
  import type { Action } from "../state/overlays.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";
  import { attachSelection, prompts, toIncognito } from "./commands";
  import { question } from "./question.svelte";

  const agent = $derived(system.agent(question.agent));
  const conversation = $derived(workspace.conversation);
  const previous = $derived<Action>({
    label: question.left ? "What you had not sent" : "Previous question",
    icon: History,
    shortcut: "↑",
    run: () => question.browse(-1),
  });
</script>

{#snippet list(actions: Action[])}
  <ul>
    {#each actions as { label, icon, shortcut, run }, index (index)}
      <li>
        <button
          onclick={() => {
            workspace.focus();
            run();
          }}
        >
          {#if icon}<Icon {icon} size={15} />{/if}
          <span class="grow clip">{label}</span>
          {#if shortcut}<kbd>{shortcutLabel(shortcut)}</kbd>{/if}
        </button>
      </li>
    {/each}
  </ul>
{/snippet}

<div class="scroll start">
  {#if conversation?.session?.problem}
    {#await import("../chat/Problem.svelte") then { default: Problem }}
      {#if conversation}<div class="problem"><Problem {conversation} /></div>{/if}
    {/await}
  {:else if agent && !isUsable(agent)}
    {#await import("../pages/AgentSetup.svelte") then { default: AgentSetup }}
      {#if agent}<div class="problem"><AgentSetup {agent} /></div>{/if}
    {/await}
  {/if}
  {@render list([attachSelection, toIncognito, ...(workspace.draft.blank ? [previous] : [])])}
  {#if prompts().length}
    <h2 class="section-title">Saved prompts</h2>
    {@render list(prompts())}
  {/if}
</div>

<style>
  .start {
    padding: 8px;
  }

  .problem {
    padding: 4px 8px 12px;
  }

  h2 {
    padding: 12px 8px 4px;
  }

  button {
    display: flex;
    align-items: center;
    gap: 10px;
    width: 100%;
    height: 32px;
    padding: 0 8px;
    border-radius: 6px;
  }

  button:hover {
    background: var(--hover);
  }

  button > :global(svg) {
    color: var(--muted);
  }
</style>
