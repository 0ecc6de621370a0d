export * from "../libraries/marked.js";
