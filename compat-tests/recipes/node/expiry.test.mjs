import assert from "node:assert/strict";
import { once } from "node:events";
import test from "node:test";
import zookeeper from "node-zookeeper-client";
import { gozk } from "./gozk.mjs";

test("the client learns that its session has expired", async (t) => {
  const { connect, control } = await gozk(t);
  const client = zookeeper.createClient(connect);
  t.after(() => client.close());
  client.connect();
  await once(client, "connected");

  const expired = once(client, "expired");
  const session = "0x" + client.getSessionId().toString("hex");
  const response = await fetch(`${control}/sessions/${session}/expire`, { method: "POST" });
  assert.equal(response.status, 200, await response.text());
  await expired;
});
