<script lang="ts">
  import { CircleAlert } from "lucide";
  import Icon from "./Icon.svelte";
  import LongText from "./LongText.svelte";

  let { text }: { text: string } = $props();
</script>

<div class="callout failed">
  <Icon icon={CircleAlert} label="Error" />
  <div class="grow"><LongText {text} /></div>
</div>

<style>
  .callout {
    display: flex;
    gap: 8px;
  }

  .callout > :global(svg) {
    margin-top: 2px;
    color: var(--danger);
  }
</style>
