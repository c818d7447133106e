// Heatmaps of the attention between the tokens of two concepts. attention_data.py builds the data.

function buildAttentionView(container, pairs, renderLink) {
  const menu = container.querySelector("select");
  const formatTitle = ({ concepts }) => concepts.map(({ label }) => label.slice(0, 60)).join(" ↔ ");
  setChildren(menu, [...new Set(pairs.map(({ group }) => group))].map((group) =>
    createElement("optgroup", { label: group },
      pairs.map((pair, value) => pair.group === group && createElement("option", { value }, formatTitle(pair))))));
  const showSelectedPair = () => {
    const pair = pairs[menu.value];
    setChildren(container.querySelector(".attention-output"),
      createElement("div", {},
        pair.concepts.map((concept) => [createElement("h3", {}, concept.label, " ", renderLink(concept.id)), renderTokenWeights(concept)]),
        createElement("p", {}, "Information gain ", createElement("strong", {}, formatNumber(pair.gain, 2)), createElement("br"),
          createElement("small", {}, "From 0 to 1: their cosine, divided by the steps between them."))),
      createElement("div", { class: "scrollable" }, renderHeatmap(pair)));
  };
  menu.addEventListener("change", showSelectedPair);
  showSelectedPair();
}

function renderTokenWeights({ tokens, weights }) {
  const maxWeight = Math.max(...weights);
  return createElement("p", { class: "tokens" }, tokens.map((token, index) =>
    createElement("span", {
      style: `--intensity: ${formatPercent(0.7 * (weights[index] / maxWeight) ** 2)}`,
      title: formatPercent(weights[index]),
    }, token)));
}

function renderHeatmap({ concepts: [left, right], matrix }) {
  const maxMagnitude = Math.max(0.001, ...matrix.flat().map(Math.abs));
  const renderCell = (value, row, column) => {
    const title = `${left.tokens[row]}, ${right.tokens[column]}: ${formatNumber(value, 2)}`;
    return createElement("td", {
      class: value < 0 ? "negative" : "",
      style: `--intensity: ${formatPercent(0.85 * (value / maxMagnitude) ** 2)}`,
      title,
    });
  };
  return [
    createElement("table", { class: "heatmap", "aria-label": "Correlation of each pair of words" },
      createElement("thead", {}, createElement("tr", {}, createElement("th"),
        right.tokens.map((token) => createElement("th", { scope: "col" }, createElement("span", {}, token))))),
      createElement("tbody", {}, matrix.map((values, row) => createElement("tr", {},
        createElement("th", { scope: "row" }, left.tokens[row]), values.map((value, column) => renderCell(value, row, column)))))),
    createElement("small", {}, `Blue is positive and red negative; the deepest colour is ±${formatNumber(maxMagnitude, 2)}.`),
  ];
}
