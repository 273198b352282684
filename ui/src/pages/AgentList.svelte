<script lang="ts">
  import { RotateCw, Trash2 } from "lucide";
  import { checkAgent, removeAgent } from "../actions/agents";
  import { isUsable, STATE_LABELS } from "../lib/agents";
  import { incognito } from "../lib/ipc";
  import type { AgentInfo } from "../lib/types";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import IconButton from "../widgets/IconButton.svelte";
  import LongText from "../widgets/LongText.svelte";
  import AgentRemedy from "./AgentRemedy.svelte";

  interface Props {
    /** Only names and states. */
    compact?: boolean;
    /** When to make a handshake with the agents that have had none. */
    checkAfterMs?: number;
  }

  let { compact = false, checkAfterMs }: Props = $props();

  // One at a time: each agent takes hundreds of megabytes to start.
  const unchecked = $derived(
    system.agents.some(({ state }) => state === "checking")
      ? undefined
      : system.agents.find(({ state }) => state === "found"),
  );
  let started = false;

  $effect(() => {
    const agent = unchecked;
    if (!agent || checkAfterMs === undefined) return;
    const check = () => {
      started = true;
      void checkAgent(agent);
    };
    const timer = setTimeout(check, started ? 0 : checkAfterMs);
    return () => clearTimeout(timer);
  });
</script>

{#snippet name({ title, state }: AgentInfo)}
  <span class="dot {state}"></span>
  <span class="clip">{title}</span>
  <span class="hint state">{STATE_LABELS[state]}</span>
{/snippet}

<ul class={compact ? "compact" : "full"}>
  {#each system.agents as agent (agent.name)}
    <li data-agent={agent.name}>
      {#if compact}
        <button class="line" onclick={() => workspace.show({ type: "settings" })}>
          {@render name(agent)}
        </button>
      {:else}
        <div class="line">
          {@render name(agent)}
          <span class="grow"></span>
          <AgentRemedy {agent} />
          {#if !agent.built_in && !incognito}
            <IconButton
              icon={Trash2}
              small
              label="Remove {agent.title}"
              disabled={agent.state === "installing"}
              onclick={() => removeAgent(agent)}
            />
          {/if}
          <IconButton
            icon={RotateCw}
            small
            label="Check {agent.title} again"
            disabled={agent.state === "checking" || agent.state === "installing"}
            onclick={() => checkAgent(agent)}
          />
        </div>
        {#if agent.detail && !isUsable(agent)}
          <div class="detail hint"><LongText text={agent.detail} limit={600} /></div>
        {:else if system.lacksPrivacy(agent)}
          <p class="detail hint">
            Its chats can't be kept off the disk here, so it cannot run in incognito.
          </p>
        {/if}
      {/if}
    </li>
  {/each}
</ul>

<style>
  .full {
    border: 1px solid var(--line);
    border-radius: 10px;
    background: var(--raised);
  }

  .full li {
    padding: 5px 8px 5px 12px;
  }

  .full li + li {
    border-top: 1px solid var(--line);
  }

  .line {
    display: flex;
    align-items: center;
    gap: 8px;
    min-height: 30px;
    font-size: 13px;
  }

  .full .line {
    flex-wrap: wrap;
  }

  .compact {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(180px, 1fr));
    gap: 6px;
  }

  .compact .line {
    width: 100%;
    padding: 0 10px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
  }

  .compact .line:hover {
    background: var(--hover);
  }

  .state {
    flex: none;
  }

  .compact .state {
    margin-inline-start: auto;
  }

  .detail {
    padding: 0 0 4px 16px;
  }

  .dot {
    flex: none;
    border: 4px solid var(--line-strong);
    border-radius: 50%;
  }

  .ready {
    border-color: var(--added);
  }

  .needs_sign_in,
  .needs_adapter,
  .node_too_old {
    border-color: var(--warning);
  }

  .failed {
    border-color: var(--danger);
  }
</style>
