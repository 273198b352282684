<script lang="ts">
  import { count } from "../lib/format";
  import type { ChatStore, PathNote } from "../lib/types";
  import PathList from "../widgets/PathList.svelte";

  let { stores, passedOver }: { stores: ChatStore[]; passedOver: PathNote[] } = $props();

  const read = $derived(
    stores
      .filter(({ chats, files }) => chats + files > 0)
      .map(({ title, account, path, chats, read_only: readOnly }) => ({
        path,
        reason: [title, account, count(chats, "chat"), readOnly && "read-only"]
          .filter(Boolean)
          .join(" · "),
      })),
  );
</script>

{#if passedOver.length}
  <details class="callout" open>
    <summary>{count(passedOver.length, "place")} with chats that Sennight can't read</summary>
    <PathList paths={passedOver} />
  </details>
{/if}
{#if read.length}
  <details class="callout">
    <summary>Where it looked</summary>
    <PathList paths={read} />
  </details>
{/if}

<style>
  details {
    margin-top: 8px;
  }

  summary {
    line-height: 24px;
  }
</style>
