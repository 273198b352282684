<script lang="ts">
  import type { Snippet } from "svelte";
  import { markMatches } from "../lib/marks";
  import { useSought } from "../state/sought";
  import CopyButton from "../widgets/CopyButton.svelte";

  const HIGHLIGHT_LIMIT_CHARS = 30_000;
  const HIGHLIGHT_DELAY_MS = 120;

  interface Props {
    code: string;
    language: string;
    /** Shown in place of the code. */
    instead?: Snippet;
    /** More buttons. */
    children?: Snippet;
  }

  let { code, language, instead, children }: Props = $props();
  const sought = useSought();
  let drawn = "";

  // While code streams, new text is added plain and coloured in each pause.
  function draw(element: HTMLElement) {
    const text = code;
    if (element.firstChild && text.startsWith(drawn)) element.append(text.slice(drawn.length));
    else element.textContent = text;
    const delay = drawn ? HIGHLIGHT_DELAY_MS : 0;
    drawn = text;
    // Colours would cut a match into pieces.
    if (sought()) {
      element.textContent = text;
      return markMatches(element, sought());
    }
    if (!language || text.length > HIGHLIGHT_LIMIT_CHARS) return;
    const timer = setTimeout(async () => {
      const { highlight } = await import("../lib/highlight");
      const fragment = text === drawn && highlight(text, language);
      if (fragment) element.replaceChildren(fragment);
    }, delay);
    return () => clearTimeout(timer);
  }
</script>

<div class="code">
  <div class="head">
    <span class="hint clip grow">{language || "text"}</span>
    {@render children?.()}
    <CopyButton text={code} label="Copy code" />
  </div>
  {#if instead}
    {@render instead()}
  {:else}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
    <pre dir="ltr" tabindex="0"><code {@attach draw}></code></pre>
  {/if}
</div>

<style>
  .code {
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--sunken);
  }

  .head {
    display: flex;
    align-items: center;
    padding: 3px 4px 0 12px;
  }

  pre {
    padding: 0 12px 1px;
    /* A scrollbar that comes later is not always given its room. */
    overflow-x: scroll;
  }
</style>
