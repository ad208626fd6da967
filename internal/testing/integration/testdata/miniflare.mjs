// Serves the TypeScript files named as arguments, the first of which is the Worker.
import { readFileSync } from "node:fs";
import { createRequire, stripTypeScriptTypes } from "node:module";
import { basename } from "node:path";

const { MINIFLARE_HOME, PORT, INBOX_URL, INBOX_TOKEN, PROVIDER_URL, PROVIDER_KEY } = process.env;
const { Miniflare } = createRequire(`${MINIFLARE_HOME}/`)("miniflare");

await new Miniflare({
  host: "127.0.0.1",
  port: Number(PORT),
  cf: false,
  compatibilityDate: "2026-07-01",
  modules: process.argv.slice(2).map((file) => ({
    type: "ESModule",
    path: basename(file),
    contents: stripTypeScriptTypes(readFileSync(file, "utf8")),
  })),
  bindings: { INBOX_URL, INBOX_TOKEN, PROVIDER_URL, PROVIDER_KEY },
  workflows: { REFUND: { name: "refund", className: "RefundWorkflow" } },
  queueProducers: { JOBS: "jobs" },
  queueConsumers: {
    jobs: { maxBatchTimeout: 0, maxRetries: 0, deadLetterQueue: "dead-letters" },
    "dead-letters": { maxBatchTimeout: 0, maxRetries: 2, deadLetterQueue: "parked" },
    parked: { maxBatchTimeout: 0 },
  },
}).ready;
