import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/**
 * @param {import("node:test").TestContext} t
 * @returns {Promise<{connect: string, control: string}>}
 */
export async function gozk(t) {
  const dev = spawn("gozk", ["dev", "--nodes", "3", "--json"], { stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => dev.kill());
  for await (const line of createInterface(dev.stdout)) return JSON.parse(line);
  throw new Error("gozk dev did not start");
}
