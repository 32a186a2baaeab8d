import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", ".venv", "**/node_modules"] },
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  {
    // These files share one scope, so names across them are checked by tsc.
    files: ["page/**/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }], "prefer-const": "off" },
  },
  {
    files: ["extension/**/*.js"],
    languageOptions: { globals: { ...globals.browser, ...globals.webextensions, __valetkey: "readonly" } },
  },
  {
    files: ["lab/**/*.js"],
    // Test pages reach their elements by id.
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off" },
  },
];
