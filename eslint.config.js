// SPDX-License-Identifier: MIT
import js from "@eslint/js";

const parsesMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Names and tags must stay text: build nodes with element().",
}));

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "max-len": ["error", 100],
      "no-restricted-properties": ["error", ...parsesMarkup],
      "no-shadow": "error",
      "prefer-const": "error",
    },
  },
  // tsc knows the browser's globals.
  { files: ["tools/**"], rules: { "no-undef": "off" } },
  { files: ["tests/**"], languageOptions: { globals: { console: "readonly", URL: "readonly" } } },
];
