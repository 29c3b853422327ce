import js from "@eslint/js";
import globals from "globals";
import ts from "typescript-eslint";

export default ts.config(
  { ignores: ["dist"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ["src/**"], extends: ts.configs.recommendedTypeChecked, languageOptions: { parserOptions: { projectService: true } } },
);
