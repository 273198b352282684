<script lang="ts">
  import { ChevronDown, ChevronRight, type IconNode } from "lucide";
  import type { Snippet } from "svelte";
  import Icon from "../widgets/Icon.svelte";

  interface Props {
    icon: IconNode;
    open: boolean;
    ontoggle: () => void;
    summary: Snippet;
    status?: Snippet;
    children: Snippet;
  }

  let { icon, open, ontoggle, summary, status, children }: Props = $props();
</script>

<button aria-expanded={open} onclick={ontoggle}>
  <Icon {icon} size={14} />
  {@render summary()}
  <Icon icon={open ? ChevronDown : ChevronRight} size={12} />
  <span class="grow"></span>
  {@render status?.()}
</button>
{#if open}<div class="body">{@render children()}</div>{/if}

<style>
  button {
    display: flex;
    align-items: center;
    gap: 8px;
    width: calc(100% + 12px);
    height: 28px;
    margin-inline: -6px;
    padding: 0 6px;
    border-radius: 6px;
    color: var(--muted);
    font-size: 13px;
  }

  button:hover {
    background: var(--hover);
  }

  .body {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    padding: 2px 0 8px;
  }
</style>
