<script lang="ts">
  /** Shows `text` with its first match of `query` marked, and near enough to the start to be seen. */
  let { text, query }: { text: string; query: string } = $props();

  const LEAD = 28;
  const at = $derived(query ? text.toLowerCase().indexOf(query.toLowerCase()) : -1);
  const before = $derived(
    at > LEAD ? `…${text.slice(at - LEAD, at).replace(/^\S*\s/, "")}` : text.slice(0, at),
  );
</script>

{#if at < 0}{text}{:else}{before}<mark>{text.slice(at, at + query.length)}</mark>{text.slice(
    at + query.length,
  )}{/if}
