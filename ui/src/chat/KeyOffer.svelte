<script lang="ts">
  import { EyeOff, KeyRound } from "lucide";
  import { shortcutLabel } from "../lib/keys";
  import type { KeyChoice, KeyOffer } from "../lib/types";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";

  interface Props {
    offer: KeyOffer;
    unmasked: string[];
    onchoose: (choice: KeyChoice) => void;
  }

  const SHOWN = 3;

  let { offer, unmasked = $bindable(), onchoose }: Props = $props();
  const held = $derived(offer.keys.length > 0);
  const several = $derived(offer.keys.length > 1);
  const hasMore = $derived(offer.maskable.length > offer.keys.length);

  function toggle(event: MouseEvent, id: string) {
    unmasked = unmasked.includes(id) ? unmasked.filter((it) => it !== id) : [...unmasked, id];
    // After a click, the keys that the buttons name still work.
    if (event.detail) workspace.focus();
  }
</script>

<div class={["offer", { held }]} role={held ? "alert" : "group"} aria-label="Before it is sent">
  <div class="found">
    {#if held}
      <h2>
        <Icon icon={KeyRound} />Not sent: this looks like {several
          ? "it holds secrets"
          : "a secret"}
      </h2>
      <ul>
        {#each offer.keys.slice(0, SHOWN) as { kind, masked }, index (index)}
          <li class="clip">{kind} <code>{masked}</code></li>
        {/each}
        {#if offer.keys.length > SHOWN}<li>and more</li>{/if}
      </ul>
      <p>
        As a {offer.in_ram ? "file in RAM" : "temporary file"}, the agent's commands can read it and
        the model gets only its path. This guards against accidents: an agent can still print it.
        {#if hasMore}Only masking hides the rest.{/if}
      </p>
    {/if}
    <h2><Icon icon={EyeOff} />{held ? "Or send placeholders" : `Mask ${offer.summary}`}</h2>
    <p>Names and street addresses are not found.</p>
    <ul class="maskable">
      {#each offer.maskable as { id, shown, placeholder } (id)}
        <li>
          <label>
            <input
              type="checkbox"
              checked={!unmasked.includes(id)}
              onclick={(event) => toggle(event, id)}
            />
            <span class="clip grow">{shown}</span><code>{placeholder}</code>
          </label>
        </li>
      {/each}
      {#if offer.unlisted}<li>and {offer.unlisted} more, which are all masked</li>{/if}
    </ul>
  </div>
  <div class="buttons">
    {#if held}
      <button class="button primary" onclick={() => onchoose("file")}>
        Pass as {several ? "files" : "a file"} <kbd>Enter</kbd>
      </button>
    {/if}
    <button class={["button", { primary: !held }]} onclick={() => onchoose("mask")}>
      Mask and send <kbd>{held ? "Alt+Enter" : "Enter"}</kbd>
    </button>
    <button class="button" onclick={() => onchoose("typed")}>
      Send as typed <kbd>{shortcutLabel("Mod+Enter")}</kbd>
    </button>
  </div>
</div>

<style>
  .offer,
  .found {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
  }

  .found {
    overflow-y: auto;
  }

  .offer {
    grid-template-rows: minmax(24px, 1fr) auto;
    max-height: 58vh;
    margin: 6px 6px 0;
    padding: 10px 12px;
    overflow-y: auto;
    border-radius: var(--radius);
    background: var(--sunken);
    font-size: 13px;
  }

  .held {
    background: var(--warning-soft);
  }

  label {
    display: flex;
    align-items: center;
    gap: 8px;
    min-height: 24px;
    padding-inline: 2px 8px;
  }

  label code {
    flex: none;
  }

  h2 {
    display: flex;
    align-items: center;
    gap: 8px;
    font-size: 13px;
    font-weight: 600;
  }

  p {
    color: var(--muted);
    font-size: 12px;
  }

  .primary kbd {
    color: inherit;
  }

  kbd {
    padding: 0 4px;
    border: 1px solid;
    border-radius: 4px;
    font-size: 11px;
    font-weight: 400;
    line-height: 16px;
  }
</style>
