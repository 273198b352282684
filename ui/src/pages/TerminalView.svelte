<script lang="ts">
  import { onMount } from "svelte";
  import { TerminalScreen } from "../lib/terminal";
  import { workspace } from "../state/workspace.svelte";

  let {
    id,
    hidden = false,
    onexit,
  }: { id: string; hidden?: boolean; onexit: () => void } = $props();
  let element: HTMLElement;
  let screen = $state.raw<TerminalScreen>();

  onMount(() => {
    const opened = new TerminalScreen(id, element);
    const [navigation] = performance.getEntriesByType(
      "navigation",
    ) as PerformanceNavigationTiming[];
    const replayed = navigation?.type === "reload" && workspace.firstTerminals.includes(id);
    void opened.follow(replayed).then((ended) => ended && onexit());
    screen = opened;
    return () => opened.dispose();
  });

  $effect(() => {
    void workspace.focusRequests;
    // A dialog around it opens first.
    if (!hidden) queueMicrotask(() => screen?.focus());
  });
</script>

<div class="frame" {hidden}><div bind:this={element} class="screen"></div></div>

<style>
  .frame {
    flex: 1;
    min-width: 0;
    min-height: 0;
    padding: 8px 0 4px 12px;
    background: var(--page);
  }

  .screen {
    height: 100%;
    overflow: hidden;
  }

  .screen :global(.xterm .xterm-viewport) {
    background: none;
  }
</style>
