<!-- The one step between an agent and its first answer. -->
<script lang="ts">
  import { STATE_LABELS } from "../lib/agents";
  import type { AgentInfo } from "../lib/types";
  import AgentRemedy from "./AgentRemedy.svelte";

  let { agent }: { agent: AgentInfo } = $props();

  const isFetched = $derived(
    agent.installable && ["needs_adapter", "node_too_old"].includes(agent.state),
  );
</script>

<div class="callout buttons">
  <p class="grow" role="status">
    {#if isFetched}
      {agent.title} is installed. Sennight fetches what it needs to talk to it, into its own folder.
    {:else}
      <span class="verbatim">{agent.detail ?? `${agent.title}: ${STATE_LABELS[agent.state]}`}</span>
    {/if}
  </p>
  <AgentRemedy {agent} />
</div>
