// Renders a pair of duplicate candidates side by side, highlighting shared values. concept_details.py builds the data.

function renderDuplicatePair(pair, renderLink) {
  const fieldByTitle = { Synonyms: "synonyms", Parents: "parents", "Cross-references": "xrefs" };
  const getNames = ({ label, synonyms }) => [label, ...synonyms];
  return createElement("div", { class: "pair" }, pair.map((term, termIndex) => {
    const otherTerm = pair[1 - termIndex];
    const renderValues = (field) => {
      const otherValues = new Set((field === "synonyms" ? getNames(otherTerm) : otherTerm[field]).map(normalizeText));
      return term[field].map((text, index) =>
        [index > 0 && "; ", otherValues.has(normalizeText(text)) ? createElement("mark", {}, text) : text]);
    };
    return createElement("div", {},
      createElement("h3", {}, term.label, " ", renderLink(term.id)),
      createElement("p", {}, term.definition ?? createElement("small", {}, "No definition.")),
      createElement("dl", {}, Object.entries(fieldByTitle).map(([title, field]) =>
        term[field].length > 0 && [createElement("dt", {}, title), createElement("dd", {}, renderValues(field))])));
  }));
}
