<script lang="ts">
  import { workspace } from "../state/workspace.svelte";
  import Tab from "./Tab.svelte";

  /** Thousands of tabs are drawn only as far as they are scrolled to. */
  const BATCH = 12;

  let strip = $state<HTMLElement>();
  let drawn = $state(BATCH);
  let more = $state({ before: false, after: false });

  const current = $derived(workspace.tabs.findIndex(({ id }) => id === workspace.view.id));
  const shown = $derived(workspace.tabs.slice(0, Math.max(drawn, current + BATCH / 2)));

  function measure() {
    if (!strip) return;
    const left = strip.scrollWidth - strip.clientWidth - strip.scrollLeft;
    more = { before: strip.scrollLeft > 1, after: left > 1 };
    if (left < 400 && shown.length < workspace.tabs.length) drawn = shown.length + BATCH;
  }

  $effect(() => {
    void [workspace.view, workspace.tabs, workspace.chat?.name];
    const frame = requestAnimationFrame(() => {
      strip?.querySelector(".current")?.scrollIntoView({ inline: "nearest", block: "nearest" });
      measure();
    });
    return () => cancelAnimationFrame(frame);
  });

  $effect(() => {
    void shown;
    const frame = requestAnimationFrame(measure);
    return () => cancelAnimationFrame(frame);
  });

  function onkeydown(event: KeyboardEvent) {
    if (event.key !== "ArrowLeft" && event.key !== "ArrowRight") return;
    event.preventDefault();
    const item = event.target instanceof Element ? event.target.closest("li") : null;
    const next =
      event.key === "ArrowLeft" ? item?.previousElementSibling : item?.nextElementSibling;
    next?.querySelector("button")?.focus();
  }
</script>

<svelte:window onresize={measure} />

<!-- svelte-ignore a11y_no_noninteractive_element_interactions -->
<nav
  bind:this={strip}
  aria-label="Tabs"
  class={more}
  onscroll={measure}
  onwheel={(event) => strip?.scrollBy(event.deltaY, 0)}
  {onkeydown}
>
  <ul>
    {#if workspace.view.type === "new"}<Tab current />{/if}
    {#each shown as tab, index (tab.id)}
      <Tab {tab} current={index === current} reachable={index === Math.max(current, 0)} />
    {/each}
  </ul>
</nav>

<style>
  nav {
    min-width: 0;
    overflow: auto hidden;
    scroll-padding-inline: 24px;
    scrollbar-width: none;
    mask-image: linear-gradient(
      to right,
      transparent,
      #000 var(--before, 0px),
      #000 calc(100% - var(--after, 0px)),
      transparent
    );
  }

  nav::-webkit-scrollbar {
    display: none;
  }

  .before {
    --before: 24px;
  }

  .after {
    --after: 24px;
  }

  ul {
    display: flex;
    gap: 2px;
  }
</style>
