<script lang="ts">
  import { CircleAlert, CircleCheck, X } from "lucide";
  import { dismiss, overlays } from "../state/overlays.svelte";
  import Dialog from "../widgets/Dialog.svelte";
  import Icon from "../widgets/Icon.svelte";
  import IconButton from "../widgets/IconButton.svelte";
  import Menu from "../widgets/Menu.svelte";
  // Not loaded lazily: the keys that follow Ctrl+K would land in the composer.
  import Palette from "./Palette.svelte";
</script>

<div class="toasts" role="status">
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

<div id="announcement" class="offscreen" aria-live="polite">{overlays.announcement}</div>

{#key overlays.menu}
  {#if overlays.menu}<Menu menu={overlays.menu} />{/if}
{/key}

{#if overlays.palette}<Palette />{/if}

{#if overlays.signIn}
  {#await import("../pages/SignIn.svelte") then { default: SignIn }}
    <SignIn {...overlays.signIn} />
  {/await}
{/if}

{#key overlays.dialog}
  {#if overlays.dialog}<Dialog dialog={overlays.dialog} />{/if}
{/key}

<style>
  .toasts {
    position: absolute;
    z-index: 10;
    inset: 8px var(--gutter) auto;
    display: grid;
    gap: 8px;
  }

  .toast {
    display: flex;
    align-items: start;
    gap: 8px;
    padding: 8px 8px 8px 12px;
    border: 1px solid var(--line);
    border-radius: 10px;
    background: var(--raised);
    box-shadow: var(--shadow);
    font-size: 13px;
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
