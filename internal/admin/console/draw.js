// Builds elements. Strings only ever become text nodes, never markup.

/** @typedef {Node | string} Content */
/** @typedef {{id: number, role?: string, lag: number | null, problem?: string}} Member */
/** @typedef {{reads: number, writes: number}} Point */

export const chartPoints = 60;

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} className @param {Content[]} content */
export function html(tag, className, ...content) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...content);
  return element;
}

/** @param {string} text @param {() => void} onclick */
export const link = (text, onclick) => Object.assign(html("button", "link", text), { onclick });

/** @param {Content[][]} rows @param {string} className */
export function table(rows, className = "") {
  if (rows.length === 0) return html("p", "note", "None");
  const lines = rows.map((row) => html("tr", "", ...row.map((cell) => html("td", "", cell))));
  return html("div", "rows", html("table", className, ...lines));
}

/** @param {number} n */
export const rounded = (n) => n.toLocaleString("en", { maximumSignificantDigits: 3 });

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Content[]} content */
function svg(tag, attributes, ...content) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...content);
  return element;
}

/** Puts the leader above the others. @param {Member[]} members */
export function ensemble(members) {
  const leader = members.find((m) => m.role === "leader");
  const others = members.filter((m) => m !== leader);
  /** @param {Member} m @param {number} x @param {number} y */
  const member = (m, x, y) => svg("g", { class: `member ${m.role ?? ""}` },
    svg("title", {}, m.problem ?? ""),
    svg("circle", { cx: x, cy: y, r: 17 }),
    svg("text", { x, y: y + 4 }, String(m.id)),
    svg("text", m === leader ? { x: x + 42, y: y + 4 } : { x, y: y + 32 }, m.role ?? "not serving"),
    svg("text", { x, y: y + 45 }, m === leader || m.lag === null ? "" : `lag ${m.lag}`));
  const shapes = others.flatMap((m, i) => {
    const x = (360 * (i + 0.5)) / others.length;
    const toLeader = leader && m.role ? [svg("line", { x1: 180, y1: 22, x2: x, y2: 98 })] : [];
    return [...toLeader, member(m, x, leader ? 98 : 60)];
  });
  return leader ? [...shapes, member(leader, 180, 22)] : shapes;
}

/** @param {Point[]} points */
export function chart(points) {
  const top = Math.max(...points.flatMap((p) => [p.reads, p.writes]), 0) || 1;
  const step = 310 / Math.max(points.length - 1, 1);
  const scale = [0, 0.5, 1].flatMap((part) => [
    svg("line", { x1: 50, x2: 360, y1: 125 - 115 * part, y2: 125 - 115 * part }),
    svg("text", { class: "scale", x: 0, y: 129 - 115 * part }, rounded(top * part)),
  ]);
  const series = /** @type {const} */ (["reads", "writes"]).map((kind, i) => svg("g", { class: kind },
    svg("polyline", { points: points.map((p, at) => `${50 + at * step},${125 - (115 * p[kind]) / top}`).join(" ") }),
    svg("text", { x: 50 + 100 * i, y: 145 }, `${kind} ${rounded(points.at(-1)?.[kind] ?? 0)}`)));
  return [...scale, ...series];
}
