// DOM and text helpers shared by all pages. Text from an ontology enters the page only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);

/** Creates an element. Attributes that start with "on" are event listeners; `children` are as for `setChildren`. */
function createElement(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  return setChildren(element, ...children);
}

/** Replaces the children of `parent` and returns it. Arrays are flattened; false, null and undefined are skipped. */
function setChildren(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return parent;
}

function createButton(attributes, ...children) {
  return createElement("button", { type: "button", ...attributes }, ...children);
}

function formatNumber(number, digits = 0) {
  return number.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

function formatPercent(fraction) {
  return `${(100 * fraction).toFixed(1)}%`;
}

function renderMeter(fraction) {
  return createElement("span", { class: "meter", style: `--fraction: ${formatPercent(fraction)}` });
}

/** Renders `id`, as a link if `href` is set. On overflow its start is truncated, because IRIs differ at the end. */
function renderId(id, href) {
  return createElement(href ? "a" : "span", { class: "id", title: id, ...(href && { href }) }, createElement("bdi", {}, id));
}

function renderLevelBadge(level) {
  return createElement("span", { class: `badge ${level.toLowerCase()}` }, level);
}

/**
 * Normalizes `text` for search: removes case and accents, and unifies apostrophes, quotes, dashes and whitespace.
 * Underscores become colons, so that DOID_4 matches DOID:4.
 */
function normalizeText(text) {
  return text.replace(/[‘’ʼ′´`]/g, "'").normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase()
    .replace(/[“”]/g, '"').replace(/[\p{Pd}−]/gu, "-").replace(/\s+/g, " ").replaceAll("_", ":").trim();
}

/** Returns `query` trimmed and, if it is an IRI, compressed. `namespaces` has [prefix, namespace] pairs, longest first. */
function compressIri(query, namespaces) {
  const text = query.trim().replace(/^<(.*)>$/, "$1");
  const [prefix, namespace] = namespaces.find(([, iri]) => text.startsWith(iri) && text !== iri) ?? ["", ""];
  return prefix + text.slice(namespace.length);
}

/** Returns a predicate that tests whether a normalized text contains every token of `query` as a substring. */
function createQueryMatcher(query) {
  const tokens = normalizeText(query).split(" ");
  return (text) => tokens.every((token) => text.includes(token));
}
