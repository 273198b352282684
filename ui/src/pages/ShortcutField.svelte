<script lang="ts">
  import { X } from "lucide";
  import { mac } from "../lib/keys";
  import IconButton from "../widgets/IconButton.svelte";

  let {
    label,
    value,
    onchange,
  }: { label: string; value: string; onchange: (value: string) => void } = $props();
  let recording = $state(false);

  function onkeydown(event: KeyboardEvent) {
    if (!recording || event.code === "Tab") return;
    event.preventDefault();
    if (event.key === "Escape") recording = false;
    const held = {
      Ctrl: event.ctrlKey,
      Alt: event.altKey,
      Shift: event.shiftKey,
      [mac ? "Cmd" : "Super"]: event.metaKey,
    };
    const modifiers = Object.keys(held).filter((name) => held[name]);
    // Without such a modifier, the shortcut would take a key from all typing.
    const distinct = modifiers.some((name) => name !== "Shift") || /^F\d+$/.test(event.code);
    if (!recording || !distinct || /^(Control|Alt|Shift|Meta|OS)/.test(event.code)) return;
    recording = false;
    onchange([...modifiers, event.code.replace(/^(Key|Digit)/, "")].join("+"));
  }
</script>

<span class="grow">{label}</span>
<button
  class="button"
  aria-label="{label}: {recording ? 'press the new keys' : value || 'Off'}"
  data-recording={recording || undefined}
  onclick={(event) => {
    event.currentTarget.focus();
    recording = true;
  }}
  onblur={() => (recording = false)}
  {onkeydown}
>
  {recording ? "Press the keys…" : value || "Off"}
</button>
<IconButton
  small
  icon={X}
  label="Turn off: {label}"
  disabled={!value}
  onclick={() => onchange("")}
/>

<style>
  .button {
    min-width: 120px;
  }
</style>
