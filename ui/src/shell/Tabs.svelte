<script lang="ts">
  import { showChatList } from "../actions/many";
  import { incognito } from "../lib/ipc";
  import { sidebar } from "../state/sidebar.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Tab from "./Tab.svelte";

  /** Thousands of tabs are drawn only as far as they are scrolled to. */
  const BATCH = 12;
  const WIDTH_PX = { least: 140, most: 240 };

  let strip = $state<HTMLElement>();
  let drawn = $state(BATCH);
  let room = $state(0);

  const current = $derived(workspace.tabs.findIndex(({ id }) => id === workspace.view.id));
  /** The sidebar lists the chats, so beside it the open one stands alone, as a title. */
  const shown = $derived(
    sidebar.shown
      ? workspace.tabs.filter((_, index) => index === current)
      : workspace.tabs.slice(0, Math.max(drawn, current + BATCH / 2)),
  );
  const total = $derived(workspace.tabs.length + Number(workspace.view.type === "new"));
  /** Only whole tabs are in sight. */
  const across = $derived(Math.max(1, Math.min(total, Math.floor(room / WIDTH_PX.least))));
  const width = $derived(total > across ? room / across : Math.min(room / across, WIDTH_PX.most));

  function measure() {
    if (!strip || sidebar.shown) return;
    const left = strip.scrollWidth - strip.clientWidth - strip.scrollLeft;
    if (left < 400 && shown.length < workspace.tabs.length) drawn = shown.length + BATCH;
  }

  $effect(() => {
    void [workspace.view, workspace.tabs, width, sidebar.shown];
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
  bind:clientWidth={room}
  style:--tab-width={sidebar.shown ? undefined : `${width}px`}
  onscroll={measure}
  onwheel={(event) => strip?.scrollBy(Math.sign(event.deltaY) * width, 0)}
  {onkeydown}
>
  <ul>
    {#if workspace.view.type === "new"}<Tab current />{/if}
    {#each shown as tab, index (tab.id)}
      {const isCurrent = $derived(tab.id === workspace.view.id)}
      <Tab {tab} current={isCurrent} reachable={isCurrent || (current < 0 && !index)} />
    {/each}
  </ul>
</nav>
{#if total > across && !sidebar.shown}
  <button
    class="quiet"
    title={incognito ? "Next tab" : "All chats"}
    onclick={() => (incognito ? workspace.showNeighbour(1) : showChatList())}
  >
    {total - across} more
  </button>
{/if}

<style>
  nav {
    flex: 1;
    min-width: 0;
    overflow: auto hidden;
    scroll-snap-type: x mandatory;
    scrollbar-width: none;
  }

  nav::-webkit-scrollbar {
    display: none;
  }

  ul {
    display: flex;
  }

  .quiet {
    flex: none;
  }

  /* At 200% zoom, the open tab's name needs the room. */
  @media (max-width: 300px) {
    .quiet {
      display: none;
    }
  }
</style>
