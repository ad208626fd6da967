import { post, settle, type Env, type Result, type Work } from "./inbox.ts";

type Call = (idempotencyKey: string, deadline: AbortSignal) => Promise<Response>;

// Makes the call only if the inbox grants it, and reports what came of it. The call must not retry by itself.
export async function claim(env: Env, work: Work, call: Call): Promise<Result> {
  const claimed = await post(env, "claim", work);
  if (claimed.status !== 201) return settle(claimed);
  const { attempt_id: id, idempotency_key, deadline }: any = await claimed.json();

  let result;
  try {
    // Both times are the inbox's, so this machine's clock may be wrong.
    const left = Date.parse(deadline) - Date.parse(claimed.headers.get("Date") ?? "");
    if (!(left > 0)) throw new Error("The claim lapsed before the call.");
    const reply = await call(idempotency_key, AbortSignal.timeout(left));
    result = { status: reply.status, headers: Object.fromEntries(reply.headers), body: await reply.text() };
  } catch (error) {
    result = { error: String(error) };
  }
  // The reply exists nowhere else, so a busy inbox is asked again here. A rerun of the step would have lost it.
  for (let tries = 1; ; tries++) {
    const reported = await post(env, "report", { ...work, attempts: [{ id, idempotency_key, ...result }], complete: true });
    if (reported.status !== 503 || tries === 5) return settle(reported);
    await reported.body?.cancel();
    await new Promise((wake) => setTimeout(wake, 1000 * (Number(reported.headers.get("Retry-After")) || 10)));
  }
}
