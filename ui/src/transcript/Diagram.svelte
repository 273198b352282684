<script lang="ts">
  import { useSought } from "../state/sought";
  import { theme } from "../state/theme.svelte";
  import CodeBlock from "./CodeBlock.svelte";

  /** Laying out more would hold up the window. */
  const LIMIT_CHARS = 10_000;

  let { source }: { source: string } = $props();
  let picture = $state.raw<{ url: string; width?: number }>();
  let asSource = $state(false);
  const sought = useSought();

  $effect(() => {
    const [text, { dark }] = [source, theme];
    if (text.length > LIMIT_CHARS) return;
    let wanted = true;
    void import("../lib/diagram")
      .then(({ drawDiagram }) => drawDiagram(text, dark))
      // A diagram with a mistake stays as it was written.
      .catch(() => undefined)
      .then((drawn) => wanted && (picture = drawn));
    return () => (wanted = false);
  });
</script>

{#snippet drawing()}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="diagram" tabindex="0">
    <img
      src={picture?.url}
      width={picture?.width}
      style:min-width="{0.5 * (picture?.width ?? 0)}px"
      alt="Diagram. Show source has it as text."
      onerror={() => (picture = undefined)}
    />
  </div>
{/snippet}

<CodeBlock
  code={source}
  language="mermaid"
  instead={picture && !asSource && !sought() ? drawing : undefined}
>
  {#if picture}
    <button class="quiet" onclick={() => (asSource = !asSource)}>
      {asSource ? "Show diagram" : "Show source"}
    </button>
  {/if}
</CodeBlock>

<style>
  .diagram {
    padding: 4px 12px;
    /* A scrollbar that comes later is not always given its room. */
    overflow-x: scroll;
  }

  img {
    display: block;
    max-width: 100%;
    margin-inline: auto;
  }
</style>
