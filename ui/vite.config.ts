import { svelte } from "@sveltejs/vite-plugin-svelte";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [
    svelte(),
    {
      // KaTeX has each font in three formats, and every webview reads the first.
      name: "woff2-only",
      enforce: "pre",
      transform: (code, id) =>
        id.endsWith("katex.min.css") ? code.replace(/,url\([^)]+\) format\([^)]+\)/g, "") : null,
    },
  ],
  build: {
    target: "safari16.4",
    emptyOutDir: true,
    rollupOptions: { input: ["index.html", "launcher.html"] },
    // The content policy allows no data: URLs.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
  },
});
