<script lang="ts">
  import { Check, Copy } from "lucide";
  import { copyText } from "../lib/clipboard";
  import IconButton from "./IconButton.svelte";

  let { text, label }: { text: string; label: string } = $props();
  let copied = $state(false);

  async function copy() {
    await copyText(text);
    copied = true;
    setTimeout(() => (copied = false), 1500);
  }
</script>

<IconButton small icon={copied ? Check : Copy} label={copied ? "Copied" : label} onclick={copy} />
