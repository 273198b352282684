<script lang="ts" generics="Row extends Pick<Listed, 'id' | 'label' | 'run'> & { group?: string }">
  import { flushSync, type Snippet } from "svelte";
  import type { SvelteSet } from "svelte/reactivity";
  import { matches } from "../lib/keys";
  import type { Listed } from "../state/listed";

  interface Props {
    /** Those of one `group` stand together, under its name. */
    chats: Row[];
    row: Snippet<[Row]>;
    /** The chat that is open beside the list. */
    shown?: string;
    /** Rows are drawn this many at a time, as they are scrolled to. */
    batch?: number;
    /** With it, each row has a checkbox. */
    selected?: SvelteSet<string>;
    /** The up arrow was pressed in the first row. */
    onleave?: () => void;
    onselectall?: () => void;
    /** Gets the selection, or else the row that Delete was pressed in. */
    ondelete?: (ids: string[]) => void;
  }

  const PAGE = 10;

  let {
    chats,
    row,
    shown,
    batch = Infinity,
    selected,
    onleave,
    onselectall,
    ondelete,
  }: Props = $props();
  /** The furthest row that has been reached. */
  let reached = $state(0);
  /** One for all rows, so that selecting hundreds lays out nothing anew. */
  const selectedNote = $props.id();
  let list = $state<HTMLElement>();
  /** The one row that Tab stops at. */
  let current = $state(0);
  /** Where a Shift-click's range starts. */
  let anchor = 0;

  const drawn = $derived(chats.slice(0, reached + batch));

  export function focus(index: number) {
    const place = Math.max(0, Math.min(index, chats.length - 1));
    if (place >= drawn.length) flushSync(() => (reached = place));
    list?.querySelectorAll("button")[place]?.focus();
  }

  export function refocus() {
    focus(current);
  }

  function drawMoreInSight(end: HTMLElement) {
    const observer = new IntersectionObserver((changes) => {
      if (changes.some(({ isIntersecting }) => isIntersecting)) reached = drawn.length;
    });
    observer.observe(end);
    return () => observer.disconnect();
  }

  function select(from: number, to: number, on: boolean) {
    for (const { id } of chats.slice(Math.min(from, to), Math.max(from, to) + 1)) {
      if (on) selected?.add(id);
      else selected?.delete(id);
    }
  }

  function onkeydown(event: KeyboardEvent, index: number, id: string) {
    const targets: Record<string, number | undefined> = {
      ArrowDown: index + 1,
      ArrowUp: index - 1,
      PageDown: index + PAGE,
      PageUp: Math.max(0, index - PAGE),
      Home: 0,
      End: chats.length - 1,
    };
    const target = event.ctrlKey || event.metaKey || event.altKey ? undefined : targets[event.key];
    if (target === -1) onleave?.();
    else if (target !== undefined) {
      if (event.shiftKey) select(index, target, true);
      focus(target);
    } else if (selected && event.key === " ") select(index, index, !selected.has(id));
    else if (onselectall && matches(event, "Mod+A")) onselectall();
    else if (ondelete && (event.key === "Delete" || matches(event, "Mod+Backspace"))) {
      ondelete(selected?.size ? [...selected] : [id]);
    } else if (selected?.size && event.key === "Escape") selected.clear();
    else return;
    event.preventDefault();
  }

  function check(event: MouseEvent & { currentTarget: HTMLInputElement }, index: number) {
    select(event.shiftKey ? anchor : index, index, event.currentTarget.checked);
    anchor = index;
    focus(index);
  }
</script>

<ul class="chat-list" bind:this={list}>
  {#each drawn as chat, index (index)}
    {#if chat.group !== drawn[index - 1]?.group}
      <li class="group section-title">{chat.group}</li>
    {/if}
    <li class={{ selected: selected?.has(chat.id), shown: chat.id === shown }}>
      {#if selected}
        <label>
          <input
            type="checkbox"
            tabindex="-1"
            aria-label="Select {chat.label}"
            checked={selected.has(chat.id)}
            onclick={(event) => check(event, index)}
          />
        </label>
      {/if}
      <button
        tabindex={index === Math.min(current, chats.length - 1) ? 0 : -1}
        aria-current={chat.id === shown ? "page" : undefined}
        aria-describedby={selected?.has(chat.id) ? selectedNote : undefined}
        onclick={chat.run}
        onfocus={() => (current = index)}
        onkeydown={(event) => onkeydown(event, index, chat.id)}
        onkeyup={(event) => selected && event.key === " " && event.preventDefault()}
      >
        {@render row(chat)}
      </button>
    </li>
  {/each}
</ul>
<span id={selectedNote} hidden>Selected</span>
{#if drawn.length < chats.length}
  {#key drawn.length}<div class="end" {@attach drawMoreInSight}></div>{/key}
{/if}

<style>
  ul {
    margin-inline: -8px;
  }

  li {
    position: relative;
    display: flex;
    border-radius: var(--radius);
  }

  .group {
    padding: 12px 8px 2px;
  }

  /* It reaches up behind the last rows, so more are drawn before the end shows. */
  .end {
    height: 200px;
    margin-top: -200px;
    pointer-events: none;
  }

  li:hover:not(.group),
  .shown {
    background: var(--hover);
  }

  li.selected {
    background: color-mix(in srgb, var(--accent) 8%, transparent);
  }

  label {
    display: flex;
    flex: none;
    justify-content: center;
    align-items: start;
    width: 28px;
    padding-top: 10px;
  }

  input {
    margin: 0;
  }

  /* The boxes come forward once they are of use. */
  ul:not(:has(.selected)) li:not(:hover, :focus-within) input {
    border-color: var(--line-strong);
  }

  button {
    display: flex;
    flex: 1;
    min-width: 0;
    padding: 6px 8px;
    border-radius: var(--radius);
  }

  /* After a click elsewhere, WebKit would show no ring on a row that a key has moved to. */
  button:focus:not(:active) {
    outline: 2px solid var(--accent);
    outline-offset: -2px;
  }
</style>
