export * from "../../typescript/src/connection.js";
