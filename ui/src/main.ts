import { mount } from "svelte";
import App from "./App.svelte";
import { connect } from "./connection";
import { reportRejections } from "./state/following";
import { followTheme } from "./state/theme.svelte";

followTheme();
reportRejections();
void connect();
mount(App, { target: document.body });
