<script lang="ts">
  import { latest } from "../state/latest.svelte";

  /** `source` gives a `data:` address, or null if there is no picture to show. */
  let {
    source,
    name,
    small = false,
  }: { source: Promise<string | null>; name: string; small?: boolean } = $props();
  let broken = $state(false);
  const picture = latest(() => source.catch(() => null));
</script>

{#if picture.value && !broken}
  <img
    src={picture.value}
    class={{ small }}
    alt="Preview of {name}"
    onerror={() => (broken = true)}
  />
{/if}

<style>
  img {
    display: block;
    justify-self: start;
    max-width: min(240px, 100%);
    max-height: 160px;
    margin-block: 4px;
    border: 1px solid var(--line);
    border-radius: 6px;
  }

  .small {
    flex: none;
    width: 32px;
    height: 32px;
    object-fit: cover;
  }
</style>
