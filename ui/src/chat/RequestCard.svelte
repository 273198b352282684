<script lang="ts">
  import type { IconNode } from "lucide";
  import type { Snippet } from "svelte";
  import Icon from "../widgets/Icon.svelte";

  let { icon, title, children }: { icon: IconNode; title: string; children: Snippet } = $props();
</script>

<div class="request" role="group" aria-label={title}>
  <h2><Icon {icon} />{title}</h2>
  {@render children()}
</div>

<style>
  .request {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
    padding: 12px;
    border: 1px solid color-mix(in srgb, var(--accent) 50%, var(--line));
    border-radius: 10px;
    background: var(--raised);
  }

  h2 {
    display: flex;
    align-items: center;
    gap: 8px;
    font-size: 13px;
    font-weight: 600;
  }

  h2 > :global(svg) {
    color: var(--accent);
  }
</style>
