<script lang="ts">
  import { ArrowDown } from "lucide";
  import type { Snippet } from "svelte";
  import { Virtualizer } from "virtua/svelte";
  import { desktop } from "../lib/ipc";
  import type { Entries } from "../state/entries.svelte";
  import IconButton from "../widgets/IconButton.svelte";
  import Row from "./Row.svelte";

  interface Props {
    entries: Entries;
    folder?: string | null;
    running?: boolean;
    /** Shown under the last entry. */
    children?: Snippet;
  }

  const NEAR_BOTTOM_PX = 24;
  const SETTLE_MS = 500;

  let { entries, folder, running = false, children: after }: Props = $props();
  let scroller = $state<HTMLElement>();
  let following = $state(true);
  let lastTop = 0;
  let resizedAt = 0;
  let touchedAt = -Infinity;
  /** The pointer is down, as on the scrollbar. */
  let held = false;

  // The list needs only a length: each row finds its own entry.
  const rows = $derived(new Array<undefined>(entries.total));

  function toBottom() {
    following = true;
    scroller?.scrollTo(0, scroller.scrollHeight);
  }

  function follow(content: HTMLElement) {
    const observer = new ResizeObserver(() => {
      resizedAt = performance.now();
      if (following) toBottom();
      else onscroll();
    });
    observer.observe(content);
    if (content.parentElement) observer.observe(content.parentElement);
    return () => observer.disconnect();
  }

  function touched() {
    touchedAt = performance.now();
  }

  function onscroll() {
    if (!scroller) return;
    const { scrollTop: top, scrollHeight, clientHeight } = scroller;
    const wentUp = top < lastTop;
    lastTop = top;
    if (scrollHeight - top - clientHeight < NEAR_BOTTOM_PX) {
      following ||= !wentUp;
    } else if (following) {
      // The list also moves by itself, to make up for rows whose height it had guessed.
      const now = performance.now();
      const byReader = held || now - touchedAt < SETTLE_MS || now - resizedAt > 2 * SETTLE_MS;
      if (wentUp && byReader) following = false;
      else toBottom();
    }
  }

  // Sending a message returns to the end.
  const sent = $derived(entries.last?.type === "user" && running ? entries.total : undefined);
  $effect(() => {
    if (sent) toBottom();
  });

  function onclick(event: MouseEvent) {
    if (!(event.target instanceof Element)) return;
    // What the reader unfolds must stay where it is.
    if (event.target.closest("[data-entry] [aria-expanded=false]")) following = false;
    const link = event.target.closest("a");
    if (!link) return;
    event.preventDefault();
    if (event.button < 2) void desktop("open_link", { url: link.href });
  }
</script>

<svelte:window onmouseup={() => (held = false)} onkeydown={() => (held = false)} />

<div class="frame">
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <section
    id="transcript"
    bind:this={scroller}
    aria-label="Conversation"
    tabindex="0"
    {onscroll}
    onwheel={(event) => event.deltaY < 0 && scroller?.scrollTop && (following = false)}
    onkeydowncapture={touched}
    onfocusin={touched}
    ontouchmove={touched}
    onmousedowncapture={() => (held = true)}
    onclickcapture={onclick}
    onauxclick={onclick}
  >
    <div class="content" {@attach follow}>
      {#if scroller}
        <Virtualizer
          data={rows}
          scrollRef={scroller}
          startMargin={12}
          itemSize={80}
          bufferSize={400}
        >
          {#snippet children(_, index)}
            <Row {entries} {index} {folder} {running} />
          {/snippet}
        </Virtualizer>
      {/if}
      <div class="after">{@render after?.()}</div>
    </div>
  </section>
  {#if !following}
    <div class="jump">
      <IconButton icon={ArrowDown} label="Jump to the latest" onclick={toBottom} />
    </div>
  {/if}
</div>

<style>
  .frame {
    position: relative;
    flex: 1;
    min-height: 0;
  }

  section {
    height: 100%;
    overflow: hidden auto;
    overflow-anchor: none;
  }

  .content {
    padding: 12px var(--gutter) 16px;
  }

  .after {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
    padding-top: 4px;
  }

  .jump {
    position: absolute;
    bottom: 12px;
    left: calc(50% - 15px);
    display: flex;
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: 50%;
    background: var(--raised);
    box-shadow: var(--shadow);
  }
</style>
