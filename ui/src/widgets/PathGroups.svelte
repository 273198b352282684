<script lang="ts">
  import type { PathGroup } from "../lib/receipt";
  import PathList from "./PathList.svelte";

  let { groups }: { groups: PathGroup[] } = $props();
</script>

{#each groups.filter(({ paths }) => paths.length) as { title, paths, plain } (title)}
  <div class="callout" data-group={title}>
    <h3 class="section-title">{title}</h3>
    <PathList {paths} {plain} />
  </div>
{/each}
