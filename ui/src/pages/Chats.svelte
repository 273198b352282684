<script lang="ts">
  import { count } from "../lib/format";
  import AllChats from "../shell/AllChats.svelte";
  import { workspace } from "../state/workspace.svelte";
  import PageBar from "../widgets/PageBar.svelte";
</script>

<PageBar title="All chats" detail={count(workspace.listed.length, "chat")} />
<AllChats />
