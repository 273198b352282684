import hljs from "highlight.js/lib/common";
import { sanitize } from "./html";

export function highlight(code: string, language: string): DocumentFragment | undefined {
  if (!hljs.getLanguage(language)) return undefined;
  return sanitize(hljs.highlight(code, { language, ignoreIllegals: true }).value);
}
