<script lang="ts">
  let { label }: { label?: string } = $props();
</script>

<span role={label ? "img" : undefined} aria-label={label}></span>

<style>
  span {
    display: inline-block;
    flex: none;
    width: 12px;
    height: 12px;
    border: 1.5px solid var(--line-strong);
    border-top-color: var(--accent);
    border-radius: 50%;
    /* Few steps: without a GPU, every frame is drawn by the processor. */
    animation: spin 1s steps(8) infinite;
  }

  @keyframes spin {
    to {
      rotate: 1turn;
    }
  }
</style>
