<script lang="ts">
  import type { IconNode } from "lucide";
  import type { HTMLButtonAttributes } from "svelte/elements";
  import { shortcutLabel } from "../lib/keys";
  import Icon from "./Icon.svelte";

  interface Props extends HTMLButtonAttributes {
    icon: IconNode;
    label: string;
    shortcut?: string;
    small?: boolean;
  }

  let { icon, label, shortcut, small = false, ...rest }: Props = $props();
</script>

<button
  type="button"
  class={["quiet", { small }]}
  aria-label={label}
  title={shortcut ? `${label} (${shortcutLabel(shortcut)})` : label}
  {...rest}
>
  <Icon {icon} size={small ? 14 : 16} />
</button>

<style>
  button {
    flex: none;
    justify-content: center;
    width: 28px;
    height: 28px;
    padding: 0;
  }

  .small {
    width: 24px;
    height: 24px;
  }
</style>
