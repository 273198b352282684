<script lang="ts">
  import { count } from "../lib/format";
  import AllChats from "../shell/AllChats.svelte";
  import { workspace } from "../state/workspace.svelte";
  import PageBar from "../widgets/PageBar.svelte";
</script>

<PageBar title="All chats">
  <span class="hint">{count(workspace.tabs.length, "chat")}</span>
</PageBar>
<AllChats />
