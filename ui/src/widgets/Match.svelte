<script lang="ts">
  import { splitAtMatches } from "../lib/marks";
  import Marked from "./Marked.svelte";

  /** Shows `text` with its matches of `query` marked, and the first near enough to be seen. */
  let { text, query }: { text: string; query: string } = $props();

  const LEAD = 28;
  const shown = $derived.by(() => {
    const [before = "", match] = splitAtMatches(text, query);
    if (match === undefined || before.length <= LEAD) return text;
    return `…${before.slice(-LEAD).replace(/^\S*\s/, "")}${text.slice(before.length)}`;
  });
</script>

<Marked text={shown} {query} />
