<script lang="ts">
  import { untrack } from "svelte";
  import { isComposing } from "../lib/keys";
  import type { Question } from "../state/overlays.svelte";
  import Modal from "./Modal.svelte";
  import PathGroups from "./PathGroups.svelte";

  let { dialog }: { dialog: Question & { settle: (answer: string | undefined) => void } } =
    $props();
  let value = $state(untrack(() => dialog.field?.value ?? ""));

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    dialog.settle(value);
  }
</script>

<Modal label={dialog.title} ondismiss={() => dialog.settle(undefined)}>
  <form {onsubmit}>
    <h2>{dialog.title}</h2>
    {#if dialog.body}<p>{dialog.body}</p>{/if}
    {#if dialog.warnings?.length}
      <ul class="warnings">
        {#each dialog.warnings as warning (warning)}<li>{warning}</li>{/each}
      </ul>
    {/if}
    <PathGroups groups={dialog.notes ?? []} />
    {#if dialog.field}
      <input
        class="field"
        dir="auto"
        autocomplete="off"
        aria-label={dialog.field.label}
        bind:value
        {@attach (input) => queueMicrotask(() => input.select())}
        onkeydown={(event) => event.key === "Enter" && isComposing(event) && event.preventDefault()}
      />
    {/if}
    <div class="buttons">
      <!-- A stray Enter must cancel. -->
      <!-- svelte-ignore a11y_autofocus -->
      <button
        type="button"
        class="button"
        autofocus={!dialog.field}
        onclick={() => dialog.settle(undefined)}
      >
        {dialog.confirm ? "Cancel" : "Close"}
      </button>
      {#if dialog.confirm}
        <button class={["button", dialog.danger ? "destructive" : "primary"]} data-confirm>
          {dialog.confirm}
        </button>
      {/if}
    </div>
  </form>
</Modal>

<style>
  form {
    --list-height: none;
    display: grid;
    gap: 8px;
    padding: 20px 20px 0;
    overflow-wrap: anywhere;
  }

  h2 {
    font-size: 15px;
    font-weight: 600;
  }

  p {
    color: var(--muted);
    font-size: 13px;
  }

  .warnings {
    display: grid;
    gap: 4px;
    padding: 8px 12px;
    border-radius: var(--radius);
    background: var(--warning-soft);
    font-size: 13px;
  }

  .buttons {
    position: sticky;
    bottom: 0;
    justify-content: end;
    padding-block: 8px 20px;
    background: var(--raised);
  }
</style>
