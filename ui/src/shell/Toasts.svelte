<script lang="ts">
  import { CircleAlert, CircleCheck, X } from "lucide";
  import { dismiss, overlays } from "../state/overlays.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";
  import IconButton from "../widgets/IconButton.svelte";

  // Toasts take room of their own, at the edge that is away from the buttons.
  const below = $derived(!["chat", "new"].includes(workspace.view.type));
</script>

<div class={["toasts", { below }]} role="status">
  {#each overlays.toasts as toast (toast)}
    <div class={["toast", { failed: toast.failed }]}>
      <Icon icon={toast.failed ? CircleAlert : CircleCheck} />
      <p class="grow verbatim">{toast.text.slice(0, 600)}</p>
      {#if toast.action}
        <button
          class="link"
          onclick={() => {
            toast.action?.run();
            dismiss(toast);
          }}
        >
          {toast.action.label}
        </button>
      {/if}
      <IconButton small icon={X} label="Dismiss" onclick={() => dismiss(toast)} />
    </div>
  {/each}
</div>

<style>
  .toasts {
    flex: none;
    max-height: 35vh;
    overflow-y: auto;
  }

  .below {
    order: 1;
  }

  .toast {
    display: flex;
    align-items: start;
    gap: 8px;
    padding: 6px 8px 6px var(--gutter);
    border-bottom: 1px solid var(--line);
    background: var(--raised);
    font-size: 13px;
  }

  .below .toast {
    border-top: 1px solid var(--line);
    border-bottom: 0;
  }

  p {
    padding-block: 2px;
  }

  .toast > :global(svg) {
    margin-top: 4px;
    color: var(--accent);
  }

  .failed > :global(svg) {
    color: var(--danger);
  }
</style>
