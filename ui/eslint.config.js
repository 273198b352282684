// It runs from the repository's root, to cover the scripts that agents are given too.

import js from "@eslint/js";
import imports, { createNodeResolver } from "eslint-plugin-import-x";
import svelte from "eslint-plugin-svelte";
import ts from "typescript-eslint";

/** Actions use state, and both use lib. Never the other way. */
function mayNotImport(folder, higher) {
  const patterns = higher.map((name) => `**/${name}/*`);
  return {
    files: [`ui/src/${folder}/**`],
    rules: { "no-restricted-imports": ["error", { patterns }] },
  };
}

export default ts.config(
  { ignores: ["ui/dist", "ui/src/generated"] },
  js.configs.recommended,
  ts.configs.strict,
  svelte.configs.recommended,
  {
    files: ["**/*.svelte", "**/*.svelte.ts"],
    languageOptions: { parserOptions: { parser: ts.parser } },
  },
  {
    files: ["ui/src/**/*.ts"],
    plugins: { imports },
    settings: {
      "import-x/extensions": [".ts"],
      "import-x/parsers": { "@typescript-eslint/parser": [".ts"] },
      "import-x/resolver-next": [createNodeResolver({ extensions: [".ts"] })],
    },
    rules: { "imports/no-cycle": ["error", { ignoreExternal: true }] },
  },
  {
    // `delete` is the only way to unset a variable.
    files: ["src-tauri/**"],
    rules: { "@typescript-eslint/no-dynamic-delete": "off" },
  },
  mayNotImport("state", ["actions"]),
  mayNotImport("lib", ["actions", "state"]),
  {
    rules: {
      // TypeScript knows the globals.
      "no-undef": "off",
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      // The engine is the only store, so that a purge reaches everything.
      "no-restricted-globals": ["error", "localStorage", "sessionStorage", "indexedDB", "caches"],
    },
  },
);
