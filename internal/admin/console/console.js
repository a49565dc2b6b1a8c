import { byId, chart, chartPoints, ensemble, html, link, rounded, table } from "./draw.js";

/** @typedef {{count: number, ms: number}} Totals */
/** @typedef {{key: string, note: string, rate: number}} Busy */
/**
 * What each part of the API answers.
 * @typedef {object} Answers
 * @property {{id: number, mode: string, uptimeMs: number, figures: Record<string, string | number>,
 *   reads: Totals, writes: Totals, clients: Busy[], paths: Busy[]}} status
 * @property {{members: import("./draw.js").Member[]}} members
 * @property {{children: string[], total: number, data: string, stat: [string, string | number][], owner: string}} znode
 * @property {{sessions: {id: string, address: string, requests: number, timeoutMs: number}[], total: number}} sessions
 * @property {{ephemerals: string[], watches: string[]}} session
 */

const pageSize = 100;
const refreshMs = 2000;

/** @type {Record<string, string>} */
const headers = {};
/** @type {Answers["status"][]} */
let history = [];
let sessionsFrom = 0;
let openPath = "/";

/**
 * @template {keyof Answers} Name
 * @param {Name} name @param {Record<string, string>} query @returns {Promise<Answers[Name]>}
 */
async function ask(name, query = {}) {
  const answer = await (await fetch(`api/${name}?${new URLSearchParams(query)}`, { headers })).json();
  if (answer.error) throw new Error(answer.error);
  return answer;
}

/** @param {unknown} error */
const problem = (error) => html("span", "problem", error instanceof Error ? error.message : String(error));

/** @param {string} path */
const pathLink = (path) => link(path, () => showZnode(path));

/** @param {string} id */
const sessionLink = (id) => link(id, () => showSession(id));

/** @param {number} from @param {number} total @param {(from: number) => void} show */
function pager(from, total, show) {
  if (from === 0 && total <= pageSize) return "";
  return html("p", "note", `${from + 1}–${Math.min(from + pageSize, total)} of ${total}`,
    from > 0 ? link("previous", () => show(from - pageSize)) : "",
    from + pageSize < total ? link("next", () => show(from + pageSize)) : "");
}

/** @param {string} path */
async function showZnode(path, from = 0) {
  openPath = path;
  const names = path.split("/").filter(Boolean);
  byId("crumbs").replaceChildren(link("root", () => showZnode("/")),
    ...names.flatMap((name, i) => [" / ", link(name, () => showZnode("/" + names.slice(0, i + 1).join("/")))]));
  try {
    const node = await ask("znode", { path, from: String(from) });
    if (path !== openPath) return;
    const children = node.children.sort().map((name) => [link(name, () => showZnode("/" + [...names, name].join("/")))]);
    byId("children").replaceChildren(table(children), pager(from, node.total, (next) => showZnode(path, next)));
    const owner = node.owner === "0x0" ? [] : [["owner", sessionLink(node.owner)]];
    byId("znode").replaceChildren(html("pre", "", node.data), table([...node.stat.map((row) => row.map(String)), ...owner], "facts"));
  } catch (error) {
    byId("children").replaceChildren();
    byId("znode").replaceChildren(problem(error));
  }
}

/** @param {string} id */
async function showSession(id) {
  /** @param {string} title @param {string[]} paths */
  const list = (title, paths) => [
    html("p", "note", paths.length < pageSize ? title : `${title}, the first ${pageSize}`),
    table(paths.sort().map((path) => [pathLink(path)])),
  ];
  const content = await ask("session", { id }).then(
    (s) => [...list("Ephemerals", s.ephemerals), ...list("Watches on this server", s.watches)], (error) => [problem(error)]);
  byId("session").replaceChildren(html("h2", "", `Session ${id}`), ...content);
}

async function showSessions(from = sessionsFrom) {
  sessionsFrom = from;
  const { sessions, total } = await ask("sessions", { from: String(from) });
  const scrolled = byId("sessions").firstElementChild?.scrollTop ?? 0;
  const rows = table(sessions.map((s) => [sessionLink(s.id), s.address, `${s.requests} requests`, `timeout ${s.timeoutMs} ms`]));
  byId("sessions").replaceChildren(rows, pager(from, total, showSessions));
  rows.scrollTop = scrolled;
}

/** @param {(count: number, ms: number, seconds: number) => number} measure */
function points(measure) {
  return history.slice(1).map((now, i) => {
    const before = history[i];
    /** @param {"reads" | "writes"} kind */
    const of = (kind) => measure(now[kind].count - before[kind].count, now[kind].ms - before[kind].ms, (now.uptimeMs - before.uptimeMs) / 1000);
    return { reads: of("reads"), writes: of("writes") };
  });
}

async function showStatus() {
  const status = await ask("status");
  // A restart begins the counts again.
  history = [...history.filter((earlier) => earlier.uptimeMs < status.uptimeMs && earlier.reads.count <= status.reads.count &&
    earlier.writes.count <= status.writes.count), status].slice(-chartPoints);
  byId("server").textContent = `Server ${status.id}, ${status.mode}`;
  byId("figures").textContent = Object.entries(status.figures).map((pair) => pair.join(" ")).join(" · ");
  byId("rate").replaceChildren(...chart(points((count, _, seconds) => count / seconds)));
  byId("latency").replaceChildren(...chart(points((count, ms) => ms / Math.max(count, 1))));
  byId("clients").replaceChildren(table(status.clients.map((c) => [link(c.note || c.key, () => showSession(c.key)), `${rounded(c.rate)}/s`]), "rates"));
  byId("paths").replaceChildren(table(status.paths.map((p) => [pathLink(p.key), `${rounded(p.rate)}/s`]), "rates"));
}

async function refresh() {
  try {
    if (!document.hidden) {
      await Promise.all([showStatus(), showSessions(), ask("members").then(({ members }) => byId("members").replaceChildren(...ensemble(members)))]);
      byId("problem").replaceChildren();
    }
  } catch (error) {
    byId("problem").replaceChildren(problem(error));
  }
  setTimeout(refresh, refreshMs);
}

byId("login").onsubmit = (event) => {
  event.preventDefault();
  const { value } = /** @type {HTMLInputElement} */ (byId("credential"));
  // A header holds bytes, and a digest is of UTF-8.
  headers.Authorization = "digest " + String.fromCharCode(...new TextEncoder().encode(value));
  if (!value) delete headers.Authorization;
  showZnode(openPath);
};
showZnode(openPath);
refresh();
