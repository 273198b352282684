<script lang="ts">
  let { added, removed }: { added: number; removed: number } = $props();
</script>

{#if added}<span class="plus">+{added}</span>{/if}
{#if removed}<span class="minus">−{removed}</span>{/if}

<style>
  span {
    flex: none;
    font: 12px/1.6 var(--mono);
  }

  .plus {
    color: var(--added);
  }

  .minus {
    color: var(--danger);
  }
</style>
