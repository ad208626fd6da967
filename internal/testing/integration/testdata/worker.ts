// Puts the examples behind HTTP, for the tests to start them.
import { claim } from "./claim.ts";
import consumer from "./dead-letters.ts";
export { RefundWorkflow } from "./cloudflare-workflow.ts";

const seen = { acknowledged: 0, parked: 0 };

export default {
  async fetch(request, env) {
    const body = await request.json();
    switch (new URL(request.url).pathname) {
      case "/enqueue":
        await env.JOBS.send(body);
        return new Response();
      case "/queues":
        return new Response(`${seen.acknowledged} acknowledged, ${seen.parked} parked`);
      case "/start":
        await env.REFUND.create({ id: body.requestId, params: body });
        return new Response();
      case "/result":
        return Response.json((await (await env.REFUND.get(body)).status()).output ?? null);
      case "/claim":
        return claim(env, { key: `${body.reference}:job`, destination: "jobs", payload: body }, (key, signal) =>
          fetch(`${env.PROVIDER_URL}/v1/jobs`, {
            method: "POST",
            headers: { Authorization: `Bearer ${env.PROVIDER_KEY}`, "Content-Type": "application/json", "Idempotency-Key": key },
            body: JSON.stringify(body),
            signal,
          }),
        ).then((result) => Response.json(result), () => new Response("ask again"));
    }
  },

  async queue(batch, env) {
    if (batch.queue === "jobs") return batch.retryAll();
    if (batch.queue === "parked") return void (seen.parked += batch.messages.length);
    // A queue delivers at least once, so each message is also delivered with its answer lost.
    const unanswered = batch.messages.map(({ id, body }) => ({ id, body, retry() {}, ack() {} }));
    await consumer.queue({ messages: unanswered }, env);
    const messages = batch.messages.map((message) => ({
      id: message.id,
      body: message.body,
      retry: () => message.retry(),
      ack: () => (message.ack(), seen.acknowledged++),
    }));
    return consumer.queue({ messages }, env);
  },
};
