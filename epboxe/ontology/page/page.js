"use strict";

const MAX_EXPANDED_TERMS = 60; // a larger tree opens with only its top level visible

const searchInput = document.getElementById("search");
const evidenceInput = document.getElementById("evidence");

/** Return `text` without case, accents and repeated whitespace. */
function normalizeText(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_-]+/g, " ").trim();
}

// One node for each term, in preorder.
const nodesByItem = new Map();
for (const item of document.querySelectorAll("main li")) {
  const row = item.firstElementChild;
  nodesByItem.set(item, {
    item,
    row,
    parent: nodesByItem.get(item.parentElement.closest("li")),
    list: row.nextElementSibling,
    button: row.querySelector(".fold"),
    heading: row.querySelector(".heading"),
    details: row.querySelector("details"),
    names: [...row.querySelectorAll(".name")].map((name) => normalizeText(name.textContent)).join("\n"),
    evidence: normalizeText([...row.querySelectorAll("blockquote, .evidence p:not(.basis)")].map((part) => part.textContent).join(" ")),
  });
}
const nodes = [...nodesByItem.values()];
let expandedBeforeSearch = null;

function isExpanded(node) {
  return Boolean(node.list) && !node.list.hidden;
}

function setExpanded(node, expanded) {
  if (!node.list) return;
  node.list.hidden = !expanded;
  node.button.setAttribute("aria-expanded", expanded);
}

/** Show the terms that contain the query, with their ancestors; an empty query restores the earlier folding. */
function applySearch() {
  const query = normalizeText(searchInput.value);
  if (query) expandedBeforeSearch ??= new Set(nodes.filter(isExpanded));
  const matches = new Set(
    nodes.filter((node) => query && (node.names.includes(query) || (evidenceInput.checked && node.evidence.includes(query)))),
  );
  const ancestors = new Set();
  for (const match of matches) {
    for (let node = match.parent; node && !ancestors.has(node); node = node.parent) ancestors.add(node);
  }
  const subtrees = new Set(); // the matches and their descendants, which the reader can still unfold
  for (const node of nodes) {
    if (matches.has(node) || (subtrees.has(node.parent) && !ancestors.has(node.parent))) subtrees.add(node);
    node.item.hidden = Boolean(query) && !subtrees.has(node) && !ancestors.has(node);
    node.row.classList.toggle("match", matches.has(node));
    if (expandedBeforeSearch) setExpanded(node, (query ? ancestors : expandedBeforeSearch).has(node));
  }
  if (!query) expandedBeforeSearch = null;
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !section.querySelector(".tree > li:not([hidden])");
  }
  const status = `${matches.size} ${matches.size === 1 ? "term matches" : "terms match"}`;
  document.getElementById("status").textContent = query ? status : "";
}

function listVisibleNodes() {
  return nodes.filter((node) => node.item.offsetParent !== null);
}

/** Apply the navigation `key` to `node`, and return whether it is one. */
function navigateTree(node, key) {
  const visibleNodes = listVisibleNodes();
  const index = visibleNodes.indexOf(node);
  const targets = {
    ArrowDown: visibleNodes[index + 1],
    ArrowUp: visibleNodes[index - 1],
    ArrowRight: node.list ? visibleNodes[index + 1] : undefined,
    ArrowLeft: node.parent,
    Home: visibleNodes[0],
    End: visibleNodes.at(-1),
  };
  if (!Object.hasOwn(targets, key)) return false;
  if (key === "ArrowRight" && !isExpanded(node)) setExpanded(node, true);
  else if (key === "ArrowLeft" && isExpanded(node)) setExpanded(node, false);
  else targets[key]?.heading.focus();
  return true;
}

function handleKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
  const node = nodesByItem.get(event.target.closest("li"));
  if (event.key === "Escape") {
    searchInput.value = "";
    applySearch();
  } else if (event.target === searchInput) {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    const visibleNodes = listVisibleNodes();
    (visibleNodes.find(({ row }) => row.classList.contains("match")) ?? visibleNodes[0])?.heading.focus();
  } else if (event.key === "/") {
    searchInput.focus();
    searchInput.select();
  } else if (!node || !navigateTree(node, event.key)) {
    return;
  }
  event.preventDefault();
}

function setAllExpanded(expanded) {
  for (const node of nodes) setExpanded(node, expanded);
}

for (const node of nodes) node.button?.addEventListener("click", () => setExpanded(node, !isExpanded(node)));
document.getElementById("expand").addEventListener("click", () => setAllExpanded(true));
document.getElementById("collapse").addEventListener("click", () => setAllExpanded(false));
document.addEventListener("keydown", handleKey);
searchInput.addEventListener("input", applySearch);
evidenceInput.addEventListener("change", () => {
  for (const { details } of nodes) details?.toggleAttribute("open", evidenceInput.checked);
  applySearch();
});

const rootCount = nodes.filter((node) => !node.parent).length;
for (const node of nodes) setExpanded(node, nodes.length <= MAX_EXPANDED_TERMS || (rootCount === 1 && !node.parent));
for (const id of ["toolbar", "help"]) document.getElementById(id).hidden = false;
