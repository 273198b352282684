import { mount } from "svelte";
import "./styles/theme.css";
import "./styles/base.css";
import App from "./App.svelte";
import { incognito } from "./lib/ipc";
import { connect } from "./connection";
import { reportRejections } from "./state/following";
import { followTheme } from "./state/theme.svelte";

document.documentElement.classList.toggle("incognito", incognito);
followTheme();

reportRejections();
void connect();
mount(App, { target: document.body });
