<script lang="ts">
  import { KeyRound } from "lucide";
  import type { KeyChoice } from "../actions/compose";
  import { shortcutLabel } from "../lib/keys";
  import type { KeyOffer } from "../lib/types";
  import Icon from "../widgets/Icon.svelte";

  const SHOWN = 3;

  let { offer, onchoose }: { offer: KeyOffer; onchoose: (choice: KeyChoice) => void } = $props();
  const several = $derived(offer.keys.length > 1);
</script>

<div class="offer" role="alert">
  <h2>
    <Icon icon={KeyRound} />Not sent: this looks like {several ? "it holds secrets" : "a secret"}
  </h2>
  <ul>
    {#each offer.keys.slice(0, SHOWN) as { kind, masked }, index (index)}
      <li class="clip">{kind} <code>{masked}</code></li>
    {/each}
    {#if offer.keys.length > SHOWN}<li>and more</li>{/if}
  </ul>
  <p>
    As a {offer.in_ram ? "file in RAM" : "temporary file"}, the agent's commands can read it and the
    model gets only its path. This guards against accidents: an agent can still print it.
  </p>
  <div class="buttons">
    <button class="button primary" onclick={() => onchoose("file")}>
      Pass as {several ? "files" : "a file"} <kbd>Enter</kbd>
    </button>
    <button class="button" onclick={() => onchoose("typed")}>
      Send as typed <kbd>{shortcutLabel("Mod+Enter")}</kbd>
    </button>
  </div>
</div>

<style>
  .offer {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    max-height: 45vh;
    margin: 6px 6px 0;
    padding: 10px 12px;
    overflow-y: auto;
    border-radius: var(--radius);
    background: var(--warning-soft);
    font-size: 13px;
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
