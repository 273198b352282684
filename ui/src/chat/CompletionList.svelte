<script lang="ts">
  import type { Completion, Completions } from "./completions.svelte";

  let { completions, onpick }: { completions: Completions; onpick: (item: Completion) => void } =
    $props();

  $effect(() => {
    document
      .getElementById(`completion-${completions.selected}`)
      ?.scrollIntoView({ block: "nearest" });
  });
</script>

<div
  id="completions"
  role="listbox"
  aria-label="Suggestions"
  tabindex="0"
  onmousedown={(event) => event.preventDefault()}
>
  {#each completions.items as item, index (index)}
    <button
      id="completion-{index}"
      type="button"
      role="option"
      aria-selected={item === completions.active}
      tabindex="-1"
      onclick={() => onpick(item)}
    >
      <span class="name clip">{item.text}</span>
      {#if item.description}<span class="hint grow clip">{item.description}</span>{/if}
    </button>
  {/each}
</div>

<style>
  div {
    position: absolute;
    z-index: 5;
    inset: auto 0 calc(100% + 6px);
    max-height: min(234px, 40vh);
    padding: 4px;
    overflow-y: auto;
    border: 1px solid var(--line);
    border-radius: 10px;
    background: var(--raised);
    box-shadow: var(--shadow);
  }

  button {
    display: flex;
    align-items: baseline;
    gap: 8px;
    width: 100%;
    padding: 4px 8px;
    border-radius: 6px;
    font-size: 13px;
    line-height: 20px;
  }

  button:hover,
  [aria-selected="true"] {
    outline: 2px solid transparent;
    background: var(--hover);
  }
</style>
