// Tables with search, filters, sorting and pagination. tables.py builds the data.

const LEVEL_ORDER = ["ERROR", "WARN", "INFO", "failed", "done"];
const collator = new Intl.Collator("en", { numeric: true });

class DataTable {
  #sortOrder = null;
  #pageIndex = 0;

  /** `renderLink` renders an id cell. With `renderDetail`, which takes a row's ids, each row can be expanded. */
  constructor(container, { columns, rows, note }, { renderLink = renderId, namespaces = [], renderDetail, pageSize = 10 } = {}) {
    Object.assign(this, { columns, rows, renderLink, namespaces, renderDetail, pageSize });
    container.classList.add("card", "data-table");
    if (!rows.length) {
      setChildren(container, createElement("div", { class: "empty" }, "There are none."));
      return;
    }
    const title = container.closest("section").querySelector("h1, h2").firstChild.textContent.trim();
    this.columnMaxima = columns.map((_, columnIndex) => rows.reduce((max, row) => Math.max(max, row[columnIndex]), 1));
    this.searchInput = createElement("input", { type: "search", placeholder: "Search", "aria-label": `Search ${title}` });
    this.filterMenus = columns.map((column) => column.valueCounts && this.#renderFilterMenu(column));
    this.headerCells = columns.map((column, columnIndex) =>
      createElement("th", { scope: "col", class: column.kind === "number" ? "number" : "" },
        createButton({ onclick: () => this.#sortByColumn(columnIndex) }, column.heading)));
    this.body = createElement("tbody");
    this.pageStatus = createElement("span", { role: "status" });
    this.previousButton = createButton({ onclick: () => this.#showPage(this.#pageIndex - 1) }, "Previous");
    this.nextButton = createButton({ onclick: () => this.#showPage(this.#pageIndex + 1) }, "Next");
    setChildren(container,
      createElement("div", { class: "controls", oninput: () => this.#filterAndSortRows() }, this.searchInput, this.filterMenus),
      createElement("div", { class: "scrollable" },
        createElement("table", { "aria-label": title },
          createElement("thead", {}, createElement("tr", {}, this.headerCells, renderDetail && createElement("td"))), this.body)),
      createElement("div", { class: "pager" }, this.pageStatus, this.previousButton, this.nextButton),
      note ? createElement("p", { class: "note" }, note) : null);
    this.#filterAndSortRows();
  }

  /** Sets the search field from `filters.search`, and each menu from its lower-case heading. Empty `filters` change nothing. */
  setFilters(filters) {
    if (!this.rows.length || !Object.keys(filters).length) return;
    this.searchInput.value = filters.search ?? "";
    this.filterMenus.forEach((menu, columnIndex) => {
      if (menu) menu.value = filters[this.columns[columnIndex].heading.toLowerCase()] ?? "";
    });
    this.#filterAndSortRows();
  }

  #renderFilterMenu({ heading, valueCounts }) {
    return createElement("select", { "aria-label": heading },
      createElement("option", { value: "" }, `Any ${heading.toLowerCase()}`),
      valueCounts.map(([value, count]) => createElement("option", { value }, `${value} (${formatNumber(count)})`)));
  }

  #getIds(row) {
    return row.filter((_, columnIndex) => this.columns[columnIndex].kind === "id");
  }

  #sortByColumn(columnIndex) {
    const initialSign = ["number", "bar"].includes(this.columns[columnIndex].kind) ? -1 : 1;
    this.#sortOrder = { columnIndex, sign: this.#sortOrder?.columnIndex === columnIndex ? -this.#sortOrder.sign : initialSign };
    this.headerCells.forEach((cell) => cell.removeAttribute("aria-sort"));
    this.headerCells[columnIndex].setAttribute("aria-sort", this.#sortOrder.sign > 0 ? "ascending" : "descending");
    this.#filterAndSortRows();
  }

  #filterAndSortRows() {
    const query = compressIri(this.searchInput.value, this.namespaces), matchesQuery = createQueryMatcher(query);
    const activeFilters = this.filterMenus.flatMap((menu, columnIndex) => (menu && menu.value ? [[columnIndex, menu.value]] : []));
    if (query) this.searchTexts ??= this.rows.map((row) => normalizeText(row.flat(2).join(" ")));
    this.filteredRows = this.rows.filter((row, rowIndex) =>
      activeFilters.every(([columnIndex, value]) => row[columnIndex] === value) && (!query || matchesQuery(this.searchTexts[rowIndex])));
    if (this.#sortOrder) {
      const { columnIndex, sign } = this.#sortOrder;
      const kind = this.columns[columnIndex].kind;
      // Null cells sort last in both directions.
      this.filteredRows.sort((a, b) =>
        (a[columnIndex] === null) - (b[columnIndex] === null) || sign * compareCells(kind, a[columnIndex], b[columnIndex]));
    } else if (query) {
      // Exact id matches first: for T:4, its own rows precede those of T:40 and those that only mention it.
      const rowsByIdMatch = Object.groupBy(this.filteredRows, (row) => normalizeText(this.#getIds(row)[0] ?? "") === normalizeText(query));
      this.filteredRows = [...rowsByIdMatch.true ?? [], ...rowsByIdMatch.false ?? []];
    }
    this.#showPage(0);
  }

  #showPage(pageIndex) {
    this.#pageIndex = pageIndex;
    const start = pageIndex * this.pageSize, rowCount = this.filteredRows.length;
    const pageRows = this.filteredRows.slice(start, start + this.pageSize);
    setChildren(this.body, pageRows.map((row) => this.#renderRow(row)));
    this.pageStatus.textContent = rowCount
      ? `${formatNumber(start + 1)} to ${formatNumber(start + pageRows.length)} of ${formatNumber(rowCount)}`
      : "Nothing matches";
    this.previousButton.disabled = !pageIndex;
    this.nextButton.disabled = start + pageRows.length >= rowCount;
    this.previousButton.hidden = this.nextButton.hidden = rowCount <= this.pageSize;
  }

  #renderRow(row) {
    let detailElement = null;
    const toggleDetail = ({ target }) => {
      detailElement?.remove();
      detailElement = detailElement
        ? null
        : createElement("tr", { class: "detail" }, createElement("td", { colspan: row.length + 1 }, this.renderDetail(this.#getIds(row))));
      if (detailElement) rowElement.after(detailElement);
      target.ariaExpanded = Boolean(detailElement);
    };
    const rowElement = createElement("tr", {}, row.map((value, columnIndex) => this.#renderCell(value, columnIndex)),
      this.renderDetail && createElement("td", { class: "expander" }, createButton({ "aria-expanded": false, onclick: toggleDetail }, "Compare")));
    return rowElement;
  }

  #renderCell(value, columnIndex) {
    const { kind, digits, heading } = this.columns[columnIndex];
    const renderContent = {
      text: () => value,
      sentence: () => value,
      id: () => this.renderLink(value),
      number: () => formatNumber(value, digits),
      bar: () => [renderMeter(value / this.columnMaxima[columnIndex]), formatNumber(value, digits)],
      level: () => renderLevelBadge(value),
      list: () => value.join("\n"),
      edits: () => renderEditList(value),
      links: () => value.map(renderFileLink),
    }[kind];
    const attributes = { class: kind === "id" ? "identifier" : kind, "data-heading": heading };
    return createElement("td", attributes, value === null ? null : renderContent());
  }
}

function compareCells(kind, a, b) {
  if (kind === "level") return LEVEL_ORDER.indexOf(a) - LEVEL_ORDER.indexOf(b);
  return typeof a === "number" ? a - b : collator.compare(a, b);
}

/** Renders a link to a file in the page's directory. Its text is the part before the extension, such as "findings". */
function renderFileLink(fileName) {
  return createElement("a", { href: `./${encodeURIComponent(fileName)}` }, fileName.match(/([^.]+)(\.sssom)?\.[^.]+$/)[1]);
}

/** Builds a table in each [data-table] element under `root`, and returns them by name. `optionsByName` overrides `options`. */
function buildTables(root, dataByName, options = {}, optionsByName = {}) {
  return Object.fromEntries([...root.querySelectorAll("[data-table]")].map((container) => {
    const name = container.dataset.table;
    return [name, new DataTable(container, dataByName[name], { ...options, ...optionsByName[name] })];
  }));
}
