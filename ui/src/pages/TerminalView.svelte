<script lang="ts">
  import { onMount } from "svelte";
  import { TerminalScreen } from "../lib/terminal";
  import { finder } from "../state/finder.svelte";
  import { workspace } from "../state/workspace.svelte";
  import FindBar from "../widgets/FindBar.svelte";

  let {
    id,
    hidden = false,
    onexit,
  }: { id: string; hidden?: boolean; onexit: () => void } = $props();
  let element: HTMLElement;
  let screen = $state.raw<TerminalScreen>();
  let sought = $state("");
  let found = $state(true);

  onMount(() => {
    const opened = new TerminalScreen(id, element);
    const [navigation] = performance.getEntriesByType(
      "navigation",
    ) as PerformanceNavigationTiming[];
    const replayed = navigation?.type === "reload" && workspace.firstTerminals.includes(id);
    void opened.follow(replayed).then((ended) => ended && onexit());
    if (!replayed && workspace.terminals.includes(id)) opened.makeRoom();
    screen = opened;
    return () => opened.dispose();
  });

  $effect(() => {
    void workspace.focusRequests;
    // A dialog around it opens first.
    if (!hidden) queueMicrotask(() => screen?.focus());
  });

  function find(step: number) {
    found = screen?.find(sought, step) || !sought;
  }
</script>

{#if finder.view === id && !hidden}
  <FindBar
    bind:text={
      () => sought,
      (text) => {
        sought = text;
        find(0);
      }
    }
    status={found ? "" : "None"}
    onstep={find}
  />
{/if}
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
