<script lang="ts">
  import { MarkdownStream } from "../lib/markdown";
  import LongText from "../widgets/LongText.svelte";
  import Blocks from "./Blocks.svelte";
  import "./markdown.css";

  /** Past this, formatting a reply would hold up the window. */
  const FORMATTED_LIMIT_CHARS = 200_000;

  let { text }: { text: string } = $props();
  const stream = new MarkdownStream();
</script>

{#snippet plain()}<LongText {text} limit={50_000} />{/snippet}

<div class="markdown">
  {#if text.length > FORMATTED_LIMIT_CHARS}
    {@render plain()}
  {:else}
    <!-- Thousands of nested quotes overflow the parser's stack. -->
    <svelte:boundary failed={plain}><Blocks blocks={stream.blocks(text)} /></svelte:boundary>
  {/if}
</div>
