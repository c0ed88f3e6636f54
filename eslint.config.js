import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  // The type checker knows the player's globals.
  { files: ["engine/web/player/*.js"], rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error" } },
  { files: ["tests/web/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser, vortica: false } } },
];
