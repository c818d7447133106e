// The concept explorer: the search field, the legend, and the panel that shows one concept's neighbourhood beside the map.
// A `concept` is an index into the columns of `mapData`.

const MAX_LIST_ITEMS = 40;

class ConceptExplorer {
  /** Null, or during a search a map from each matching concept to the name that matched (null for its label). */
  #searchResults = null;

  /** `onSelect` is called with the id of each concept that the user selects in the explorer. */
  constructor(container, mapData, findings, onSelect) {
    Object.assign(this, { mapData, findings, onSelect, section: container.closest("section") });
    this.conceptById = new Map(mapData.ids.map((id, concept) => [id, concept]));
    this.panel = container.querySelector(".concept-panel");
    this.legend = container.querySelector(".legend");
    this.searchInput = container.querySelector("input");
    this.map = new ConceptMap(container.querySelector(".viewport"), mapData, (concept) => this.#selectConcept(concept));
    this.map.matchesSearch = (concept) => this.#searchResults?.has(concept) ?? true;

    const menu = container.querySelector(".coloring");
    setChildren(menu, mapData.colorings.map(({ title }) => createElement("option", {}, title)));
    menu.addEventListener("change", () => this.#setColoring(mapData.colorings[menu.selectedIndex]));
    this.searchInput.addEventListener("input", () => this.#runSearch());
    this.searchInput.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && this.#searchResults?.size) this.#navigateToConcept([...this.#searchResults.keys()][0]);
    });
    this.#setColoring(mapData.colorings[0]);
    this.#runSearch();
  }

  /** Renders `id`, as a link to its concept on the map if the page includes that concept. */
  renderLink = (id) => renderId(id, this.conceptById.has(id) && buildFragment(this.section.id, { term: id }));

  /** Shows the concept with `id`, or the initial list of top-level concepts if there is none. */
  openConcept(id) {
    const concept = this.conceptById.get(id) ?? null;
    if (concept === this.map.selectedConcept) return;
    [this.searchInput.value, this.#searchResults] = ["", null];
    if (concept === null) return this.#runSearch();
    this.#showConcept(concept);
    this.#zoomToConcept(concept);
  }

  #selectConcept(concept) {
    this.#showConcept(concept, this.#searchResults?.get(concept));
    this.onSelect(this.mapData.ids[concept]);
    this.panel.scrollIntoView({ block: "nearest" });
  }

  /** Selects `concept`, clears the search, and moves the map to it. */
  #navigateToConcept(concept) {
    this.#selectConcept(concept);
    [this.searchInput.value, this.#searchResults] = ["", null];
    this.#zoomToConcept(concept);
  }

  #zoomToConcept(concept) {
    this.map.zoomToFit(this.map.isPlotted(concept) ? [concept] : this.map.neighbours);
  }

