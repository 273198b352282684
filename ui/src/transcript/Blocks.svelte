<script lang="ts">
  import type { MarkedToken, Token } from "marked";
  import { renderBlock } from "../lib/html";
  import { markMatches } from "../lib/marks";
  import { useSought } from "../state/sought";
  import Blocks from "./Blocks.svelte";
  import CodeBlock from "./CodeBlock.svelte";
  import Diagram from "./Diagram.svelte";

  /** Quotes and lists nested past this leave no room for their text, or are not drawn at all. */
  const TOO_DEEP = /^(?: *(?:>|[-*+] |\d+[.)] )){16}/m;

  let { blocks }: { blocks: Token[] } = $props();

  // A formula is the only token that is not one of marked's own, and `renderBlock` knows it.
  const shown = $derived(
    (blocks as MarkedToken[]).filter(({ type }) => type !== "space" && type !== "def"),
  );

  const sought = useSought();

  function render(element: HTMLElement, block: MarkedToken) {
    element.replaceChildren(renderBlock(block));
    markMatches(element, sought());
    // A search is of the formula as it was written.
    const formulas = sought() ? [] : [...element.querySelectorAll<HTMLElement>(".maths")];
    if (formulas.length)
      void import("../lib/typeset").then(({ typeset }) => formulas.forEach(typeset));
  }

  /** Only a list or quote that holds code needs components inside it. */
  function holdsCode(block: MarkedToken): boolean {
    return block.raw.includes("```") || block.raw.includes("~~~");
  }
</script>

{#each shown as block, index (index)}
  <!-- A diagram is drawn once its fence has closed. -->
  {#if block.type === "code" && block.lang === "mermaid" && /(```|~~~)\s*$/.test(block.raw)}
    <Diagram source={block.text} />
  {:else if block.type === "code"}
    <CodeBlock code={block.text} language={block.lang?.split(/\s/)[0] ?? ""} />
  {:else if TOO_DEEP.test(block.raw)}
    <p class="literal">{block.raw}</p>
  {:else if block.type === "blockquote" && holdsCode(block)}
    <blockquote dir="auto"><Blocks blocks={block.tokens} /></blockquote>
  {:else if block.type === "list" && holdsCode(block)}
    <svelte:element this={block.ordered ? "ol" : "ul"} start={block.start || undefined} dir="auto">
      {#each block.items as item, position (position)}
        <li><Blocks blocks={item.tokens} /></li>
      {/each}
    </svelte:element>
  {:else}
    <div dir="auto" {@attach (element) => render(element, block)}></div>
  {/if}
{/each}
