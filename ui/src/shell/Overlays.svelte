<script lang="ts">
  import { erasing } from "../state/erasing.svelte";
  import { overlays } from "../state/overlays.svelte";
  import Dialog from "../widgets/Dialog.svelte";
  import Menu from "../widgets/Menu.svelte";
  import ErasePreview from "./ErasePreview.svelte";
  // Not loaded lazily: the keys that follow Ctrl+K would land in the composer.
  import Palette from "./Palette.svelte";
  import Working from "./Working.svelte";
</script>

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

{#key overlays.preview}
  {#if overlays.preview}<ErasePreview preview={overlays.preview} />{/if}
{/key}

{#if erasing.work}<Working work={erasing.work} />{/if}

{#key overlays.dialog}
  {#if overlays.dialog}<Dialog dialog={overlays.dialog} />{/if}
{/key}
