// Answers the commands in doc.go with node-zookeeper-client.
const { on, EventEmitter } = require("node:events");
const readline = require("node:readline");
const zookeeper = require("node-zookeeper-client");

const client = zookeeper.createClient(process.argv[2], { sessionTimeout: 40000 });
const notes = new EventEmitter();
const events = on(notes, "note");

/** @param {zookeeper.Event} event */
function note(event) {
  notes.emit("note", `${event.type} ${event.path}`);
}

/**
 * Makes a request, and returns what its callback gets after the error.
 * @param {"create" | "getData" | "exists" | "getChildren" | "setData" | "remove" | "setACL" | "getACL"} method
 * @param {...unknown} args
 * @returns {Promise<any[]>}
 */
function call(method, ...args) {
  return settle((done) => Reflect.apply(client[method], client, [...args.filter((arg) => arg !== undefined), done]));
}

/**
 * @param {(done: (error: unknown, ...results: unknown[]) => void) => void} request
 * @returns {Promise<any[]>}
 */
function settle(request) {
  return new Promise((resolve, reject) => request((error, ...results) => (error ? reject(error) : resolve(results))));
}

/** @param {string[]} words */
async function answer([command, path, third, fourth]) {
  const watcher = third === "watch" ? note : undefined;
  switch (command) {
    case "create":
      return (await call("create", path, Buffer.from(third), Number(fourth)))[0];
    case "get": {
      const [data, stat] = await call("getData", path, watcher);
      return `${data} ${stat.version} ${stat.numChildren}`;
    }
    case "exists":
      return Boolean((await call("exists", path, watcher))[0]);
    case "children":
      return (await call("getChildren", path, watcher))[0].sort().join(" ");
    case "set":
      return (await call("setData", path, Buffer.from(third), Number(fourth)))[0].version;
    case "delete":
      await call("remove", path, Number(third));
      return "ok";
    case "multi":
      await settle((done) => client.transaction().create(`${path}/multi`).check(path, Number(third)).commit(done));
      return "ok";
    case "auth":
      client.addAuthInfo("digest", Buffer.from(path));
      return "ok";
    case "protect": {
      await call("setACL", path, [new zookeeper.ACL(zookeeper.Permission.ALL, new zookeeper.Id("auth", ""))], -1);
      const [[{ id, permission }]] = await call("getACL", path);
      return `${id.scheme}:${id.id}:${permission}`;
    }
    case "event":
      return (await events.next()).value[0];
    case "session":
      return `${client.getSessionId().toString("hex")} ${client.getSessionPassword().toString("hex")}`;
    case "close":
      client.close();
      return "ok";
    default:
      throw new Error(`no such command: ${command}`);
  }
}

async function serve() {
  client.on("expired", () => notes.emit("note", "expired"));
  client.connect();
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const reply = await answer(line.split(" ")).catch((error) => `error ${error.code ?? error}`);
    console.log(String(reply));
  }
}

serve();