  /** Fills the panel with `concept`. `matchedName` is the name by which a search found it. */
  #showConcept(concept, matchedName = null) {
    const { ids, labels, definitions, synonyms, degrees, edges } = this.mapData;
    const collectEdges = (fromColumn, toColumn) => edges.typeIndices.flatMap((typeIndex, edgeIndex) =>
      (fromColumn[edgeIndex] === concept ? [[edges.types[typeIndex], toColumn[edgeIndex]]] : []));
    const [outgoing, incoming] = [collectEdges(edges.source, edges.target), collectEdges(edges.target, edges.source)];
    const omittedEdgeCount = degrees[concept] - outgoing.length - incoming.length;
    const findColumnIndex = (heading) => this.findings.columns.findIndex((column) => column.heading === heading);
    const [levelIndex, ruleIndex, subjectIndex, valueIndex] = ["Level", "Rule", "Subject", "Value"].map(findColumnIndex);
    const findingRows = this.findings.rows.filter((row) => row[subjectIndex] === ids[concept]);
    const hadFocus = this.panel.contains(document.activeElement);
    setChildren(this.panel,
      createElement("h3", {}, labels[concept]),
      createElement("small", { class: "id" }, ids[concept]),
      matchedName !== null && matchedName !== ids[concept] &&
        createElement("p", { class: "matched-name" }, "Found as ", createElement("mark", {}, matchedName)),
      createElement("p", {}, definitions[concept] ?? createElement("small", {}, "No definition.")),
      synonyms[concept].length > 0 && createElement("p", {}, createElement("small", {}, `Also: ${synonyms[concept].join("; ")}`)),
      !this.map.isPlotted(concept) && createElement("p", {}, createElement("small", {}, "It is not in the map's sample.")),
      findingRows.length > 0 && createElement("h4", {}, "Findings"),
      this.#renderList(findingRows, (row) =>
        [renderLevelBadge(row[levelIndex]), " ", row[ruleIndex], " ", createElement("small", {}, row[valueIndex])]),
      createElement("h4", {}, "Neighbourhood"),
      createElement("div", { class: "neighbourhood" },
        this.#renderEdges(outgoing), createElement("p", { class: "center" }, labels[concept]), this.#renderEdges(incoming)),
      omittedEdgeCount > 0 &&
        createElement("p", {}, createElement("small", {}, `${formatNumber(omittedEdgeCount)} more edges are not in this page.`)));
    this.panel.scrollTop = 0;
    if (hadFocus) this.panel.focus({ preventScroll: true });
    this.map.selectedConcept = concept;
    this.map.neighbours = [...outgoing, ...incoming].slice(0, 500).map(([, neighbour]) => neighbour);
    this.map.scheduleRedraw();
  }

  /** Every arrow points up, because outgoing edges are listed above the concept and incoming edges below it. */
  #renderEdges(edges) {
    return this.#renderList(edges, ([type, neighbour]) =>
      [createElement("span", { class: "type" }, `↑ ${type}`), this.#renderConceptButton(neighbour)]);
  }

  #renderConceptButton(concept, caption) {
    return createButton({ title: this.mapData.ids[concept], onclick: () => this.#navigateToConcept(concept) },
      this.mapData.labels[concept], caption && createElement("small", {}, ` ${caption}`));
  }

  /** Renders the first `maxItems` of `items`, followed by a button that shows more. */
  #renderList(items, renderItem, maxItems = MAX_LIST_ITEMS) {
    const expandList = () => list.replaceWith(this.#renderList(items, renderItem, 4 * maxItems));
    const list = createElement("ul", {},
      items.slice(0, maxItems).map((item) => createElement("li", {}, renderItem(item))),
      items.length > maxItems &&
        createElement("li", {}, createButton({ onclick: expandList }, `… and ${formatNumber(items.length - maxItems)} more`)));
    return list;
  }

  /** Lists the results of the search field's query or, if it is empty, the concepts with the largest subtrees. */
  #runSearch() {
    const { ids, subtreeSizes } = this.mapData, query = this.searchInput.value.trim();
    [this.#searchResults, this.map.selectedConcept, this.map.neighbours] = [null, null, []];
    if (query) {
      const hits = (this.searchIndex ??= new ConceptSearchIndex(this.mapData)).search(query);
      this.#searchResults = new Map(hits.map(({ concept, name, isLabel }) => [concept, isLabel ? null : name]));
      const concepts = [...this.#searchResults.keys()];
      this.#showConceptList(`${formatNumber(concepts.length)} found`, concepts);
      this.map.zoomToFit(concepts);
    } else {
      this.#showConceptList("Start from the top", [...ids.keys()].sort((a, b) => subtreeSizes[b] - subtreeSizes[a]).slice(0, 12));
      this.map.zoomToFit(this.map.plottedConcepts);
    }
  }

  #showConceptList(title, concepts) {
    setChildren(this.panel,
      createElement("h3", { role: "status" }, title),
      concepts.length > 0 && createElement("p", {}, createElement("small", {}, "Choose a concept to see its edges and findings.")),
      this.#renderList(concepts, (concept) => this.#renderConceptButton(concept, this.#searchResults?.get(concept))));
  }

  #setColoring(coloring) {
    const selectGroup = (group) => {
      this.map.selectedGroup = group;
      for (const entry of this.legend.children) entry.ariaPressed = Number(entry.value) === group;
      this.map.scheduleRedraw();
    };
    this.map.coloring = coloring;
    setChildren(this.legend, coloring.legend.map(({ name, color, count }, group) => count > 0 &&
      createButton({ value: group, title: name, onclick: () => selectGroup(this.map.selectedGroup === group ? null : group) },
        createElement("i", { class: "swatch", style: `color: var(--${color})` }),
        createElement("span", {}, name),
        createElement("small", {}, formatNumber(count)))));
    selectGroup(null);
  }
}
