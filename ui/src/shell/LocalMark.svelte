<script lang="ts">
  import { WifiOff } from "lucide";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";

  const local = $derived(system.status?.local ?? workspace.chat?.local);
</script>

{#if local}
  <p class="local" role="status">
    <Icon icon={WifiOff} size={14} />
    <strong>Local only</strong>
    <span class="clip">Reaches {local.name} and nothing else</span>
  </p>
{/if}

<style>
  .local {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    padding: 5px var(--gutter);
    background: #14532d;
    color: #ffffff;
    font-size: 13px;
    line-height: 20px;
  }

  strong {
    flex: none;
  }
</style>
