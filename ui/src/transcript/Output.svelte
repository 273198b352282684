<script lang="ts">
  import { plainText, tail } from "../lib/ansi";
  import { count } from "../lib/format";
  import { useSought } from "../state/sought";
  import CopyButton from "../widgets/CopyButton.svelte";
  import LongText from "../widgets/LongText.svelte";
  import Coloured from "./Coloured.svelte";

  const PART = 20_000;

  /** A command's output is read from its end, and anything else from its start. */
  let { text, command }: { text: string; command: boolean } = $props();
  let length = $state(PART);
  let atEnd = true;

  const sought = useSought();
  const shown = $derived(tail(text, length));

  function follow(block: HTMLElement) {
    void text;
    if (command && atEnd && !sought()) block.scrollTop = block.scrollHeight;
  }

  function onscroll({ currentTarget: block }: { currentTarget: HTMLElement }) {
    atEnd = block.scrollHeight - block.scrollTop - block.clientHeight < 16;
  }
</script>

<div class="frame">
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="printed output" tabindex="0" {onscroll} {@attach follow}>
    <!-- Colours would cut a match into pieces. -->
    {#if !command || sought()}
      <LongText text={plainText(text)} limit={PART} />
    {:else}
      {#if shown.length < text.length}
        <button class="link" onclick={() => (length += 5 * PART)}>
          Show earlier ({count(text.length - shown.length, "character")})
        </button>
      {/if}
      <Coloured output={shown} />
    {/if}
  </div>
  <div class="corner"><CopyButton text={() => plainText(text)} label="Copy output" /></div>
</div>

<style>
  .frame {
    position: relative;
  }

  .output {
    padding-inline-end: 28px;
  }

  .corner {
    position: absolute;
    top: 5px;
    right: 10px;
  }
</style>
