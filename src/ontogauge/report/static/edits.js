// Renders the edits of one term. Each line is [field, change, oldText, newText]; all but the field may be null.

const MAX_VISIBLE_EDITS = 8;
const MAX_LCS_CELLS = 1e6;

function renderEditList(lines, maxLines = MAX_VISIBLE_EDITS) {
  const list = createElement("ul", {},
    lines.slice(0, maxLines).map(([field, change, oldText, newText]) => createElement("li", {},
      createElement("span", { class: "edit-field" }, field, change && ` ${change}`), " ", renderEdit(change, oldText, newText))),
    lines.length > maxLines && createElement("li", {},
      createButton({ onclick: () => list.replaceWith(renderEditList(lines, Infinity)) }, `… and ${formatNumber(lines.length - maxLines)} more`)));
  return list;
}

function renderEdit(change, oldText, newText) {
  if (oldText && newText) return renderTokenDiff(oldText, newText);
  if (oldText) return createElement("del", {}, oldText);
  return change ? createElement("ins", {}, newText) : newText;
}

/** Renders `newText` with <del> and <ins> around the tokens outside its longest common subsequence with `oldText`. */
function renderTokenDiff(oldText, newText) {
  const [oldTokens, newTokens] = [oldText, newText].map((text) => text.match(/[^\s"]+\s*|"\s*|\s+/g));
  if (oldTokens.length * newTokens.length > MAX_LCS_CELLS) return [createElement("del", {}, oldText), " ", createElement("ins", {}, newText)];
  const areTokensEqual = (i, j) => i < oldTokens.length && j < newTokens.length && oldTokens[i].trim() === newTokens[j].trim();
  const lcsLengths = Array.from({ length: oldTokens.length + 1 }, () => new Uint16Array(newTokens.length + 1));
  for (let i = oldTokens.length - 1; i >= 0; i--) {
    for (let j = newTokens.length - 1; j >= 0; j--) {
      lcsLengths[i][j] = areTokensEqual(i, j) ? lcsLengths[i + 1][j + 1] + 1 : Math.max(lcsLengths[i + 1][j], lcsLengths[i][j + 1]);
    }
  }
  const nodes = [];
  for (let i = 0, j = 0; i < oldTokens.length || j < newTokens.length; i++, j++) {
    let deletedText = "", insertedText = "";
    while (!areTokensEqual(i, j) && (i < oldTokens.length || j < newTokens.length)) {
      if (j === newTokens.length || (i < oldTokens.length && lcsLengths[i + 1][j] >= lcsLengths[i][j + 1])) deletedText += oldTokens[i++];
      else insertedText += newTokens[j++];
    }
    nodes.push(
      deletedText && createElement("del", {}, deletedText),
      insertedText && createElement("ins", {}, insertedText),
      newTokens[j] && (oldTokens[i].length > newTokens[j].length ? oldTokens[i] : newTokens[j]));
  }
  return nodes;
}
