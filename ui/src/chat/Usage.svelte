<script lang="ts">
  import type { Session } from "../lib/types";

  let { usage }: { usage: NonNullable<Session["usage"]> } = $props();

  const percent = $derived(
    usage.size ? Math.min(100, Math.ceil((usage.used / usage.size) * 100)) : 0,
  );
  const detail = $derived.by(() => {
    const tokens = `${usage.used.toLocaleString("en")} of ${usage.size.toLocaleString("en")} tokens`;
    const cost = usage.cost ? `, ${usage.cost.toFixed(2)} ${usage.currency ?? ""}` : "";
    return `Context: ${tokens}${cost}`;
  });
</script>

<span class="usage hint" role="img" aria-label={detail} title={detail}>
  <svg viewBox="0 0 16 16" width="12" height="12">
    <circle cx="8" cy="8" r="6.5" />
    <circle class="used" cx="8" cy="8" r="6.5" pathLength="100" stroke-dasharray="{percent} 100" />
  </svg>
  {percent}%
</span>

<style>
  span {
    display: flex;
    flex: none;
    align-items: center;
    gap: 4px;
    padding: 0 6px;
  }

  svg {
    rotate: -90deg;
    fill: none;
    stroke: var(--line-strong);
    stroke-width: 2.5;
  }

  .used {
    stroke: var(--accent);
  }
</style>
