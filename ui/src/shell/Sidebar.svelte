<script lang="ts">
  import { workspace } from "../state/workspace.svelte";
  import AllChats from "./AllChats.svelte";

  $effect(() => {
    // The window was widened while the list was its page.
    if (workspace.view.type === "chats") workspace.showTabs();
  });

  function onkeydown(event: KeyboardEvent) {
    if (event.key !== "Escape" || event.defaultPrevented) return;
    event.preventDefault();
    workspace.returnToComposer();
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_element_interactions -->
<nav aria-label="Chats" {onkeydown}><AllChats /></nav>

<style>
  nav {
    --gutter: 16px;
    display: flex;
    flex: none;
    flex-direction: column;
    width: var(--side);
    border-inline-end: 1px solid var(--line);
    background: var(--header);
  }
</style>
