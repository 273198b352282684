<script lang="ts">
  import { ArrowDown } from "lucide";
  import { type Snippet, untrack } from "svelte";
  import { Virtualizer, type VirtualizerHandle } from "virtua/svelte";
  import { openCited } from "../actions/files";
  import { desktop } from "../lib/ipc";
  import type { Entries } from "../state/entries.svelte";
  import { finder } from "../state/finder.svelte";
  import IconButton from "../widgets/IconButton.svelte";
  import Find from "./Find.svelte";
  import Row from "./Row.svelte";

  interface Props {
    /** Of the chat, or of the Earlier one. */
    id: string;
    entries: Entries;
    folder?: string | null;
    running?: boolean;
    /** A request is waiting, which nothing may cover. */
    asking?: boolean;
    /** Shown under the last entry. */
    children?: Snippet;
  }

  const NEAR_BOTTOM_PX = 24;
  /** How long rows may take to load and to be measured. */
  const SETTLE_MS = 1500;
  const UP_KEYS = ["ArrowUp", "PageUp", "Home"];
  const READER_EVENTS = ["wheel", "touchmove", "keydown", "focusin", "mousedown"];

  let { id, entries, folder, running = false, asking = false, children: after }: Props = $props();
  let scroller = $state<HTMLElement>();
  let list = $state<VirtualizerHandle>();
  let away = $state(false);
  let following = true;
  let lastTop = 0;
  /** The pointer is down, as on the scrollbar. */
  let held = false;
  let lastCard: Element | undefined;
  /** It stays at the top until the reader moves, since the rows above it may yet be measured. */
  let shown: Element | undefined;

  // The list needs only a length: each row finds its own entry.
  const rows = $derived(new Array<undefined>(entries.total));

  const finding = $derived(finder.view === id);

  function offsetOf(element: Element): number {
    const frame = scroller ? scroller.getBoundingClientRect().top - scroller.scrollTop : 0;
    return element.getBoundingClientRect().top - frame;
  }

  function show(element: Element) {
    following = false;
    shown = element;
    element.scrollIntoView({ block: "start" });
    lastTop = scroller?.scrollTop ?? 0;
  }

  $effect(() => {
    entries.show = show;
    entries.turnPage = (step) => {
      shown = undefined;
      if (step < 0) stopFollowing();
      scroller?.scrollBy(0, step * scroller.clientHeight * 0.85);
    };
  });

  function toBottom() {
    if (!scroller) return;
    // A request too tall to see whole opens at what it asks for, and not at its buttons.
    const card = scroller.querySelector(".request");
    const overflow = card && scroller.scrollHeight - offsetOf(card) - scroller.clientHeight;
    if (card && card !== lastCard && overflow && overflow > 0) {
      lastCard = card;
      return show(card.querySelector(".subject") ?? card);
    }
    following = true;
    shown = undefined;
    away = false;
    scroller.scrollTop = scroller.scrollHeight;
    lastTop = scroller.scrollTop;
  }

  // Only what the reader does ends the following. The position cannot tell: the list also moves
  // by itself, to make up for rows whose height it had guessed.
  function stopFollowing() {
    if (!scroller?.scrollTop) return;
    following = false;
    lastTop = scroller.scrollTop;
  }

  function onmove() {
    if (!scroller) return;
    const { scrollTop: top, scrollHeight, clientHeight } = scroller;
    const distance = scrollHeight - top - clientHeight;
    away = distance > NEAR_BOTTOM_PX;
    if (held && away && top < lastTop) following = false;
    else if (!away && top > lastTop) following = true;
    lastTop = top;
    if (following && distance > 1 && !held) toBottom();
  }

  function follow(content: HTMLElement) {
    const observer = new ResizeObserver(() => {
      if (shown?.isConnected) show(shown);
      onmove();
    });
    for (const type of READER_EVENTS)
      content.parentElement?.addEventListener(type, () => (shown = undefined), { passive: true });
    observer.observe(content);
    if (content.parentElement) observer.observe(content.parentElement);
    return () => observer.disconnect();
  }

  function release() {
    held = false;
    onmove();
  }

  $effect(() => {
    void entries.endRequests;
    toBottom();
  });

  const sought = $derived(entries.found && entries.found.index < entries.total && entries.found);

  $effect(() => {
    if (sought && list) return untrack(() => reveal(sought.index, sought.mark));
  });

  /** Keeps one of a row's marks in view while the rows around it settle, or until the reader moves. */
  function reveal(index: number, mark: number) {
    following = false;
    shown = undefined;
    entries.unfolded.add(index);
    let deadline = Infinity;
    const stop = () => (deadline = 0);
    const moves = ["wheel", "keydown", "pointerdown"];
    for (const move of moves) addEventListener(move, stop, { capture: true, once: true });
    const timer = setInterval(() => {
      if (performance.now() > deadline) return clearInterval(timer);
      following = false;
      const row = scroller?.querySelector(`[data-index="${index}"]`);
      if (!row) return scroller?.scrollTo({ top: list?.getItemOffset(index) });
      if (row.hasAttribute("data-entry"))
        deadline = Math.min(deadline, performance.now() + SETTLE_MS);
      const current = [...row.querySelectorAll("mark")].at(mark);
      current?.classList.add("current");
      (current ?? row).scrollIntoView({ block: "center" });
    }, 50);
    return () => {
      clearInterval(timer);
      for (const old of scroller?.querySelectorAll("mark.current") ?? []) old.className = "";
      for (const move of moves) removeEventListener(move, stop, { capture: true });
    };
  }

  function onclick(event: MouseEvent) {
    if (!(event.target instanceof Element)) return;
    // What the reader unfolds must stay where it is.
    if (event.target.closest("[data-entry] [aria-expanded=false]")) stopFollowing();
    if (event.target.closest("[data-entry] .link")) following = false;
    const cited = event.target.closest<HTMLElement>("[data-path]")?.dataset.path;
    if (cited && event.button === 0) openCited(folder, cited);
    const link = event.target.closest("a");
    if (!link) return;
    event.preventDefault();
    if (event.button < 2) void desktop("open_link", { url: link.href });
  }
</script>

<svelte:window onmouseup={release} onkeydown={() => (held = false)} />

{#if finding}<Find {id} {entries} />{/if}
<div class="frame">
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <section
    id="transcript"
    bind:this={scroller}
    aria-label="Conversation"
    tabindex="0"
    onscroll={onmove}
    onwheel={(event) => event.deltaY < 0 && stopFollowing()}
    ontouchmove={stopFollowing}
    onkeydowncapture={(event) => UP_KEYS.includes(event.key) && stopFollowing()}
    onfocusin={() => scroller?.querySelector("[data-entry] :focus-visible") && stopFollowing()}
    onmousedowncapture={(event) => (held = event.button === 0)}
    onclickcapture={onclick}
    onauxclick={onclick}
  >
    <div class="content" {@attach follow}>
      {#if scroller}
        <Virtualizer
          bind:this={list}
          data={rows}
          scrollRef={scroller}
          startMargin={12}
          itemSize={80}
          bufferSize={400}
        >
          {#snippet children(_, index)}
            <Row {entries} {index} {folder} {running} marksAll={finding} />
          {/snippet}
        </Virtualizer>
      {/if}
      <div class="after">{@render after?.()}</div>
    </div>
  </section>
  {#if away && !asking}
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
    outline-width: 1px;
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
