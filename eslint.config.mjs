import { readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";

import js from "@eslint/js";
import globals from "globals";

const folder = "src/report/page";

// The page's scripts are joined into one module. So each is checked with the others after it, and hears only of itself.
const ownLines = new Map();
const joined = {
  meta: { name: "joined" },
  preprocess(text, file) {
    ownLines.set(file, text.split("\n").length - 1);
    const others = readdirSync(folder).filter((name) => name.endsWith(".js") && name !== basename(file));
    return [[text, ...others.map((name) => readFileSync(`${folder}/${name}`, "utf8"))].join("\n")];
  },
  postprocess: ([messages], file) => messages.filter((message) => message.fatal || message.line <= ownLines.get(file)),
};

export default [
  js.configs.recommended,
  { files: [`${folder}/*.js`], languageOptions: { globals: globals.browser }, processor: joined },
];
