<script lang="ts">
  import { ArrowLeft } from "lucide";
  import type { Snippet } from "svelte";
  import { workspace } from "../state/workspace.svelte";
  import IconButton from "./IconButton.svelte";

  interface Props {
    title: string;
    detail?: string;
    /** The page to go back to, if not the tabs. */
    back?: "earlier" | "secrets" | "settings";
    children?: Snippet;
  }

  let { title, detail, back, children }: Props = $props();
</script>

<div class="bar">
  <IconButton
    icon={ArrowLeft}
    label="Back"
    onclick={() => (back ? workspace.show({ type: back }) : workspace.showTabs())}
  />
  <div class="grow">
    <h1 class="clip"><bdi>{title}</bdi></h1>
    {#if detail}<p class="hint clip">{detail}</p>{/if}
  </div>
  {@render children?.()}
</div>

<style>
  .bar {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    min-height: 48px;
    padding: 4px calc(var(--gutter) - 8px);
    border-bottom: 1px solid var(--line);
    line-height: 1.35;
  }

  h1 {
    font-size: 14px;
    font-weight: 600;
  }
</style>
