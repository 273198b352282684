<script lang="ts">
  import type { Snippet } from "svelte";
  import { workspace } from "../state/workspace.svelte";

  interface Props {
    label: string;
    ondismiss: () => void;
    /** A wide modal hangs from the top, so that it does not jump as its content changes. */
    wide?: boolean;
    children: Snippet;
  }

  let { label, ondismiss, wide = false, children }: Props = $props();

  function open(dialog: HTMLDialogElement) {
    const opener = document.activeElement;
    dialog.showModal();
    return () =>
      queueMicrotask(() => {
        if (document.activeElement !== document.body) return;
        if (opener instanceof HTMLElement) opener.focus();
        if (document.activeElement === document.body) workspace.focus();
      });
  }
</script>

<dialog
  {@attach open}
  class={{ wide }}
  aria-label={label}
  oncancel={(event) => {
    event.preventDefault();
    ondismiss();
  }}
  onpointerdown={(event) => event.target === event.currentTarget && ondismiss()}
>
  {@render children()}
</dialog>

<style>
  dialog {
    width: 380px;
    max-width: calc(100vw - 32px);
    max-height: calc(100vh - 32px);
    padding: 0;
    border: 1px solid var(--line);
    border-radius: 12px;
    background: var(--raised);
    color: inherit;
    box-shadow: var(--shadow);
  }

  .wide {
    width: 600px;
    margin-top: 8vh;
    max-height: 86vh;
  }

  dialog::backdrop {
    background: rgb(0 0 0 / 32%);
  }
</style>
