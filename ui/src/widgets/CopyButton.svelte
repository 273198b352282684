<script lang="ts">
  import { Check, Copy } from "lucide";
  import { copyText } from "../lib/clipboard";
  import IconButton from "./IconButton.svelte";

  let { text, label }: { text: string | (() => string); label: string } = $props();
  let copied = $state(false);

  async function copy() {
    await copyText(typeof text === "string" ? text : text());
    copied = true;
    setTimeout(() => (copied = false), 1500);
  }
</script>

<!-- A click leaves the caret where it was, and so leaves no ring here. -->
<IconButton
  onmousedown={(event) => event.preventDefault()}
  small
  icon={copied ? Check : Copy}
  label={copied ? "Copied" : label}
  onclick={copy}
/>
