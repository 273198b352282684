import { mount } from "svelte";
import "./styles/theme.css";
import "./styles/base.css";
import App from "./App.svelte";
import { incognito } from "./lib/ipc";
import { connect } from "./connection";
import { report } from "./state/overlays.svelte";
import { followTheme } from "./state/theme.svelte";

document.documentElement.classList.toggle("incognito", incognito);
followTheme();

// Actions let their errors rise to here, so that none fails in silence.
window.addEventListener("unhandledrejection", (event) => {
  // The console may be a log, and an error can quote a chat.
  event.preventDefault();
  report(event.reason);
});

void connect();
mount(App, { target: document.body });
