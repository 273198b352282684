<script lang="ts">
  import { relativeTo } from "../lib/format";
  import { desktop } from "../lib/ipc";
  import { fullPath } from "../lib/paths";
  import { useSought } from "../state/sought";
  import { system } from "../state/system.svelte";
  import Marked from "./Marked.svelte";

  let { path, folder, line }: { path: string; folder?: string | null; line?: number } = $props();
  const sought = useSought();
  const full = $derived(fullPath(folder, path));
</script>

<button class="path" title="Open {full}" onclick={() => desktop("open_file", { path: full, line })}>
  <Marked text={system.short(relativeTo(folder, path))} query={sought()} />
</button>

<style>
  button {
    min-width: 24px;
    min-height: 24px;
    justify-self: start;
    font: 12px/1.6 var(--mono);
  }
</style>
